"""Runs a Perceiver's jobs."""

from collections.abc import Sequence
from functools import partial

import numpy as np
from scipy.special import expit

from covey.core.arrays import Image
from covey.models.networks import Networks, Pretrained
from covey.models.vision import Proposals
from covey.models.vocabulary import WORDS, Embeddings
from covey.perception import boxes
from covey.perception.jobs import (
    Detect,
    Detected,
    Detection,
    Embed,
    Embedded,
    GoalsRead,
    Job,
    Query,
    ReadGoals,
    Result,
)
from covey.perception.photos import look_at_photo
from covey.perception.reading import read_goals


class Worker:
    """Holds the real models and nothing about the team, so one can serve several robots."""

    def __init__(self, threads: int, device: str = "auto") -> None:
        self._networks = Pretrained(threads, device)
        self.device = self._networks.device

    def run(self, job: Job) -> Result:
        return run_job(job, self._networks)


def run_job(job: Job, networks: Networks) -> Result:
    match job:
        case ReadGoals():
            look = partial(look_at_photo, networks)
            return GoalsRead(
                job.id, read_goals(job.goals, networks.vocabulary, networks.read, look)
            )
        case Detect():
            return Detected(job.id, detect(job.image, job.queries, networks))
        case Embed():
            return Embedded(job.id, networks.embed(job.image))


def detect(image: Image, queries: Sequence[Query], networks: Networks) -> tuple[Detection, ...]:
    return best_boxes(networks.propose(image, skip_plain=True), queries, networks.vocabulary)


def best_boxes(
    proposals: Proposals, queries: Sequence[Query], vocabulary: Embeddings
) -> tuple[Detection, ...]:
    sought = [*queries, *(neighbour.query for query in queries for neighbour in query.neighbours)]
    labels = [*WORDS, *(query.name for query in sought)]
    words = np.vstack([vocabulary.detector, *(query.noun.detector for query in sought)])
    logits = proposals.logits(words)
    scores = expit(logits.max(axis=1))
    return tuple(
        Detection(
            box_px=tuple(proposals.boxes_px[box].tolist()),
            label=labels[logits[box].argmax()],
            score=float(scores[box]),
            embedding=proposals.embeddings[box].copy(),
            gain=float(proposals.gain[box]),
            bias=float(proposals.bias[box]),
        )
        for box in boxes.distinct(proposals.boxes_px, scores)
    )
