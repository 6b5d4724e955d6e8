"""The candidates for a goal, as few and as small as a radio needs."""

from collections.abc import Callable, Sequence
from typing import get_args

from PIL import Image as Pillow

from covey.agent.reporter.pictures import as_jpeg
from covey.coordination.reports import Considered, Verdict, line
from covey.coordination.verdicts import Weighed
from covey.core.geometry import Box
from covey.core.goals import decode_jpeg

_MAX_CANDIDATES = 12
_CROP_SIDE_PX = 128
_LARGEST_M = 30.0  # that a payload can hold


def considered(
    weighed: Sequence[Weighed], crop_of: Callable[[Box], bytes | None]
) -> tuple[Considered, ...]:
    """The likeliest first. Of too many, those are left out of which there is least to say."""
    telling = sorted(weighed, key=lambda each: get_args(Verdict).index(each.verdict))
    kept = sorted(telling[:_MAX_CANDIDATES], key=lambda each: -each.candidate.probability)
    return tuple(_considered(each, crop_of(each.candidate.box)) for each in kept)


def _considered(weighed: Weighed, crop: bytes | None) -> Considered:
    candidate, verdict, reason = weighed
    x, y, z = (min(side_m, _LARGEST_M) for side_m in candidate.box.size)
    return Considered(
        label=line(candidate.label),
        center=candidate.box.center,
        size=(x, y, z),
        probability=candidate.probability,
        checked=candidate.checked,
        verdict=verdict,
        reason=line(reason),
        crop=crop and _shrunk(crop),
    )


def _shrunk(jpeg: bytes) -> bytes:
    picture = Pillow.fromarray(decode_jpeg(jpeg))
    picture.thumbnail((_CROP_SIDE_PX, _CROP_SIDE_PX))
    return as_jpeg(picture)
