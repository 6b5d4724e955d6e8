"""Whether two maps fit in just one way. A wrong merge is far worse than a late one.

Support is counted in coincidences: planes and landmarks that agree, less what clashes. Buildings
repeat their walls, so furniture counts for more, and bare walls must show more than any one room.
"""

import math
from typing import NamedTuple

from covey.core.geometry import Pose
from covey.mapping.alignment import correlation
from covey.mapping.alignment.columns import Columns
from covey.mapping.alignment.evidence import Evidence, clash_m2, weigh
from covey.mapping.alignment.landmarks import Matches
from covey.mapping.alignment.outline import Outline
from covey.mapping.alignment.registration import refined
from covey.mapping.alignment.survey import Fit, Survey

_LEAST_SURFACE_M2 = 3.0
_MOST_CORRELATED = 8

_ENOUGH_SUPPORT = 4.0
_A_BARE_FACET = 1 / 3  # an empty room and the corridor outside it show 9 or so
_A_FURNISHED_FACET = 0.5  # a low one earns 1 more, and so does a landmark
_LEAST_LOW_FACETS = 0.3  # without them, landmarks are doors, windows or false detections
_A_SHARED_M2, _MOST_SHARED_M2 = 0.3, 8.0  # of floor, which few wrong fits share without a clash
_CLASH_COST_PER_M2 = 13.0
_LEAST_OVERLAP_M2 = 4.0
_LEAST_GRIP_M2 = 0.08
_LEAST_SPREAD_M = 0.7
_MOST_LEVERAGE = 10.0  # a turn that moves the agreed surface 3 cm moves the maps' middles 0.3 m

_RIVAL_SHARE, _REFLECTION_SHARE = 0.6, 0.9  # of the best support
_BEYOND_SYMMETRY = 20.0
_SAME_M, _SAME_RAD = 0.35, math.radians(4)
_HARMLESS_CLASH_M2 = 0.6  # for a held transform: a teammate that was mapped, or a chair that moved
_FORGIVEN_PER_FACET_M2 = 0.1


def align(ours: Survey, theirs: Survey, held: Pose | None = None) -> Fit | None:
    """The one way in which the maps fit, or None.

    A transform that is `held` is kept unless the maps contradict it, or clearly fit another way.
    """
    our_outline, their_outline = (Outline.of(Columns.of(each.voxels)) for each in (ours, theirs))
    maps = _Maps(our_outline, their_outline, Matches.between(ours.landmarks, theirs.landmarks))
    if held and _is_convincing(kept := maps.tried(held)):
        return Fit(kept.pose, kept.overlap_m2)
    best = _undisputed(maps.searched(), their_outline.middle)
    if best and not _may_be_a_reflection(maps, _support(best)):
        return Fit(best.pose, best.overlap_m2)
    return _unless_contradicted(our_outline, their_outline, held) if held else None


class _Maps(NamedTuple):
    ours: Outline
    theirs: Outline
    matches: Matches

    def tried(self, guess: Pose) -> Evidence:
        pose = refined(self.ours, self.theirs, guess)
        return weigh(self.ours, self.theirs, pose, self.matches.agreed(pose))

    def searched(self) -> list[Evidence]:
        if min(each.patches.area_m2.sum() for each in (self.ours, self.theirs)) < _LEAST_SURFACE_M2:
            return []
        by_surfaces = correlation.proposals(self.ours, self.theirs)[:_MOST_CORRELATED]
        return [self.tried(guess) for guess in by_surfaces + self.matches.proposals()]


def _support(evidence: Evidence) -> float:
    facets, low_facets, _, _ = evidence.agreement
    if low_facets < _LEAST_LOW_FACETS:
        coincidences = _A_BARE_FACET * facets
    else:
        coincidences = _A_FURNISHED_FACET * facets + low_facets + evidence.landmarks
        coincidences += _A_SHARED_M2 * min(evidence.overlap_m2, _MOST_SHARED_M2)
    return coincidences - _CLASH_COST_PER_M2 * evidence.clash_m2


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
        is_merge = other.overlap_m2 >= _LEAST_OVERLAP_M2 / 2  # any two maps can touch at a corner
        if is_distinct and is_merge and _support(other) >= _RIVAL_SHARE * _support(best):
            return None
    return best


def _may_be_a_reflection(maps: _Maps, support: float) -> bool:
    """Neighbouring flats are often mirror images, and a little of one is often symmetric."""
    if support >= _BEYOND_SYMMETRY:
        return False
    theirs = Outline.of(maps.theirs.columns.mirrored())
    reflected = _Maps(maps.ours, theirs, Matches(maps.matches.ours, maps.matches.theirs.conj()))
    return any(_support(each) >= _REFLECTION_SHARE * support for each in reflected.searched())


def _unless_contradicted(ours: Outline, theirs: Outline, held: Pose) -> Fit | None:
    """It takes more to withdraw a transform than to refuse it, or one would come and go."""
    evidence = weigh(ours, theirs, held, 0)
    allowed_m2 = _HARMLESS_CLASH_M2 + _FORGIVEN_PER_FACET_M2 * evidence.agreement.facets
    is_contradicted = clash_m2(ours.forgiving(), theirs.forgiving(), held) > allowed_m2
    return None if is_contradicted else Fit(held, evidence.overlap_m2)
