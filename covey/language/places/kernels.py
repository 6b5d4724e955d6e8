"""One clause as a distribution over the floor (MAPG, arXiv:2603.19166)."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from covey.core.arrays import Floats
from covey.language.grounding import Boxes, Layout
from covey.language.query import Clause

_SIDES = ("left of", "right of", "in front of", "behind")
_UPRIGHT = ("on", "above", "under")
_STAND_OFF_M = 0.5  # from the anchor's side, where no distance is stated
_HOVER_M = 0.3
_AWAY_M = 2.0
_LOOSE_SIGMA_M = 3.0


@dataclass(frozen=True)
class Kernel:
    """log p = -(|v| - d)² / (2 sigma²) + kappa (m·v / |v| - 1), for v from the origin."""

    origin: Floats
    direction: Floats  # m, a unit vector. On a ring, where kappa is 0, it is toward the robot.
    distance_m: float
    sigma_m: float
    kappa: float
    height_m: float
    is_stated: bool = False  # the sentence gave the distance
    is_upright: bool = False  # the sentence gave the height

    @property
    def mode(self) -> Floats:
        return self.origin + self.distance_m * self.direction

    def log_density(self, xy: Floats) -> Floats:
        offsets = xy - self.origin
        lengths_m = np.hypot(offsets[..., 0], offsets[..., 1])
        radial = -(((lengths_m - self.distance_m) / self.sigma_m) ** 2) / 2
        if not (self.kappa and self.distance_m):
            return np.asarray(radial)
        cosines = offsets @ self.direction / np.maximum(lengths_m, 1e-9)
        return np.asarray(radial + self.kappa * (cosines - 1))


def compose(
    clauses: Sequence[Clause], anchors: Sequence[Sequence[Boxes]], layout: Layout
) -> tuple[Kernel, ...]:
    """The clauses' kernels, given one box for each of each clause's anchors."""
    kernels: list[Kernel] = []
    for clause, boxes in zip(clauses, anchors, strict=True):
        kernel = _kernel(clause, boxes, layout)
        for index, earlier in enumerate(kernels):
            if _is_another_axis(earlier, kernel):
                kernels[index] = _summed(earlier, kernel)
                break
        else:
            kernels.append(kernel)
    if not any(kernel.is_stated for kernel in kernels):
        return tuple(kernels)
    # A distance that we supplied must not pull the peak from one that was stated.
    return tuple(
        replace(one, sigma_m=_LOOSE_SIGMA_M) if one.distance_m and not one.is_stated else one
        for one in kernels
    )


def _kernel(clause: Clause, anchors: Sequence[Boxes], layout: Layout) -> Kernel:
    anchor, link, stated_m = anchors[0], clause.link, clause.distance_m
    size_m = max(float(anchor.sizes.max()), 0.1)
    toward_robot = layout.toward_robot(anchor)[0]
    ring = Kernel(
        origin=anchor.xy[0],
        direction=toward_robot,
        distance_m=0.0,
        sigma_m=max(0.3 * size_m, 0.15),
        kappa=0.0,
        height_m=float(anchor.centers[0, 2]),
        is_stated=stated_m is not None,
    )
    if link in _UPRIGHT:
        return replace(ring, height_m=_height_m(clause, anchor, layout), is_upright=True)
    if len(anchors) == 1:
        kernel = ring
        if link in _SIDES:
            kernel = replace(ring, direction=layout.directions(link, anchor)[0], kappa=10 / size_m)
        usual_m = _reach_m(anchor, kernel.direction)
        usual_m += _AWAY_M if link == "away from" else _STAND_OFF_M
        return replace(kernel, distance_m=usual_m if stated_m is None else stated_m)

    other = anchors[1]
    span = other.xy[0] - anchor.xy[0]
    span_m = float(np.hypot(*span))
    direction = span / span_m if span_m > 1e-6 else toward_robot
    if link == "between" and stated_m is None:
        x, y, z = (anchor.centers[0] + other.centers[0]) / 2
        return replace(ring, origin=np.array([x, y]), sigma_m=max(span_m / 6, 0.15), height_m=z)
    if link == "away from":
        direction, usual_m = -direction, _AWAY_M
    else:
        usual_m = max(span_m - _reach_m(other, direction) - _STAND_OFF_M, span_m / 2)
    distance_m = usual_m if stated_m is None else stated_m
    return replace(ring, direction=direction, kappa=10 / size_m, distance_m=distance_m)


def _height_m(clause: Clause, anchor: Boxes, layout: Layout) -> float:
    low_m, middle_m, high_m = (float(z[0, 2]) for z in (anchor.low, anchor.centers, anchor.high))
    if clause.distance_m is not None:
        return middle_m + (-1 if clause.link == "under" else 1) * clause.distance_m
    if clause.link == "under":  # half way down to the floor, or between its legs
        return (layout.floor_m + (low_m if low_m > layout.floor_m + 0.2 else middle_m)) / 2
    return high_m + _HOVER_M * (clause.link == "above")


def _reach_m(box: Boxes, direction: Floats) -> float:
    """From its centre to its side."""
    return float(np.min(box.sizes[0, :2] / 2 / np.maximum(np.abs(direction), 1e-9)))


def _is_another_axis(one: Kernel, other: Kernel) -> bool:
    """Whether they are the legs of one offset, as in "2 m ahead and 1 m to the left"."""
    if not np.array_equal(one.origin, other.origin):
        return False
    if one.is_upright or other.is_upright:
        return one.is_upright != other.is_upright or not (one.distance_m or other.distance_m)
    is_across = abs(one.direction @ other.direction) < 0.9
    return bool(one.kappa and other.kappa and one.is_stated == other.is_stated and is_across)


def _summed(one: Kernel, other: Kernel) -> Kernel:
    offset = one.mode + other.mode - 2 * one.origin
    distance_m = float(np.hypot(*offset))
    return replace(
        one,
        direction=offset / distance_m if distance_m else one.direction,
        distance_m=distance_m,
        kappa=max(one.kappa, other.kappa),
        height_m=other.height_m if other.is_upright else one.height_m,
        is_stated=one.is_stated or other.is_stated,
        is_upright=one.is_upright or other.is_upright,
    )
