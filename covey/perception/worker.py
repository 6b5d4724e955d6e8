"""Runs a Perceiver's jobs on the real models."""

import io
import logging
from collections.abc import Sequence

import numpy as np
from PIL import Image as Pillow
from scipy.special import expit

from covey.core.arrays import Floats, Image, Mask
from covey.core.goals import Goal, decode_jpeg, thing_asked
from covey.models.catalogue import MODELS
from covey.models.fetch import prepare_models
from covey.models.runtime import choose_device, embed_texts
from covey.models.vision import Checker, Detector, Proposals
from covey.models.vocabulary import WORDS, Vocabulary
from covey.perception import boxes, phrases
from covey.perception.jobs import (
    Detect,
    Detected,
    Detection,
    Embed,
    Embedded,
    Embeddings,
    GoalsRead,
    Job,
    Query,
    ReadGoals,
    Result,
)

_log = logging.getLogger(__name__)
_MAX_PHOTO_PX = 4096


class Worker:
    """Holds the models and nothing about the team, so one worker can serve several robots."""

    def __init__(self, threads: int, device: str = "auto") -> None:
        self.device = choose_device(device)
        prepare_models()
        self._threads = threads
        self._detector = Detector(self.device, threads)
        self._checker = Checker(self.device, threads)
        self._vocabulary = Vocabulary.load()

    def run(self, job: Job) -> Result:
        match job:
            case ReadGoals():
                return GoalsRead(job.id, self._read_goals(job.goals))
            case Detect():
                return Detected(job.id, self._detect(job.image, job.queries))
            case Embed():
                return Embedded(job.id, self._checker.embed(job.image))

    def _detect(self, image: Image, queries: Sequence[Query]) -> tuple[Detection, ...]:
        named = [query for query in queries if query.goal.kind != "photo"]
        labels = [*WORDS, *(_noun_of(query.goal) for query in named)]
        words = np.vstack([self._vocabulary.detector, *(query.noun.detector for query in named)])
        proposals = self._detector.propose(image, skip_plain=True)
        logits = proposals.logits(words)
        scores = expit(logits.max(axis=1))
        return tuple(
            _detection(proposals, box, labels[logits[box].argmax()], scores[box])
            for box in boxes.distinct(proposals.boxes_px, scores)
        )

    def _read_goals(self, goals: Sequence[Goal]) -> tuple[Query, ...]:
        worded = [goal for goal in goals if goal.kind != "photo" and _noun_of(goal)]
        looks = self._read({text(goal) for goal in worded for text in (_subject_of, _noun_of)})
        queries = [
            self._query(goal, looks[_subject_of(goal)], looks[_noun_of(goal)], _noun_of(goal))
            for goal in worded
        ]
        for goal in goals:
            if goal.kind == "photo" and (photo := _decode(goal)) is not None:
                queries.append(self._read_photo(goal, photo))
        return tuple(queries)

    def _read(self, texts: set[str]) -> dict[str, Embeddings]:
        looks = {text: self._word(WORDS.index(text)) for text in texts if text in WORDS}
        if new := sorted(texts - looks.keys()):
            by_model = [list(embed_texts(model, new, self._threads)) for model in MODELS]
            looks |= dict(zip(new, map(Embeddings, *by_model), strict=True))
        return looks

    def _read_photo(self, goal: Goal, photo: Image) -> Query:
        proposals = self._detector.propose(photo)
        logits = proposals.logits(self._vocabulary.detector)
        if len(logits) == 0:  # a sliver too thin to hold the centre of any box
            return self._read_photo(goal, np.asarray(Pillow.fromarray(photo).resize((480, 480))))
        box = boxes.photographed(proposals.boxes_px, expit(logits.max(axis=1)), photo)
        crop = boxes.cut_out(photo, tuple(proposals.boxes_px[box]))
        whole = Embeddings(proposals.embeddings[box], self._checker.embed(crop))
        word = int(np.argmax(logits[box] + 100 * self._vocabulary.checker @ whole.checker))
        return self._query(goal, whole, self._word(word), WORDS[word])

    def _query(self, goal: Goal, whole: Embeddings, noun: Embeddings, name: str) -> Query:
        same, related = phrases.synonyms(name), phrases.relatives(name)
        return Query(goal, whole, noun, self._word(~same & ~related), self._word(~same & related))

    def _word(self, which: int | Mask) -> Embeddings:
        return Embeddings(self._vocabulary.detector[which], self._vocabulary.checker[which])


def _subject_of(goal: Goal) -> str:
    return thing_asked(goal.text) if goal.kind == "category" else phrases.subject(goal.text)


def _noun_of(goal: Goal) -> str:
    return _subject_of(goal) if goal.kind == "category" else phrases.noun(_subject_of(goal))


def _detection(proposals: Proposals, box: int, label: str, score: Floats) -> Detection:
    return Detection(
        box_px=tuple(proposals.boxes_px[box].tolist()),
        label=label,
        score=float(score),
        embedding=proposals.embeddings[box].copy(),
        gain=float(proposals.gain[box]),
        bias=float(proposals.bias[box]),
    )


def _decode(goal: Goal) -> Image | None:
    try:
        # A few kilobytes from a peer can stand for a picture that would fill the memory.
        if max(Pillow.open(io.BytesIO(goal.photo or b""), formats=["JPEG"]).size) > _MAX_PHOTO_PX:
            raise ValueError(f"it is over {_MAX_PHOTO_PX} pixels across")
        return decode_jpeg(goal.photo or b"")
    except (OSError, ValueError, SyntaxError, Pillow.DecompressionBombError) as error:
        _log.warning("The photo of goal %s cannot be read, so it is ignored: %s", goal.id, error)
        return None
