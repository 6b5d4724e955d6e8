"""The side of the picture: the clock, the robots, and a card for each goal."""

import io
from functools import lru_cache

from PIL import Image, ImageOps

from covey.console.gif.pen import FINE, INK, Pen, faded
from covey.console.scene.palette import DOUBTFUL, FOUND, QUIET, REJECTED, Colour, Palette
from covey.team.snapshot import GoalState, RobotState, Snapshot

WIDTH_PX = 280
_EDGE_PX, _ROW_PX, _GAP_PX = 16, 20, 8
_CARD_PX = 44, 84  # the lowest and the highest
_MOST_ROBOTS = 6
_COLOURS = {"found": FOUND, "claimed": DOUBTFUL, "not found": REJECTED}


class Panel:
    """It is laid out for the `final` snapshot, so that nothing shifts as the run goes on."""

    def __init__(self, height_px: int, final: Snapshot, speed: float, palette: Palette) -> None:
        self._height_px, self._speed, self._palette = height_px, speed, palette
        self._robots = [robot.name for robot in final.robots][:_MOST_ROBOTS]
        self._goals_px = 78 + _ROW_PX * len(self._robots) + _GAP_PX
        room_px = height_px - self._goals_px - _EDGE_PX + _GAP_PX
        self._most_goals = room_px // (_CARD_PX[0] + _GAP_PX)
        cards = max(min(len(final.goals), self._most_goals), 1)
        self._card_px = min(room_px // cards - _GAP_PX, _CARD_PX[1])

    def draw(self, snapshot: Snapshot, time_s: float, progress: float) -> Image.Image:
        page = Image.new("RGB", (WIDTH_PX * FINE, self._height_px * FINE), faded(QUIET, 0.06))
        pen, right = Pen(page), WIDTH_PX - _EDGE_PX
        minutes, seconds = divmod(int(time_s), 60)
        pen.text((_EDGE_PX, 32), f"{minutes}:{seconds:02}", 28, bold=True)
        pen.text((right, 36), f"{self._speed:.0f}\u00d7 speed", 12, QUIET, anchor="rm")
        pen.line([(_EDGE_PX, 58), (right, 58)], faded(QUIET, 0.25), 2)
        pen.line([(_EDGE_PX, 58), (_EDGE_PX + (right - _EDGE_PX) * progress, 58)], INK, 2)
        for robot in snapshot.robots:
            if robot.name in self._robots:
                self._robot(pen, robot, 80 + _ROW_PX * self._robots.index(robot.name))
        wanted = [goal for goal in snapshot.goals if goal.status != "cancelled"]
        goals = snapshot.goals if len(snapshot.goals) <= self._most_goals else wanted
        for number, goal in enumerate(goals[-self._most_goals :]):
            self._goal(pen, goal, self._goals_px + number * (self._card_px + _GAP_PX))
        return page

    def _robot(self, pen: Pen, robot: RobotState, y: float) -> None:
        colour = self._palette.of(robot.name)
        doing = (robot.paused or robot.returning or robot.state) if robot.is_live else "silent"
        pen.dot((_EDGE_PX + 5, y), 5, colour)
        pen.text((_EDGE_PX + 17, y), robot.name, 12, colour, bold=True, room=62)
        pen.text((_EDGE_PX + 84, y), doing, 12, INK if robot.is_live else REJECTED, room=112)
        pen.text((WIDTH_PX - _EDGE_PX, y), f"{robot.driven_m:.0f} m", 12, QUIET, anchor="rm")

    def _goal(self, pen: Pen, goal: GoalState, top: float) -> None:
        colour: Colour = _COLOURS.get(goal.status, QUIET)
        side, right = min(self._card_px - 12, 64), WIDTH_PX - _EDGE_PX
        pen.card((_EDGE_PX, top), (right, top + self._card_px), faded(colour, 0.17))
        middle, crop = top + self._card_px / 2, goal.claim and goal.claim.crop
        for jpeg in (crop, goal.photo):
            if jpeg and (thumbnail := _thumbnail(jpeg, side * FINE)):
                right -= side + 6
                pen.picture(thumbnail, (right, middle - side / 2))
        left = _EDGE_PX + 10
        title = "this photo" if goal.photo else goal.text
        pen.text((left, middle - 9), title, 13, bold=True, room=right - left - 6)
        pen.text((left, middle + 10), _news(goal), 12, colour, room=right - left - 6)


def _news(goal: GoalState) -> str:
    if goal.claim and goal.status in ("found", "claimed"):
        return f"{goal.status} by {goal.claim.robot}"
    if goal.status == "searching" and goal.robots:
        return f"{goal.robots[0]} is checking"
    return goal.status


@lru_cache(maxsize=32)
def _thumbnail(jpeg: bytes, side_px: int) -> Image.Image | None:
    try:
        with Image.open(io.BytesIO(jpeg), formats=["JPEG"]) as picture:
            return ImageOps.fit(picture.convert("RGB"), (side_px, side_px))
    except (OSError, ValueError, Image.DecompressionBombError):
        return None
