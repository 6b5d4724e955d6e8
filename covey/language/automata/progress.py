"""How far a mission has come: a pure function of event records, however they arrive.

A record names the latest records that its author knew, so there is an order without a clock. It
is written only for an event that its author's state was ready for, so a step that was done too
early, or a bell that rang too early, never counts. Its id is a hash of its content: two robots
that report one event from one state have written one record.

A *run* is a path through the automaton, along records, in an order that no author would deny.

1. A record counts once all that it follows have arrived.
2. It extends the runs of the records that it follows, and ends those that have no place for it.
   An undoing ends none: they do not rest on the thing that is gone.
3. Where the sides of a partition meet, each side's runs are kept, and are extended by whatever
   fits of the other sides' records. So work in any order adds up, and neither branch of an
   either-or is lost. Of those records,
   - an outside event that the run's own side saw too is the same event, and is left out;
   - so is a step that is known to be undone.
4. An undoing withdraws only what its author knew to be done. Another side's find stands.
5. The team is in the run that ends nearest to a final state, then in the first state by name.
"""

import hashlib
from collections import defaultdict
from collections.abc import Iterable
from functools import cached_property
from typing import Annotated, Literal, NamedTuple

from pydantic import BaseModel, ConfigDict, Field

from covey.language.automata.automaton import Automaton, is_outside
from covey.language.automata.plan import DONE, UNDONE, Event, State

_MAX_FOLLOWED = 256
_RecordId = Annotated[str, Field(pattern="^[0-9a-f]{16}$")]


class EventRecord(BaseModel):
    """`evidence` tells two finds of one step apart: a claim's id, say."""

    model_config = ConfigDict(frozen=True)

    format: Literal[1] = 1
    event: Event
    follows: Annotated[tuple[_RecordId, ...], Field(max_length=_MAX_FOLLOWED)] = ()
    evidence: Annotated[str, Field(max_length=128)] = ""

    @cached_property
    def id(self) -> str:
        content = ascii((self.event, self.follows, self.evidence))
        return hashlib.sha256(content.encode()).hexdigest()[:16]


class _Run(NamedTuple):
    state: str
    records: tuple[EventRecord, ...]


class Progress:
    """`records` are those of one running of one plan."""

    def __init__(self, automaton: Automaton, records: Iterable[EventRecord] = ()) -> None:
        self._automaton = automaton
        self._records = _in_causal_order(records)
        self._bit = {record.id: 1 << place for place, record in enumerate(self._records)}
        self._past: dict[str, int] = {}  # a record and all before it, as a set of bits
        self._runs: dict[str, list[_Run]] = {}
        for record in self._records:
            self._past[record.id] = self._bit[record.id] | self._known(record.follows)
            self._runs[record.id] = self._extended(self._met(record.follows), record)
        followed = {earlier for record in self._records for earlier in record.follows}
        self._latest = tuple(sorted(self._bit.keys() - followed))
        best = min(self._met(self._latest), key=lambda r: (automaton.events_to_end[r.state], r[0]))
        self.state: State = automaton.states[best.state]
        self.history = best.records  # which lead from the start to that state

    def record(self, event: str, evidence: str = "") -> EventRecord | None:
        """What to tell the team when `event` happens, or None if it means nothing now."""
        if event.startswith(UNDONE) and not self.state.is_final:
            undoings = self._known(each.id for each in self._records if each.event == event)
            finds = (each for each in self._records if each.event == _done(event))
            matters = any(not self._bit[find.id] & undoings for find in finds)
            matters = matters and event in self._automaton.events
        else:
            matters = event in self._automaton.moves[self.state.name]
        follows = self._latest[:_MAX_FOLLOWED]
        return EventRecord(event=event, follows=follows, evidence=evidence) if matters else None

    def _extended(self, runs: list[_Run], record: EventRecord) -> list[_Run]:
        """Rule 2."""
        if not record.event.startswith(UNDONE):
            runs = [r for r in runs if record.event in self._automaton.moves[r.state]] or runs
        return _one_for_each_state(self._after(run, record) for run in runs)

    def _met(self, latest: tuple[str, ...]) -> list[_Run]:
        """Rule 3."""
        if len(latest) < 2:
            return self._runs[latest[0]] if latest else [_Run(self._automaton.start, ())]
        known = self._known(latest)
        records = [record for record in self._records if self._bit[record.id] & known]
        withdrawn: defaultdict[str, int] = defaultdict(int)  # by event
        for undoing in (record for record in records if record.event.startswith(UNDONE)):
            withdrawn[_done(undoing.event)] |= self._past[undoing.id]
        records = [each for each in records if not self._bit[each.id] & withdrawn[each.event]]
        # Undoings go as early as they can, or a mission could complete on a thing that is gone.
        early = self._known(each.id for each in records if each.event.startswith(UNDONE))
        records.sort(key=lambda record: not self._bit[record.id] & early)

        met = []
        for side in latest:
            others = [record for record in records if not self._bit[record.id] & self._past[side]]
            for run in self._runs[side]:
                for record in others:
                    run = run if self._saw_too(run, record) else self._after(run, record)
                met.append(run)
        return _one_for_each_state(met)

    def _after(self, run: _Run, record: EventRecord) -> _Run:
        target = self._automaton.moves[run.state].get(record.event)
        if target is None:
            return run
        if record.event.startswith(UNDONE):  # rule 4
            finds = [each for each in run.records if each.event == _done(record.event)]
            if finds and not self._knew(record, finds[-1]):
                return run
        return _Run(target, (*run.records, record))

    def _saw_too(self, run: _Run, record: EventRecord) -> bool:
        same = (each for each in run.records if each.event == record.event)
        return is_outside(record.event) and any(not self._knew(record, each) for each in same)

    def _knew(self, record: EventRecord, earlier: EventRecord) -> bool:
        return bool(self._past[record.id] & self._bit[earlier.id])

    def _known(self, record_ids: Iterable[str]) -> int:
        known = 0
        for record_id in record_ids:
            known |= self._past[record_id]
        return known


def _done(undone: str) -> str:
    return DONE + undone.removeprefix(UNDONE)


def _one_for_each_state(runs: Iterable[_Run]) -> list[_Run]:
    return list({run.state: run for run in runs}.values())


def _in_causal_order(records: Iterable[EventRecord]) -> list[EventRecord]:
    """Rule 1. By the length of the longest chain before each, then by id."""
    by_id = {record.id: record for record in records}
    missing = {record.id: set(record.follows) for record in by_id.values()}
    followers = defaultdict(list)
    for record_id, earlier_ids in missing.items():
        for earlier in earlier_ids:
            followers[earlier].append(record_id)
    ordered: list[str] = []
    ready = [record_id for record_id, earlier_ids in missing.items() if not earlier_ids]
    while ready:
        arrived, ready = sorted(ready), []
        ordered += arrived
        for earlier in arrived:
            for record_id in followers[earlier]:
                missing[record_id].remove(earlier)
                if not missing[record_id]:
                    ready.append(record_id)
    return [by_id[record_id] for record_id in ordered]
