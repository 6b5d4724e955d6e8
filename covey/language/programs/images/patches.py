"""NavCon's API. `prompt.REFERENCE` documents it, for the LLM and for people."""

import math
import re
from typing import Any, NamedTuple

import numpy as np

from covey.language import lexicon
from covey.language.programs import arguments
from covey.language.programs.images.panorama import Rect
from covey.language.programs.images.sight import MOST_CROPS, MOST_TEXTS, Judge, Region, Sight
from covey.language.programs.objects import Declined, NothingReturnedError
from covey.language.programs.sandbox import Api, Limits, ProgramError, run

_NAVIGATE = "navigate_to_object"
_POINT_PX = 8  # round a pixel that is in no patch
_MAX_CHARS = 300
_ATTRIBUTES = (
    *("left", "lower", "right", "upper", "width", "height", "horizontal_center", "vertical_center"),
)
_METHODS = (
    *("find", "exists", "verify_property", "best_text_match", "simple_query", "llm_query"),
    *("compute_depth", "crop", "overlaps_with"),
)
_NAMED = r"(?:an? |any |the )?(?P<name>[\w -]+?)(?: (?:are there|here|in (?:the|this) \w+))*"
_WHAT = re.compile(r"what (?:object )?is (?:this|that|it)(?: object)?")
_WHAT_COLOUR = re.compile(r"what(?: is the)? colou?r\b.*")
_IS_THERE = re.compile(f"(?:is|are) there {_NAMED}")
_HOW_MANY = re.compile(f"how many {_NAMED}")


class Choice(NamedTuple):
    rect: Rect
    size_m: tuple[float, float] | None = None  # the usual width and height of such a thing


class ImagePatch:
    def __init__(self, patches: "Patches", region: Region, name: str | None = None) -> None:
        self._patches, self._judge = patches, patches.judge
        self.region, self.name = region, name
        self.left, self.lower, self.right, self.upper = region.rect
        self.width, self.height = self.right - self.left, self.upper - self.lower
        self.horizontal_center, self.vertical_center = region.rect.centre

    def find(self, object_name: str) -> list["ImagePatch"]:
        found = self._patches.named(object_name)
        return [each for each in found if self.region.rect.holds(*each.region.rect.centre)]

    def exists(self, object_name: str) -> bool:
        return bool(self.find(object_name))

    def verify_property(self, object_name: str, property: str) -> bool:
        name, look = arguments.noun(object_name), arguments.words(property)
        things = [self] if self.name else self.find(name)
        return any([self._judge.has_look(each.region, name, look) for each in things])  # noqa: C419

    def best_text_match(self, option_list: list[str], prefix: str | None = None) -> str:
        options = _some(option_list, MOST_TEXTS, "texts")
        texts = [arguments.words(f"{prefix} {each}" if prefix else each) for each in options]
        return str(options[self._judge.fits(self.region, texts).argmax()])

    def simple_query(self, question: str | None = None) -> str:
        asked = " ".join(str(question or "what is this")[:_MAX_CHARS].lower().split()).strip(" ?.")
        if _WHAT.fullmatch(asked):
            return self._judge.label(self.region)
        if _WHAT_COLOUR.fullmatch(asked):
            return self._judge.colour(self.region)
        if (match := _IS_THERE.fullmatch(asked)) and _is_noun(match["name"]):
            return _yes_or_no(self.exists(match["name"]))
        if (match := _HOW_MANY.fullmatch(asked)) and _is_noun(match["name"]):
            return str(len(self.find(match["name"])))
        raise ValueError(
            'the robot has no model for that question. It answers "What is this?", "What colour '
            'is this?", "Is there a NOUN?" and "How many NOUNS?". Use verify_property or '
            "best_text_match"
        )

    def llm_query(self, *_: object, **__: object) -> str:
        return _llm_query()

    def compute_depth(self) -> float:
        return self._patches.panorama.range_m(self.region.rect)

    def crop(self, left: float, lower: float, right: float, upper: float) -> "ImagePatch":
        rect = _rect((left, lower, right, upper)) & self._patches.panorama.whole
        if not rect.area:
            raise ValueError(
                "that crop is empty. Give left < right and lower < upper, in the image"
            )
        return ImagePatch(self._patches, Region(rect))

    def overlaps_with(self, left: float, lower: float, right: float, upper: float) -> bool:
        shared = self.region.rect & _rect((left, lower, right, upper))
        return shared.left <= shared.right and shared.lower <= shared.upper


class Patches:
    """A panorama, for one run of one program."""

    def __init__(self, sight: Sight) -> None:
        self.panorama, self.judge = sight.panorama, Judge(sight)
        self._whole = ImagePatch(self, Region(sight.panorama.whole))
        self._named: dict[str, list[ImagePatch]] = {}

    @property
    def has_looked(self) -> bool:
        return bool(self._named or self.judge.texts_lacked)

    def answer(self, source: str, limits: Limits | None = None) -> Choice | Declined:
        """What the program's `execute_command(image)` chose. Raises `ProgramError`."""
        _ = self.panorama.image  # stitched here, off the control loop, for crops and pictures
        match result := run(source, "execute_command(_image)", self._api, limits):
            case ImagePatch():
                return self._choice(result.region.rect.centre, result.region.rect)
            case {"function": "None" | None, **rest}:
                return Declined(str(rest.get("error") or ""))
            case {"function": "navigate_to_object", "inputs": (x, y), **rest}:
                try:
                    box = rest.get("box")
                    return self._choice(_rect((x, y, x, y)).centre, _rect(box) if box else None)
                except TypeError as error:
                    raise ProgramError(f"Its inputs or its box are wrong: {error}.") from None
        raise (ProgramError if result is not None else NothingReturnedError)(
            f"execute_command must return {{'function': '{_NAVIGATE}', 'inputs': (x, y), 'box': "
            "[left, lower, right, upper]}, or {'function': 'None', 'error': reason}."
        )

    def named(self, object_name: str) -> list[ImagePatch]:
        if (name := arguments.noun(object_name)) not in self._named:
            self._named[name] = [ImagePatch(self, each, name) for each in self.judge.find(name)]
        return self._named[name]

    @property
    def _api(self) -> Api:
        names = {
            "_image": self._whole,
            "ImagePatch": _image_patch,
            "best_image_match": self._best_image_match,
            "distance": _distance,
            "bool_to_yesno": _yes_or_no,
            "coerce_to_numeric": _number_in,
            "llm_query": _llm_query,
            _NAVIGATE: lambda x, y: {"function": _NAVIGATE, "inputs": (x, y)},
        }
        return Api(names, {ImagePatch: (*_ATTRIBUTES, *_METHODS)})

    def _best_image_match(
        self, list_patches: object, content: object, return_index: bool = False
    ) -> ImagePatch | int | None:
        if not list_patches:
            return None
        patches = [_patch(each) for each in _some(list_patches, MOST_CROPS, "patches")]
        texts = [arguments.words(each) for each in _some(content, MOST_TEXTS, "texts")]
        best = int(np.argmax([self.judge.fits(each.region, texts).mean() for each in patches]))
        return best if return_index else patches[best]

    def _choice(self, point: tuple[float, float], box: Rect | None) -> Choice:
        """With no box round the pixel, it takes the smallest thing that was found there."""
        x, y = point
        if not self.panorama.whole.holds(x, y):
            raise ProgramError(f"Its pixel ({x:g}, {y:g}) is outside the image.")
        found = (each for named in self._named.values() for each in named)
        there = {each.region.rect: each.name for each in found if each.region.rect.holds(x, y)}
        if not (box and box.area and box.holds(x, y)):
            spot = Rect(x - _POINT_PX, y - _POINT_PX, x + _POINT_PX, y + _POINT_PX)
            box = min(there, key=lambda rect: rect.area, default=spot)
        return Choice(box & self.panorama.whole, self.judge.usual_size_m(there.get(box) or ""))


def _image_patch(image: object, *edges: float, **named: float) -> ImagePatch:
    return _patch(image).crop(*edges, **named) if edges or named else _patch(image)


def _distance(patch_a: object, patch_b: object) -> float:
    one, other = _patch(patch_a).region.rect, _patch(patch_b).region.rect
    if (shared := one & other).area:
        return -shared.area / (one.area + other.area - shared.area)
    return math.hypot(max(shared.left - shared.right, 0), max(shared.lower - shared.upper, 0))


def _yes_or_no(bool_answer: object) -> str:
    return "yes" if bool_answer else "no"


def _number_in(string: object) -> float:
    if not (match := re.search(r"-?\d+(\.\d+)?", str(string)[:_MAX_CHARS].replace(",", ""))):
        raise ValueError("there is no number in that text")
    return float(match[0]) if match[1] else int(match[0])


def _llm_query(*_: object, **__: object) -> str:
    raise ValueError("the robot has no LLM. Put what you know of the answer in the program itself")


def _is_noun(text: str) -> bool:
    return len(text.split()) < 3 or arguments.noun(text) in lexicon.THING_NAMES


def _patch(given: object) -> ImagePatch:
    if not isinstance(given, ImagePatch):
        raise TypeError("expected the image, or a patch of it")
    return given


def _some(given: object, most: int, what: str) -> list[Any]:
    if not 1 <= len(some := arguments.listed(given)) <= most:
        raise TypeError(f"expected from 1 to {most} {what}")
    return some


def _rect(given: object) -> Rect:
    edges = arguments.listed(given)
    if len(edges) != 4 or not all(type(each) in (int, float) and abs(each) < 1e6 for each in edges):
        raise TypeError("expected pixel coordinates, as numbers")
    return Rect(*edges)
