"""Teaches the reader which mission a sentence means, whatever words it has that carry no order."""

from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from covey.core.arrays import Floats, Ints
from covey.language.learned.mentions import NUMBERS, Mentions
from covey.language.learned.missions import Mission
from covey.language.learned.refusals import REASONS
from covey.language.learned.words import words_in
from covey.learn.automata.data import DataSet
from covey.learn.automata.fitting import fit
from covey.learn.automata.grammar import KEPT_WORDS
from covey.learn.automata.networks import Reader

_BATCH = 96
_RATE = 0.008
_MOST_SWAPPED = 0.25  # of a sentence's words
_MOST_ADDED = 0.2
_DROPPED = 0.03


def train_reader(
    missions: Sequence[Mission],
    data: DataSet,
    vectors: Floats,
    steps: int,
    seed: int,
    checkpoint: Path,
) -> dict[str, Floats]:
    """`vectors` are those of the data set's words."""
    torch.manual_seed(seed)
    reader = Reader(missions, torch.tensor(vectors))
    batches = _Batches(data, [*(mission.name for mission in missions), *REASONS])

    def loss(rng: np.random.Generator, _progress: float) -> Tensor:
        sentences, mentions, labels = map(torch.tensor, batches.draw(rng))
        return functional.cross_entropy(reader(sentences, mentions), labels)

    fit(reader, loss, steps, _RATE, seed, checkpoint, reader.matrices())
    return reader.exported()


class _Batches:
    """Each holds sentences of one length, which then need no padding.

    A word's code holds both its number in the vocabulary and that of its mention.
    """

    def __init__(self, data: DataSet, labels: Sequence[str]) -> None:
        numbers = {word: number for number, word in enumerate(data.words)}
        by_length = defaultdict(list)
        for label, sentence in data.paraphrases:
            mentions = Mentions(words := words_in(sentence))
            pairs = zip(words, mentions.numbers, strict=True)
            codes = [numbers[word] * NUMBERS + mention for word, mention in pairs]
            by_length[len(codes)].append([labels.index(mentions.renamed(label)), *codes])
        self._groups = [np.array(rows) for rows in by_length.values()]
        self._odds = np.array([len(group) for group in self._groups]) / len(data.paraphrases)
        self._is_loose = np.repeat([word not in KEPT_WORDS for word in data.words], NUMBERS)
        loose = np.flatnonzero(self._is_loose)[::NUMBERS]
        # Common words are drawn more often, so that no "you" or "of" gives a template away.
        self._loose = np.repeat(loose, 1 + len(loose) // 6 // np.arange(1, len(loose) + 1))

    def draw(self, rng: np.random.Generator) -> tuple[Ints, Ints, Ints]:
        """Words, their mentions, and labels."""
        rows = rng.choice(self._groups[rng.choice(len(self._groups), p=self._odds)], _BATCH)
        return *np.divmod(self._garbled(rows[:, 1:], rng), NUMBERS), rows[:, 0]

    def _garbled(self, words: Ints, rng: np.random.Generator) -> Ints:
        """People use words that the templates lack, so some are swapped, added and dropped."""
        length = words.shape[1]
        is_swapped = rng.random(words.shape) < _MOST_SWAPPED * rng.random((_BATCH, 1)) ** 2
        swaps = rng.choice(self._loose, words.shape)
        words = np.where(is_swapped & self._is_loose[words], swaps, words)

        places = np.tile(np.arange(length, dtype=float), (_BATCH, 1))
        dropped = min(rng.binomial(length, _DROPPED), length // 8)
        victims = (rng.random(words.shape) - self._is_loose[words]).argsort(axis=1)[:, :dropped]
        np.put_along_axis(places, victims, np.inf, axis=1)

        added = (_BATCH, rng.binomial(length, _MOST_ADDED * rng.random() ** 2))
        words = np.hstack([words, rng.choice(self._loose, added)])
        places = np.hstack([places, rng.uniform(-1, length, added)])
        return np.take_along_axis(words, places.argsort(axis=1)[:, : words.shape[1] - dropped], 1)
