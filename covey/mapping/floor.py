"""The floor as one robot can use it: the voxels from the ground up to its height, as a grid."""

import math

import numpy as np

from covey.core.arrays import Floats, Ints, Mask
from covey.core.geometry import IDENTITY, Point2, Pose
from covey.core.robot import Chassis
from covey.core.safety import Safety
from covey.mapping.blocks import ALL_BLOCKS, BLOCK, TILE, VOXEL_M, BlockSet, voxel_of
from covey.mapping.cells import MAX_SLACK_M, Cell, classify, has_hollows, update_slack
from covey.mapping.columns import LAYERS, Band
from covey.mapping.districts import MOST_AT_ONCE_CELLS, District, next_districts, on_rim
from covey.mapping.grids import (
    Patch,
    Span,
    Window,
    distances_from_origin_m,
    interpolate,
    patch_of,
    within,
)
from covey.mapping.ground import Footing, Legs, survey
from covey.mapping.trust import Trust
from covey.mapping.voxel_map import VoxelMap

__all__ = ["MAX_SLACK_M", "PATCH", "Cell", "FloorGrid"]

PATCH = TILE  # cells along the side of a patch, the unit in which the grid is brought up to date
_TOO_NEAR_M = 0.4  # for a sensor on the robot's edge to see anything at all
_ZONE_MARGIN_M = 0.03
_PATCH_M = PATCH * VOXEL_M
_HORIZON_M = 100.0  # a teammate's far-off map waits until this robot comes near
_NEARBY_M = 8.0
_USUAL = Safety()


class FloorGrid:
    """Arrays indexed by [x, y] that grow with the map, always keeping a rim of unseen cells.

    `slack_m` is the gap between the robot's edge, were it centred on a cell, and the nearest
    obstacle or unseen floor. The robot fits at any heading where it is at least 0.
    `zone_slack_m` is the same for forbidden ground, if there is any.
    """

    def __init__(self, chassis: Chassis, safety: Safety = _USUAL) -> None:
        self.chassis = chassis
        self.must_see_floor = safety.must_see_floor
        self._safety = safety
        self._radius_m = float(chassis.radius_m)
        self._legs = Legs.of(chassis, safety.must_see_floor)
        self._band = Band(-BLOCK, BLOCK + self._legs.height)
        # Until a drop shows, level ground needs no survey, and only what changes is read again.
        self._must_survey = not self._legs.is_level
        self._is_surveyed = False  # all of it, in the present band
        self._stale: dict[Patch, BlockSet] = {}
        self._patches: set[Patch] = set()  # that have been read
        self._blind_spots: set[Point2] = set()
        self._trust = Trust(safety.must_see_floor)
        self._ours_from_zones, self._zones_moved = IDENTITY, False
        self._to_explore: Ints | None = None
        # These are the largest grids, and on level ground a short robot needs only half the bits.
        is_short = self._legs.is_level and BLOCK + self._legs.height <= 32
        self._known, self._occupied = np.zeros((2, 0, 0), np.int32 if is_short else np.int64)
        self._levels: Ints = np.zeros((0, 0), np.int8)  # where unseen, that of the nearest seen
        self._footing: Ints = np.zeros((0, 0), np.uint8)
        self.first = 0, 0  # the voxel index of cell [0, 0]
        self.cells = np.zeros((0, 0), np.uint8)
        self.tops = np.zeros((0, 0), np.uint8)  # in voxels over the ground, up to the robot's own
        self.slack_m = np.zeros((0, 0), np.float32)
        self.zone_slack_m = np.zeros((0, 0), np.float32) if safety.zones else None
        self.ever_fitted = np.zeros((0, 0), np.bool_)

    @property
    def open_m2(self) -> float:
        """The floor that has been seen to be free."""
        is_open = (self.cells == Cell.GLIMPSED.value) | (self.cells == Cell.CLEAR.value)
        return int(np.count_nonzero(is_open)) * VOXEL_M**2

    def cell_of(self, point: Point2) -> tuple[int, int]:
        x, y = self.first
        return math.floor(point[0] / VOXEL_M) - x, math.floor(point[1] / VOXEL_M) - y

    def centre_of(self, x: int, y: int) -> Point2:
        return (x + self.first[0] + 0.5) * VOXEL_M, (y + self.first[1] + 0.5) * VOXEL_M

    def cells_of(self, points: Floats) -> Ints:
        cells: Ints = voxel_of(points) - np.array(self.first)
        return cells

    def centres(self, cells: Ints) -> Floats:
        centres: Floats = (cells + np.array(self.first) + 0.5) * VOXEL_M
        return centres

    def corner_of(self, patch: Patch) -> tuple[int, int]:
        """A patch's first cell."""
        return patch[0] * PATCH - self.first[0], patch[1] * PATCH - self.first[1]

    def sample(self, grid: Floats | Ints, points: Floats) -> Floats:
        """Interpolate an array of this grid's shape at points of shape (n, 2)."""
        return interpolate(grid, self.first, np.ascontiguousarray(points, np.float64))

    def window(self, point: Point2, radius_m: float) -> Window:
        """The cells within a square about `point`."""
        reach = math.ceil(radius_m / VOXEL_M)
        xs, ys = (
            slice(min(max(middle - reach, 0), size), min(max(middle + reach + 1, 0), size))
            for middle, size in zip(self.cell_of(point), self.cells.shape, strict=True)
        )
        return xs, ys

    def around(self, point: Point2, radius_m: float) -> tuple[Window, Floats]:
        """That window, and the distance to each of its cells."""
        xs, ys = self.window(point, radius_m)
        x_m, y_m = self.centre_of(xs.start, ys.start)
        shape = xs.stop - xs.start, ys.stop - ys.start
        return (xs, ys), distances_from_origin_m(x_m - point[0], y_m - point[1], shape)

    def ground_under(self, points: Floats) -> Floats:
        """The height of the ground at points of shape (n, 2)."""
        if not self.cells.size:
            return np.zeros(len(points))
        return (self.sample(self._levels, points) + self._band.base) * VOXEL_M

    def can_turn_at(self, point: Point2) -> bool:
        """Whether the robot, if it can stand there, can also turn right round."""
        is_round = self.chassis.half_sides_m is None
        return is_round or bool(self.sample(self.slack_m, np.array([point]))[0] >= 0)

    def cells_to_explore(self) -> Ints:
        """The cells, with forbidden ground blocked.

        Floor that was seen only in patches, too small to drive on, counts as yet to be seen.
        """
        if self._to_explore is None:
            cells = self.cells
            if not self._legs.is_level:
                reach = math.ceil(self._radius_m / VOXEL_M) + 2
                is_patchy = ~within(~within(cells == Cell.OVERLOOKED, reach), reach)
                cells = np.where(
                    is_patchy & (cells == Cell.CLEAR), np.uint8(Cell.OVERLOOKED), cells
                )
            if self.zone_slack_m is not None:
                cells = np.where(self.zone_slack_m < -self._radius_m, np.uint8(Cell.BLOCKED), cells)
            self._to_explore = cells
        return self._to_explore

    def place_zones(self, ours_from_zones: Pose) -> None:
        """For a robot that maps in another frame than the one that its zones were drawn in."""
        if self.zone_slack_m is not None and ours_from_zones != self._ours_from_zones:
            self._ours_from_zones, self._zones_moved = ours_from_zones, True
            self._measure_zones(self.zone_slack_m, np.ones(self.cells.shape, np.bool_))

    def trust_blind_spot(self, centre: Point2, camera_height_m: float, slope: float) -> None:
        """Assume that nothing hides under the camera's view from here, whose edge falls by `slope`.

        A robot could never leave its start otherwise, since it cannot see the floor around it.
        """
        if centre in self._blind_spots:
            return
        self._blind_spots.add(centre)
        clear_m = self._safety.clear_radius_m
        self._review(self._trust.grant(centre, clear_m, camera_height_m + 2 * VOXEL_M, slope))
        if self.must_see_floor or self.chassis.half_sides_m:
            self._trust.grant(centre, min(self._radius_m + _TOO_NEAR_M, clear_m))

    def trust_only_ahead_of(self, pose: Pose) -> None:
        """For a start that turns out to have a wall beside it, too near to be seen."""
        half_length_m, half_width_m = self.chassis.half_sides_m or (self._radius_m,) * 2
        lane_m = half_width_m + 2 * VOXEL_M, half_length_m + 2 * VOXEL_M
        self._review(self._trust.narrow_to_lane(pose, *lane_m))

    def update(
        self, voxels: VoxelMap, robot: Point2, ground_m: float = 0.0, hurried: bool = False
    ) -> set[Patch]:
        """Read what changed in the voxel map. Returns the patches in which a cell changed.

        `ground_m` is the height of the floor under the robot. If `hurried`, news from the far parts
        of a building waits for the next update.
        """
        horizon_m = _NEARBY_M if hurried and self.cells.size > MOST_AT_ONCE_CELLS else _HORIZON_M
        layer = 0 if self._legs.is_level else round(ground_m / VOXEL_M)
        if not self._legs.is_level:
            self._centre_band_on(layer)
        if self.must_see_floor:  # where it stands, there is floor
            self._review(self._trust.grant(robot, self.chassis.half_width_m))
        patches, self._to_explore = self._refresh(voxels, robot, layer, horizon_m), None
        changes = {patch: self._classify(patch) for patch in patches}
        for _, moved in changes.values():
            update_slack(self.cells, moved, self._radius_m, self.slack_m, self.ever_fitted)
        if self._zones_moved:
            self._zones_moved = False
            return set(self._patches)
        return {patch for patch, (changed, _) in changes.items() if changed}

    def _review(self, patches: list[Patch]) -> None:
        """Have them classified again, though no voxel has changed."""
        self._stale = dict.fromkeys(patches, 0) | self._stale

    def _centre_band_on(self, layer: int) -> None:
        base = layer - (LAYERS - self._legs.height) // 2
        if not self._patches or abs(base - self._band.base) > BLOCK * 3 / 4:
            self._band = Band(BLOCK * round(base / BLOCK), LAYERS)
            self._stale |= dict.fromkeys(self._patches, np.uint64(ALL_BLOCKS))
            self._is_surveyed = False

    def _refresh(
        self, voxels: VoxelMap, robot: Point2, layer: int, horizon_m: float
    ) -> list[Patch]:
        """Read the columns and survey the ground. Returns the patches to classify again."""
        for (x, y, z), blocks in voxels.take_changed_blocks().items():
            if in_band := blocks & self._band.blocks.get(z, 0):
                self._stale[x, y] = self._stale.get((x, y), 0) | in_band
        near = [
            (x, y)
            for x, y in self._stale
            if math.dist((x * _PATCH_M, y * _PATCH_M), robot) < horizon_m
        ]
        self._cover([patch_of(*robot), *near])
        if self._is_surveyed and self.cells.size > MOST_AT_ONCE_CELLS:
            due = set()
            for district in next_districts(near, patch_of(*robot)):
                self._read(voxels, district)
                due |= {*district, *self._survey_about(district, robot, layer)}
        else:
            self._read(voxels, near)
            if not (self._must_survey and near):
                return near
            due = {*near, *self._stale, *self._survey(robot, layer)}
        return [patch for patch in self._patches if patch in due]

    def _read(self, voxels: VoxelMap, patches: list[Patch]) -> None:
        for patch in patches:
            stale = self._stale.pop(patch)
            stale = stale if patch in self._patches else ALL_BLOCKS
            corner = self.corner_of(patch)
            self._band.read(voxels, patch, stale, self._known, self._occupied, corner)
            if not self._must_survey:
                self._must_survey = has_hollows(self._known, self._occupied, corner)
        self._patches.update(patches)

    def _survey(self, robot: Point2, layer: int) -> list[Patch]:
        """Returns the patches in which the ground is not as it was."""
        base, self._is_surveyed = self._band.base, True
        seeds = np.array([(*self.cell_of(robot), layer - base, Footing.SEEN.value)])
        levels, footing = survey(self._known, self._occupied, self._legs, seeds, layer - base)
        differs = (levels != self._levels) | (footing != self._footing)
        self._levels, self._footing = levels, footing
        strips = differs.reshape(-1, PATCH, differs.shape[1]).any(axis=1)
        places = np.argwhere(strips.reshape(len(strips), -1, PATCH).any(axis=2)).tolist()
        return [(i + self.first[0] // PATCH, j + self.first[1] // PATCH) for i, j in places]

    def _survey_about(self, patches: list[Patch], robot: Point2, layer: int) -> list[Patch]:
        """Likewise, for one district. Where new floor runs on beyond it, another is to follow."""
        base, (x, y) = self._band.base, (first // PATCH for first in self.first)
        district = District.about(list(map(self.corner_of, patches)), self.cells.shape)
        window, kept = district
        seeds = district.seeds(self._levels, self._footing, (*self.cell_of(robot), layer - base))
        columns = self._known[window].copy(), self._occupied[window].copy()
        levels, footing = (each[kept] for each in survey(*columns, self._legs, seeds, layer - base))
        old_levels, old_footing = self._levels[window][kept], self._footing[window][kept]
        is_new_floor = (footing == Footing.SEEN.value) & (old_footing != Footing.SEEN.value)
        for i, j in sorted(district.patches_of(on_rim(is_new_floor))):
            self._stale.setdefault((x + i, y + j), 0)
        differing = district.patches_of((levels != old_levels) | (footing != old_footing))
        old_levels[:], old_footing[:] = levels, footing
        return [(x + i, y + j) for i, j in differing]

    def _classify(self, patch: Patch) -> tuple[bool, Span]:
        columns = self._known, self._occupied, self._levels, self._footing
        low_enough_m, corner = self._trust.low_enough_m(patch), self.corner_of(patch)
        return classify(
            columns, self._legs, self.must_see_floor, low_enough_m, corner, self.cells, self.tops
        )

    def _cover(self, patches: list[Patch]) -> None:
        """Grow to hold these patches, and one more on every side."""
        xs, ys = zip(*patches, strict=True)
        if self.cells.size == 0:
            self.first = (min(xs) - 1) * PATCH, (min(ys) - 1) * PATCH
        low = self.corner_of((min(xs) - 1, min(ys) - 1))
        high = self.corner_of((max(xs) + 2, max(ys) + 2))
        padding = [(max(-low[n], 0), max(high[n] - self.cells.shape[n], 0)) for n in (0, 1)]
        if padding == [(0, 0), (0, 0)]:
            return
        if self.cells.size > MOST_AT_ONCE_CELLS:  # growing is slow by now, so it takes one to spare
            padding = [(a + PATCH * (a > 0), b + PATCH * (b > 0)) for a, b in padding]
        self.first = self.first[0] - padding[0][0], self.first[1] - padding[1][0]
        for name in ("cells", "tops", "ever_fitted", "_known", "_occupied", "_footing"):
            setattr(self, name, np.pad(getattr(self, name), padding))
        if self._is_surveyed:  # unseen ground is taken to be as high as the nearest
            self._levels = np.pad(self._levels, padding, "edge")
        else:
            self._levels = np.pad(self._levels, padding, constant_values=-self._band.base)
        self.slack_m = np.pad(self.slack_m, padding, constant_values=-self._radius_m)
        if self.zone_slack_m is not None:
            self.zone_slack_m = np.pad(self.zone_slack_m, padding, constant_values=np.nan)
            self._measure_zones(self.zone_slack_m, np.isnan(self.zone_slack_m))

    def _measure_zones(self, zone_slack_m: Floats, where: Mask) -> None:
        places = self._ours_from_zones.inverse().place(tuple(self.centres(np.argwhere(where)).T))
        clearance_m = self._safety.zones.clearance_m(np.column_stack(places))
        zone_slack_m[where] = (clearance_m - self._radius_m - _ZONE_MARGIN_M).clip(max=MAX_SLACK_M)
