"""The two networks that `covey learn automata` trains, in numpy, so that a robot needs no torch.

Their arrays are named and laid out as torch's.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from scipy.special import expit, log_expit, softmax

from covey.core.arrays import Floats

READER_LAYERS = 2
UNNAMED_SCORE = -30.0  # no mission may want a flag that the sentence does not name


@dataclass(frozen=True)
class _Network:
    arrays: Mapping[str, Floats]

    def _linear(self, name: str, given: Floats, suffix: str = "") -> Floats:
        weight, bias = (self.arrays[f"{name}.{kind}{suffix}"] for kind in ("weight", "bias"))
        return given @ weight.T + bias


class Reader(_Network):
    """Tells a sentence's kind from all of it, and its flags' order from around their names."""

    def scores(self, words: Floats, mentions: Sequence[int]) -> Floats:
        """A logit for each mission, and then for each reason to refuse."""
        states = self._linear("narrow", words) + self.arrays["mention.weight"][list(mentions)]
        for layer in range(READER_LAYERS):
            forwards = self._sweep(states, f"l{layer}")
            backwards = self._sweep(states[::-1], f"l{layer}_reverse")[::-1]
            states = np.hstack([forwards, backwards])
        pooled = softmax(self._linear("attention", states), axis=0).T @ states
        doubts = log_expit(self._evidence(states, mentions))
        return np.asarray(self._linear("meaning", pooled.ravel()) + self.arrays["claims"] @ doubts)

    def _evidence(self, states: Floats, mentions: Sequence[int]) -> Floats:
        """Logits: that each flag is wanted, that it is not, and that it precedes each other."""
        marks = np.arange(1, len(self.arrays["mention.weight"]))[:, None] == mentions
        flags = marks @ states
        wanted = np.where(marks.any(axis=1), self._linear("wanted", flags)[:, 0], UNNAMED_SCORE)
        early, late = np.split(self._linear("sides", flags), 2, axis=1)
        precedes = self._linear("precedes", np.maximum(early[:, None] + late, 0))[..., 0]
        return np.concatenate([wanted, -wanted, (precedes - precedes.T).ravel()])

    def _sweep(self, inputs: Floats, which: str) -> Floats:
        hidden = cell = np.zeros(self.arrays[f"lstm.weight_hh_{which}"].shape[1], np.float32)
        states = []
        for driven in self._linear("lstm", inputs, f"_ih_{which}"):
            gates = driven + self._linear("lstm", hidden, f"_hh_{which}")
            admit, keep, fresh, show = gates.reshape(4, -1)
            cell = expit(keep) * cell + expit(admit) * np.tanh(fresh)
            states.append(hidden := expit(show) * np.tanh(cell))
        return np.array(states)


class Gru(_Network):
    """Every method takes one row, or a batch of them."""

    @property
    def width(self) -> int:
        return len(self.arrays["start.bias"])

    def embedding(self, shares: Floats) -> Floats:
        """Of a sentence that means each mission with these probabilities."""
        return shares @ self.arrays["missions"]

    def start(self, embedding: Floats) -> Floats:
        return np.tanh(self._linear("start", embedding))

    def step(self, embedding: Floats, hidden: Floats, event_bits: Floats) -> Floats:
        given = np.concatenate([embedding, event_bits], axis=-1)
        driven = np.split(self._linear("cell", given, "_ih"), 3, axis=-1)
        recalled = np.split(self._linear("cell", hidden, "_hh"), 3, axis=-1)
        reset, keep = expit(driven[0] + recalled[0]), expit(driven[1] + recalled[1])
        fresh = np.tanh(driven[2] + reset * recalled[2])
        return np.asarray(fresh + keep * (hidden - fresh))

    def mission_scores(self, hidden: Floats) -> Floats:
        return self._linear("mission", hidden)

    def state_scores(self, hidden: Floats) -> Floats:
        """By a state's place in its automaton's table."""
        return self._linear("state", hidden)

    def awaited_scores(self, hidden: Floats) -> Floats:
        return self._linear("awaited", hidden)
