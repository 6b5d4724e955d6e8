"""Whether two maps fit in just one way. A wrong merge is far worse than a late one."""

import math

from covey.core.geometry import Pose
from covey.mapping.alignment import correlation
from covey.mapping.alignment.evidence import Evidence, weigh
from covey.mapping.alignment.landmarks import Matches
from covey.mapping.alignment.outline import Outline
from covey.mapping.alignment.registration import refined
from covey.mapping.alignment.survey import Fit, Survey

_LEAST_SURFACE_M2 = 4.0


def align(ours: Survey, theirs: Survey, held: Pose | None = None) -> Fit | None:
    """The one way in which the maps fit, or None. A transform that is `held` is tried first."""
    one, other = Outline.of(ours), Outline.of(theirs)
    if held:
        kept = weigh(one, other, refined(one, other, held))
        if kept.clash_m2 < 0.5 + 0.05 * kept.agreed_m2:
            return Fit(kept.pose if kept.facets > 5 else held, kept.overlap_m2)
    if min(one.patches.area_m2.sum(), other.patches.area_m2.sum()) < _LEAST_SURFACE_M2:
        return None
    poses = correlation.proposals(one, other)[:5]
    poses += Matches.between(one.landmarks, other.landmarks).proposals()
    found = [weigh(one, other, refined(one, other, pose)) for pose in poses]
    sound = [each for each in found if each.clash_m2 < 0.02 * each.agreed_m2]
    best = max(sound, key=lambda each: each.facets, default=None)
    if best is None or best.facets < 6 or any(_rivals(each, best, other) for each in sound):
        return None
    return Fit(best.pose, best.overlap_m2)


def _rivals(one: Evidence, best: Evidence, theirs: Outline) -> bool:
    middle = theirs.patches.at.mean()
    off_m, off_rad = one.pose.gap_to(best.pose, (middle.real, middle.imag))
    return (off_m > 0.4 or off_rad > math.radians(4)) and one.facets > 0.6 * best.facets
