"""Where a team's records come from: robots' saved state, or the live team."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from covey.agent.config import Team
from covey.comms.disk_format import FILE_NAME
from covey.comms.disk_reading import read_state
from covey.comms.records import Record
from covey.core.errors import InputError
from covey.team import join


@dataclass(frozen=True)
class Source:
    name: str  # for people
    team: Team  # with a mission that it has been on
    records: Sequence[Record] = field(repr=False)
    robots: frozenset[str]  # whose own copy this is, and so all that they had


def states_in(path: Path) -> list[Path]:
    """The saved state that a file or a folder is, or that the folders in it are."""
    if path.is_file():
        return [path] if path.suffix.lower() == Path(FILE_NAME).suffix else []
    return (
        [path / FILE_NAME] if (path / FILE_NAME).exists() else sorted(path.glob(f"*/{FILE_NAME}"))
    )


def saved_source(path: Path) -> Source:
    try:
        saved = read_state(path)
    except OSError as error:
        raise InputError(f"{path} cannot be read ({error}). Check its permissions.") from None
    if not saved.runs:
        raise InputError(
            f"{path} holds no run of a robot: it is damaged, or not a robot's state. Copy the "
            f"whole folder again, with its {FILE_NAME}-wal, or leave it out."
        )
    last, name = saved.runs[-1], f"{path}{' (damaged)' * saved.is_damaged}"
    robots = frozenset(() if saved.is_damaged else [last.robot])
    return Source(name, Team(name=last.team, mission=last.mission), saved.ledger.records(), robots)


async def live_source(config: Path, keys: Path | None, timeout_s: float) -> Source:
    async with join(config, keys, timeout_s) as team:
        archive = await team.archive()
        robots = frozenset(robot.name for robot in team.snapshot().robots if robot.is_live)
        return Source("the live team", archive.team, archive.records, robots)
