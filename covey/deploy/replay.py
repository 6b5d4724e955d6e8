"""A robot's mapping and perception, run over a recording."""

import math
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Protocol

import numpy as np

from covey.core.arrays import Floats
from covey.core.camera import Frame
from covey.core.geometry import Box, Pose
from covey.core.goals import Goal
from covey.core.sensors import Rig
from covey.deploy.recordings import Recording
from covey.deploy.upright import estimate_upright
from covey.language.command import command_of
from covey.language.query import Thing
from covey.language.seeking import Seeker
from covey.mapping.casting import with_cast_depth
from covey.mapping.voxel_map import VoxelMap
from covey.perception.jobs import Job, Result
from covey.perception.perceiver import Candidate, KnownObject

AUTHOR = "replay"
CLAIM_PROBABILITY = 0.5
_UPRIGHT_FRAMES = 24
_FEW_FRAMES = 20  # up to this many, the detector can afford to look at every one


class JobRunner(Protocol):
    def run(self, job: Job) -> Result: ...


@dataclass(frozen=True)
class Finding:
    """A goal's best candidate, if it has any, and a JPEG of it."""

    goal: Goal
    best: Candidate | None
    crop: bytes | None

    @property
    def claim(self) -> Candidate | None:
        best = self.best
        return best if best and best.checked and best.probability >= CLAIM_PROBABILITY else None


@dataclass(frozen=True, eq=False)
class Survey:
    """What a replay made of a recording.

    `voxels` are in the recording's own frame. Boxes are in the upright one, because perception
    needs to know the floor, and boxes fit furniture best when their axes follow the walls.
    """

    recording: Recording
    range_m: float
    upright_from_world: Floats
    voxels: Floats
    objects: list[KnownObject]
    findings: list[Finding]
    with_depth: Callable[[Frame], Frame]  # for the frames of a camera that has none

    @property
    def world_from_cameras(self) -> Floats:
        return np.array([shot.world_from_camera for shot in self.recording.shots])


def survey(
    recording: Recording,
    goals: Sequence[Goal],
    worker: JobRunner,
    range_m: float = 5.0,
    track: Callable[[Recording], Iterable[Frame]] = iter,
) -> Survey:
    """Map the recording and look for the goals in it. `track` may wrap it in a progress bar."""
    rig = recording.rig
    upright_from_world = np.eye(4) if rig else estimate_upright(recording.sample(_UPRIGHT_FRAMES))
    voxel_map = _map_of_scans(recording, range_m)
    with_depth = partial(_with_depth, rig, voxel_map, range_m)
    perceiver = Seeker(AUTHOR, range_m)
    first = planar(upright_from_world @ recording.shots[0].world_from_camera)
    perceiver.vantages = {goal.id: first for goal in goals}

    def finish(jobs: list[Job]) -> None:
        while jobs := jobs + perceiver.checks():
            perceiver.accept(worker.run(jobs.pop(0)))

    finish(perceiver.want(goals))
    for frame in track(recording):
        if not rig or rig.eyes[frame.eye].camera.has_depth:
            voxel_map.integrate(frame)
        upright = replace(
            with_depth(frame), world_from_camera=upright_from_world @ frame.world_from_camera
        )
        finish(perceiver.see(upright, force=len(recording) <= _FEW_FRAMES))

    findings = [_finding(goal, perceiver) for goal in goals]
    objects = _with_claimed(perceiver.objects(), findings)
    voxels = voxel_map.occupied_points()
    return Survey(recording, range_m, upright_from_world, voxels, objects, findings, with_depth)


def planar(world_from_camera: Floats) -> Pose:
    (ahead_x, x), (ahead_y, y) = world_from_camera[:2, 2:].tolist()
    return Pose(x, y, math.atan2(ahead_y, ahead_x))


def _map_of_scans(recording: Recording, range_m: float) -> VoxelMap:
    """Scans go in first, so that a plain camera's rays have the whole map to meet."""
    voxel_map, lidars = VoxelMap(AUTHOR, range_m), (recording.rig or Rig()).lidars
    for scan in recording.scans():
        lidar = lidars[scan.lidar]
        voxel_map.integrate_scan(scan, lidar.range_m, scan.world_from_lidar[2, 3] - lidar.height_m)
    return voxel_map


def _with_depth(rig: Rig | None, voxel_map: VoxelMap, range_m: float, frame: Frame) -> Frame:
    if not rig or (camera := rig.eyes[frame.eye].camera).has_depth:
        return frame
    ground_m = frame.world_from_camera[2, 3] - camera.height_m
    return with_cast_depth(frame, voxel_map, range_m, ground_m)


def _finding(goal: Goal, perceiver: Seeker) -> Finding:
    if goal.kind == "place":
        return Finding(goal, _point_of(goal, perceiver), None)
    best = next(iter(perceiver.candidates(goal)), None)
    return Finding(goal, best, perceiver.crop(best.box) if best else None)


def _point_of(place: Goal, perceiver: Seeker) -> Candidate | None:
    """As a box of no size."""
    if not (located := perceiver.place(place)):
        return None
    point, chance = Box(located.belief.peak, (0.0, 0.0, 0.0)), located.probability
    return Candidate(point, chance, chance, True, "place", perceiver.vantages[place.id].xy)


def _with_claimed(objects: list[KnownObject], findings: list[Finding]) -> list[KnownObject]:
    """Every claimed thing is listed, and under its category, which the second model confirmed."""
    by_box = {known.box: known for known in objects}
    for finding in findings:
        if (claim := finding.claim) and finding.goal.kind != "place":
            label = _category_of(finding.goal) or claim.label
            by_box[claim.box] = KnownObject(finding.goal.id, label, claim.box, claim.seen_from)
    return list(by_box.values())


def _category_of(goal: Goal) -> str | None:
    if not (command := command_of(goal)):
        return goal.text if goal.kind == "category" else None
    target = command.readings[0].target if command.readings else None
    return target.name if isinstance(target, Thing) else None
