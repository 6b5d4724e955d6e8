"""The renderer's inner loops: from the triangle behind each pixel to its depth and colour."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from PIL import Image as Pillow

from covey.core.arrays import Floats, Image, Ints, compiled
from covey.sim.lighting import LAMP_HEIGHT_M, Lighting
from covey.sim.meshes import Material

_LARGEST_TEXTURE_PX = 512


class Paints(NamedTuple):
    """Materials as arrays. Each texture is square, and stored with all of its halvings."""

    colour: Floats
    gloss: Floats  # negative for one that glows
    finest_level: Ints  # log2 of the texture's side, or -1 for none
    level_start: Ints  # (materials, levels), into `texels`
    texels: Image


def pack_paints(materials: Sequence[Material]) -> Paints:
    finest_level = np.full(len(materials), -1)
    level_start = np.zeros((len(materials), _LARGEST_TEXTURE_PX.bit_length()), np.int64)
    texels, count = [np.zeros((1, 3), np.uint8)], 1
    for index, material in enumerate(materials):
        if material.texture is None:
            continue
        picture = Pillow.fromarray(material.texture[::-1])
        finest_level[index] = (min(max(picture.size), _LARGEST_TEXTURE_PX) - 1).bit_length()
        for level in range(finest_level[index], -1, -1):
            picture = picture.resize((2**level, 2**level), Pillow.Resampling.BOX)
            texels.append(np.asarray(picture).reshape(-1, 3))
            level_start[index, level], count = count, count + 4**level
    return Paints(
        np.array([material.colour for material in materials]),
        np.array([-1.0 if material.glows else material.gloss for material in materials]),
        finest_level,
        level_start,
        np.concatenate(texels),
    )


@compiled
def spread_agreed(coarse: Ints, triangle: Ints) -> Ints:
    """Fill `triangle` from `coarse`, its every second pixel, wherever the neighbours agree.

    Returns the flat indices of the other pixels, which need rays of their own.
    """
    height, width = triangle.shape
    unsure = np.empty(triangle.size, np.int64)
    count = 0
    for row in range(height):
        above, below = coarse[row // 2], coarse[(row + 1) // 2]
        for column in range(width):
            left, right = column // 2, (column + 1) // 2
            triangle[row, column] = above[left]
            if not above[left] == above[right] == below[left] == below[right]:
                unsure[count] = row * width + column
                count += 1
    return unsure[:count]


@compiled
def shade(
    triangle: Ints,
    eye: Floats,
    ray_from_pixel: Floats,
    corners: Floats,
    normals: Floats,
    uvs: Floats,
    material_index: Ints,
    paints: Paints,
    lighting: Lighting,
) -> tuple[Image, Floats]:
    """Colour and depth. `ray_from_pixel` takes (column, row, 1) to a ray of unit depth."""
    height, width = triangle.shape
    rgb = np.zeros((height, width, 3), np.uint8)
    depth_m = np.full((height, width), np.inf, np.float32)
    m = ray_from_pixel
    pixel_rad = math.sqrt(m[0, 0] ** 2 + m[1, 0] ** 2 + m[2, 0] ** 2)
    colours, glosses, finest_levels, level_starts, texels = paints
    origin, cell_m, lamp_xy, openness = lighting
    start = (eye[0], eye[1], eye[2])
    grid = (origin[0], origin[1], origin[2])
    last_cell = (openness.shape[0] - 1.001, openness.shape[1] - 1.001, openness.shape[2] - 1.001)
    per_cell = 1 / cell_m

    for row in range(height):
        column = 0
        while column < width:
            t = triangle[row, column]
            if t < 0:
                column += 1
                continue
            # What depends only on the triangle is worked out once for its run of pixels.
            a = (corners[t, 0, 0], corners[t, 0, 1], corners[t, 0, 2])
            ab = _minus((corners[t, 1, 0], corners[t, 1, 1], corners[t, 1, 2]), a)
            ac = _minus((corners[t, 2, 0], corners[t, 2, 1], corners[t, 2, 2]), a)
            to_a = _minus(a, start)
            face, toward_b, toward_c = _cross(ab, ac), _cross(ac, to_a), _cross(to_a, ab)
            plane = _dot(face, to_a)
            material = material_index[t]
            gloss, finest = glosses[material], finest_levels[material]
            du_b, dv_b = uvs[t, 1, 0] - uvs[t, 0, 0], uvs[t, 1, 1] - uvs[t, 0, 1]
            du_c, dv_c = uvs[t, 2, 0] - uvs[t, 0, 0], uvs[t, 2, 1] - uvs[t, 0, 1]
            uv_area = abs(du_b * dv_c - du_c * dv_b)

            while column < width and triangle[row, column] == t:
                ray = (
                    m[0, 0] * column + m[0, 1] * row + m[0, 2],
                    m[1, 0] * column + m[1, 1] * row + m[1, 2],
                    m[2, 0] * column + m[2, 1] * row + m[2, 2],
                )
                slant = _dot(face, ray)
                per_slant = 1 / slant if slant != 0 else 0.0
                z = plane * per_slant
                b, c = _dot(ray, toward_b) * per_slant, _dot(ray, toward_c) * per_slant
                point = _along(start, ray, z)

                red, green, blue = colours[material, 0], colours[material, 1], colours[material, 2]
                if finest >= 0:
                    pixel_uv_area = uv_area * (z * pixel_rad) ** 2 * abs(per_slant)
                    level = finest
                    while level > 0 and pixel_uv_area * (1 << 2 * level) > 2:
                        level -= 1
                    u, v = uvs[t, 0, 0] + b * du_b + c * du_c, uvs[t, 0, 1] + b * dv_b + c * dv_c
                    texel = _sample(texels, level_starts[material, level], level, u, v)
                    red, green, blue = red * texel[0], green * texel[1], blue * texel[2]

                light, shine = 1.0, 0.0
                if gloss >= 0:
                    w = 1 - b - c
                    normal = (
                        w * normals[t, 0, 0] + b * normals[t, 1, 0] + c * normals[t, 2, 0],
                        w * normals[t, 0, 1] + b * normals[t, 1, 1] + c * normals[t, 2, 1],
                        w * normals[t, 0, 2] + b * normals[t, 1, 2] + c * normals[t, 2, 2],
                    )
                    # Models wind their triangles either way, so both sides are fronts.
                    normal = _scaled_to(normal, -1.0 if _dot(normal, face) * slant > 0 else 1.0)
                    # Light is read a little off the surface, or the surface would shade itself.
                    off = _along(
                        _along((0.0, 0.0, 0.0), _minus(point, grid), per_cell), normal, 2.2
                    )
                    x = min(max(off[0], 0.0), last_cell[0])
                    y = min(max(off[1], 0.0), last_cell[1])
                    h = min(max(off[2], 0.0), last_cell[2])
                    lamp = (_bilinear(lamp_xy, x, y, 0), _bilinear(lamp_xy, x, y, 1), LAMP_HEIGHT_M)
                    lower, upper = (
                        _bilinear(openness, x, y, int(h)),
                        _bilinear(openness, x, y, int(h) + 1),
                    )
                    light, shine = _illuminate(normal, ray, _minus(lamp, point))
                    opened = lower + (h - int(h)) * (upper - lower)
                    light, shine = light * opened, shine * opened * gloss

                depth_m[row, column] = z
                rgb[row, column, 0] = 255 * min(red * light + shine, 1.0)
                rgb[row, column, 1] = 255 * min(green * light + shine, 1.0)
                rgb[row, column, 2] = 255 * min(blue * light + shine, 1.0)
                column += 1
    return rgb, depth_m


Vector = tuple[float, float, float]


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
def _sample(texels: Image, first: int, level: int, u: float, v: float) -> Vector:
    side = 1 << level
    x, y = u * side - 0.5, v * side - 0.5
    i, j = math.floor(x), math.floor(y)
    right, up = x - i, y - j
    red = green = blue = 0.0
    for di, dj, weight in (
        (0, 0, (1 - right) * (1 - up)),
        (1, 0, right * (1 - up)),
        (0, 1, (1 - right) * up),
        (1, 1, right * up),
    ):
        texel = first + ((j + dj) & (side - 1)) * side + ((i + di) & (side - 1))
        red += weight * texels[texel, 0]
        green += weight * texels[texel, 1]
        blue += weight * texels[texel, 2]
    return red * (1 / 255), green * (1 / 255), blue * (1 / 255)


@compiled
def _bilinear(grid: Floats, x: float, y: float, k: int) -> float:
    i, j = int(x), int(y)
    near = grid[i, j, k] + (y - j) * (grid[i, j + 1, k] - grid[i, j, k])
    far = grid[i + 1, j, k] + (y - j) * (grid[i + 1, j + 1, k] - grid[i + 1, j, k])
    return float(near + (x - i) * (far - near))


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
