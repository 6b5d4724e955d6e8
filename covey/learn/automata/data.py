"""The data set's sentences, and the vectors of their words."""

import logging
from collections import Counter
from collections.abc import Mapping, Sequence
from itertools import islice
from pathlib import Path
from random import Random
from typing import Literal

from covey.bench.automata.wordings import SPLITS, read_wordings
from covey.bench.stored import Stored
from covey.core.arrays import Floats
from covey.language.learned.missions import COLOURS
from covey.language.learned.refusals import OTHER_COLOURS
from covey.language.learned.tracker import PART
from covey.language.learned.words import words_in
from covey.learn.automata.grammar import KEPT_WORDS
from covey.learn.automata.own import OwnMission
from covey.learn.automata.paraphrases import Paraphrase, Paraphraser
from covey.models.sentences import SentenceEncoder
from covey.models.shipped import Weights

_log = logging.getLogger(__name__)

_COMMON_WORDS = 10_000
_MOST_STRANGE_WORDS = 2000


class DataSet(Stored):
    format: Literal[1] = 1
    paraphrases: list[Paraphrase]
    words: list[str]  # theirs, the commonest first, and then some that they lack


def data_set(
    own: Sequence[OwnMission],
    by_llm: Mapping[str, Sequence[str]],
    count: int,
    seed: int,
    encoder: SentenceEncoder,
) -> DataSet:
    """No sentence has a wording of the benchmark's, with any colours."""
    _log.info("Writing %d paraphrases.", count)
    common = encoder.common_words()[:_COMMON_WORDS]
    free = [word for word in common if word not in KEPT_WORDS and word not in OTHER_COLOURS]
    strange = Random(seed).sample(free, min(count // 10, _MOST_STRANGE_WORDS))
    held_out = {
        _wording(each[0].sentence) for path in SPLITS.values() for each in read_wordings(path)
    }
    drawn = Paraphraser(own, strange, seed).drawn(by_llm)
    fresh = (each for each in drawn if _wording(each[1]) not in held_out)
    paraphrases = list(islice(fresh, count))
    counts = Counter(word for _, sentence in paraphrases for word in words_in(sentence))
    words = dict.fromkeys([*(word for word, _ in counts.most_common()), *strange])
    return DataSet(paraphrases=paraphrases, words=list(words))


def word_vectors(words: Sequence[str], encoder: SentenceEncoder, path: Path) -> Floats:
    if path.exists() and (kept := Weights.read(path, PART)).details.get("words") == list(words):
        return kept.arrays["vectors"]
    _log.info("Embedding %d words with MPNet.", len(words))
    vectors = encoder.embed(words)
    Weights(PART, {"vectors": vectors}, "", {"words": list(words)}).write(path)
    return vectors


def _wording(sentence: str) -> str:
    return " ".join(
        "*" if word in COLOURS else word for word in words_in(sentence) if word.isalnum()
    )
