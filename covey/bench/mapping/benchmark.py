"""Gather the readings, race the mappers on each set, and weigh the traffic."""

from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass, replace
from importlib import import_module
from pathlib import Path

import numpy as np
from rich.console import Console
from threadpoolctl import threadpool_limits

from covey.bench.mapping.exploration import LIDAR, ROBOTS, explore
from covey.bench.mapping.mappers import Reading
from covey.bench.mapping.race import Entrant, Result, passes_for, race
from covey.bench.mapping.traffic import Traffic, sent_at_once
from covey.bench.provenance import json_header
from covey.bench.search.drawn import Rules, drawn_selection
from covey.core.camera import Frame
from covey.core.errors import CoveyError, InputError
from covey.core.extras import require_extra
from covey.deploy.recordings import Recording
from covey.mapping.alignment import check_open3d
from covey.mapping.voxel_map import VoxelMap
from covey.sim.perceptions import MODELLED

RECORDED, SIMULATED, SCANS = "recorded", "simulated", "lidar"

_OPEN3D_STRIDE = 4  # it looks at only these pixels for blocks, and fails if it finds none
_SHIFT_M = 160.0  # a whole number of tiles


@dataclass(frozen=True)
class Heat:
    """One set of readings, and how each mapper did on it."""

    count: int
    size: str  # of a reading
    range_m: float
    passes: int
    mappers: dict[Entrant, Result]


@dataclass(frozen=True)
class Summary:
    rules: Rules
    scenes: Path | None
    heats: dict[str, Heat]
    traffic: dict[str, Traffic]
    ticks: int  # of the exploration
    ended: str
    absent: dict[Entrant, str]  # the rivals that cannot run here, and why

    def as_json(self) -> dict[str, object]:
        return {
            **json_header(),
            "perception": MODELLED,
            "seed": self.rules.seed,
            "split": self.rules.split,
            "furniture": self.rules.furniture,
            "scenes": self.scenes and str(self.scenes),
            "exploration": {"robots": ROBOTS, "ticks": self.ticks, "ended": self.ended},
            "absent": self.absent,
            "readings": {name: asdict(heat) for name, heat in self.heats.items()},
            "traffic": {
                name: {
                    "sent_bytes": each.sent_bytes,
                    "changed_voxels": each.changed_voxels,
                    "listed_bytes": each.listed_bytes,
                }
                for name, each in self.traffic.items()
            },
        }


def run_benchmark(
    rules: Rules, scenes: Path | None, recording: Recording | None, range_m: float, most_frames: int
) -> Summary:
    """`range_m` is the recording's. Simulated sensors have their own."""
    rules = rules.model_copy(update={"robots": ROBOTS, "goals": 1})
    (source,) = drawn_selection(rules, 1, scenes).sources
    recorded = _frames_of(recording, range_m, most_frames) if recording else []
    absent, console = _absent_rivals(), Console(stderr=True)
    sets: dict[str, tuple[Sequence[Reading], float]] = {}
    heats, traffic = {}, {}
    with threadpool_limits(1):
        if recorded:
            sets[RECORDED] = recorded, range_m
            traffic[RECORDED] = sent_at_once(_growing_map(recorded, range_m))
        console.print("Exploring a simulated flat")
        explored = explore(source.stage(), most_frames)
        sets[SIMULATED] = _with_depth(explored.frames, explored.range_m), explored.range_m
        sets[SCANS] = explored.scans, LIDAR.range_m
        traffic[SIMULATED] = explored.traffic
        for name, (readings, reach_m) in sets.items():
            console.print(f"Timing the {name} readings")
            count, results = len(readings), race(readings, reach_m, absent)
            heats[name] = Heat(count, _size_of(readings[0]), reach_m, passes_for(count), results)
    return Summary(rules, scenes, heats, traffic, explored.ticks, explored.ended, absent)


def _absent_rivals() -> dict[Entrant, str]:
    absent = {}
    try:
        require_extra("bench", "The comparison with OctoMap", only="pyoctomap")
        import_module("pyoctomap")
    except (InputError, ImportError) as error:
        absent[Entrant.OCTOMAP] = str(error)
    try:
        check_open3d()
    except CoveyError as error:
        absent[Entrant.OPEN3D] = str(error)
    return absent


def _frames_of(recording: Recording, range_m: float, count: int) -> list[Frame]:
    """Spread over the recording, and brought near the origin, since an octree ends 1.6 km away."""
    frames = _with_depth(recording.sample(count), range_m)
    shift = np.eye(4)
    shift[:3, 3] = -np.round(frames[0].world_from_camera[:3, 3] / _SHIFT_M) * _SHIFT_M
    return [replace(each, world_from_camera=shift @ each.world_from_camera) for each in frames]


def _with_depth(frames: list[Frame], range_m: float) -> list[Frame]:
    sparsely = (slice(0, 1 - _OPEN3D_STRIDE, _OPEN3D_STRIDE),) * 2
    if usable := [each for each in frames if (each.depth_m[sparsely] < range_m).any()]:
        return usable
    raise InputError(
        f"None of the {len(frames)} frames has depth within {range_m:g} m. Give a recording from "
        "a depth camera, a longer --range, or more --frames."
    )


def _growing_map(frames: Sequence[Frame], range_m: float) -> Iterator[VoxelMap]:
    voxels = VoxelMap("r0", range_m)
    for frame in frames:
        voxels.integrate(frame)
        yield voxels


def _size_of(reading: Reading) -> str:
    if isinstance(reading, Frame):
        return f"{reading.intrinsics.width}x{reading.intrinsics.height}"
    return f"{len(reading.points):,} returns"
