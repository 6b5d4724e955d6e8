"""Perception jobs and their results on the body link, for a body that runs the models itself.

Such a body has the frames already, so a job names its frame by time and camera, and has no picture.
"""

import io
from collections.abc import Callable, Iterable, Sequence
from functools import lru_cache
from typing import Self

import msgpack
import numpy as np
from pydantic import BaseModel, ConfigDict, model_validator

from covey.core.arrays import Floats
from covey.models.catalogue import CHECKER, DETECTOR
from covey.perception.jobs import (
    Detect,
    Detected,
    Embed,
    Embedded,
    GoalsRead,
    Job,
    Query,
    ReadGoals,
    Result,
)

_ARRAY_EXTENSION = 1
_SHARED_BYTES = 16 * 1024
_NO_IMAGE = np.zeros((0, 0, 3), np.uint8)


class _Table(BaseModel):
    model_config = ConfigDict(frozen=True, allow_inf_nan=False, arbitrary_types_allowed=True)


class _Detect(_Table):
    id: int
    taken_s: float
    goals: tuple[str, ...]  # the ids of goals that the body has read
    eye: int = 0


class _Embed(_Table):
    id: int
    taken_s: float
    box_px: tuple[float, float, float, float] | None
    eye: int = 0


class Jobs(_Table):
    read: tuple[ReadGoals, ...] = ()
    detect: tuple[_Detect, ...] = ()
    embed: tuple[_Embed, ...] = ()

    @classmethod
    def of(cls, jobs: Sequence[Job]) -> Self:
        return cls(
            read=tuple(job for job in jobs if isinstance(job, ReadGoals)),
            detect=tuple(
                _Detect(
                    id=job.id,
                    taken_s=job.taken_s,
                    goals=tuple({query.goal.id: None for query in job.queries}),
                    eye=job.eye,
                )
                for job in jobs
                if isinstance(job, Detect)
            ),
            embed=tuple(
                _Embed(id=job.id, taken_s=job.taken_s, box_px=job.box_px, eye=job.eye)
                for job in jobs
                if isinstance(job, Embed)
            ),
        )


class Results(_Table):
    read: tuple[GoalsRead, ...] = ()
    detected: tuple[Detected, ...] = ()
    embedded: tuple[Embedded, ...] = ()

    @classmethod
    def of(cls, results: Sequence[Result]) -> Self:
        return cls(
            read=tuple(result for result in results if isinstance(result, GoalsRead)),
            detected=tuple(result for result in results if isinstance(result, Detected)),
            embedded=tuple(result for result in results if isinstance(result, Embedded)),
        )

    def listed(self) -> list[Result]:
        return [*self.read, *self.detected, *self.embedded]

    @model_validator(mode="after")
    def _embeddings_fit_their_models(self) -> Self:
        by_model = {
            DETECTOR: [one.embedding for result in self.detected for one in result.detections],
            CHECKER: [one.embedding for one in self.embedded if one.embedding is not None],
        }
        for model, embeddings in by_model.items():
            if any(one.shape != (model.dimensions,) or not one.any() for one in embeddings):
                raise ValueError(f"an embedding of {model.name} is {model.dimensions} numbers")
        return self


class SmartCamera:
    """The body's end, for a worker that finds its own pictures by `taken_s` and `eye`."""

    def __init__(self, run_job: Callable[[Job], Result]) -> None:
        self._run_job = run_job
        self._queries: dict[str, list[Query]] = {}  # a command has one for each of its nouns

    def answer(self, jobs: Jobs) -> Results:
        results = Results.of([self._run_job(job) for job in self._unpacked(jobs)])
        for query in (query for one in results.read for query in one.queries):
            others = [q for q in self._queries.get(query.goal.id, ()) if q.goal != query.goal]
            self._queries[query.goal.id] = [*others, query]
        return results

    def _unpacked(self, jobs: Jobs) -> Iterable[Job]:
        yield from jobs.read
        for detect in jobs.detect:
            queries = tuple(query for goal in detect.goals for query in self._queries.get(goal, ()))
            yield Detect(detect.id, _NO_IMAGE, queries, detect.taken_s, detect.eye)
        for embed in jobs.embed:
            yield Embed(embed.id, _NO_IMAGE, embed.taken_s, embed.box_px, embed.eye)


def pack_array(array: Floats) -> msgpack.ExtType:
    encoded = io.BytesIO()
    np.save(encoded, array)
    return msgpack.ExtType(_ARRAY_EXTENSION, encoded.getvalue())


def unpack_array(extension: int, encoded: bytes) -> Floats:
    if extension != _ARRAY_EXTENSION:
        raise ValueError(f"msgpack extension {extension} is not an array")
    return (_read_once if len(encoded) > _SHARED_BYTES else _read_array)(encoded)


def _read_array(encoded: bytes) -> Floats:
    array: Floats = np.lib.format.read_array(io.BytesIO(encoded))
    if array.dtype.kind not in "biuf" or not np.isfinite(array).all():
        raise ValueError("an array holds something other than finite numbers")
    return array


# Each goal comes with the whole vocabulary, and a robot that kept every copy would grow for ever.
_read_once = lru_cache(maxsize=8)(_read_array)
