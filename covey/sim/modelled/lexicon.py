"""Text embeddings from the table, for words in it and out of it."""

from collections import defaultdict
from collections.abc import Sequence
from functools import cache

import numpy as np

from covey.core.arrays import Floats
from covey.models.catalogue import CHECKER, DETECTOR
from covey.models.vocabulary import NAMES, WORDS, Embeddings
from covey.sim.catalogue import labels, names_of
from covey.sim.modelled.dice import Dice
from covey.sim.modelled.spaces import REST, widened
from covey.sim.modelled.table import Texts, shipped_table

_SPELLINGS = {"gray": "grey", "wood": "wooden", "colorful": "colourful"}


class Lexicon:
    def __init__(self, texts: Texts) -> None:
        self._split = texts.detector.shape[1]
        rows = np.hstack([texts.detector, texts.checker])
        self._known: dict[str, Floats] = dict(zip(texts.phrases.tolist(), rows, strict=True))
        self._nothing_in_particular = rows.mean(axis=0)

        nouns, looks = defaultdict(list), defaultdict(list)
        for label in labels():
            if (noun := self._known.get(label.category)) is None:
                continue
            for name in names_of(label.category):
                nouns[name].append(noun)
            if (phrase := self._known.get(f"{label.look} {label.category}")) is not None:
                for word in (words := _look_words(label.look)):
                    looks[word].append((phrase - noun) / len(words))
        for names in NAMES:
            if names[0] in self._known:
                nouns |= {name: [self._known[names[0]]] for name in names}
        self._nouns = {name: np.mean(each, axis=0) for name, each in nouns.items()}
        self._looks = {word: np.mean(each, axis=0) for word, each in looks.items()}
        self.vocabulary = self.read(WORDS)

    def read(self, texts: Sequence[str]) -> Embeddings:
        """A row for each noun phrase."""
        return Embeddings(*map(np.stack, zip(*map(self._embed, texts), strict=True)))

    def reduced(self, text: str) -> Floats:
        """Both models' embeddings, end to end. An unknown noun is like no thing in particular."""
        if text in self._known:
            return self._known[text]
        words = text.partition(" with ")[0].split()
        for start in range(len(words)):
            ending = " ".join(words[start:])
            for name in (ending, ending.removesuffix("s"), ending.removesuffix("es")):
                if (noun := self._known.get(name, self._nouns.get(name))) is not None:
                    looks = _look_words(" ".join(words[:start]))
                    return np.asarray(noun + sum(self._looks.get(word, 0) for word in looks))
        return np.asarray(self._nothing_in_particular)

    def _embed(self, text: str) -> Embeddings:
        detector, checker = np.split(self.reduced(text), [self._split])
        normals = Dice(0).normals(REST, text)  # the same in every episode
        return Embeddings(
            widened(detector, DETECTOR, normals, is_text=True),
            widened(checker, CHECKER, normals, is_text=True),
        )


@cache
def shipped_lexicon() -> Lexicon:
    return Lexicon(shipped_table().texts)


def _look_words(look: str) -> list[str]:
    return [_SPELLINGS.get(word, word) for word in look.split() if word != "and"]
