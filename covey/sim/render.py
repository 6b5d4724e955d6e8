"""What a camera in a scene sees: colour, depth, and which object is behind each pixel."""

import math
from collections.abc import Sequence
from functools import cache
from typing import NamedTuple

import numpy as np

from covey.core.arrays import Floats, Image, Ints, compiled
from covey.core.camera import Intrinsics
from covey.sim.lighting import Lighting, light_scene
from covey.sim.meshes import Mesh
from covey.sim.paints import pack_paints
from covey.sim.rays import ray_caster
from covey.sim.scene import Scene
from covey.sim.shader import shade

_NOISE_PER_M = 0.0015  # a Kinect's sigma is about this times depth squared
_NOISE_STRETCHES = 2**18
_DROPOUT_SHARE = 0.003


class Cylinder(NamedTuple):
    """Another robot, standing on the floor."""

    x: float
    y: float
    radius_m: float
    height_m: float
    floor_m: float = 0.0


class Rendering(NamedTuple):
    """Depth is along the optical axis, inf for no hit. The index is into `Scene.objects`, or -1."""

    rgb: Image
    depth_m: Floats
    object_index: Ints

    def copy(self) -> "Rendering":
        return Rendering(self.rgb.copy(), self.depth_m.copy(), self.object_index.copy())


class Surfaces:
    """Meshes under a light. The first is of no object, and the rest are objects 0, 1 and so on."""

    def __init__(self, meshes: Sequence[Mesh], lighting: Lighting) -> None:
        self._mesh = Mesh.joined(meshes)
        owners = np.repeat(np.arange(-1, len(meshes) - 1), [len(mesh) for mesh in meshes])
        self._owner = np.append(owners, -1).astype(np.int32)  # a miss is triangle -1
        self._paints = pack_paints(self._mesh.materials)
        self._lighting = lighting
        self._caster = ray_caster(self._mesh.corners)

    def render(self, intrinsics: Intrinsics, world_from_camera: Floats) -> Rendering:
        k, mesh = intrinsics, self._mesh
        eye = np.array(world_from_camera[:3, 3], float)
        ray_from_pixel = _ray_from_pixel(k, world_from_camera)
        triangle = self._triangles_seen(k.height, k.width, eye, ray_from_pixel)
        surfaces = mesh.corners, mesh.normals, mesh.uvs, mesh.material_index
        rgb, depth_m = shade(
            triangle, tuple(eye.tolist()), ray_from_pixel, surfaces, self._paints, self._lighting
        )
        return Rendering(rgb, depth_m, self._owner.take(triangle))

    def objects_hit(self, origins: Floats, directions: Floats) -> Ints:
        """The index of the object that each ray meets first, or -1. Shapes (..., 3) broadcast."""
        return self._owner.take(self._caster.cast(origins, directions)[0])

    def distances_m(self, origins: Floats, directions: Floats) -> Floats:
        """How far each ray of unit length goes before it meets anything."""
        return np.asarray(self._caster.cast(origins, directions)[1], float)

    def _triangles_seen(self, height: int, width: int, eye: Floats, ray_from_pixel: Floats) -> Ints:
        """Cast a quarter of the rays, and the rest only between those that disagree."""
        rays = _rays(_every_second_pixel(height, width), ray_from_pixel)
        coarse, _ = self._caster.cast(eye, rays)
        triangle = np.empty((height, width), np.int32)
        unsure = _spread_agreed(coarse.reshape(height // 2 + 1, -1), triangle)
        triangle[unsure], _ = self._caster.cast(eye, _rays(unsure, ray_from_pixel))
        return triangle


class Renderer(Surfaces):
    def __init__(self, scene: Scene) -> None:
        furniture = [thing.mesh for thing in scene.objects]
        super().__init__([scene.shell, *furniture], light_scene(scene.plan, scene.shell, furniture))


def with_robots(
    empty: Rendering, lens: Intrinsics, world_from_camera: Floats, robots: Sequence[Cylinder]
) -> Rendering:
    if not robots:
        return empty
    rendering = empty.copy()
    ray_from_pixel = _ray_from_pixel(lens, world_from_camera)
    for x, y, radius_m, height_m, floor_m in robots:
        from_axis = world_from_camera[:3, 3] - (x, y, floor_m)
        _draw_robot(*rendering, from_axis, ray_from_pixel, float(radius_m), float(height_m))
    return rendering


def add_depth_noise(depth_m: Floats, rng: np.random.Generator) -> Floats:
    """Depth as a Kinect reads it: noisier with distance, and NaN at a few pixels."""
    # Drawing afresh would cost a sixth of a frame's time, so each takes a stretch of one long draw.
    first = rng.integers(_NOISE_STRETCHES)
    noisy = _perturbed(depth_m.ravel(), _unit_noise(depth_m.size + _NOISE_STRETCHES)[first:])
    noisy.put(rng.integers(noisy.size, size=round(_DROPOUT_SHARE * noisy.size)), np.nan)
    return noisy.reshape(depth_m.shape)


def _ray_from_pixel(k: Intrinsics, world_from_camera: Floats) -> Floats:
    from_pixel = np.array([[1 / k.fx, 0, -k.cx / k.fx], [0, 1 / k.fy, -k.cy / k.fy], [0, 0, 1]])
    return np.asarray(world_from_camera[:3, :3] @ from_pixel)


@cache
def _unit_noise(count: int) -> Floats:
    return np.random.default_rng(0).standard_normal(count, np.float32)


@compiled
def _perturbed(depth_m: Floats, unit_noise: Floats) -> Floats:
    noisy = np.empty(len(depth_m), np.float32)
    for n in range(len(noisy)):
        sigma_m = _NOISE_PER_M * depth_m[n] ** 2 if depth_m[n] < np.inf else 0.0
        noisy[n] = depth_m[n] + sigma_m * unit_noise[n]
    return noisy


@cache
def _every_second_pixel(height: int, width: int) -> tuple[Ints, Ints]:
    rows, columns = np.indices((height // 2 + 1, width // 2 + 1)).reshape(2, -1) * 2
    return rows, columns


@compiled
def _spread_agreed(coarse: Ints, triangle: Ints) -> tuple[Ints, Ints]:
    """Fill `triangle` from `coarse`, its every second pixel, wherever the neighbours agree.

    Returns the rows and columns of the other pixels, which need rays of their own.
    """
    height, width = triangle.shape
    rows, columns = np.empty(triangle.size, np.int64), np.empty(triangle.size, np.int64)
    count = 0
    for row in range(height):
        above, below = coarse[row // 2], coarse[(row + 1) // 2]
        for column in range(width):
            left, right = np.uintp(column >> 1), np.uintp(column + 1 >> 1)
            triangle[row, column] = seen = above[left]
            if (seen ^ above[right]) | (seen ^ below[left]) | (seen ^ below[right]):
                rows[count], columns[count] = row, column
                count += 1
    return rows[:count], columns[:count]


@compiled
def _rays(pixels: tuple[Ints, Ints], ray_from_pixel: Floats) -> Floats:
    (rows, columns), m = pixels, ray_from_pixel
    rays = np.empty((len(rows), 3), np.float32)
    for index in range(len(rows)):
        for axis in range(3):
            rays[index, axis] = m[axis, 0] * columns[index] + m[axis, 1] * rows[index] + m[axis, 2]
    return rays


@compiled
def _draw_robot(
    rgb: Image,
    depth_m: Floats,
    object_index: Ints,
    eye: Floats,
    ray_from_pixel: Floats,
    radius_m: float,
    height_m: float,
) -> None:
    """Draw a cylinder that stands on the origin: dark, with an orange band, like no furniture."""
    m = ray_from_pixel
    outside = eye[0] ** 2 + eye[1] ** 2 - radius_m**2
    for row in range(depth_m.shape[0]):
        for column in range(depth_m.shape[1]):
            dx = m[0, 0] * column + m[0, 1] * row + m[0, 2]
            dy = m[1, 0] * column + m[1, 1] * row + m[1, 2]
            spread, approach = dx * dx + dy * dy + 1e-18, -(eye[0] * dx + eye[1] * dy)
            if approach**2 < spread * outside:
                continue
            half_chord = math.sqrt(approach**2 - spread * outside)
            enters, leaves = (approach - half_chord) / spread, (approach + half_chord) / spread
            dz = (m[2, 0] * column + m[2, 1] * row + m[2, 2]) or 1e-12
            at_floor, at_top = -eye[2] / dz, (height_m - eye[2]) / dz
            z = max(enters, min(at_floor, at_top))
            if 0 < z < min(leaves, max(at_floor, at_top), depth_m[row, column]):
                light = (
                    0.55 + 0.45 * half_chord / math.sqrt(spread) / radius_m if z == enters else 1
                )
                is_band = 0.7 < (eye[2] + z * dz) / height_m < 0.8
                for channel, value in enumerate((235, 120, 30) if is_band else (70, 74, 82)):
                    rgb[row, column, channel] = value * light
                depth_m[row, column] = z
                object_index[row, column] = -1
