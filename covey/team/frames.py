"""The team's frames as an operator sees and names them."""

from dataclasses import dataclass

from covey.coordination.frames import Frames
from covey.coordination.notes import Ruling
from covey.core.errors import InputError, suggest
from covey.core.geometry import Pose
from covey.team.visit import Visit


@dataclass(frozen=True)
class FrameRow:
    frame: str
    robots: list[str]  # that have mapped in it
    anchor: str  # the first of the frames that it is aligned with, which may be itself
    pose: Pose  # of its origin, in the anchor


def list_frames(visit: Visit) -> list[FrameRow]:
    known, rows = visit.knowledge, []
    for frame in known.other_frames:
        anchor = min(known.board.frames.placements(frame))
        robots = sorted({record.author for record in known.held(frame)})
        rows.append(FrameRow(frame, robots, anchor, known.board.frames.placements(anchor)[frame]))
    return rows


def checked_ruling(frames: Frames, one: str, other: str, pose: Pose | None, lifted: bool) -> Ruling:
    """Raises InputError if it and the rulings in force cannot all hold."""
    ruling = frames.ruling(one, other, pose, lifted)
    after = Frames(frames.alignments.values(), [*frames.rulings.values(), ruling])
    if lifted or all(broken in frames.broken_rulings() for broken in after.broken_rulings()):
        return ruling
    joined = after.placements(one).keys() | after.placements(other).keys()
    others = [
        f"{each.first} and {each.second}"
        for each in after.rulings.values()
        if each is not ruling and not each.lifted and {each.first, each.second} <= joined
    ]
    raise InputError(
        f"That contradicts what is set by hand for {'; '.join(others)}. Lift one of those with "
        "--auto first."
    )


def frame_named(name: str, visit: Visit) -> str:
    """A frame by its own name, or by that of a robot: the one that it is in, or its only one."""
    rows = list_frames(visit)
    if name in (row.frame for row in rows):
        return name
    if frame := visit.frames_in_use().get(name):
        return frame
    match [row.frame for row in rows if name in row.robots]:
        case [frame]:
            return frame
        case []:
            names = {each for row in rows for each in (row.frame, *row.robots)}
            remedy = suggest(name, names) if names else "Check team.mission in the config."
            raise InputError(f"The team knows no robot or frame {name!r}. {remedy}")
        case several:
            raise InputError(
                f"{name} is not heard now, and has had several frames. Name one of them: "
                f"{', '.join(several)}."
            )
