"""One world from above, with the robots' tracks."""

from matplotlib.axes import Axes
from matplotlib.patches import Circle

from covey.core.arrays import Floats
from covey.language.learned.missions import COLOURS, ROOMS
from covey.models.arena.senses import HALF_SIDE_M
from covey.sim.arena.layouts import DOORS
from covey.sim.arena.physics import RADIUS_M
from covey.sim.arena.world import NOBODY, TOUCH_M, Arena

ROBOT_COLOURS = (
    "#0072b2",
    "#e69f00",
    "#009e73",
    "#cc79a7",
    "#56b4e9",
    "#d55e00",
    "#8c6d31",
    "#555555",
)
_JUMP_M = 0.3  # no robot drives so far in a tick


def draw_world(axes: Axes, arena: Arena, world: int, tracks: Floats) -> None:
    """`tracks` are poses, by tick and robot. A dotted line is where one was displaced."""
    walls = arena.walls[world]
    for number, (x0, y0, x1, y1) in enumerate(walls):
        is_door = arena.task == ROOMS and number >= len(walls) - DOORS
        style = "-" if arena.is_solid[world, number] else ":"
        axes.plot((x0, x1), (y0, y1), style, color="peru" if is_door else "black", linewidth=2)
    for name, place in zip(arena.names, arena.things[world], strict=True):
        is_carried = name == "flag" and arena.carriers[world] != NOBODY
        if not (is_carried or name.startswith("door")):  # a carried flag would hide home
            colour = name if name in COLOURS else "grey"
            axes.add_patch(Circle(tuple(place), TOUCH_M, color=colour, alpha=0.3, linewidth=0))
            axes.text(place[0], place[1] + TOUCH_M, name, fontsize=7, ha="center", va="bottom")
    if arena.task == ROOMS:
        axes.text(0.1 - HALF_SIDE_M, HALF_SIDE_M - 0.1, "goal room", fontsize=7, va="top")
    for robot, colour in enumerate(ROBOT_COLOURS[: arena.robots]):
        track = tracks[:, robot, :2]
        is_jump = ((track[1:] - track[:-1]) ** 2).sum(-1) > _JUMP_M**2
        start = 0
        for end in [*(is_jump.nonzero()[0] + 1), len(track)]:
            axes.plot(*track[start:end].T, color=colour, linewidth=1)
            axes.plot(*track[end - 1 : end + 1].T, ":", color=colour, linewidth=1)
            start = end
        axes.plot(*track[0], ".", color=colour)
        axes.add_patch(Circle(tuple(track[-1]), RADIUS_M, color=colour))
        pad = tuple(arena.goals[world, robot])
        axes.add_patch(Circle(pad, TOUCH_M, color=colour, fill=False, linestyle="--"))
    edge_m = HALF_SIDE_M + 0.1
    axes.set(xlim=(-edge_m, edge_m), ylim=(-edge_m, edge_m), aspect="equal")
    axes.set_axis_off()
