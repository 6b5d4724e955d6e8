"""Whether two maps fit in just one way. A wrong merge is far worse than a late one.

Support is counted in coincidences: planes and landmarks that agree, less what clashes. Buildings
repeat their walls, so furniture counts for more, and bare walls must show more than any one room.
"""

import math

from covey.core.geometry import Pose
from covey.mapping.alignment import correlation
from covey.mapping.alignment.evidence import Evidence, clash_m2, weigh
from covey.mapping.alignment.landmarks import Matches
from covey.mapping.alignment.outline import Outline
from covey.mapping.alignment.registration import refined
from covey.mapping.alignment.survey import Fit, Survey

_LEAST_SURFACE_M2 = 3.0
_MOST_CORRELATED = 8

_ENOUGH_SUPPORT = 4.0
_A_FACET = 0.5  # a low one earns 1 more, and so does a landmark
_LEAST_LOW_FACETS = 0.4  # without them, landmarks are doors, windows or the detector's fancies
_CLASH_COST_PER_M2 = 10.0
_LEAST_OVERLAP_M2 = 4.0
_LEAST_GRIP_M2 = 0.15
_LEAST_SPREAD_M = 0.7
_MOST_LEVERAGE = 10.0  # a turn that moves the agreed surface 3 cm moves the maps' middles 0.3 m

_RIVAL_SHARE = 0.6  # of the best support
_SAME_M, _SAME_RAD = 0.35, math.radians(4)
_HARMLESS_CLASH_M2 = 0.6  # for a held transform: a teammate that was mapped, or a chair that moved
_FORGIVEN_PER_FACET_M2 = 0.1


def align(ours: Survey, theirs: Survey, held: Pose | None = None) -> Fit | None:
    """The one way in which the maps fit, or None.

    A transform that is `held` is kept unless the maps contradict it, or clearly fit another way.
    """
    outlines = Outline.of(ours.voxels), Outline.of(theirs.voxels)
    matches = Matches.between(ours.landmarks, theirs.landmarks)

    def tried(guess: Pose) -> Evidence:
        pose = refined(*outlines, guess)
        return weigh(*outlines, pose, matches.agreed(pose))

    if held and _is_convincing(kept := tried(held)):
        return Fit(kept.pose, kept.overlap_m2)
    if min(each.patches.area_m2.sum() for each in outlines) >= _LEAST_SURFACE_M2:
        guesses = correlation.proposals(*outlines)[:_MOST_CORRELATED] + matches.proposals()
        if best := _undisputed([tried(guess) for guess in guesses], outlines[1].middle):
            return Fit(best.pose, best.overlap_m2)
    return _unless_contradicted(*outlines, held) if held else None


def _support(evidence: Evidence) -> float:
    facets, low_facets, _, _ = evidence.agreement
    things = low_facets + evidence.landmarks if low_facets >= _LEAST_LOW_FACETS else 0.0
    return _A_FACET * facets + things - _CLASH_COST_PER_M2 * evidence.clash_m2


def _is_convincing(evidence: Evidence) -> bool:
    """Whether it is no accident, and is pinned down well enough."""
    _, _, grip_m2, spread_m = evidence.agreement
    return (
        _support(evidence) >= _ENOUGH_SUPPORT
        and evidence.overlap_m2 >= _LEAST_OVERLAP_M2
        and grip_m2 >= _LEAST_GRIP_M2
        and spread_m >= max(_LEAST_SPREAD_M, evidence.lever_m / _MOST_LEVERAGE)
    )


def _undisputed(found: list[Evidence], their_middle: complex) -> Evidence | None:
    """The best, if it is convincing and no other transform comes near to it in support."""
    best = max(found, key=_support, default=None)
    if best is None or not _is_convincing(best):
        return None
    for other in found:
        off_m, off_rad = other.pose.gap_to(best.pose, (their_middle.real, their_middle.imag))
        is_distinct = off_m > _SAME_M or off_rad > _SAME_RAD
        if is_distinct and _support(other) >= _RIVAL_SHARE * _support(best):
            return None
    return best


def _unless_contradicted(ours: Outline, theirs: Outline, held: Pose) -> Fit | None:
    """It takes more to withdraw a transform than to refuse it, or one would come and go."""
    evidence = weigh(ours, theirs, held, 0)
    allowed_m2 = _HARMLESS_CLASH_M2 + _FORGIVEN_PER_FACET_M2 * evidence.agreement.facets
    is_contradicted = clash_m2(ours.forgiving(), theirs.forgiving(), held) > allowed_m2
    return None if is_contradicted else Fit(held, evidence.overlap_m2)
