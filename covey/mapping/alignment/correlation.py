"""Transforms that the surfaces suggest: angles from their directions, then every shift at once."""

import math
from collections.abc import Iterator

import numpy as np
from scipy import fft, ndimage

from covey.core.arrays import Floats, Ints
from covey.core.geometry import Pose
from covey.mapping.alignment.columns import BANDS, count_by_band
from covey.mapping.alignment.outline import Faces, Outline
from covey.mapping.alignment.survey import Points, placed, pose_of
from covey.mapping.blocks import BLOCK

_DIRECTIONS = 720
_DIRECTION_BLUR_RAD = math.radians(4)
_MOST_ANGLES = 8
_WEAKEST_ANGLE = 0.15  # as a share of the strongest
_FINEST_CELL_M = 0.15
_MOST_CELLS = 400  # along a side: larger maps get coarser cells
_SHIFTS_AN_ANGLE = 3
_SHIFTS_APART_CELLS = 4
_PROUD_M = 0.1
_CLASH_COST, _SHARED_FLOOR_WORTH = 3.0, 0.5  # by area, where agreed surface is worth 1


def proposals(ours: Outline, theirs: Outline) -> list[Pose]:
    """The best first."""
    radii_m = [np.abs(each.patches.at - each.middle).max() + 0.5 for each in (ours, theirs)]
    span_m = 2 * sum(radii_m)  # so that no shift wraps round
    cell_m = max(_FINEST_CELL_M, span_m / _MOST_CELLS)
    size = fft.next_fast_len(math.ceil(span_m / cell_m), real=True)
    our_centring = pose_of(-ours.middle, 0.0)
    facing, area, is_open = np.split(_spectra(ours, our_centring, cell_m, size), [2, 3])
    # What each layer of theirs is multiplied by. The blur forgives the cells' rounding.
    shared = _SHARED_FLOOR_WORTH * cell_m**2 / BANDS * is_open
    wanted = np.concatenate(
        [facing * _blur(size), -_CLASH_COST * is_open, shared - _CLASH_COST * area]
    )

    found = []
    for yaw in _angles(ours.patches, theirs.patches):
        their_centring = Pose(0.0, 0.0, yaw) @ pose_of(-theirs.middle, 0.0)
        offered = _spectra(theirs, their_centring, cell_m, size)
        scores = fft.irfft2((wanted * offered.conj()).sum(axis=(0, 1)), (size, size))
        for score, cells in _peaks(scores):
            shift = pose_of(cells * cell_m, 0.0)
            found.append((score, our_centring.inverse() @ shift @ their_centring))
    return [pose for _, pose in sorted(found, reverse=True)]


def _angles(ours: Faces, theirs: Faces) -> list[float]:
    """The turns that bring the most surface parallel. Walls may meet at any angle."""
    step_rad = math.tau / _DIRECTIONS

    def spectrum(faces: Faces) -> Points:
        bins = np.rint(np.angle(faces.normal) / step_rad).astype(int) % _DIRECTIONS
        areas_m2 = np.bincount(bins, faces.area_m2, _DIRECTIONS)
        blur = _DIRECTION_BLUR_RAD / step_rad
        return np.fft.rfft(ndimage.gaussian_filter1d(areas_m2, blur, mode="wrap"))

    scores = np.fft.irfft(spectrum(ours) * spectrum(theirs).conj())
    is_peak = (scores > np.roll(scores, 1)) & (scores >= np.roll(scores, -1))
    peaks = np.flatnonzero(is_peak & (scores > _WEAKEST_ANGLE * scores.max()))
    return [peak * step_rad for peak in peaks[np.argsort(-scores[peaks])][:_MOST_ANGLES].tolist()]


def _spectra(outline: Outline, centring: Pose, cell_m: float, size: int) -> Points:
    """Of four layers for each band: the normals' x and y, the area, and the share that is open."""
    faces, layers = outline.patches, np.zeros((4, BANDS, size, size), np.float32)

    def cells(points: Points) -> tuple[Ints, Ints]:
        x, y = np.rint([points.real / cell_m, points.imag / cell_m]).astype(int) % size
        return x, y

    facing = faces.normal * np.exp(1j * centring.yaw) * np.sqrt(faces.area_m2)
    proud = faces.band, *cells(placed(centring, faces.proud(_PROUD_M)))
    np.add.at(layers[0], proud, facing.real)
    np.add.at(layers[1], proud, facing.imag)
    # Taken from just inside, so that a surface which is a cell out does not clash.
    inside = faces.band, *cells(placed(centring, faces.proud(-_PROUD_M / 2)))
    np.add.at(layers[2], inside, faces.area_m2)

    reach = math.ceil(np.abs(faces.at - outline.middle).max() / cell_m)
    steps = np.arange(-reach, reach + 1)
    grid = placed(centring.inverse(), (steps[:, None] + 1j * steps) * cell_m)
    shares = count_by_band(outline.open[outline.columns.cells(grid)]) / BLOCK
    layers[3][:, steps[:, None], steps] = np.moveaxis(shares, -1, 0)
    return np.asarray(fft.rfft2(layers))


def _blur(size: int) -> Floats:
    """A Gaussian one cell wide, in the frequency domain, under which a straight wall scores 1."""
    squared = fft.fftfreq(size)[:, None] ** 2 + fft.rfftfreq(size) ** 2
    return np.asarray(math.sqrt(math.tau) * np.exp(-2 * math.pi**2 * squared), np.float32)


def _peaks(scores: Floats) -> Iterator[tuple[float, complex]]:
    """The highest, with their signed offsets in cells. It spoils `scores`."""
    size, around = len(scores), np.arange(-_SHIFTS_APART_CELLS, _SHIFTS_APART_CELLS + 1)
    for _ in range(_SHIFTS_AN_ANGLE):
        x, y = divmod(int(scores.argmax()), size)
        yield float(scores[x, y]), complex(math.remainder(x, size), math.remainder(y, size))
        scores[np.ix_((x + around) % size, (y + around) % size)] = -np.inf
