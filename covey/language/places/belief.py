"""Where a place may be: a mixture over what its anchors may be, and that mixture's peak."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from covey.core.arrays import Floats, Mask
from covey.core.geometry import Box, Point3
from covey.language.grounding import Boxes, Layout
from covey.language.places.kernels import Kernel, compose
from covey.language.query import Clause

_CLEARANCE_M = 0.15  # a point that has to leave a box goes this far from it
_SEARCH_M = 2.5  # round each kernel's mode
_WALK_COST = 1e-3  # for each metre from the robot. It settles ties, as round a ring.
_LARGEST_OBSTACLE_M = 3.5  # a box wider than this both ways is a room, or a floor
_FAINT = 0.05  # of the likeliest cell's chance


def _square(side: int) -> Floats:
    steps = np.linspace(-1, 1, side)
    return np.stack(np.meshgrid(steps, steps), axis=-1).reshape(-1, 2)


_COARSE, _FINE = _square(21) * _SEARCH_M, _square(5)
_TURNS = np.linspace(0, 2 * np.pi, 72, endpoint=False)
_CIRCLE = np.column_stack([np.cos(_TURNS), np.sin(_TURNS)])


@dataclass(frozen=True)
class Reading:
    """The place, for one choice of its anchors."""

    kernels: tuple[Kernel, ...]
    log_prior: float
    log_fit: float = 0.0  # the prior, were the robot's nearness to count for nothing
    clauses: tuple[Clause, ...] = ()  # none if a program gave the point
    anchors: tuple[tuple[Boxes, ...], ...] = ()  # of each clause
    is_room: bool = False

    @property
    def is_ring(self) -> bool:
        """Whether it gives a distance and no direction."""
        first, *others = self.kernels
        return not others and not first.kappa and first.distance_m > 0

    @property
    def height_m(self) -> float:
        upright = [kernel for kernel in self.kernels if kernel.is_upright]
        return float(np.mean([kernel.height_m for kernel in upright or self.kernels]))

    def log_density(self, xy: Floats) -> Floats:
        return np.asarray(self.log_prior + sum(kernel.log_density(xy) for kernel in self.kernels))


@dataclass(frozen=True)
class PlaceBelief:
    readings: tuple[Reading, ...]
    layout: Layout

    @cached_property
    def ranked(self) -> list[Reading]:
        """The one with the highest peak first."""
        return sorted(self.readings, key=lambda one: -float(one.log_density(self._summit(one))))

    @cached_property
    def peak(self) -> Point3:
        return self.peak_of(self.ranked[0])

    def peak_of(self, reading: Reading) -> Point3:
        """The likeliest point. It is in a box only if a stated distance or height puts it there."""
        xy = self._summit(reading)
        is_fixed = any(kernel.is_stated or kernel.is_upright for kernel in reading.kernels)
        if not is_fixed and self._blocker(reading, xy, 0.0)(xy):
            xy = self._climb(reading, self._blocker(reading, xy, _CLEARANCE_M))
        return float(xy[0]), float(xy[1]), reading.height_m

    def faced(self, yaw_of: Callable[[Box], float | None]) -> "PlaceBelief":
        """With the way that each anchor faces, where that matters and was not known."""

        def turned(clause: Clause, anchor: Boxes) -> Boxes:
            if clause.link not in ("in front of", "behind") or not np.isnan(anchor.yaws[0]):
                return anchor
            yaw = yaw_of(box_of(anchor))
            return anchor if yaw is None else replace(anchor, yaws=np.array([yaw]))

        def recomposed(reading: Reading) -> Reading:
            if not reading.clauses:
                return reading
            pairs = zip(reading.clauses, reading.anchors, strict=True)
            anchors = tuple(tuple(turned(clause, one) for one in own) for clause, own in pairs)
            kernels = compose(reading.clauses, anchors, self.layout)
            return replace(reading, kernels=kernels, anchors=anchors)

        return replace(self, readings=tuple(map(recomposed, self.readings)))

    def heat(self, cell_m: float = 0.1, most: int = 400) -> tuple[Floats, Floats]:
        """The likeliest cells' centres, and each one's chance as a share of the highest."""
        seeds = [self._summit(one) for one in self.readings]
        seeds += [point for one in self.readings if one.is_ring for point in ring_of(one)[::6]]
        around = _square(2 * round(_SEARCH_M / cell_m) + 1) * _SEARCH_M
        cells = np.round(np.concatenate([seed + around for seed in seeds]) / cell_m)
        distinct = np.unique(cells[:, 0] + 1j * cells[:, 1])
        xy = np.column_stack([distinct.real, distinct.imag]) * cell_m
        chances = self.on_grid(xy)
        best = np.argsort(-chances, kind="stable")[:most]
        best = best[chances[best] >= _FAINT * chances.max()]
        return xy[best], chances[best] / chances.max()

    def on_grid(self, xy: Floats, is_free: Mask | None = None) -> Floats:
        """The chance of each cell, given its centre in (..., 2). They sum to 1 if any is free."""
        logs = np.logaddexp.reduce([reading.log_density(xy) for reading in self.readings], axis=0)
        logs = logs if is_free is None else np.where(is_free, logs, -np.inf)
        if not np.isfinite(logs).any():
            return np.zeros(logs.shape)
        chances = np.exp(logs - logs.max())
        return np.asarray(chances / chances.sum())

    def _summit(self, reading: Reading) -> Floats:
        return reading.kernels[0].mode if len(reading.kernels) == 1 else self._climb(reading)

    def _climb(
        self, reading: Reading, is_blocked: Callable[[Floats], Mask] | None = None
    ) -> Floats:
        """Closes in on the best of many starts together, since two rings cross twice."""

        def merits(xy: Floats) -> Floats:
            walks_m = np.linalg.norm(xy - self.layout.robot.xy, axis=-1)
            logs = reading.log_density(xy) - _WALK_COST * walks_m
            return np.asarray(logs - 1e6 * is_blocked(xy) if is_blocked else logs)

        starts = np.concatenate(
            [one.mode + _COARSE for one in reading.kernels]
            + [one.origin + one.distance_m * _CIRCLE for one in reading.kernels if not one.kappa]
        )
        best = starts[np.argsort(-merits(starts))[:12]]
        for reach_m in 0.4 * 0.75 ** np.arange(22):
            tried = best[:, None] + reach_m * _FINE
            best = tried[np.arange(len(best)), merits(tried).argmax(axis=1)]
        return np.asarray(best[merits(best).argmax()])

    def _blocker(self, reading: Reading, near: Floats, margin_m: float) -> Callable[[Floats], Mask]:
        boxes, height_m = self.layout.boxes, max(reading.height_m, self.layout.floor_m + 0.1)
        is_level = (boxes.low[:, 2] < height_m) & (height_m < boxes.high[:, 2])
        is_close = boxes.distances_m(near[None])[:, 0] < 2 * _SEARCH_M + boxes.widths_m
        is_solid = boxes.sizes[:, :2].min(axis=1) < _LARGEST_OBSTACLE_M
        boxes = boxes[is_level & is_close & is_solid]
        (x, y), (half_x, half_y) = boxes.xy.T, boxes.sizes[:, :2].T / 2 + margin_m

        def is_blocked(xy: Floats) -> Mask:
            is_in = (np.abs(xy[..., :1] - x) < half_x) & (np.abs(xy[..., 1:] - y) < half_y)
            return np.asarray(is_in.any(axis=-1))

        return is_blocked


def box_of(anchor: Boxes) -> Box:
    return Box(tuple(anchor.centers[0].tolist()), tuple(anchor.sizes[0].tolist()))


def ring_of(reading: Reading) -> Floats:
    kernel = reading.kernels[0]
    return np.asarray(kernel.origin + kernel.distance_m * _CIRCLE)
