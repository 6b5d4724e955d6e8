"""`--fault`: what is to go wrong in a simulated run, and when."""

import math
import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from enum import StrEnum

from covey.core.errors import InputError, suggest

PURSUER = "pursuer"  # in place of a name: whichever robot is then after a goal


class Kind(StrEnum):
    KILL = "kill"
    RESTART = "restart"
    FREEZE = "freeze"
    PARTITION = "partition"
    LOSS = "loss"
    RANGE = "range"
    DRIFT = "drift"
    JUMP = "jump"
    ODOM_RESET = "odom-reset"
    MOVE = "move"
    REMOVE = "remove"
    DISPLACE = "displace"


_NUMBER = r"(?:\d{1,9}(?:\.\d*)?|\.\d+)"
_ROBOT = r"(?P<robots>[^@:,/]+)"
_THING = r"(?P<thing>[^@]*[^@\s][^@]*)"
_AMOUNT = rf"(?P<amount>-?{_NUMBER})"
_AT = rf"@(?P<start>{_NUMBER})"
_DURING = rf"{_AT}-(?P<end>{_NUMBER})"
_FORMS = {  # what follows the colon, and an example of it
    Kind.KILL: (_ROBOT + _AT, "r1@20"),
    Kind.RESTART: (_ROBOT + _AT, "r1@20"),
    Kind.FREEZE: (_ROBOT + _DURING, "r1@20-40"),
    Kind.PARTITION: (rf"(?P<robots>[^@:]+/[^@:]+)(?:{_DURING})?", "r0/r1,r2@10-60"),
    Kind.LOSS: (rf"{_AMOUNT}(?:{_DURING})?", "0.3"),
    Kind.RANGE: (rf"{_AMOUNT}(?:{_DURING})?", "5"),
    Kind.DRIFT: (rf"(?:{_ROBOT}:)?{_AMOUNT}(?:{_DURING})?", "r1:0.02"),
    Kind.JUMP: (_ROBOT + _AT, "r1@20"),
    Kind.ODOM_RESET: (_ROBOT + _AT, "r1@20"),
    Kind.MOVE: (_THING + _AT, "g0@60"),
    Kind.REMOVE: (_THING + _AT, "g0@60"),
    Kind.DISPLACE: (_ROBOT + _AT, "r1@20"),
}
_SUDDEN = {kind for kind, (pattern, _) in _FORMS.items() if pattern.endswith(_AT)}
_IN_AN_ARENA = (
    *(Kind.KILL, Kind.RESTART, Kind.FREEZE),
    *(Kind.PARTITION, Kind.LOSS, Kind.RANGE, Kind.DISPLACE),
)


@dataclass(frozen=True)
class Fault:
    text: str  # as it was written
    kind: Kind
    sides: tuple[tuple[str, ...], ...]  # the robots that it names: only a partition has several
    amount: float  # a share of messages or of distance, or a range in metres
    start_s: float
    end_s: float  # the start of a sudden fault, and infinite for one that lasts the whole run
    thing: str | None = None  # that is moved or removed: a goal's id, or words for it

    @property
    def robots(self) -> list[str]:
        return [name for side in self.sides for name in side]

    def parts(self, one: str, other: str) -> bool:
        """Whether they are on different sides. A robot that is on none can hear them all."""
        return sum(one in side or other in side for side in self.sides) == 2


def read_faults(
    texts: Sequence[str],
    robots: int,
    limit_s: float = math.inf,
    option: str = "--fault",
    *,
    movable: bool = False,
    in_arena: bool = False,
) -> tuple[Fault, ...]:
    """In order of time, for a team of up to `robots` and a run of up to `limit_s`.

    Things are `movable` only where the referee follows them.
    """
    names, faults = [f"r{number}" for number in range(robots)], list[Fault]()
    for text in texts:
        try:
            fault = _parsed(text.strip())
            _check_place(fault, in_arena)
            _check_robots(fault, names)
            _check_numbers(fault, limit_s)
            if fault.thing and not movable:
                raise ValueError(
                    "things cannot be moved here. Use `covey sim` without --ros2, or `covey bench "
                    "later`, which moves things itself."
                )
            if fault in faults:
                raise ValueError("it is given twice. Remove one.")
        except ValueError as error:
            raise InputError(f"{option} {text}: {error}") from None
        faults.append(fault)
    faults.sort(key=lambda fault: fault.start_s)
    for name in names:
        _check_fate([f for f in faults if f.robots == [name]], option)
    return tuple(faults)


def _parsed(text: str) -> Fault:
    word, _, rest = text.partition(":")
    if word not in _FORMS:
        raise ValueError(f"there is no fault called {word!r}. {suggest(word, map(str, Kind))}")
    kind = Kind(word)
    pattern, example = _FORMS[kind]
    if not (match := re.fullmatch(pattern, rest)):
        raise ValueError(f"it cannot be read. Write it like {kind}:{example}.")
    said = {part: words for part, words in match.groupdict().items() if words}
    sides = said["robots"].split("/") if "robots" in said else []
    start_s = float(said.get("start", 0))
    return Fault(
        text,
        kind,
        tuple(tuple(name.strip() for name in side.split(",")) for side in sides),
        float(said.get("amount", 0)),
        start_s,
        start_s if kind in _SUDDEN else float(said.get("end", math.inf)),
        said["thing"].strip() if "thing" in said else None,
    )


def _check_place(fault: Fault, in_arena: bool) -> None:
    if fault.kind is Kind.DISPLACE and not in_arena:
        raise ValueError("only an arena's robots are displaced. In a flat, try jump:r1@20.")
    if in_arena and fault.kind not in _IN_AN_ARENA:
        raise ValueError(f"an arena has no such fault. Choose from: {', '.join(_IN_AN_ARENA)}.")
    if in_arena and PURSUER in fault.robots:
        raise ValueError("no robot in an arena pursues a goal of its own. Name one, such as r1.")


def _check_robots(fault: Fault, names: Collection[str]) -> None:
    valid = [*names, PURSUER] if fault.kind is Kind.KILL else names
    for name in fault.robots:
        if name not in valid:
            raise ValueError(f"there is no robot {name!r}. Choose from: {', '.join(valid)}.")
        if fault.robots.count(name) > 1:
            raise ValueError(f"{name} is named twice. Put each robot on one side.")


def _check_numbers(fault: Fault, limit_s: float) -> None:
    if fault.kind in (Kind.LOSS, Kind.DRIFT) and not 0 <= fault.amount <= 1:
        raise ValueError(f"{fault.kind} is a share. Give one from 0 to 1, such as 0.02 for 2%.")
    if fault.kind is Kind.RANGE and fault.amount <= 0:
        raise ValueError("the range is in metres. Give more than 0.")
    if fault.kind not in _SUDDEN and fault.end_s <= fault.start_s:
        raise ValueError("it must end after it starts. Give the earlier time first.")
    if fault.start_s >= limit_s:
        raise ValueError(
            f"it would never come, since a run ends by {limit_s:g} s. Give an earlier time, or "
            "raise --ticks."
        )


def _check_fate(faults: Sequence[Fault], option: str) -> None:
    """Of one robot's faults: only a restart can follow a kill, and only a kill cut a freeze."""
    last: Fault | None = None
    for fault in faults:
        if last and last.kind is Kind.KILL and fault.kind not in (Kind.RESTART, Kind.DRIFT):
            raise InputError(
                f"{option} {fault.text}: the robot is dead by then, from {last.text}. Change the "
                "times, or restart it first."
            )
        is_frozen = last and last.kind is Kind.FREEZE and fault.start_s < last.end_s
        if last and is_frozen and fault.kind in (Kind.FREEZE, Kind.RESTART):
            raise InputError(
                f"{option} {fault.text}: the robot is still frozen then, from {last.text}. Change "
                "the times."
            )
        if fault.kind in (Kind.KILL, Kind.RESTART, Kind.FREEZE):
            last = fault
