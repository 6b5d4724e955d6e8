"""Bugs to plant in the production code, to show that the simulator would catch their like.

Each is a mistake that a reasonable programmer might make, and most do no harm on a sound network.
"""

from collections.abc import Callable, Collection, Iterable, Mapping
from contextlib import AbstractContextManager, nullcontext
from typing import NamedTuple
from unittest.mock import patch

from covey.comms.clock import SteadyClock
from covey.comms.intents import Intents
from covey.comms.neighbours import Neighbour
from covey.comms.outbox import Budget
from covey.comms.ranges import Ranges
from covey.comms.records import Announcement, Record, Saved, Stream
from covey.comms.repair import Repair
from covey.comms.replica import Replica
from covey.comms.store import Log
from covey.comms.wire import Pull
from covey.coordination import allocation
from covey.coordination.board import Board
from covey.coordination.intents import Bid
from covey.coordination.notes import Note
from covey.core.errors import InputError, suggest

# As they are before any is replaced.
_merge, _take_unsaved, _live = Log.merge, Replica.take_unsaved, Intents.live
_pulls, _spend, _may_take = Repair.pulls, Budget.spend, allocation.may_take


class Plant(NamedTuple):
    owner: object
    attribute: str
    replacement: Callable[..., object]


def planted(name: str | None) -> AbstractContextManager[object]:
    """The bug is in force, throughout this process, while the context is open."""
    if name is None:
        return nullcontext()
    if name not in PLANTS:
        raise InputError(f"--plant {name} is no planted bug. {suggest(name, PLANTS)}")
    return patch.object(*PLANTS[name])


def _stale_record(log: Log, covered: Ranges, records: list[Record]) -> list[Record]:
    """A record that was overtaken by its successor is still handed to the robot."""
    unseen = [record for record in records if record.sequence not in log.covered]
    fresh = _merge(log, covered, records)
    return fresh + [record for record in unseen if record not in fresh]


def _no_relay(
    repair: Repair, neighbours: Collection[Neighbour], now_s: float
) -> Iterable[tuple[str, Pull]]:
    """A robot fetches records only from their author."""
    return [(to, pull) for to, pull in _pulls(repair, neighbours, now_s) if to == pull.origin[0]]


def _saves_only_own(replica: Replica) -> list[Saved]:
    """Teammates' records are not saved, since they could be fetched again."""
    return [saved for saved in _take_unsaved(replica) if saved.origin.author == replica.name]


def _arrival_order(board: Board, kind: type[Note]) -> Iterable[Note]:
    """The board reads its notes in the order in which they came."""
    return list(board._notes.get(kind, {}).values())


def _free_voxels(budget: Budget, stream: Stream, size_bytes: int) -> None:
    """Voxels are not charged to the budget."""
    _spend(budget, stream, 0 if stream is Stream.VOXELS else size_bytes)


def _trusted_clock(clock: SteadyClock, body_s: float) -> float:
    """The body's clock is trusted never to step back."""
    return body_s


def _lingering_intents(intents: Intents, now_s: float) -> dict[str, Announcement]:
    """An intent outlives its lease by five seconds."""
    return _live(intents, now_s - 5.0)


def _no_tie_break(name: str, wanted: Bid, announced: Bid | None, others: Mapping[str, Bid]) -> bool:
    """At equal costs, each robot keeps its work."""
    return _may_take("", wanted, announced, others)


PLANTS: dict[str, Plant] = {
    "stale-record": Plant(Log, "merge", _stale_record),
    "no-relay": Plant(Repair, "pulls", _no_relay),
    "saves-only-own": Plant(Replica, "take_unsaved", _saves_only_own),
    "arrival-order": Plant(Board, "notes", _arrival_order),
    "free-voxels": Plant(Budget, "spend", _free_voxels),
    "trusted-clock": Plant(SteadyClock, "__call__", _trusted_clock),
    "lingering-intents": Plant(Intents, "live", _lingering_intents),
    "no-tie-break": Plant(allocation, "may_take", _no_tie_break),
}
