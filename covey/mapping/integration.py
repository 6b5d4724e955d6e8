"""The compiled loops that write what a depth image shows into tiles of voxels.

Hits are counted at the ends of rays. Free space is carved the other way round, by projecting each
voxel of each visible block into the image, which visits a voxel once where rays would many times.

A far surface scatters a few readings into the voxels in front of it, and so does a thin thing. Such
a voxel is marked, but as tentative: it is easier to erase, or the scatter would narrow doors.
"""

import numpy as np
from numpy.typing import NDArray

from covey.core.arrays import Floats, Ints, compiled
from covey.core.geometry import Point3
from covey.mapping.blocks import (
    BLOCK,
    BLOCK_CORNERS,
    FREE,
    LAST_CODE,
    OCCUPIED,
    TILE,
    UNKNOWN,
    VOXEL_M,
    VOXEL_OFFSETS,
    Codes,
    only,
)
from covey.mapping.view import NEAREST_M, BlockSets, Counts, Hits, View, in_camera

_NOISE_PER_M2 = 0.003  # two standard deviations of a Kinect's depth, over the depth squared
_FRAMES_TO_CLEAR = 2  # an obstacle is given up only after it is seen through this often in a row
_FRAMES_TO_CLEAR_TENTATIVE = 3
_TENTATIVE = 0x80  # the top bit of a voxel's doubt
TIMES_SEEN_THROUGH = 0x7F  # the other bits, in which a camera and a lidar both count
_VOXELS = BLOCK**3
_OFFSETS_M = np.ascontiguousarray(VOXEL_OFFSETS.T * VOXEL_M, np.float32)
_SEEN_THROUGH_M = np.float32(0.4 * VOXEL_M)  # a little less than `_sees_through` asks of a centre


@compiled
def update_tiles(
    view: View,
    depth_m: Floats,
    hits: Hits,
    keys: Ints,
    blocks: BlockSets,
    slots: Ints,
    held: tuple[Codes, Codes, Counts],
) -> BlockSets:
    """Write the frame into these blocks of the fused layer, the own layer and the doubts.

    `held` are their pools, and `slots` has a row for each. Returns, for each tile, the blocks that
    changed in each of the two layers.
    """
    changed = np.zeros((len(keys), 2), np.uint64)
    clearances_m, pixels = np.empty(_VOXELS, np.float32), np.empty(_VOXELS, np.uint32)
    notable, listed = np.empty(_VOXELS, np.uint8), np.empty(_VOXELS, np.uint16)
    readings_m, notable_columns = depth_m.reshape(-1), notable.view(np.uint64)
    for n, block in np.ndindex(len(keys), len(BLOCK_CORNERS)):
        if not blocks[n] & only(block):
            continue
        x = keys[n, 0] * TILE + BLOCK_CORNERS[block, 0] - view.first_block[0] * BLOCK
        y = keys[n, 1] * TILE + BLOCK_CORNERS[block, 1] - view.first_block[1] * BLOCK
        z = keys[n, 2] * TILE + BLOCK_CORNERS[block, 2] - view.first_block[2] * BLOCK
        row = hits[0][x // BLOCK, y // BLOCK, z // BLOCK]
        team, mine = held[0][slots[0, n], block], held[1][slots[1, n], block]
        if row == 0 and all_free(team, mine):
            continue  # it takes a hit to change that
        counts, doubt = hits[1][row], held[2][slots[2, n], block]
        corner = in_camera(view, (x + 0.5) * VOXEL_M, (y + 0.5) * VOXEL_M, (z + 0.5) * VOXEL_M)
        _project(view, depth_m.shape, corner, pixels, clearances_m)
        for voxel in range(_VOXELS):
            clearances_m[voxel] += readings_m[pixels[voxel]]
        is_news, is_new_to_me = _carve(counts, clearances_m, team, mine)
        changed[n, 0] |= only(block) * np.uint64(is_news)
        changed[n, 1] |= only(block) * np.uint64(is_new_to_me)

        _mark_notable(counts, clearances_m, team, mine, doubt, notable)
        for each in range(_list_marked(notable, notable_columns, listed)):
            voxel = listed[each]
            right, down, ahead = in_camera(
                view,
                (x + VOXEL_OFFSETS[voxel, 0] + 0.5) * VOXEL_M,
                (y + VOXEL_OFFSETS[voxel, 1] + 0.5) * VOXEL_M,
                (z + VOXEL_OFFSETS[voxel, 2] + 0.5) * VOXEL_M,
            )
            if counts[voxel] >= _hits_to_be_sure(view, ahead):
                doubt[voxel], seen = 0, OCCUPIED
            elif counts[voxel] > 0:
                if team[voxel] > FREE:  # marked already, or erased before: scatter must not flicker
                    doubt[voxel] &= _TENTATIVE
                    continue
                doubt[voxel], seen = _TENTATIVE, OCCUPIED
            elif doubt[voxel] & _TENTATIVE:
                doubt[voxel] += clearances_m[voxel] > 0
                if doubt[voxel] < _TENTATIVE + _FRAMES_TO_CLEAR_TENTATIVE:
                    continue
                doubt[voxel], seen = 0, FREE
            else:
                if team[voxel] == LAST_CODE or not _sees_through(view, depth_m, right, down, ahead):
                    continue
                doubt[voxel] += 1
                if doubt[voxel] < _FRAMES_TO_CLEAR:
                    continue
                doubt[voxel], seen = 0, FREE
            is_news, is_new_to_me = write_voxel(team, mine, voxel, seen)
            changed[n, 0] |= only(block) * np.uint64(is_news)
            changed[n, 1] |= only(block) * np.uint64(is_new_to_me)
    return changed


@compiled
def write_voxel(team: Codes, mine: Codes, voxel: int, seen: int) -> tuple[bool, bool]:
    """Note that a voxel of a block was seen FREE or OCCUPIED. Returns which layers changed."""
    code = team[voxel]
    if code == UNKNOWN or code & 1 != seen & 1:
        team[voxel] = mine[voxel] = seen if code == UNKNOWN else code + 1
        return True, True
    if mine[voxel] == UNKNOWN or mine[voxel] & 1 != seen & 1:
        mine[voxel] = code
        return False, True
    return False, False


@compiled
def vouch_for(doubts: Counts, blocks: Ints, codes: Codes) -> None:
    """What a teammate has marked too, in these blocks of a tile, is no longer tentative."""
    for n, block in enumerate(blocks):
        doubt, theirs = doubts[block], codes[n]
        for voxel in range(len(doubt)):
            is_occupied = (theirs[voxel] != UNKNOWN) & (theirs[voxel] & 1 == 0)
            doubt[voxel] = 0 if is_occupied & (doubt[voxel] >= _TENTATIVE) else doubt[voxel]


@compiled
def all_free(team: Codes, mine: Codes) -> bool:
    free = np.uint16(1)
    for voxel in range(len(team)):
        free = np.uint16(free & team[voxel] & mine[voxel])
    return bool(free)


@compiled
def _project(
    view: View, shape: tuple[int, int], corner: Point3, pixels: Ints, clearances_m: Floats
) -> None:
    """Each voxel's pixel, and what to add to its reading for how far that lies beyond the voxel.

    The sum allows for noise. It is NaN where there is no reading, and not positive for a voxel that
    is out of view. This is where a frame's time goes, so it keeps to 32 bits, which doubles the
    width of SIMD.
    """
    single = np.float32
    (xr, xd, xa), (yr, yd, ya), (zr, zd, za) = view.rotation
    height, width = shape
    for voxel in range(len(pixels)):
        x, y, z = _OFFSETS_M[0, voxel], _OFFSETS_M[1, voxel], _OFFSETS_M[2, voxel]
        right = single(corner[0]) + single(xr) * x + single(yr) * y + single(zr) * z
        down = single(corner[1]) + single(xd) * x + single(yd) * y + single(zd) * z
        ahead = single(corner[2]) + single(xa) * x + single(ya) * y + single(za) * z
        u = single(view.cx + 0.5) + single(view.fx) * right / ahead
        v = single(view.cy + 0.5) + single(view.fy) * down / ahead
        in_view = (ahead > single(NEAREST_M)) & (ahead < single(view.range_m))
        in_view &= (u >= single(0)) & (u < single(width)) & (v >= single(0)) & (v < single(height))
        pixels[voxel] = np.uint32(np.int32(v) * width + np.int32(u)) if in_view else np.uint32(0)
        beyond_m = ahead + single(_NOISE_PER_M2) * ahead * ahead
        clearances_m[voxel] = -beyond_m if in_view else single(-np.inf)


@compiled
def _carve(counts: Counts, clearances_m: Floats, team: Codes, mine: Codes) -> tuple[bool, bool]:
    """`write_voxel` for all of a block that is seen FREE and held no obstacle, without branches."""
    news = new_to_me = np.uint16(0)
    for voxel in range(len(team)):
        code, own = team[voxel], mine[voxel]
        is_seen = (counts[voxel] == 0) & (clearances_m[voxel] > np.float32(0))
        free = np.uint16(code | 1)
        is_written = is_seen & ((code == UNKNOWN) | (code == free)) & (own & 1 == 0)
        team[voxel], mine[voxel] = free if is_written else code, free if is_written else own
        news = np.uint16(news | team[voxel] ^ code)
        new_to_me = np.uint16(new_to_me | mine[voxel] ^ own)
    return bool(news), bool(new_to_me)


@compiled
def _mark_notable(
    counts: Counts, clearances_m: Floats, team: Codes, mine: Codes, doubt: Counts, notable: Counts
) -> None:
    """Mark the few voxels in which an obstacle may have come or gone."""
    for voxel in range(len(notable)):
        code, own, clearance_m = team[voxel], mine[voxel], clearances_m[voxel]
        is_occupied = (code != UNKNOWN) & (code & 1 == 0)
        known_occupied = is_occupied & (own == code) & (doubt[voxel] == 0)
        # An obstacle may be seen through by the readings around one that is missing.
        may_be_clear = ~(clearance_m <= _SEEN_THROUGH_M)
        may_be_scatter = (doubt[voxel] >= _TENTATIVE) & (clearance_m > 0)
        may_have_gone = is_occupied & (may_be_clear | may_be_scatter)
        is_hit = counts[voxel] > 0
        notable[voxel] = (is_hit & ~known_occupied) | (~is_hit & may_have_gone)


@compiled
def _list_marked(marks: Counts, columns: NDArray[np.uint64], listed: Ints) -> int:
    """Returns how many there are. `columns` are the same marks, to pass over eight at a time."""
    count = 0
    for column in range(len(columns)):
        if columns[column]:
            for voxel in range(column * BLOCK, (column + 1) * BLOCK):
                listed[count] = voxel
                count += marks[voxel]
    return count


@compiled
def _hits_to_be_sure(view: View, depth_m: float) -> int:
    pixels = (view.fx * VOXEL_M / max(depth_m, NEAREST_M)) ** 2
    return 1 + int(min(0.15 * depth_m**2, 0.3 * pixels))


@compiled
def _sees_through(view: View, depth_m: Floats, right: float, down: float, ahead: float) -> bool:
    """Whether the readings over a voxel's width at this point all lie beyond it.

    The centre is enough to call an unknown voxel free. To erase an obstacle it is not: a ray
    through the centre may have passed beside a table's edge or a chair's leg.
    """
    if not NEAREST_M < ahead < view.range_m:
        return False
    u, v = view.cx + view.fx * right / ahead + 0.5, view.cy + view.fy * down / ahead + 0.5
    half_u, half_v = view.fx * VOXEL_M / 2 / ahead, view.fy * VOXEL_M / 2 / ahead
    rows, columns = depth_m.shape
    if u < half_u or v < half_v or u + half_u >= columns or v + half_v >= rows:
        return False
    beyond_m = ahead + VOXEL_M / 2 + _NOISE_PER_M2 * ahead**2
    top, bottom = int(v - half_v), int(v + half_v) + 1
    left, past = int(u - half_u), int(u + half_u) + 1
    readings = pixels = (bottom - top) * (past - left)
    for row in range(top, bottom):
        for column in range(left, past):
            reading_m = depth_m[np.uint32(row), np.uint32(column)]
            readings -= np.isnan(reading_m)
            if reading_m <= beyond_m or readings <= 0.8 * pixels:
                return False
    return True
