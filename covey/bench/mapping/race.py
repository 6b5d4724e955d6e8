"""Every mapper on the same readings, timed by turns."""

import math
import time
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from covey.bench.mapping.agreement import Agreement
from covey.bench.mapping.mappers import Covey, Mapper, OctoMap, Open3D, Reading
from covey.core.sensors import Scan

AGENT, REPLAY = "covey, as an agent", "covey, as covey replay"
PYOCTOMAP, THINNED, OPEN3D = "pyoctomap", "pyoctomap, rays picked for it", "Open3D, surface only"

_LEAST_PASSES, _MOST_PASSES, _LEAST_TIMINGS = 3, 9, 45


@dataclass(frozen=True)
class Result:
    """The times are over the readings, each of which has the median of its passes."""

    median_ms: float
    mean_ms: float
    size_bytes: int
    agreement: Agreement | None  # with OctoMap, for our own maps


def race(readings: Sequence[Reading], range_m: float, absent: Collection[str]) -> dict[str, Result]:
    """Each pass starts from empty maps, and gives each mapper each reading once."""
    makers = _entrants(range_m, isinstance(readings[0], Scan), absent)
    for make in makers.values():  # to load and compile
        make().step(readings[0])()
    maps: dict[str, Mapper] = {}
    passes_ms: dict[str, list[list[float]]] = {name: [] for name in makers}
    for _ in range(passes_for(len(readings))):
        for name, make in makers.items():
            maps[name] = mapper = make()
            passes_ms[name].append([_cpu_ms(mapper.step(reading)) for reading in readings])

    octree = reference.file() if isinstance(reference := maps.get(PYOCTOMAP), OctoMap) else None
    results = {}
    for name, mapper in maps.items():
        times_ms = np.median(passes_ms[name], axis=0)
        results[name] = Result(
            float(np.median(times_ms)),
            float(times_ms.mean()),
            mapper.size_bytes(),
            Agreement.of(mapper.voxels, octree) if octree and isinstance(mapper, Covey) else None,
        )
    return results


def passes_for(readings: int) -> int:
    return min(max(math.ceil(_LEAST_TIMINGS / readings), _LEAST_PASSES), _MOST_PASSES)


def _entrants(
    range_m: float, is_lidar: bool, absent: Collection[str]
) -> dict[str, Callable[[], Mapper]]:
    makers: dict[str, Callable[[], Mapper]] = {AGENT: partial(Covey, range_m)}
    if not is_lidar:
        makers[REPLAY] = partial(Covey, range_m, sparse=True)
    if PYOCTOMAP not in absent:
        makers[PYOCTOMAP] = partial(OctoMap, range_m)
        makers[THINNED] = partial(OctoMap, range_m, thinned=True)
    if OPEN3D not in absent and not is_lidar:
        makers[OPEN3D] = partial(Open3D, range_m)
    return makers


def _cpu_ms(step: Callable[[], object]) -> float:
    """Of all threads, so that a second core would be no advantage."""
    began_s = time.process_time()
    step()
    return 1000 * (time.process_time() - began_s)
