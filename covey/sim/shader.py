"""The renderer's inner loops: from the triangle behind each pixel to its depth and colour."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from PIL import Image as Pillow

from covey.core.arrays import Floats, Image, Ints, compiled
from covey.sim.lighting import LAMP_HEIGHT_M, Lighting
from covey.sim.meshes import Material

Vector = tuple[float, float, float]

_LARGEST_TEXTURE_PX = 4096
_CHANNEL_BITS = 20  # a texel is widened to this, so that one sum blends all three channels
_PIXELS_PER_LIGHT = 4  # light varies slowly across a triangle, and is the dearest part of a pixel
_DARKEST = 0.05  # even black paint shows its shape


class Paints(NamedTuple):
    """Materials as arrays. Each texture is square, and stored with all of its halvings."""

    colour: Floats
    gloss: Floats  # negative for one that glows
    finest_level: Ints  # log2 of the texture's side, or -1 for none
    level_start: Ints  # (materials, levels), into `texels`
    texels: Ints  # a byte each of red, green and blue, from the lowest up


def pack_paints(materials: Sequence[Material]) -> Paints:
    finest_level = np.full(len(materials), -1)
    level_start = np.zeros((len(materials), _LARGEST_TEXTURE_PX.bit_length()), np.int64)
    texels = bytearray(4)
    for index, material in enumerate(materials):
        if material.texture is None:
            continue
        picture = Pillow.fromarray(material.texture[::-1])
        finest_level[index] = min(max(picture.size), _LARGEST_TEXTURE_PX).bit_length() - 1
        for level in range(finest_level[index], -1, -1):
            picture = picture.resize((2**level, 2**level), Pillow.Resampling.BOX)
            level_start[index, level] = len(texels) // 4
            texels += picture.tobytes("raw", "RGBX")
    return Paints(
        np.array([material.colour for material in materials]).clip(min=_DARKEST),
        np.array([-1.0 if material.glows else material.gloss for material in materials]),
        finest_level,
        level_start,
        np.frombuffer(texels, "<u4"),
    )


@compiled
def spread_agreed(coarse: Ints, triangle: Ints) -> tuple[Ints, Ints]:
    """Fill `triangle` from `coarse`, its every second pixel, wherever the neighbours agree.

    Returns the rows and columns of the other pixels, which need rays of their own.
    """
    height, width = triangle.shape
    rows, columns = np.empty(triangle.size, np.int64), np.empty(triangle.size, np.int64)
    count = 0
    for row in range(height):
        above, below = coarse[row // 2], coarse[(row + 1) // 2]
        for column in range(width):
            left, right = column // 2, (column + 1) // 2
            triangle[row, column] = above[left]
            if not above[left] == above[right] == below[left] == below[right]:
                rows[count], columns[count] = row, column
                count += 1
    return rows[:count], columns[:count]


@compiled
def shade(
    triangle: Ints,
    eye: Vector,
    ray_from_pixel: Floats,
    surfaces: tuple[Floats, Floats, Floats, Ints],
    paints: Paints,
    lighting: Lighting,
) -> tuple[Image, Floats]:
    """Colour and depth. `ray_from_pixel` takes (column, row, 1) to a ray of unit depth.

    It is one long loop because numba counts references whenever an array is passed to a helper.
    """
    height, width = triangle.shape
    rgb = np.zeros((height, width, 3), np.uint8)
    depth_m = np.full((height, width), np.inf, np.float32)
    corners, normals, uvs, material_index = surfaces
    colours, glosses, finest_levels, level_starts, texels = paints
    m = ray_from_pixel
    rightward = (m[0, 0], m[1, 0], m[2, 0])
    light, shine, level = 1.0, 0.0, 0

    for row in range(height):
        leftmost = _along((m[0, 2], m[1, 2], m[2, 2]), (m[0, 1], m[1, 1], m[2, 1]), row)
        end = 0
        while end < width:
            # What depends only on the triangle is worked out once for its run of pixels.
            start, t = end, triangle[row, end]
            while end < width and triangle[row, end] == t:
                end += 1
            if t < 0:
                continue
            a = (corners[t, 0, 0], corners[t, 0, 1], corners[t, 0, 2])
            ab = _minus((corners[t, 1, 0], corners[t, 1, 1], corners[t, 1, 2]), a)
            ac = _minus((corners[t, 2, 0], corners[t, 2, 1], corners[t, 2, 2]), a)
            to_a = _minus(a, eye)
            face, toward_b, toward_c = _cross(ab, ac), _cross(ac, to_a), _cross(to_a, ab)
            plane = _dot(face, to_a)
            du_b, dv_b = uvs[t, 1, 0] - uvs[t, 0, 0], uvs[t, 1, 1] - uvs[t, 0, 1]
            du_c, dv_c = uvs[t, 2, 0] - uvs[t, 0, 0], uvs[t, 2, 1] - uvs[t, 0, 1]
            uv_spread = abs(du_b * dv_c - du_c * dv_b) * _dot(rightward, rightward)
            material = material_index[t]
            gloss, finest = glosses[material], finest_levels[material]
            tint = (colours[material, 0], colours[material, 1], colours[material, 2])

            for column in range(start, end):
                ray = _along(leftmost, rightward, column)
                per_slant = 1 / (_dot(face, ray) or 1e-30)
                z = plane * per_slant
                b, c = _dot(ray, toward_b) * per_slant, _dot(ray, toward_c) * per_slant

                if (column - start) % _PIXELS_PER_LIGHT == 0:
                    level = finest
                    while level > 0 and uv_spread * z * z * abs(per_slant) * (1 << 2 * level) > 2:
                        level -= 1
                    w = 1 - b - c
                    normal = (
                        w * normals[t, 0, 0] + b * normals[t, 1, 0] + c * normals[t, 2, 0],
                        w * normals[t, 0, 1] + b * normals[t, 1, 1] + c * normals[t, 2, 1],
                        w * normals[t, 0, 2] + b * normals[t, 1, 2] + c * normals[t, 2, 2],
                    )
                    # Models wind their triangles either way, so both sides are fronts.
                    normal = _scaled_to(normal, -1.0 if _dot(normal, face) * per_slant > 0 else 1.0)
                    to_lamp, openness = _surroundings(lighting, _along(eye, ray, z), normal)
                    light, shine = _illuminate(normal, ray, to_lamp)
                    light, shine = light * openness, shine * openness * gloss
                    if gloss < 0:
                        light, shine = 1.0, 0.0

                texel = (255.0, 255.0, 255.0)
                if finest >= 0:
                    u, v = uvs[t, 0, 0] + b * du_b + c * du_c, uvs[t, 0, 1] + b * dv_b + c * dv_c
                    texel = _sample(texels, level_starts[material, level], level, u, v)
                depth_m[row, column] = z
                rgb[row, column, 0] = min(texel[0] * tint[0] * light + 255 * shine, 255)
                rgb[row, column, 1] = min(texel[1] * tint[1] * light + 255 * shine, 255)
                rgb[row, column, 2] = min(texel[2] * tint[2] * light + 255 * shine, 255)
    return rgb, depth_m


@compiled
def _surroundings(lighting: Lighting, point: Vector, normal: Vector) -> tuple[Vector, float]:
    """The way to the lamp, and the openness, read a little off the surface lest it shade itself."""
    origin, cell_m, lamp_xy, openness = lighting
    cell = _along(_along((0.0, 0.0, 0.0), _minus(point, origin), 1 / cell_m), normal, 2.2)
    x = min(max(cell[0], 0.0), openness.shape[0] - 1.001)
    y = min(max(cell[1], 0.0), openness.shape[1] - 1.001)
    z = min(max(cell[2], 0.0), openness.shape[2] - 1.001)
    i, j, k = int(x), int(y), int(z)
    lamp_x = lamp_y = opened = 0.0
    for di in range(2):
        for dj in range(2):
            weight = (1 - abs(x - i - di)) * (1 - abs(y - j - dj))
            lamp_x += weight * lamp_xy[i + di, j + dj, 0]
            lamp_y += weight * lamp_xy[i + di, j + dj, 1]
            lower, upper = openness[i + di, j + dj, k], openness[i + di, j + dj, k + 1]
            opened += weight * (lower + (z - k) * (upper - lower))
    return _minus((lamp_x, lamp_y, LAMP_HEIGHT_M), point), opened


@compiled
def _illuminate(normal: Vector, ray: Vector, to_lamp: Vector) -> tuple[float, float]:
    """Diffuse light and highlight. Some light comes from the viewer, as bounced light seems to."""
    to_lamp, to_eye = _scaled_to(to_lamp, 1.0), _scaled_to(ray, -1.0)
    lit, facing = _dot(normal, to_lamp), _dot(normal, to_eye)
    mirrored = max(2 * lit * facing - _dot(to_lamp, to_eye), 0.0)
    light = 0.72 + 0.28 * max(lit, 0.0) + 0.24 * abs(facing)
    # The sheen at grazing angles is what gives a black thing a shape.
    return light, 0.7 * mirrored**12 + 0.25 * (1 - abs(facing)) ** 2 + 0.15 * max(lit, 0.0)


@compiled
def _sample(texels: Ints, first: int, level: int, u: float, v: float) -> Vector:
    """A texture's colour, interpolated between four texels and repeating beyond its edges."""
    side = 1 << level
    x, y = u * side - 0.5, v * side - 0.5
    i, j = math.floor(x), math.floor(y)
    right, up = int((x - i) * 64), int((y - j) * 64)
    left_column, right_column = i & (side - 1), (i + 1) & (side - 1)
    low_row, high_row = first + (j & (side - 1)) * side, first + ((j + 1) & (side - 1)) * side
    low = _widened(texels[low_row + left_column]) * (64 - right)
    low += _widened(texels[low_row + right_column]) * right
    high = _widened(texels[high_row + left_column]) * (64 - right)
    high += _widened(texels[high_row + right_column]) * right
    mixed = (low * (64 - up) + high * up) >> 12
    return (
        float(mixed & 255),
        float(mixed >> _CHANNEL_BITS & 255),
        float(mixed >> 2 * _CHANNEL_BITS),
    )


@compiled
def _widened(texel: int) -> int:
    red, green, blue = texel & 255, texel >> 8 & 255, texel >> 16 & 255
    return red | green << _CHANNEL_BITS | blue << 2 * _CHANNEL_BITS


@compiled
def _dot(a: Vector, b: Vector) -> float:
    return a[0] * b[0] + a[1] * b[1] + a[2] * b[2]


@compiled
def _cross(a: Vector, b: Vector) -> Vector:
    return a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0]


@compiled
def _minus(a: Vector, b: Vector) -> Vector:
    return np.float64(a[0]) - b[0], np.float64(a[1]) - b[1], np.float64(a[2]) - b[2]


@compiled
def _along(start: Vector, step: Vector, times: float) -> Vector:
    return start[0] + times * step[0], start[1] + times * step[1], start[2] + times * step[2]


@compiled
def _scaled_to(a: Vector, length: float) -> Vector:
    factor = length / math.sqrt(_dot(a, a) + 1e-24)
    return a[0] * factor, a[1] * factor, a[2] * factor
