"""95% intervals by resampling whole episodes, since the goals of one are not independent."""

from dataclasses import dataclass

import numpy as np
from scipy.stats import binomtest

from covey.core.arrays import Floats

Interval = tuple[float, float]

_RESAMPLES = 4000


@dataclass(frozen=True)
class Estimate:
    """There is no value where there was nothing to count, and no interval from one episode."""

    value: float | None = None
    interval: Interval | None = None


def estimate(tallies: Floats, is_share: bool = False) -> Estimate:
    """Σ numerators / Σ denominators, from a row of (numerator, denominator) for each episode."""
    found = _summarised(_resampled(tallies), len(tallies))
    if is_share and found.interval and found.value in (0, 1):
        # Resampling shows no doubt when every trial went one way, and Wilson's interval does.
        hits, trials = (round(total) for total in tallies.sum(axis=0))
        return Estimate(found.value, wilson(hits, trials))
    return found


def wilson(hits: int, trials: int) -> Interval:
    """For trials that are independent."""
    low, high = binomtest(hits, trials).proportion_ci(method="wilson")
    return float(low), float(high)


def paired(tallies: Floats, baseline: Floats) -> tuple[Estimate, Estimate]:
    """The difference from a baseline on the same episodes, and the ratio to it."""
    ours, theirs = _resampled(tallies), _resampled(baseline)
    with np.errstate(divide="ignore", invalid="ignore"):
        return _summarised(ours - theirs, len(tallies)), _summarised(ours / theirs, len(tallies))


def _resampled(tallies: Floats) -> Floats:
    """The figure itself, and then for each resample. Tables of one length are resampled alike."""
    count = len(tallies)
    if count == 0:
        return np.array([np.nan])
    repeats = np.random.default_rng(0).multinomial(count, np.full(count, 1 / count), _RESAMPLES)
    numerators, denominators = (np.vstack([np.ones(count), repeats]) @ tallies).T
    with np.errstate(divide="ignore", invalid="ignore"):
        return np.asarray(numerators / denominators)


def _summarised(figures: Floats, episodes: int) -> Estimate:
    value, resampled = float(figures[0]), figures[1:]
    if not np.isfinite(value):
        return Estimate()
    if episodes < 2:
        return Estimate(value)
    low, high = np.nanquantile(resampled, (0.025, 0.975), method="nearest").tolist()
    return Estimate(value, (low, high) if np.isfinite(high) else None)
