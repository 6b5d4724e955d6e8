"""Gathering one mission from its sources into a run folder, which may have some of it already."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal, NamedTuple

from pydantic import BaseModel, ValidationError

from covey.agent.config import Team
from covey.agent.trials import missions_in
from covey.comms.disk_ledger import Ledger
from covey.comms.records import Record
from covey.core.errors import InputError, suggest
from covey.core.files import write_json
from covey.core.text import file_stem
from covey.core.validation import refuse_if_newer
from covey.deploy.run_folder import claim_folder
from covey.deploy.trials.account import Account
from covey.deploy.trials.sources import Source
from covey.team import archive

LABEL_FILE = "collected.json"


class Label(BaseModel):
    """It marks a folder as one mission's, and is written before all else."""

    format: Literal[1] = 1
    team: str
    mission: str
    trial_id: str | None
    first_hand: set[str]  # the robots whose own copies have been read
    closed: set[str] = set()  # those that are known to have gone on to a later mission
    is_over: bool = False


class Holding(NamedTuple):
    """How much of one robot's data there is."""

    data: Literal["whole", "partial", "missing"]
    lacks: list[str]


@dataclass(frozen=True)
class Collected:
    folder: Path
    account: Account
    label: Label
    new_records: int

    def holdings(self) -> dict[str, Holding]:
        return holdings(self.account, self.label)


def collect(sources: Sequence[Source], name: str | None, out: Path | None) -> Collected:
    """The current mission, unless `name` is given. It writes the label and the archive."""
    records = Ledger.of(record for source in sources for record in source.records).records()
    team = _team_on(name, sources, records)
    folder = out or Path("runs", file_stem(team.mission))
    account, before, held = Account(team, records), read_label(folder), list[Record]()
    if before and (folder / archive.FILE_NAME).exists():
        held = list(archive.read_archive(folder).records)
    label = Label(
        team=team.name,
        mission=team.mission,
        trial_id=account.mission.trial and account.mission.trial.id,
        first_hand={robot for source in sources for robot in source.robots},
    )
    if before:
        _check_same(before, label, Account(team, held), account, folder)
        account = Account(team, Ledger.of([*held, *records]).records())
    else:
        claim_folder(folder)
    label.first_hand |= before.first_hand if before else set()
    label.closed = {robot for robot, each in account.journeys.items() if each.reaches_end}
    label.closed |= before.closed if before else set()
    label.is_over = account.is_over or bool(before and before.is_over)
    kept = account.records_to_keep()
    write_json(folder / LABEL_FILE, label.model_dump(mode="json"))
    archive.write_archive(folder, team, kept, account.frame)
    return Collected(folder, account, label, len(set(kept) - set(held)))


def read_label(folder: Path) -> Label | None:
    try:
        return Label.model_validate_json((folder / LABEL_FILE).read_bytes())
    except ValidationError as error:
        refuse_if_newer(folder / LABEL_FILE, error)
        return None
    except OSError:
        return None


def holdings(account: Account, label: Label | None) -> dict[str, Holding]:
    """A run with no label was not collected, and so had every robot's own copy."""
    found = {}
    for robot in sorted({*account.journeys, *(label.first_hand if label else ())}):
        journey = account.journeys.get(robot)
        if journey is None or not journey.incarnations:
            found[robot] = Holding("missing", ["everything, unless it took no part"])
            continue
        lacks = list(journey.gaps())
        if label and label.is_over and robot not in label.closed:
            lacks.append("its last stretch, unless it died or never heard of the end")
        elif label and not label.is_over and robot not in label.first_hand:
            lacks.append("whatever it has done since its teammates last heard it")
        found[robot] = Holding("partial" if lacks else "whole", lacks)
    return found


def _team_on(name: str | None, sources: Sequence[Source], records: Collection[Record]) -> Team:
    first, *others = sources
    if stranger := next((each for each in others if each.team.name != first.team.name), None):
        raise InputError(
            f"{first.name} is of the team {first.team.name!r}, and {stranger.name} of "
            f"{stranger.team.name!r}. Collect one team at a time."
        )
    views = [missions_in(records, source.team) for source in sources]
    current = {view.current.name for view in views}
    known = current | {record.key.partition("/")[0] for record in records}
    known |= {trial.mission for trial in views[0].trials}
    if name is None and len(current) > 1:
        raise InputError(
            f"These robots were last on different missions: {', '.join(sorted(current))}. Choose "
            "one with --trial."
        )
    if name is not None and name not in known:
        raise InputError(
            f"--trial {name!r}: the team has had no such trial. {suggest(name, known)}"
        )
    mission = views[0].named(name or current.pop())
    return Team(name=first.team.name, mission=mission.name, builds_on=mission.builds_on)


def _check_same(before: Label, now: Label, held: Account, new: Account, folder: Path) -> None:
    """Names come back, as when state folders are wiped. A run of a robot's program never does."""
    in_both = held.journeys.keys() & new.journeys.keys()
    pairs = [(held.journeys[r].incarnations, new.journeys[r].incarnations) for r in in_both]
    overlaps = [bool(one & other) for one, other in pairs if one and other]
    is_same = (before.team, before.mission, before.trial_id) == (
        now.team,
        now.mission,
        now.trial_id,
    )
    if not is_same or (now.trial_id is None and overlaps and not any(overlaps)):
        raise InputError(
            f"{folder} holds another trial, {before.mission!r} of the team {before.team!r}. Name a "
            "new or empty folder with --out, or move that one away."
        )
