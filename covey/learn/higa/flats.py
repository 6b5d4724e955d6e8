"""Generated houses as coarse grids, with the vocabulary's things in the rooms that they suit."""

from dataclasses import dataclass

import numpy as np
import shapely
from scipy import ndimage

from covey.core.arrays import Floats, Ints, Mask
from covey.models.vocabulary import FOUND_IN, ROOMS, SIZES_M
from covey.navigation.distances import STEP_M
from covey.perception.rooms import ROOMS_OF_WORDS
from covey.sim.floor import Plan, RoomKind
from covey.sim.houses import generate_house

CELL_M = STEP_M  # so that paths are measured as on a robot

_STRETCH = (0.85, 1.25)  # of each axis, so that no one size of flat is learned
_MARGIN_CELLS = 14  # of unseen space round the walls
_M2_A_PIECE = 2.6
_SMALL_M = 0.5  # a narrower thing lies on a piece of furniture
_LOW_M = 1.0
_SMALL_A_PIECE = 1.2
_DOORWAY_M = 0.8  # that furniture keeps clear
_ROOM_OF: dict[RoomKind, str] = {
    "bathroom": "bathroom",
    "bedroom": "bedroom",
    "corridor": "hall",
    "kitchen": "kitchen",
    "living_dining": "living",
    "living_room": "living",
    "room": "study",
    "storeroom": "utility",
}


@dataclass(frozen=True)
class Flat:
    """Grids are indexed [x, y]. The other arrays have a row for each thing."""

    is_floor: Mask  # and not under furniture
    is_wall: Mask
    room_of: Ints  # of each cell, or of the nearest one indoors
    nearest_floor: Ints  # (x, y, 2)
    cells: Ints
    words: Ints
    tops_m2: Floats  # on which a small thing may lie

    @property
    def rooms(self) -> Floats:
        """The chance that each thing's word belongs in each kind of room."""
        return ROOMS_OF_WORDS[self.words]

    @property
    def sizes_m(self) -> Floats:
        return np.asarray(np.sqrt(SIZES_M[self.words].prod(axis=1)))


def draw_flat(rng: np.random.Generator) -> Flat:
    # Seeds from 2⁶² up belong to neither of the benchmark's splits.
    plan = generate_house(int(rng.integers(2**62, 2**63)))
    is_indoors, room_of, is_doorway = _rasterised(plan, rng.uniform(*_STRETCH, size=2))
    to_wall_m = ndimage.distance_transform_edt(is_indoors) * CELL_M
    is_spare = is_indoors & (ndimage.distance_transform_edt(~is_doorway) * CELL_M > _DOORWAY_M)
    is_floor, things = is_indoors.copy(), []
    for number, room in enumerate(plan.rooms):
        spare = np.argwhere(is_spare & (room_of == number))
        fits = FOUND_IN[:, ROOMS.index(_ROOM_OF[room.kind])] & ~FOUND_IN.all(axis=1)
        large, small = (np.flatnonzero(fits & (is_large == (SIZES_M[:, 0] >= _SMALL_M)))
                        for is_large in (True, False))  # fmt: skip
        by_a_wall = np.exp(-to_wall_m[tuple(spare.T)] / 0.5)
        for _ in range(round(room.outline.area / _M2_A_PIECE) if len(spare) else 0):
            cell, word = rng.choice(spare, p=by_a_wall / by_a_wall.sum()), rng.choice(large)
            width_m, height_m = SIZES_M[word]
            is_floor = _furnished(is_floor, cell, min(width_m, 1.0))
            things.append((*cell, word, min(width_m, 1.2) ** 2 * (height_m <= _LOW_M)))
            on_top = rng.choice(small, rng.poisson(_SMALL_A_PIECE * (height_m <= _LOW_M)))
            things += [(*cell, each, 0.0) for each in on_top]
    table = np.array(things)
    nearest = ndimage.distance_transform_edt(~is_floor, return_distances=False, return_indices=True)
    return Flat(
        is_floor=is_floor,
        is_wall=~is_indoors,
        room_of=room_of,
        nearest_floor=np.moveaxis(nearest, 0, -1).astype(np.int64),
        cells=table[:, :2].astype(np.int64),
        words=table[:, 2].astype(np.int64),
        tops_m2=table[:, 3],
    )


def _rasterised(plan: Plan, stretch: Floats) -> tuple[Mask, Ints, Mask]:
    """Which cells are indoors, the room of each, and which are in doorways."""
    low, high = np.reshape(plan.floor.bounds, (2, 2))
    steps_m = CELL_M / stretch
    shape = np.ceil((high - low) / steps_m).astype(int) + 2 * _MARGIN_CELLS
    x, y = np.moveaxis(
        low + (np.moveaxis(np.indices(shape), 0, -1) - _MARGIN_CELLS) * steps_m, -1, 0
    )
    # Walls are thickened until no step, and no line of sight, can pass between their cells.
    inner = plan.floor.buffer(-0.7 * steps_m.max() + 0.06, join_style="mitre")
    is_indoors = _largest(shapely.contains_xy(inner, x, y))
    room_of = np.full(shape, -1)
    for number, room in enumerate(plan.rooms):
        room_of[shapely.contains_xy(room.outline, x, y)] = number
    nearest = ndimage.distance_transform_edt(
        room_of < 0, return_distances=False, return_indices=True
    )
    doorways = shapely.union_all(plan.doorways)
    return is_indoors, room_of[tuple(nearest)], shapely.contains_xy(doorways, x, y)


def _furnished(is_floor: Mask, cell: Ints, width_m: float) -> Mask:
    """With a square taken out, unless that would cut off some of the floor."""
    (x, y), half = cell, int(width_m / 2 / CELL_M)
    left = is_floor.copy()
    left[x - half : x + half + 1, y - half : y + half + 1] = False
    return left if ndimage.label(left)[1] == 1 else is_floor


def _largest(cells: Mask) -> Mask:
    islands, _ = ndimage.label(cells)
    return np.asarray(islands == np.bincount(islands[islands > 0]).argmax())
