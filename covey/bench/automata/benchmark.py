"""Reads each held-out sentence, and follows it through random walks beside its true automaton."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from covey.bench.automata.walks import Automata
from covey.bench.automata.wordings import NONE, Labelled, Wording
from covey.bench.intervals import Estimate, estimate
from covey.bench.output import table
from covey.core.arrays import Floats
from covey.core.text import shown
from covey.language.learned.tracker import NotUnderstoodError, Tracker

SHORT_WALK, LONG_WALK = 50, 500

_WALKS = 20  # for each sentence and length
_DRIFT_EDGES = (0, 50, 250, 450, LONG_WALK)
_TITLES = {
    "states_right_short": f"States right, {SHORT_WALK} events",
    "states_right_long": f"States right, {LONG_WALK} events",
    "read_right": "Read as the right mission",
    "refused": "Refused",
    "misread": "Read as another mission",
    "rightly_refused": "No mission, and refused",
}


class Outcome(NamedTuple):
    given: Labelled
    read_as: str  # a mission, or NONE
    remark: str  # what a user would be told
    right: dict[int, Floats]  # by walk's length: after each event, the share of walks with it right

    @property
    def is_read_right(self) -> bool:
        return self.read_as == self.given.label


@dataclass(frozen=True)
class Report:
    wordings: list[list[Outcome]]

    def states_right(self, length: int) -> Floats:
        """For each wording of a mission. A refused sentence has none right."""
        return np.array([np.mean([o.right[length] for o in each]) for each in self._of_missions])

    def markdown(self) -> str:
        rows = [_row(_TITLES[key], shares) for key, shares in self._shares().items()]
        return f"{table([['', 'Share', '95% interval', 'Wordings'], *rows])}\n{self._drift_table()}"

    def as_json(self) -> dict[str, object]:
        return {
            "figures": {
                key: {**asdict(_estimated(shares)), "wordings": len(shares)}
                for key, shares in self._shares().items()
            },
            "drift": [
                {"first_event": first, "last_event": last, "states_right": share}
                for (first, last), share in self._drift().items()
            ],
        }

    def misses(self) -> str:
        return "".join(
            f"{shown(o.given.sentence)}\n    is {o.given.label}, and got: {shown(o.remark)}\n"
            for each in self.wordings
            for o in [o for o in each if not o.is_read_right][:1]
        )

    @property
    def _of_missions(self) -> list[list[Outcome]]:
        return [each for each in self.wordings if each[0].given.label != NONE]

    @property
    def _curves(self) -> list[Floats]:
        """Of the long walks, for each sentence that was read right."""
        return [o.right[LONG_WALK] for each in self._of_missions for o in each if o.is_read_right]

    def _shares(self) -> dict[str, Floats]:
        """Each figure that has wordings to count, with a share for each of those."""
        missions = self._of_missions
        others = [each for each in self.wordings if each[0].given.label == NONE]
        shares: dict[str, ArrayLike] = {
            "states_right_short": self.states_right(SHORT_WALK),
            "states_right_long": self.states_right(LONG_WALK),
            "read_right": [np.mean([o.is_read_right for o in each]) for each in missions],
            "refused": [np.mean([o.read_as == NONE for o in each]) for each in missions],
            "misread": [
                np.mean([o.read_as not in (NONE, o.given.label) for o in each]) for each in missions
            ],
            "rightly_refused": [each[0].is_read_right for each in others],
        }
        return {key: np.array(each, float) for key, each in shares.items() if np.size(each)}

    def _drift(self) -> dict[tuple[int, int], float]:
        """The share of states that are right, by the first and last event of a span."""
        curves = np.array(self._curves)
        spans = pairwise(_DRIFT_EDGES) if len(curves) else ()
        return {(start + 1, end): float(curves[:, start:end].mean()) for start, end in spans}

    def _drift_table(self) -> str:
        if not (drift := self._drift()):
            return ""
        rows = [
            ["Events", *(f"{first} to {last}" for first, last in drift)],
            ["States right", *(f"{share:.2%}" for share in drift.values())],
        ]
        walks = len(self._curves) * _WALKS
        return f"\nDrift, in {walks} walks of sentences read right:\n\n{table(rows)}\n"


def run_benchmark(tracker: Tracker, wordings: Sequence[Wording], seed: int) -> Report:
    rng = np.random.default_rng(seed)
    automata = Automata(list(tracker.missions.values()))

    def outcome(given: Labelled) -> Outcome:
        right: dict[int, Floats] = {n: np.zeros(n) for n in (SHORT_WALK, LONG_WALK)}
        try:
            understood = tracker.understand(given.sentence)
        except NotUnderstoodError as refusal:
            return Outcome(given, NONE, refusal.reason, right)
        if given.label != NONE:
            meant = list(tracker.missions).index(given.label)
            right = {
                n: followed(tracker, automata, understood.embedding, meant, n, rng) for n in right
            }
        return Outcome(given, understood.mission.name, str(understood), right)

    return Report([[outcome(given) for given in wording] for wording in wordings])


def followed(
    tracker: Tracker,
    automata: Automata,
    embedding: Floats,
    meant: int,
    length: int,
    rng: np.random.Generator,
) -> Floats:
    """After each event, the share of walks in which both the automaton and its state are right."""
    walks = automata.walks(np.full(_WALKS, meant), length, rng)
    embeddings = np.tile(embedding, (_WALKS, 1))
    hidden = [tracker.start(embeddings)]
    for bits in np.eye(len(tracker.events), dtype=np.float32)[walks.events.T]:
        hidden.append(tracker.gru.step(embeddings, hidden[-1], bits))
    missions, states, _ = tracker.decoded(np.vstack(hidden[1:]))
    is_right = (missions == meant) & (states == walks.states.T[1:].ravel())
    return np.asarray(is_right.reshape(length, _WALKS).mean(axis=1))


def _estimated(shares: Floats) -> Estimate:
    return estimate(np.column_stack([shares, np.ones_like(shares)]), is_share=True)


def _row(name: str, shares: Floats) -> list[str]:
    found = _estimated(shares)
    interval = "{:.1%} to {:.1%}".format(*found.interval) if found.interval else ""
    return [name, f"{shares.mean():.1%}", interval, str(len(shares))]
