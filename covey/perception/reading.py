"""From goals to queries: what their words and photos mean to the models."""

import io
import logging
from collections.abc import Iterator, Sequence

import numpy as np
from PIL import Image as Pillow
from scipy.special import expit, softmax

from covey.core.arrays import Image
from covey.core.goals import Goal, decode_jpeg, thing_asked
from covey.models.networks import Networks
from covey.models.vocabulary import SIZES_M, WORDS, Embeddings
from covey.perception import boxes, phrases
from covey.perception.jobs import Neighbour, Query

_log = logging.getLogger(__name__)
_MAX_PHOTO_PX = 4096
_LIKE_WORDS_SHARPNESS = 50.0  # for cosines between words


def read_goals(goals: Sequence[Goal], networks: Networks) -> tuple[Query, ...]:
    """A goal that cannot be read, such as a broken photo, gets no query."""
    reader = _Reader(networks, {text for goal in goals for text in _texts_of(goal) if text})
    return tuple(query for goal in goals if (query := reader.read(goal)))


class _Reader:
    def __init__(self, networks: Networks, texts: set[str]) -> None:
        self._networks = networks
        self._vocabulary = networks.vocabulary
        self._meanings = {word: self._vocabulary.rows(row) for row, word in enumerate(WORDS)}
        if new := sorted(texts - self._meanings.keys()):  # at once, since the towers load slowly
            read = networks.read(new)
            self._meanings |= {text: read.rows(row) for row, text in enumerate(new)}

    def read(self, goal: Goal) -> Query | None:
        if goal.kind == "photo":
            photo = _decode(goal)
            return None if photo is None else self._read_photo(goal, photo)
        if not (_subject_of(goal) and _noun_of(goal)):
            return None
        neighbours = tuple(
            Neighbour(relation, query)
            for relation, anchor in _anchors_of(goal)
            if (query := self.read(anchor))
        )
        return self._query(goal, _noun_of(goal), self._meanings[_subject_of(goal)], neighbours)

    def _read_photo(self, goal: Goal, photo: Image) -> Query:
        proposals = self._networks.propose(photo)
        if len(proposals.gain) == 0:  # a sliver too thin to hold the centre of any box
            return self._read_photo(goal, np.asarray(Pillow.fromarray(photo).resize((480, 480))))
        logits = proposals.logits(self._vocabulary.detector)
        box = boxes.photographed(proposals.boxes_px, expit(logits.max(axis=1)), photo)
        crop = boxes.cut_out(photo, tuple(proposals.boxes_px[box]))
        whole = Embeddings(proposals.embeddings[box], self._networks.embed(crop))
        word = int(np.argmax(logits[box] + 100 * self._vocabulary.checker @ whole.checker))
        return self._query(goal, _noun_of(goal) or WORDS[word], whole)

    def _query(
        self, goal: Goal, name: str, whole: Embeddings, neighbours: tuple[Neighbour, ...] = ()
    ) -> Query:
        same, related = phrases.synonyms(name), phrases.relatives(name)
        return Query(
            goal,
            name,
            noun=self._meanings[name],
            whole=whole,
            rivals=self._vocabulary.rows(~same & ~related),
            relatives=self._vocabulary.rows(~same & related),
            size_m=self._size_m(name),
            neighbours=neighbours,
        )

    def _size_m(self, name: str) -> tuple[float, float]:
        """A word that the vocabulary lacks takes the size of those that are most like it."""
        weights = phrases.synonyms(name).astype(float)
        if not weights.any():
            noun, words = self._meanings[name], self._vocabulary
            cosines = (words.detector @ noun.detector + words.checker @ noun.checker) / 2
            weights = softmax(_LIKE_WORDS_SHARPNESS * cosines + 2 * phrases.relatives(name))
        width_m, height_m = np.exp(np.average(np.log(SIZES_M), axis=0, weights=weights)).tolist()
        return width_m, height_m


def _texts_of(goal: Goal) -> Iterator[str]:
    yield from (_subject_of(goal), _noun_of(goal))
    for _, anchor in _anchors_of(goal):
        yield from _texts_of(anchor)


def _subject_of(goal: Goal) -> str:
    if goal.kind == "photo":
        return ""
    return thing_asked(goal.text) if goal.kind == "category" else phrases.subject(goal.text)


def _noun_of(goal: Goal) -> str:
    if goal.kind == "category":
        return _subject_of(goal)
    return thing_asked(goal.category or "") or phrases.noun(_subject_of(goal))


def _anchors_of(goal: Goal) -> list[tuple[phrases.Relation, Goal]]:
    """A description's neighbours, each as a goal of its own."""
    named = phrases.neighbours(goal.text) if goal.kind == "description" else []
    return [
        (relation, Goal(goal.id, "description" if phrases.has_look(text) else "category", text))
        for relation, text in named
    ]


def _decode(goal: Goal) -> Image | None:
    try:
        # A few kilobytes from a peer can stand for a picture that would fill the memory.
        if max(Pillow.open(io.BytesIO(goal.photo or b""), formats=["JPEG"]).size) > _MAX_PHOTO_PX:
            raise ValueError(f"it is over {_MAX_PHOTO_PX} pixels across")
        return decode_jpeg(goal.photo or b"")
    except (OSError, ValueError, SyntaxError, Pillow.DecompressionBombError) as error:
        _log.warning("The photo of goal %s cannot be read, so it is ignored: %s", goal.id, error)
        return None
