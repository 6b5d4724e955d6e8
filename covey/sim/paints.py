"""A mesh's materials, packed into the arrays that the shader reads."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from PIL import Image as Pillow

from covey.core.arrays import Floats, Image, Ints, compiled
from covey.sim.meshes import Material

_LARGEST_TEXTURE_PX = 4096
_DARKEST = 0.05  # even black paint shows its shape


class Paints(NamedTuple):
    """Materials as arrays. Each texture is square, and stored with all of its halvings."""

    colour: Floats
    gloss: Floats  # negative for one that glows
    finest_level: Ints  # log2 of the texture's side, or -1 for none
    level_start: Ints  # (materials, levels), into `texels`
    texels: Ints  # a byte each of red, green and blue, from the lowest up


def pack_paints(materials: Sequence[Material]) -> Paints:
    finest_level = np.array([_finest_level(material.texture) for material in materials])
    levels = np.arange(_LARGEST_TEXTURE_PX.bit_length())
    sizes = np.where(levels <= finest_level[:, None], 4**levels, 0)
    level_start = sizes.cumsum().reshape(sizes.shape) - sizes
    texels = np.empty(sizes.sum(), "<u4")
    for material, finest, starts in zip(materials, finest_level.tolist(), level_start, strict=True):
        if material.texture is None:
            continue
        squares = [
            texels[starts[level] :][: 4**level].reshape(2**level, -1) for level in range(finest + 1)
        ]
        picture = Pillow.fromarray(material.texture[::-1])
        picture = picture.resize(squares[finest].shape, Pillow.Resampling.BOX)
        squares[finest].ravel()[:] = np.frombuffer(picture.tobytes("raw", "RGBX"), "<u4")
        for level in range(finest, 0, -1):
            _halve(squares[level], squares[level - 1])
    return Paints(
        np.array([material.colour for material in materials]).clip(min=_DARKEST),
        np.array([-1.0 if material.glows else material.gloss for material in materials]),
        finest_level,
        level_start,
        texels,
    )


def _finest_level(texture: Image | None) -> int:
    if texture is None:
        return -1
    return min(max(texture.shape[:2]), _LARGEST_TEXTURE_PX).bit_length() - 1


@compiled
def _halve(fine: Ints, coarse: Ints) -> None:
    for row in range(len(coarse)):
        upper, lower = fine[2 * row], fine[2 * row + 1]
        for column in range(len(coarse)):
            left, right = np.uintp(2 * column), np.uintp(2 * column + 1)
            above, below = _mean(upper[left], upper[right]), _mean(lower[left], lower[right])
            coarse[row, column] = _mean(above, below)


@compiled
def _mean(one: int, other: int) -> int:
    """Of each of two texels' bytes, rounded up."""
    return (one | other) - ((one ^ other) >> 1 & 0x7F7F7F7F)
