"""Measure what an image program relies on: `find`, and the way from a box to the map.

    python -m tools.measure_panoramas [--seed N] [--houses N] [--stands N] [--perception NAME]

A robot turns on the spot in generated houses. Each thing that shows gives a true box on the
panorama, which is cast into the map alone, by many rays and by its middle one. A cast is right if
it ends within 0.25 m of the thing, or says that it is beyond the map when it is. A patch that
`find` gives is right if most of it is on such a thing.
"""

import argparse
import itertools
import math
from collections import Counter
from dataclasses import replace
from functools import reduce
from operator import or_

import numpy as np

from covey.core.geometry import Box, Pose
from covey.core.robot import Chassis
from covey.core.sensors import Camera
from covey.language.programs.images.panorama import Panorama, Rect
from covey.language.programs.images.patches import Choice, Patches
from covey.language.programs.images.placing import RANGE_M, Edge, place
from covey.language.programs.images.program import ImageProgram
from covey.mapping.casting import cast
from covey.mapping.voxel_map import VoxelMap
from covey.models.vocabulary import NAMES, SIZES_M
from covey.sim.episodes import Episode
from covey.sim.furniture import load_library
from covey.sim.perceptions import MODELLED, PERCEPTIONS, lens_for, workers_for
from covey.sim.render import Renderer
from covey.sim.robots import Robot
from covey.sim.stages import open_scene
from covey.sim.starts import draw_starts
from covey.sim.world import World

_CAMERA = Camera()
_TURNS_RAD = np.radians([0, 45, 90, -45, -90]).tolist()
_LEAST_SHARE = 0.004  # of a frame, for a thing to count as showing
_NEAR_M = 0.25
_SOUGHT = ("chair", "sofa", "bed", "toilet", "refrigerator", "television", "sink", "plant")
_ROWS = {name: row for row, names in enumerate(NAMES) for name in names}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, default=8100)
    parser.add_argument("--houses", type=int, default=4)
    parser.add_argument("--stands", type=int, default=5)
    parser.add_argument("--perception", choices=PERCEPTIONS, default=MODELLED)
    options = parser.parse_args()
    counts: Counter[str] = Counter()
    for seed in range(options.seed, options.seed + options.houses):
        scene = open_scene(None, seed, load_library)
        renderer, rng = Renderer(scene), np.random.default_rng(seed)
        for pose in draw_starts(scene, renderer, options.stands, (2.0, math.inf), rng):
            robot = Robot("r0", Chassis(), _CAMERA, pose)
            world = World(scene, renderer, [robot], seed, lens_for(options.perception))
            _Stand(world, options.perception, seed).count(counts)
    for what, count in sorted(counts.items()):
        print(f"{what}: {count}")


class _Stand:
    def __init__(self, world: World, perception: str, seed: int) -> None:
        self._things, robot = world.scene.objects, world.robots["r0"]
        self._run_job = workers_for(perception, world, Episode((), ()), seed)["r0"]
        source = (
            f"def execute_command(image):\n    {' + '.join(f'image.find({n!r})' for n in _SOUGHT)}"
        )
        self._program = ImageProgram("g", source, itertools.count().__next__)
        self._voxels, self._labels, (x, y, yaw) = VoxelMap("r0", _CAMERA.range_m), [], robot.pose
        self._work()
        for turn_rad in _TURNS_RAD:
            robot.pose = Pose(x, y, yaw + turn_rad)
            world.advance({})
            self._voxels.integrate(frame := world.observe("r0").frame)
            self._labels.append(world.last_rendering("r0")[2])
            self._program.see(frame)
            self._work()
        self._program.stitch(yaw)
        assert self._program.panorama
        frames = self._program.panorama.frames
        self._blind = Panorama([replace(f, depth_m=f.depth_m * np.nan) for f in frames], yaw)
        self._eye = frames[0].world_from_camera[:3, 3].astype(float)

    def count(self, counts: Counter[str]) -> None:
        for number, thing in enumerate(self._things):
            if rect := self._outline(number, _LEAST_SHARE):
                self._count_casts(rect, thing.category, thing.box, counts)
        while run := self._program.next_run():
            self._program.accept(run.run())
            self._work()
            patches = run.api
        assert isinstance(patches, Patches)
        for name in _SOUGHT:
            kin = [n for n, thing in enumerate(self._things) if thing.category.endswith(name)]
            found = [each.region.rect for each in patches.named(name)]
            shown = list(filter(None, (self._outline(n, _LEAST_SHARE) for n in kin)))
            glimpsed = list(filter(None, (self._outline(n, 0) for n in kin)))
            counts["find: things that show"] += len(shown)
            counts["find: things that show, found"] += sum(
                any(_is_on(f, s) for f in found) for s in shown
            )
            counts["find: patches"] += len(found)
            counts["find: patches, right"] += sum(
                any(_is_on(f, g) for g in glimpsed) for f in found
            )

    def _count_casts(self, rect: Rect, category: str, box: Box, counts: Counter[str]) -> None:
        size_m = tuple(SIZES_M[_ROWS[category]]) if category in _ROWS else None
        placed = place(self._blind, Choice(rect, size_m), self._voxels, 0.0, _CAMERA.range_m)
        ray = self._blind.rays(*rect.grid(1))
        middle_m = cast(self._voxels, self._eye, ray, RANGE_M, 0.0).item()
        ends = {
            "many rays": None if isinstance(placed, Edge) else np.array(placed.center),
            "the middle ray": self._eye + middle_m * ray[0, 0] if 0 < middle_m < math.inf else None,
        }
        range_m = math.dist(box.xy, self._eye[:2])
        where = "beyond 5 m" if range_m > _CAMERA.range_m else "within 5 m"
        counts[f"cast, {where}: boxes"] += 1
        for method, end in ends.items():
            is_right = (
                range_m > _CAMERA.range_m if end is None else box.grown(_NEAR_M).contains(end)
            )
            counts[f"cast, {where}: right by {method}"] += bool(is_right)

    def _outline(self, number: int, least_share: float) -> Rect | None:
        parts, share = [], 0.0
        for view, labels in enumerate(self._labels):
            rows, columns = np.nonzero(labels == number)
            if len(rows):
                box_px = columns.min(), rows.min(), columns.max() + 1, rows.max() + 1
                parts.append(self._blind.rect_of(view, box_px))
                share = max(share, len(rows) / labels.size)
        return reduce(or_, parts) if share > least_share else None

    def _work(self) -> None:
        self._program.learn(map(self._run_job, self._program.take_jobs()))


def _is_on(patch: Rect, outline: Rect) -> bool:
    return (patch & outline).area > 0.5 * patch.area


if __name__ == "__main__":
    main()
