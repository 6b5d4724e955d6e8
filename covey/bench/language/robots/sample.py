"""Which commands a team is given, and which of them at once."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import chain, zip_longest
from typing import TypeVar

import numpy as np
from pydantic import Field

from covey.bench.language.commands import Command, Kind, load_commands
from covey.bench.search.sources import MAX_TICKS
from covey.core.errors import InputError, suggest
from covey.core.geometry import Pose
from covey.core.robot import Settings

CLASSES = (Kind.GENERIC, Kind.SPECIFIC, Kind.RELATIONAL, Kind.CONTEXTUAL)
TUNING_HOUSES = (7001, 7004)  # the split's other houses are the reporting split's too

_Item = TypeVar("_Item")


class Rules(Settings):
    """The fields are named for their options. Lists are as typed, with commas."""

    split: str
    perception: str
    robots: int = 2
    together: int = Field(default=1, ge=1)
    seed: int = 0
    ticks: int = MAX_TICKS
    commands: int | None = None
    kinds: str | None = None
    houses: str | None = None
    only: str | None = None


def sample(rules: Rules) -> list[Command]:
    """Kinds take turns, and so do each kind's houses. A larger sample begins with a smaller one."""
    commands = load_commands(rules.split)
    if rules.only is not None:
        if rules.commands or rules.kinds or rules.houses:
            raise InputError("--only names commands, so give no --commands, --kinds or --houses.")
        return _named(rules.only, {each.id: each for each in commands}, "--only")
    kinds, houses = _kinds(rules), _houses(rules, commands)
    by_kind = []
    for turn, kind in enumerate(kinds):
        first = turn % len(houses)  # so that a small sample still has every house
        by_house = [
            _shuffled([c for c in commands if (c.kind, c.house) == (kind, house)], rules.seed)
            for house in houses[first:] + houses[:first]
        ]
        by_kind.append(_in_turns(by_house))
    chosen = _in_turns(by_kind)
    if (rules.commands or 0) > len(chosen):
        raise InputError(
            f"--commands {rules.commands} is more than the {len(chosen)} of these kinds and "
            "houses. Give fewer, or leave it out."
        )
    return chosen[: rules.commands]


def batches(commands: Sequence[Command], together: int) -> Iterator[list[Command]]:
    """The fewest that keep to `together` and to one pose each, of even sizes."""
    by_stand: dict[tuple[int, Pose], list[Command]] = defaultdict(list)
    for command in commands:
        by_stand[command.house, command.robot].append(command)
    for said_there in by_stand.values():
        count = -(-len(said_there) // together)
        yield from (said_there[first::count] for first in range(count))


def _kinds(rules: Rules) -> list[Kind]:
    if rules.kinds is None:
        return list(CLASSES)
    if rules.kinds == "all":
        return list(Kind)
    by_name = {kind.replace(" ", "-"): kind for kind in Kind}
    return _named(rules.kinds.replace(Kind.NO_ANSWER, "no-answer"), by_name, "--kinds")


def _houses(rules: Rules, commands: Sequence[Command]) -> list[int]:
    houses = sorted({command.house for command in commands})
    if rules.houses is None:
        return list(TUNING_HOUSES) if rules.split == "tuning" else houses
    return _named(rules.houses, {str(house): house for house in houses}, "--houses")


def _named(listed: str, by_name: dict[str, _Item], option: str) -> list[_Item]:
    names = dict.fromkeys(name.strip() for name in listed.split(","))
    if unknown := [name for name in names if name not in by_name]:
        is_short = len(by_name) <= len(Kind)
        first, *_, last = by_name
        remedy = suggest(unknown[0], by_name) if is_short else f"They run from {first} to {last}."
        raise InputError(f"{option}: this split has no {unknown[0]!r}. {remedy}")
    return [by_name[name] for name in names]


def _shuffled(commands: Sequence[Command], seed: int) -> list[Command]:
    return sorted(commands, key=lambda each: np.random.default_rng([seed, each.line]).random())


def _in_turns(queues: Sequence[Sequence[Command]]) -> list[Command]:
    return list(filter(None, chain(*zip_longest(*queues))))
