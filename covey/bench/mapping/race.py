"""Every mapper on the same readings, one after another."""

import math
import multiprocessing
import signal
import time
from collections.abc import Callable, Collection, Sequence
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass, replace
from enum import StrEnum
from functools import partial

import numpy as np
from threadpoolctl import threadpool_limits

from covey.bench.mapping.agreement import Agreement
from covey.bench.mapping.mappers import Covey, Mapper, OctoMap, Open3D, Reading, Step
from covey.core.sensors import Scan

_LEAST_PASSES, _MOST_PASSES, _LEAST_TIMINGS = 3, 9, 45


class Entrant(StrEnum):
    """The values are keys of the stored JSON."""

    COVEY = "covey"
    OCTOMAP = "pyoctomap"
    OPEN3D = "open3d"


_MAPPERS: dict[Entrant, Callable[[float], Mapper]] = {
    Entrant.COVEY: Covey,
    Entrant.OCTOMAP: OctoMap,
    Entrant.OPEN3D: Open3D,
}
_ON_SCANS = Entrant.COVEY, Entrant.OCTOMAP  # Open3D takes only depth images


@dataclass(frozen=True)
class Result:
    """The times are over the readings, each of which has the best of its passes."""

    median_ms: float
    mean_ms: float
    size_bytes: int
    agreement: Agreement | None = None  # with OctoMap, for our own map


def race(
    readings: Sequence[Reading], range_m: float, absent: Collection[Entrant]
) -> dict[Entrant, Result]:
    able = _ON_SCANS if isinstance(readings[0], Scan) else tuple(Entrant)
    results, octrees = {}, {}
    for entrant in (each for each in able if each not in absent):
        make = partial(_MAPPERS[entrant], range_m)
        results[entrant], octrees[entrant] = _timed_apart(make, readings)
    if octree := octrees.get(Entrant.OCTOMAP):
        agreement = _agreement(Covey(range_m), readings, octree)
        results[Entrant.COVEY] = replace(results[Entrant.COVEY], agreement=agreement)
    return results


def passes_for(readings: int) -> int:
    return min(max(math.ceil(_LEAST_TIMINGS / readings), _LEAST_PASSES), _MOST_PASSES)


def _agreement(mapper: Covey, readings: Sequence[Reading], octree: bytes) -> Agreement:
    for reading in readings:
        mapper.step(reading)()
    return Agreement.of(mapper.voxels, octree)


def _timed_apart(make: Callable[[], Mapper], readings: Sequence[Reading]) -> tuple[Result, bytes]:
    """In a new process, since a heap that others have used slows the rivals."""
    spawning, quietly = multiprocessing.get_context("spawn"), (signal.SIGINT, signal.SIG_DFL)
    with ProcessPoolExecutor(1, spawning, signal.signal, quietly) as process:
        return process.submit(_timed, make, readings).result()


def _timed(make: Callable[[], Mapper], readings: Sequence[Reading]) -> tuple[Result, bytes]:
    """Each pass starts from an empty map, and takes each reading once. OctoMap gives its file."""
    make().step(readings[0])()  # to load and compile
    passes_ms = []
    with threadpool_limits(1):
        for _ in range(passes_for(len(readings))):
            mapper = make()
            passes_ms.append([_cpu_ms(mapper.step(reading)) for reading in readings])
    best_ms = np.min(passes_ms, axis=0)
    result = Result(float(np.median(best_ms)), float(best_ms.mean()), mapper.size_bytes())
    return result, mapper.file() if isinstance(mapper, OctoMap) else b""


def _cpu_ms(step: Step) -> float:
    """Of all threads, so that a second core would be no advantage."""
    began_s = time.process_time()
    step()
    return 1000 * (time.process_time() - began_s)
