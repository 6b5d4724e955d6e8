"""A map as it is compared: its upright surfaces, the way that they face, and its open space."""

import itertools
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from scipy import ndimage
from scipy.spatial import KDTree

from covey.core.arrays import Floats, Ints, Mask
from covey.mapping.alignment.columns import BANDS, Bits, Columns, count_by_band, grown
from covey.mapping.alignment.survey import Points
from covey.mapping.blocks import BLOCK, VOXEL_M

_LOOSE_CELLS = 13  # what stands alone and is no wider may be a robot or a person, and is left out
_NOISE_CELLS, _DRIFT_CELLS = 2, 2
_SIGHT_CELLS = 2
_PATCH_M = 0.15
_NEIGHBOURS_M = 0.45
_ALIKE = 0.7  # the cosine between two normals of one surface
_STRAIGHT = 0.7  # where 1 is a perfect line, and 0 has no direction
_FLOOR_BITS = np.uint32(0xFFC)  # 0.1 to 0.6 m


@dataclass(frozen=True, eq=False)
class Faces:
    """Pieces of surface, each within one band of height. Normals point into free space."""

    at: Points
    normal: Points
    band: Ints
    area_m2: Floats

    def proud(self, by_m: float) -> Points:
        """Points in front of them. The two faces of a thin wall are then well apart."""
        return self.at + by_m * self.normal


@dataclass(frozen=True, eq=False)
class Outline:
    columns: Columns
    near_solid: Bits
    open: Bits  # so deep in free space that neither noise nor slight drift puts a surface there
    floor: Mask
    skin: Faces  # a cell wide each
    skin_bits: Bits
    patches: Faces  # the same surfaces in fewer pieces, with better normals
    patch_of: Ints  # each piece of skin

    @classmethod
    def of(cls, columns: Columns) -> Self:
        skin, bits = _skin(columns)
        patches, patch_of = _patches(skin)
        return cls(
            columns,
            grown(columns.solid, 1),
            ~grown(~columns.free, _NOISE_CELLS),
            columns.free & _FLOOR_BITS != 0,
            skin,
            bits,
            patches,
            patch_of,
        )

    @property
    def middle(self) -> complex:
        at = self.patches.at if len(self.patches.at) else np.zeros(1, complex)
        return complex(at.real.min() + at.real.max(), at.imag.min() + at.imag.max()) / 2

    def forgiving(self) -> Self:
        """With open space only where a map that has drifted badly has no surface either."""
        return replace(self, open=~grown(~self.open, _DRIFT_CELLS))


def sums(groups: Ints, values: Points, size: int) -> Points:
    """As bincount, which takes no complex weights."""
    real, imaginary = (np.bincount(groups, part, size) for part in (values.real, values.imag))
    return np.asarray(real + 1j * imaginary)


def _skin(columns: Columns) -> tuple[Faces, Bits]:
    """The solid voxels that have free space beside them, mostly on one side."""
    free, (x, y) = columns.free, np.nonzero(_fixed(columns.solid != 0))
    bits = columns.solid[x, y] & (free[x - 1, y] | free[x + 1, y] | free[x, y - 1] | free[x, y + 1])
    pull = np.zeros((len(x), BANDS), complex)
    for i, j in itertools.product(range(-_SIGHT_CELLS, _SIGHT_CELLS + 1), repeat=2):
        if i or j:
            pull += count_by_band(bits & free[x + i, y + j]) * (complex(i, j) / (i * i + j * j))
    voxels = count_by_band(bits)
    cell, band = np.nonzero(np.abs(pull) > voxels)
    normal = np.exp(1j * np.angle(pull[cell, band]))
    skin = Faces(columns.centres(x[cell], y[cell]), normal, band, voxels[cell, band] * VOXEL_M**2)
    return skin, np.asarray(bits[cell] & 0xFF << BLOCK * band, np.uint32)


def _fixed(is_solid: Mask) -> Mask:
    things, _ = ndimage.label(is_solid, np.ones((3, 3)))
    widths = [max(side.stop - side.start for side in box) for box in ndimage.find_objects(things)]
    return np.asarray((np.array([0, *widths]) > _LOOSE_CELLS)[things])


def _patches(skin: Faces) -> tuple[Faces, Ints]:
    """Merge the skin that lies together and faces one way."""
    within = (skin.at - skin.at[:1].sum()) / _PATCH_M + 0.1 + 0.1j  # no cell is on a boundary
    x, y = np.floor([within.real, within.imag]).astype(np.int64)
    quadrant = np.rint(np.angle(skin.normal) / (np.pi / 2)).astype(np.int64) % 4
    keys = ((x * 2**20 + y) * 4 + quadrant) * BANDS + skin.band
    keys, patch_of = np.unique(keys, return_inverse=True)
    area_m2, band = np.bincount(patch_of, skin.area_m2).astype(float), keys % BANDS
    at = sums(patch_of, skin.at * skin.area_m2, len(keys)) / area_m2
    pull = sums(patch_of, skin.normal * skin.area_m2, len(keys))
    return Faces(at, _normals(at, pull / np.abs(pull), band, area_m2), band, area_m2), patch_of


def _normals(at: Points, rough: Points, band: Ints, area_m2: Floats) -> Points:
    """Square to the line through a patch's neighbours, where they form one.

    The rough ones lean towards the grid's axes by several degrees.
    """
    tree = KDTree(np.column_stack([at.real, at.imag, band]))
    pairs = tree.query_pairs(_NEIGHBOURS_M, output_type="ndarray")
    pairs = pairs[(rough[pairs[:, 0]] * rough[pairs[:, 1]].conj()).real > _ALIKE]
    one, other = np.vstack([pairs, pairs[:, ::-1]]).T
    # Squaring doubles an angle, so that opposite offsets add up.
    spreads = area_m2[other] * (at[other] - at[one]) ** 2
    line = sums(one, spreads, len(at))
    across = 1j * np.exp(0.5j * np.angle(line))
    cosine = (across * rough.conj()).real
    is_straight = np.abs(line) > _STRAIGHT * np.bincount(one, np.abs(spreads), len(at))
    return np.where(is_straight & (np.abs(cosine) > _ALIKE), across * np.sign(cosine), rough)
