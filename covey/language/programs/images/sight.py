"""What the robot's two models make of a panorama.

A program's run calls no model. It notes each text and crop that it lacked, the robot has those
embedded, and the program is run again.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple, Self

import numpy as np
from scipy.special import expit, softmax

from covey.core.arrays import Floats, Mask
from covey.language.programs.images.panorama import Panorama, Rect
from covey.models.vocabulary import COLOURS, WORDS, Embeddings
from covey.perception import phrases
from covey.perception.boxes import cut_out
from covey.perception.jobs import Detection, Embed, Query

MOST_TEXTS, MOST_CROPS = 32, 64  # for one program
ANY_NOUN = "object"  # is read for the vocabulary and the colours that come with it

_MOST_FOUND = 12  # of one name
_LEAST_SCORE = 0.05  # the detector's, for the name
_WORTH_CHECKING, _IS_IT = 0.05, 0.3  # the name's share, among the vocabulary's words
_SHARPNESS = 0.6  # for the sum of two models' logits, whose errors are alike
_CHECKER_GAIN = 100.0
_SAME_THING = 0.6  # of the smaller box
_EDGE_PX = 3
_HAS_COLOUR = 0.25  # its share among the colours, of which some are much alike


class Region(NamedTuple):
    """A part of the panorama, with the detection that it came of, if any."""

    rect: Rect
    view: int = 0
    detection: Detection | None = None


@dataclass(frozen=True, eq=False)
class Sight:
    """A text or a crop that the models could make nothing of has None."""

    panorama: Panorama
    detections: tuple[tuple[Detection, ...], ...]  # by frame
    texts: Mapping[str, Query | None] = field(default_factory=dict)
    crops: Mapping[Region, Floats | None] = field(default_factory=dict)

    @classmethod
    def blank(cls) -> Self:
        return cls(Panorama((), 0.0), ())

    def crop_job(self, job_id: int, region: Region) -> Embed:
        panorama = self.panorama
        if region.detection:
            frame, box_px = panorama.frames[region.view], region.detection.box_px
            image = cut_out(frame.rgb, box_px)
        else:
            frame, box_px = (
                panorama.frames[panorama.view_of(region.rect)],
                panorama.box_px(region.rect),
            )
            image = cut_out(panorama.image, panorama.image_box(region.rect))
        return Embed(job_id, image, frame.taken_s, box_px, frame.eye)


class Judge:
    """For one run. Where it lacks something, it answers as well as it can without."""

    def __init__(self, sight: Sight) -> None:
        self._sight = sight
        self._found: dict[str, list[Region]] = {}
        self.texts_lacked: dict[str, None] = {}  # in order
        self.crops_lacked: dict[Region, None] = {}

    def find(self, name: str) -> list[Region]:
        """The surest first."""
        if name not in self._found:
            query = self._meaning(name)
            self._found[name] = self._things_like(query) if query else []
        return self._found[name]

    def usual_size_m(self, name: str) -> tuple[float, float] | None:
        query = self._sight.texts.get(name)
        return query.size_m if query else None

    def fits(self, region: Region, texts: Sequence[str]) -> Floats:
        """A logit for each text, by the checker."""
        queries, crop = [self._meaning(text) for text in texts], self._crop(region)
        fits = [q.noun.checker @ crop if q and crop is not None else 0.0 for q in queries]
        return np.asarray(_CHECKER_GAIN * np.array(fits))

    def has_look(self, region: Region, name: str, look: str) -> bool:
        if colours := phrases.colours(look):
            return bool(self._colour_shares(region)[list(colours)].sum() >= _HAS_COLOUR)
        with_it, without = self.fits(region, (f"{look} {name}", name))
        return bool(with_it > without)

    def colour(self, region: Region) -> str:
        return COLOURS[self._colour_shares(region).argmax()]

    def label(self, region: Region) -> str:
        query = self._meaning(ANY_NOUN)
        return WORDS[self._logits(region, query.words).argmax() if query else 0]

    def _things_like(self, query: Query) -> list[Region]:
        """The detector proposes, and both models then weigh the name against the vocabulary."""
        words = Embeddings(*map(np.vstack, zip(query.words, query.noun, strict=True)))
        is_meant = np.append(~query.rivals, True)
        scored = []
        for view, detections in enumerate(self._sight.detections):
            for each in detections:
                logits = each.gain * (words.detector @ each.embedding) + each.bias
                score, share = expit(logits[is_meant].max()), _share(logits, is_meant)
                rect = self._sight.panorama.rect_of(view, each.box_px)
                if score >= _LEAST_SCORE and share >= _WORTH_CHECKING and rect.area:
                    scored.append((score, Region(rect, view, each)))
        scored.sort(key=lambda pair: -pair[0])
        things = self._distinct([region for _, region in scored])[:_MOST_FOUND]
        return [
            each
            for each in things
            if _share(_SHARPNESS * self._logits(each, words), is_meant) >= _IS_IT
        ]

    def _distinct(self, best_first: list[Region]) -> list[Region]:
        """A thing may show in two frames, and be cut off in either."""
        kept: list[Region] = []
        for region in best_first:
            for index, better in enumerate(kept):
                shared = (region.rect & better.rect).area
                is_across = region.view != better.view and self._is_cut(better)
                if shared > _SAME_THING * min(region.rect.area, better.rect.area) or (
                    shared and is_across and self._is_cut(region)
                ):
                    kept[index] = (
                        better._replace(rect=better.rect | region.rect) if is_across else better
                    )
                    break
            else:
                kept.append(region)
        return kept

    def _is_cut(self, region: Region) -> bool:
        width = self._sight.panorama.frames[region.view].intrinsics.width
        left, _, right, _ = region.detection.box_px if region.detection else (0, 0, 0, 0)
        return min(left, width - right) < _EDGE_PX

    def _colour_shares(self, region: Region) -> Floats:
        query = self._meaning(ANY_NOUN)
        logits = self._logits(region, query.colours) if query else np.zeros(len(COLOURS))
        return np.asarray(softmax(_SHARPNESS * logits))

    def _logits(self, region: Region, words: Embeddings) -> Floats:
        logits, crop = np.zeros(len(words.checker)), self._crop(region)
        if crop is not None:
            logits += _CHECKER_GAIN * (words.checker @ crop)
        if detection := region.detection:
            logits += detection.gain * (words.detector @ detection.embedding)
        return logits

    def _meaning(self, text: str) -> Query | None:
        if text not in self._sight.texts:
            if len(self._sight.texts.keys() | self.texts_lacked.keys() | {text}) > MOST_TEXTS:
                raise ValueError(f"a program may ask the models about {MOST_TEXTS} texts at most")
            self.texts_lacked[text] = None
        return self._sight.texts.get(text)

    def _crop(self, region: Region) -> Floats | None:
        if region not in self._sight.crops and self._sight.panorama.frames:
            if len(self._sight.crops.keys() | self.crops_lacked.keys() | {region}) > MOST_CROPS:
                raise ValueError(f"a program may show the models {MOST_CROPS} patches at most")
            self.crops_lacked[region] = None
        return self._sight.crops.get(region)


def _share(logits: Floats, is_meant: Mask) -> float:
    """The best of the words that are meant, against each of the others."""
    return float(softmax(np.append(logits[is_meant].max(), logits[~is_meant]))[0])
