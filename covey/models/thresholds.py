"""Puts every detector's scores on one scale, so that a team can pool and rank them."""

import math
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from covey.core.documents import read_json, with_keys_as
from covey.core.errors import InputError

FORMAT = 1
_REMEDY = "Make it with `covey calibrate`."


@dataclass(frozen=True)
class Thresholds:
    """Two of a detector's own scores. The defaults are OWL-ViT's, which define the scale."""

    keep: float = 0.05  # a box under this is dropped
    sure: float = 0.32  # the score that best parts right boxes from wrong ones

    def __post_init__(self) -> None:
        if not 1e-4 <= self.keep < self.sure < 1 or _logit(self.sure) - _logit(self.keep) < 0.1:
            raise ValueError("keep and sure lie between 0.0001 and 1, with keep clearly the lower")

    @property
    def to_common(self) -> tuple[float, float]:
        """The slope and shift that take this detector's logits to the common scale."""
        common = Thresholds()
        slope = (_logit(common.sure) - _logit(common.keep)) / (
            _logit(self.sure) - _logit(self.keep)
        )
        return slope, _logit(common.keep) - slope * _logit(self.keep)


class Calibration(NamedTuple):
    path: Path
    detector: str
    thresholds: Thresholds

    def of(self, detector: str) -> Thresholds:
        if detector != self.detector:
            raise InputError(
                f"The calibration {self.path} was made for the detector {self.detector!r}, but "
                f"this one is {detector!r}. Run `covey calibrate` with this one, or leave it out."
            )
        return self.thresholds


def read_calibration(path: Path) -> Calibration:
    fields = read_json(path, "calibration", form=_REMEDY)
    if isinstance(fields, dict):
        fields = with_keys_as(fields, ("format", "detector", "keep", "sure"))
    match fields:
        case {"format": int(other)} if other > FORMAT:
            raise InputError(
                f"The calibration {path} has format {other}, and this covey reads format {FORMAT}. "
                "Upgrade covey, or run `covey calibrate` again."
            )
        case {"format": 1, "detector": str(name), "keep": float(keep), "sure": float(sure)}:
            try:
                return Calibration(path, name, Thresholds(keep, sure))
            except ValueError as error:
                raise InputError(f"The calibration {path} is wrong: {error}. {_REMEDY}") from None
    raise InputError(
        f"{path} is not a calibration, which has a format, a detector, and scores called keep and "
        f"sure. {_REMEDY}"
    )


def _logit(score: float) -> float:
    return math.log(score / (1 - score))
