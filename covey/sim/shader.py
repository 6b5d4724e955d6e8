"""The renderer's inner loops: from the triangle behind each pixel to its depth and colour.

Indices are made unsigned, which spares each a test for whether it counts from the end.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy import uintp

from covey.core.arrays import Floats, Image, Ints, compiled, inlined
from covey.sim.lighting import LAMP_HEIGHT_M, Lighting
from covey.sim.paints import Paints

Vector = tuple[float, float, float]
Colour = tuple[int, int, int]
Triangles = tuple[Floats, Floats, Floats, Ints]  # a mesh's corners, normals, uvs and materials

_CHANNEL_BITS = 20  # a texel is widened to this, so that one sum blends all three channels
_STROKE_PX = 4  # light varies slowly across a triangle, and is the dearest part of a pixel


class _Strokes(NamedTuple):
    """Each is a few pixels of one row and one triangle, which are all lit as the first is."""

    first: Ints  # into the flattened image
    end: Ints
    material: Ints
    point: Floats  # (3, strokes), as are the rest
    normal: Floats
    ray: Floats


def shade(
    triangle: Ints,
    eye: Vector,
    ray_from_pixel: Floats,
    triangles: Triangles,
    paints: Paints,
    lighting: Lighting,
) -> tuple[Image, Floats]:
    """Colour and depth. `ray_from_pixel` takes (column, row, 1) to a ray of unit depth."""
    rgb, depth_m = np.zeros((triangle.size, 3), np.uint8), np.empty(triangle.size, np.float32)
    strokes = _Strokes(*np.empty((3, len(rgb)), np.int32), *np.empty((3, 3, len(rgb))))
    count = _trace(triangle, eye, ray_from_pixel, triangles, paints, rgb, depth_m, strokes)
    _paint(strokes, _light(strokes, count, lighting), paints, rgb)
    return rgb.reshape(*triangle.shape, 3), depth_m.reshape(triangle.shape)


@compiled
def _trace(
    triangle: Ints,
    eye: Vector,
    ray_from_pixel: Floats,
    triangles: Triangles,
    paints: Paints,
    rgb: Image,
    depth_m: Floats,
    strokes: _Strokes,
) -> int:
    """Fill in the depths, the unlit colours of textures, and the strokes. Returns their count."""
    height, width = triangle.shape
    corners, normals, uvs, material_index = triangles
    _, _, finest_levels, level_starts, texels = paints
    firsts, ends, materials, points, facings, rays = strokes
    m = ray_from_pixel
    rightward = (m[0, 0], m[1, 0], m[2, 0])
    count = 0

    for row in range(height):
        leftmost = _along((m[0, 2], m[1, 2], m[2, 2]), (m[0, 1], m[1, 1], m[2, 1]), row)
        end, offset = 0, row * width
        while end < width:
            # What depends only on the triangle is worked out once for its run of pixels.
            start, seen = end, triangle[row, uintp(end)]
            while end < width and triangle[row, uintp(end)] == seen:
                end += 1
            if seen < 0:
                depth_m[offset + start : offset + end] = np.inf
                continue
            t = uintp(seen)
            a = (corners[t, 0, 0], corners[t, 0, 1], corners[t, 0, 2])
            ab = _minus((corners[t, 1, 0], corners[t, 1, 1], corners[t, 1, 2]), a)
            ac = _minus((corners[t, 2, 0], corners[t, 2, 1], corners[t, 2, 2]), a)
            to_a = _minus(a, eye)
            face, toward_b, toward_c = _cross(ab, ac), _cross(ac, to_a), _cross(to_a, ab)
            plane, material = _dot(face, to_a), uintp(material_index[t])

            for column in range(start, end):
                ray = _along(leftmost, rightward, column)
                depth_m[uintp(offset + column)] = plane * _per_slant(face, ray)

            for first in range(start, end, _STROKE_PX):
                last, n = min(first + _STROKE_PX, end), uintp(count)
                ray = _along(leftmost, rightward, first)
                per_slant = _per_slant(face, ray)
                z = plane * per_slant
                b, c = _dot(ray, toward_b) * per_slant, _dot(ray, toward_c) * per_slant
                w = 1 - b - c
                normal = (
                    w * normals[t, 0, 0] + b * normals[t, 1, 0] + c * normals[t, 2, 0],
                    w * normals[t, 0, 1] + b * normals[t, 1, 1] + c * normals[t, 2, 1],
                    w * normals[t, 0, 2] + b * normals[t, 1, 2] + c * normals[t, 2, 2],
                )
                # Models wind their triangles either way, so both sides are fronts.
                normal = _scaled_to(normal, -1.0 if _dot(normal, face) * per_slant > 0 else 1.0)
                firsts[n], ends[n], materials[n] = offset + first, offset + last, material
                points[0, n], points[1, n], points[2, n] = _along(eye, ray, z)
                facings[0, n], facings[1, n], facings[2, n] = normal
                rays[0, n], rays[1, n], rays[2, n] = ray
                count += 1

                level = finest_levels[material]
                if level < 0:
                    continue
                du_b, dv_b = uvs[t, 1, 0] - uvs[t, 0, 0], uvs[t, 1, 1] - uvs[t, 0, 1]
                du_c, dv_c = uvs[t, 2, 0] - uvs[t, 0, 0], uvs[t, 2, 1] - uvs[t, 0, 1]
                uv_spread = abs(du_b * dv_c - du_c * dv_b) * _dot(rightward, rightward)
                while level > 0 and uv_spread * z * z * abs(per_slant) * (1 << 2 * level) > 2:
                    level -= 1
                level_start = level_starts[material, uintp(level)]
                for column in range(first, last):
                    ray, at = _along(leftmost, rightward, column), uintp(offset + column)
                    per_slant = _per_slant(face, ray)
                    b, c = _dot(ray, toward_b) * per_slant, _dot(ray, toward_c) * per_slant
                    u, v = uvs[t, 0, 0] + b * du_b + c * du_c, uvs[t, 0, 1] + b * dv_b + c * dv_c
                    rgb[at, 0], rgb[at, 1], rgb[at, 2] = _sample(texels, level_start, level, u, v)
    return count


@compiled
def _light(strokes: _Strokes, count: int, lighting: Lighting) -> tuple[Floats, Floats]:
    """Each stroke's diffuse light and highlight. The second loop is apart so that it vectorises."""
    _, _, _, points, normals, rays = strokes
    origin, cell_m, lamp_xy, openness = lighting
    light, shine, lamps, opened = (
        np.empty(count),
        np.empty(count),
        np.empty((2, count)),
        np.empty(count),
    )
    for n in range(count):
        # The grids are read a little off the surface, lest it shade itself.
        cell = _along((0.0, 0.0, 0.0), _minus(_column(points, n), origin), 1 / cell_m)
        cell = _along(cell, _column(normals, n), 2.2)
        lamps[0, n], lamps[1, n], opened[n] = _surroundings(lamp_xy, openness, cell)
    for n in range(count):
        to_lamp = _minus((lamps[0, n], lamps[1, n], LAMP_HEIGHT_M), _column(points, n))
        diffuse, highlight = _illuminate(_column(normals, n), _column(rays, n), to_lamp)
        light[n], shine[n] = diffuse * opened[n], highlight * opened[n]
    return light, shine


@compiled
def _paint(strokes: _Strokes, lit: tuple[Floats, Floats], paints: Paints, rgb: Image) -> None:
    firsts, ends, materials, _, _, _ = strokes
    colours, glosses, finest_levels, _, _ = paints
    lights, shines = lit
    for n in range(len(lights)):
        material, pixels = uintp(materials[n]), range(uintp(firsts[n]), uintp(ends[n]))
        gloss = glosses[material]
        light, glare = (1.0, 0.0) if gloss < 0 else (lights[n], 255 * (shines[n] * gloss))
        tint = (colours[material, 0], colours[material, 1], colours[material, 2])
        if finest_levels[material] < 0:
            plain = _lit((255, 255, 255), tint, light, glare)
            for at in pixels:
                rgb[at, 0], rgb[at, 1], rgb[at, 2] = plain
        else:
            for at in pixels:
                texel = (rgb[at, 0], rgb[at, 1], rgb[at, 2])
                rgb[at, 0], rgb[at, 1], rgb[at, 2] = _lit(texel, tint, light, glare)


@compiled
def _lit(texel: Colour, tint: Vector, light: float, glare: float) -> Colour:
    return (
        int(min(texel[0] * tint[0] * light + glare, 255)),
        int(min(texel[1] * tint[1] * light + glare, 255)),
        int(min(texel[2] * tint[2] * light + glare, 255)),
    )


@inlined
def _surroundings(lamp_xy: Floats, openness: Floats, cell: Vector) -> Vector:
    """The lamp's x and y, and the openness, between the centres of cells."""
    x = min(max(cell[0], 0.0), openness.shape[0] - 1.001)
    y = min(max(cell[1], 0.0), openness.shape[1] - 1.001)
    z = min(max(cell[2], 0.0), openness.shape[2] - 1.001)
    i, j, k = int(x), int(y), int(z)
    lamp_x = lamp_y = opened = 0.0
    for di in range(2):
        for dj in range(2):
            weight = (1 - abs(x - i - di)) * (1 - abs(y - j - dj))
            at_i, at_j = uintp(i + di), uintp(j + dj)
            lamp_x += weight * lamp_xy[at_i, at_j, 0]
            lamp_y += weight * lamp_xy[at_i, at_j, 1]
            lower, upper = openness[at_i, at_j, uintp(k)], openness[at_i, at_j, uintp(k + 1)]
            opened += weight * (lower + (z - k) * (upper - lower))
    return lamp_x, lamp_y, opened


@inlined
def _illuminate(normal: Vector, ray: Vector, to_lamp: Vector) -> tuple[float, float]:
    """Diffuse light and highlight. Some light comes from the viewer, as bounced light seems to."""
    to_lamp, to_eye = _scaled_to(to_lamp, 1.0), _scaled_to(ray, -1.0)
    lit, facing = _dot(normal, to_lamp), _dot(normal, to_eye)
    mirrored = max(2 * lit * facing - _dot(to_lamp, to_eye), 0.0)
    light = 0.72 + 0.28 * max(lit, 0.0) + 0.24 * abs(facing)
    # The sheen at grazing angles is what gives a black thing a shape.
    return light, 0.7 * mirrored**12 + 0.25 * (1 - abs(facing)) ** 2 + 0.15 * max(lit, 0.0)


@compiled
def _sample(texels: Ints, first: int, level: int, u: float, v: float) -> Colour:
    """A texture's colour, interpolated between four texels and repeating beyond its edges."""
    side = 1 << level
    x, y = u * side - 0.5, v * side - 0.5
    i, j = math.floor(x), math.floor(y)
    right, up = int((x - i) * 64), int((y - j) * 64)
    left_column, right_column = i & (side - 1), (i + 1) & (side - 1)
    low_row, high_row = first + (j & (side - 1)) * side, first + ((j + 1) & (side - 1)) * side
    low = _widened(texels[uintp(low_row + left_column)]) * (64 - right)
    low += _widened(texels[uintp(low_row + right_column)]) * right
    high = _widened(texels[uintp(high_row + left_column)]) * (64 - right)
    high += _widened(texels[uintp(high_row + right_column)]) * right
    mixed = (low * (64 - up) + high * up) >> 12
    return mixed & 255, mixed >> _CHANNEL_BITS & 255, mixed >> 2 * _CHANNEL_BITS


@compiled
def _widened(texel: int) -> int:
    red, green, blue = texel & 255, texel >> 8 & 255, texel >> 16 & 255
    return red | green << _CHANNEL_BITS | blue << 2 * _CHANNEL_BITS


@inlined
def _column(vectors: Floats, n: int) -> Vector:
    return vectors[0, n], vectors[1, n], vectors[2, n]


@compiled
def _per_slant(face: Vector, ray: Vector) -> float:
    return 1 / (_dot(face, ray) or 1e-30)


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
