"""The map and the team, from one viewpoint that has all of the final map in it."""

import itertools
import math

import numpy as np
from numpy.typing import ArrayLike
from PIL import Image

from covey.console.gif.pen import FINE, INK, Pen, faded
from covey.console.scene.painting import Style, paint
from covey.console.scene.palette import (
    BACKGROUND,
    DOUBTFUL,
    FOUND,
    QUIET,
    REJECTED,
    Colour,
    Palette,
)
from covey.core.arrays import Floats
from covey.core.geometry import Box, Point2
from covey.deploy.voxel_drawing import view_toward
from covey.team.snapshot import GoalState, RobotState, Snapshot, TeamMap

_DOWN_RAD = math.radians(64)  # steep, or a robot in a corridor seems to drive on its near wall
_ASKEW_RAD = math.radians(14)  # from square to the walls, so that two sides of things show
_CUT_M = 1.1
_MARGIN_PX = 26
_STRAY_SHARE = 0.0005  # of the points, such as those seen through a window, may be out of view
_MOST_PX_PER_M = 110
_PIN_M = 2.0
_STRIP_M = 0.2
_KEY = "Coloured by the robot that mapped it. Grey: by several."


class Stage:
    def __init__(
        self, size: tuple[int, int], final: Snapshot, team_map: TeamMap, palette: Palette
    ) -> None:
        self._size, self._palette = size, palette
        self._numbers = {goal.id: number for number, goal in enumerate(final.goals, start=1)}
        grounds_m = [robot.ground_m for robot in final.robots if robot.pose] or [0.0]
        top_m, points = max(grounds_m) + _CUT_M, team_map.points
        points = points[points[:, 2] < top_m][:: len(points) // 100_000 + 1]
        points = points if len(points) else np.zeros((1, 3))
        square_rad = _along_walls_rad(points[:, :2])
        views = [
            view_toward(square_rad + turn * math.pi / 2 + askew_rad, _DOWN_RAD)
            for turn in (1, 0)
            for askew_rad in (_ASKEW_RAD, -_ASKEW_RAD)
        ]
        self._view = max(views, key=lambda view: self._fit(points, view)[0])
        self._px_per_m, self._middle = self._fit(points, self._view)
        voxels = math.ceil(1 / (FINE * self._px_per_m * team_map.voxel_m))
        self._style = Style("robot", voxels * team_map.voxel_m, min(grounds_m), top_m)

    def draw(self, snapshot: Snapshot, team_map: TeamMap) -> Image.Image:
        page = self._voxels(team_map)
        pen, robots = Pen(page), [robot for robot in snapshot.robots if robot.pose]
        for robot in robots:
            self._trail(pen, robot)
        for goal in snapshot.goals:
            self._claims(pen, goal, self._numbers.get(goal.id, 0))
        for robot in robots:
            self._robot(pen, robot)
        pen.text((14, self._size[1] - 16), _KEY, 11, faded(QUIET, 0.8), halo=True)
        return page

    def _fit(self, points: Floats, view: Floats) -> tuple[float, Floats]:
        low, high = np.quantile(points @ view[:, :2], (_STRAY_SHARE, 1 - _STRAY_SHARE), axis=0)
        room = np.subtract(self._size, 2 * _MARGIN_PX)
        return min(*room / np.maximum(high - low, 1e-6), _MOST_PX_PER_M), (low + high) / 2

    def _pixels(self, points: Floats) -> Floats:
        across_m = (points @ self._view[:, :2] - self._middle) * (1, -1)
        return np.asarray(across_m * self._px_per_m + np.divide(self._size, 2))

    def _place(self, points: ArrayLike) -> list[Point2]:
        return [(x, y) for x, y in self._pixels(np.reshape(points, (-1, 3))).tolist()]

    def _voxels(self, team_map: TeamMap) -> Image.Image:
        """Each is a small square, and the nearer are drawn over the farther."""
        width, height = (side * FINE for side in self._size)
        pixels = np.full((height, width, 3), BACKGROUND, np.uint8)
        if team_map.pieces:
            points, colours = paint([*team_map.pieces.values()], self._style, self._palette)
            side = math.ceil(1.2 * self._style.cell_m * self._px_per_m * FINE)
            x, y = (self._pixels(points) * FINE - side / 2).round().astype(int).T
            order = np.argsort(points @ self._view[:, 2], kind="stable")
            order = order[((x >= 0) & (x < width - side) & (y >= 0) & (y < height - side))[order]]
            square = np.add.outer(np.arange(side) * width, np.arange(side)).ravel()
            covered = np.add.outer((y * width + x)[order], square).ravel()
            nearest = np.full(height * width, -1)
            np.maximum.at(nearest, covered, np.arange(len(order)).repeat(len(square)))
            is_covered = nearest >= 0
            pixels.reshape(-1, 3)[is_covered] = colours[order[nearest[is_covered]]]
        return Image.fromarray(pixels)

    def _trail(self, pen: Pen, robot: RobotState) -> None:
        trail = self._place([(x, y, robot.ground_m) for x, y in robot.trail])
        pen.line(trail, BACKGROUND, 4.5)
        pen.line(trail, self._palette.of(robot.name), 2.5)

    def _robot(self, pen: Pen, robot: RobotState) -> None:
        assert robot.pose
        colour = self._palette.of(robot.name) if robot.is_live else QUIET
        radius = max(robot.radius_m * self._px_per_m, 6.5)
        reach_m = radius / self._px_per_m
        nose = [(0, 0), (0, 0.9 * reach_m), (2.6 * reach_m, 0), (0, -0.9 * reach_m)]
        at, *wedge = self._place([(*robot.pose.place(each), robot.ground_m) for each in nose])
        if robot.target and robot.is_live:
            (target,) = self._place((*robot.target, robot.ground_m))
            for x, y in np.linspace(at, target, int(math.dist(at, target) / 7) + 2).tolist():
                pen.dot((x, y), 1, colour)
            pen.dot(target, 3.5, BACKGROUND, colour)
        pen.polygon(wedge, INK)
        pen.dot(at, radius, colour, INK)
        above = at[0], at[1] - radius - 9
        pen.text(above, robot.name, 12, colour, bold=True, anchor="mm", room=90, halo=True)

    def _claims(self, pen: Pen, goal: GoalState, number: int) -> None:
        for rejected in goal.rejected:
            if rejected.box:
                self._box(pen, rejected.box, faded(REJECTED, 0.8))
        if goal.claim and (box := goal.claim.box) and goal.status != "cancelled":
            colour = FOUND if goal.status == "found" else DOUBTFUL
            self._box(pen, box, colour)
            pin_m = max(self._style.floor_m + _PIN_M, box.high[2] + 0.3)
            foot, (x, y) = self._place([(*box.xy, box.high[2]), (*box.xy, pin_m)])
            pen.line([foot, (x, max(y, 14))], colour, 1.5)
            pen.badge((x, max(y, 14)), number, colour)

    def _box(self, pen: Pen, box: Box, colour: Colour) -> None:
        corners = self._place([*itertools.product(*zip(box.low, box.high, strict=True))])
        for one, other in itertools.combinations(range(8), 2):
            if (one ^ other).bit_count() == 1:
                pen.line([corners[one], corners[other]], colour, 1.5)


def _along_walls_rad(places: Floats) -> float:
    """The heading at which they crowd into the fewest rows and columns."""

    def crowding(heading_rad: float) -> float:
        cos, sin = math.cos(heading_rad), math.sin(heading_rad)
        strips = (places @ np.array([[cos, -sin], [sin, cos]]) // _STRIP_M).astype(int)
        return sum(float(np.square(np.bincount(each - each.min())).sum()) for each in strips.T)

    return max(map(math.radians, range(-45, 45)), key=crowding)
