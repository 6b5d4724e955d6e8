"""The side of the picture: the clock, the robots, and a card for each goal."""

import io
from functools import lru_cache

from PIL import Image, ImageOps

from covey.console.gif.pen import FINE, INK, Pen, faded
from covey.console.scene.palette import DOUBTFUL, FOUND, QUIET, REJECTED, Colour, Palette
from covey.team.snapshot import GoalState, RobotState, Snapshot

WIDTH_PX = 300
_EDGE_PX, _ROW_PX, _GAP_PX = 16, 20, 8
_LOWEST_CARD_PX, _TALL_CARD_PX, _TALLEST_CARD_PX = 46, 72, 100
_MOST_ROBOTS = 6
_COLOURS = {"found": FOUND, "claimed": DOUBTFUL, "not found": REJECTED}


class Panel:
    """It is laid out for the `final` snapshot, so that nothing shifts as the run goes on."""

    def __init__(
        self, height_px: int, final: Snapshot, speed: float, palette: Palette, is_modelled: bool
    ) -> None:
        self._height_px, self._speed, self._palette = height_px, speed, palette
        self._is_modelled = is_modelled
        self._robots = [robot.name for robot in final.robots][:_MOST_ROBOTS]
        self._numbers = {goal.id: number for number, goal in enumerate(final.goals, start=1)}
        self._goals_px = 78 + _ROW_PX * len(self._robots) + _GAP_PX
        room_px = height_px - self._goals_px - _EDGE_PX + _GAP_PX
        self._most_goals = room_px // (_LOWEST_CARD_PX + _GAP_PX)
        cards = max(min(len(final.goals), self._most_goals), 1)
        self._card_px = min(room_px // cards - _GAP_PX, _TALLEST_CARD_PX)

    def draw(self, snapshot: Snapshot, time_s: float, progress: float) -> Image.Image:
        page = Image.new("RGB", (WIDTH_PX * FINE, self._height_px * FINE), faded(QUIET, 0.06))
        pen, right = Pen(page), WIDTH_PX - _EDGE_PX
        minutes, seconds = divmod(int(time_s), 60)
        pen.text((_EDGE_PX, 32), f"{minutes}:{seconds:02}", 28, bold=True)
        pen.text((right, 36), f"{self._speed:.0f}\u00d7 speed", 12, QUIET, anchor="rm")
        if self._is_modelled:
            pen.text((right, 18), "modelled perception", 12, bold=True, anchor="rm")
        pen.line([(_EDGE_PX, 58), (right, 58)], faded(QUIET, 0.25), 2)
        pen.line([(_EDGE_PX, 58), (_EDGE_PX + (right - _EDGE_PX) * progress, 58)], INK, 2)
        for robot in snapshot.robots:
            if robot.name in self._robots:
                self._robot(pen, robot, 80 + _ROW_PX * self._robots.index(robot.name))
        wanted = [goal for goal in snapshot.goals if goal.status != "cancelled"]
        goals = snapshot.goals if len(snapshot.goals) <= self._most_goals else wanted
        for row, goal in enumerate(goals[-self._most_goals :]):
            self._goal(pen, goal, self._goals_px + row * (self._card_px + _GAP_PX))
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
        left, right, bottom = _EDGE_PX + 34, WIDTH_PX - _EDGE_PX, top + self._card_px
        pen.card((_EDGE_PX, top), (right, bottom), faded(colour, 0.17))
        pen.badge((_EDGE_PX + 17, top + 17), self._numbers.get(goal.id, 0), colour)
        # A tall card has its pictures under the title, which then has the whole width.
        is_tall = self._card_px >= _TALL_CARD_PX
        side = self._card_px - (38 if is_tall else 12)
        title_room = right - left - 6
        for jpeg in (goal.claim.crop if goal.claim else None, goal.photo):
            if jpeg and (thumbnail := _thumbnail(jpeg, side * FINE)):
                right -= side + 6
                pen.picture(thumbnail, (right, bottom - side - 6))
        title, room = "this photo" if goal.photo else goal.text, right - left - 6
        pen.text((left, top + 17), title, 13, bold=True, room=title_room if is_tall else room)
        for row, words in enumerate(_news(goal)[: 2 if is_tall else 1]):
            y = top + (42 if is_tall else 34) + 17 * row
            pen.text((left, y), words, 12, QUIET if row else colour, room=room)


def _news(goal: GoalState) -> list[str]:
    if goal.claim and goal.status in ("found", "claimed"):
        return [f"{goal.verdict} by {goal.claim.robot}", f"{goal.claim.probability:.0%} sure"]
    if goal.status == "searching" and goal.robots:
        return [f"{goal.robots[0]} is checking"]
    return [goal.status, *([f"{len(goal.rejected)} rejected"] if goal.rejected else [])]


@lru_cache(maxsize=32)
def _thumbnail(jpeg: bytes, side_px: int) -> Image.Image | None:
    try:
        with Image.open(io.BytesIO(jpeg), formats=["JPEG"]) as picture:
            return ImageOps.fit(picture.convert("RGB"), (side_px, side_px))
    except (OSError, ValueError, Image.DecompressionBombError):
        return None
