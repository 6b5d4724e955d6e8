"""Compiling the mind's kernels before it has a robot to drive.

On a robot's first run that takes up to a minute, in which it would not answer its team.
"""

import numpy as np

from covey.agent.config import RobotConfig
from covey.agent.mind import Mind
from covey.comms.replica import Replica
from covey.core.arrays import Floats
from covey.core.camera import Frame
from covey.core.geometry import IDENTITY, Pose
from covey.core.safety import Safety
from covey.core.sensors import Eye, Lidar, Observation, Rig, Scan
from covey.mapping.blocks import TILE_SHAPE
from covey.mapping.casting import cast
from covey.mapping.tiles import decode_tile, encode_tile

_CORRIDOR = np.array([[-2.0, -1.5, 0.0], [40.0, 1.5, 2.6]])  # from corner to corner
_STEPS = 16
_PERIOD_S = 0.5
_WIDTH = 80


def warm_up(config: RobotConfig, rig: Rig) -> None:
    """A mind that is then thrown away looks round an imagined corridor, and sets off along it."""
    rig = Rig(tuple(map(_coarse, rig.eyes)), rig.lidars)
    chassis = config.chassis.model_copy(update={"max_turn_radps": 3.0, "max_speed_mps": 0.5})
    safety = Safety(must_see_floor=config.safety.must_see_floor)
    config = config.model_copy(update={"chassis": chassis, "safety": safety, "start_pose": None})
    mind, pose = Mind(config, (), Replica(config.name, 0), rig, _PERIOD_S), IDENTITY
    for step in range(_STEPS):
        now_s = step * _PERIOD_S
        frames = (_frame(eye, number, pose, now_s) for number, eye in enumerate(rig.eyes))
        scans = (_scan(lidar, number, pose, now_s) for number, lidar in enumerate(rig.lidars))
        decision = mind.step(Observation(now_s, pose, tuple(frames), tuple(scans)), ())
        pose = pose.after(decision.twist, _PERIOD_S)
    cast(mind.knowledge.voxels, np.zeros(3), np.ones((1, 1, 3)), 1.0, 0.0)  # for image programs
    decode_tile(encode_tile(np.ones(TILE_SHAPE, np.uint16)))  # for teammates' maps


def _coarse(eye: Eye) -> Eye:
    height = max(round(_WIDTH * eye.lens.height / eye.lens.width), 1)
    return Eye(eye.camera, eye.lens.resized((_WIDTH, height)))


def _frame(eye: Eye, number: int, pose: Pose, now_s: float) -> Frame:
    world_from_camera = eye.camera.world_from_camera(pose)
    depth_m = _reach(eye.lens.rays(), world_from_camera)
    if not eye.camera.has_depth:
        depth_m[:] = np.nan
    rgb = np.zeros((*depth_m.shape, 3), np.uint8)
    return Frame(rgb, depth_m, eye.lens, world_from_camera, now_s, number)


def _scan(lidar: Lidar, number: int, pose: Pose, now_s: float) -> Scan:
    world_from_lidar = pose.matrix()
    world_from_lidar[2, 3] = lidar.height_m
    around, up = np.meshgrid(
        np.linspace(-np.pi, np.pi, 360), np.linspace(lidar.lowest_rad, lidar.highest_rad, 16)
    )
    rays = np.stack([np.cos(up) * np.cos(around), np.cos(up) * np.sin(around), np.sin(up)], axis=-1)
    points = (rays * _reach(rays, world_from_lidar)[..., None]).reshape(-1, 3)
    return Scan(points.astype(np.float32), world_from_lidar, now_s, number)


def _reach(rays: Floats, world_from_sensor: Floats) -> Floats:
    """How many times its own length each ray goes before it meets the corridor."""
    heading = rays @ world_from_sensor[:3, :3].T
    low_m, high_m = _CORRIDOR - world_from_sensor[:3, 3]
    to_walls = np.where(heading > 0, high_m, -low_m) / np.maximum(np.abs(heading), 1e-9)
    reach: Floats = to_walls.min(axis=-1).astype(np.float32)
    return reach
