"""A box room with a table in it, ray-cast exactly, and written out as the data sets write it."""

import math

import numpy as np
from PIL import Image
from scipy.spatial.transform import Rotation

from covey.core.camera import Frame, Intrinsics, base_from_camera
from covey.core.geometry import Box, Pose

LENS = Intrinsics(160, 120, 130.0, 131.0, 80.5, 59.0)
PINHOLE = (LENS.fx, LENS.fy, LENS.cx, LENS.cy)
ROOM = Box((0.5, 0.0, 1.25), (5.0, 4.0, 2.5))
TABLE = Box((1.5, 0.2, 0.375), (1.0, 1.6, 0.75))
START_S = 1305031102.0


def camera(x, y, yaw, height_m=1.3, pitch_deg=20):
    return Pose(x, y, yaw).matrix() @ base_from_camera(height_m, math.radians(pitch_deg))


def walk(time_s):
    """A camera that moves and turns at steady rates."""
    return camera(-1.0 + 0.2 * time_s, -0.6 + 0.5 * time_s, 0.3 - 0.2 * time_s)


def tilted_world(seed):
    """A random world_from_room."""
    chance, moved = np.random.default_rng(seed), np.eye(4)
    moved[:3, :3] = Rotation.from_quat(chance.normal(size=4)).as_matrix()
    moved[:3, 3] = chance.uniform(-5, 5, 3)
    return moved


def render(room_from_camera, world_from_room=None, noisy=False, lens=LENS):
    origin = room_from_camera[:3, 3]
    rays = lens.rays() @ room_from_camera[:3, :3].T + 1e-12
    walls, table = (np.array([box.low - origin, box.high - origin]) for box in (ROOM, TABLE))
    walls, table = walls[:, None, None] / rays, table[:, None, None] / rays
    enters, leaves = table.min(axis=0).max(axis=-1), table.max(axis=0).min(axis=-1)
    on_table = (enters > 0) & (enters < leaves)
    depth_m = np.where(on_table, enters, walls.max(axis=0).min(axis=-1))
    if noisy:  # about a Kinect's
        depth_m += np.random.default_rng(0).normal(size=depth_m.shape) * 0.002 * depth_m**2
    rgb = np.where(on_table[..., None], (200, 40, 40), (220, 220, 220)).astype(np.uint8)
    pose = room_from_camera if world_from_room is None else world_from_room @ room_from_camera
    return Frame(rgb, depth_m.astype(np.float32), lens, pose)


def save_images(frame, colour, depth, units_per_m):
    for path in (colour, depth):
        path.parent.mkdir(parents=True, exist_ok=True)
    Image.fromarray(frame.rgb).save(colour)
    Image.fromarray(np.rint(frame.depth_m * units_per_m).astype(np.uint16)).save(depth)


def write_tum(folder, units_per_m=5000, world_from_room=None):
    """Five frames 0.5 s apart. Colour lags depth by 12 ms, and poses come at 20 Hz between them."""
    world_from_room = np.eye(4) if world_from_room is None else world_from_room
    lists = {name: ["# made up", "# timestamp filename"] for name in ("rgb", "depth")}
    for index in range(5):
        time_s = 0.5 * index
        colour, depth = f"rgb/{index}.png", f"depth/{index}.png"
        save_images(render(walk(time_s)), folder / colour, folder / depth, units_per_m)
        lists["rgb"].append(f"{START_S + time_s + 0.012:.6f} {colour}")
        lists["depth"].append(f"{START_S + time_s:.6f} {depth}")
    lists["groundtruth"] = ["# timestamp tx ty tz qx qy qz qw"]
    for index, time_s in enumerate(np.arange(-0.12, 2.2, 0.05)):
        pose = world_from_room @ walk(time_s)
        quaternion = Rotation.from_matrix(pose[:3, :3]).as_quat() * (-1) ** index  # the same turn
        values = (START_S + time_s, *pose[:3, 3], *quaternion)
        lists["groundtruth"].append(" ".join(f"{value:.6f}" for value in values))
    for name, lines in lists.items():
        (folder / f"{name}.txt").write_text("\n".join(lines) + "\n")
    return folder


def write_frames(folder, suffix="png", times_s=(0.0, 1.0, 2.0)):
    for index, time_s in enumerate(times_s):
        stem = folder / f"frame-{index:06d}"
        colour, depth = stem.with_suffix(f".color.{suffix}"), stem.with_suffix(".depth.png")
        save_images(render(walk(time_s)), colour, depth, 1000)
        np.savetxt(stem.with_suffix(".pose.txt"), walk(time_s), "%.7e", "\t", "\t\r\n")
    return folder
