"""From a config's `detector` to the files that it needs and the code that runs it."""

import re
from collections.abc import Callable
from functools import partial
from importlib.metadata import EntryPoint, entry_points
from pathlib import Path
from typing import NamedTuple

from covey.core.errors import CoveyError, InputError, suggest
from covey.core.extras import require_extra
from covey.models.detectors.interface import Found, WordDetector
from covey.models.sources import Source, family_in, hub_detector, yolo_files
from covey.models.thresholds import Thresholds

__all__ = ["Found", "Thresholds", "WordDetector"]  # what a plug-in needs. The rest is internal.

DEFAULT = "owlvit"
_GROUP = "covey.detectors"
_SHORT_NAMES = {
    "owlv2": "google/owlv2-base-patch16-ensemble",
    "grounding-dino": "IDEA-Research/grounding-dino-tiny",
    "yolo-world": "yolov8s-worldv2.pt",
    "yoloe": "yoloe-11s-seg.pt",
}
NAMES = DEFAULT, *_SHORT_NAMES
_REPOSITORY = re.compile(r"\w[\w.-]*/\w[\w.-]*")
_IMPORT_PATH = re.compile(r"\w[\w.]*:\w[\w.]*")


class Choice(NamedTuple):
    sources: tuple[Source, ...]  # what has to be downloaded first
    load: Callable[[str, int], WordDetector] | None  # from device and threads. None is the default.


def choose_detector(given: str) -> Choice:
    """It neither loads nor downloads anything."""
    if given == DEFAULT:
        return Choice((), None)
    plugged = {entry.name: entry for entry in entry_points(group=_GROUP)}
    name = _SHORT_NAMES.get(given, given)
    path = Path(name).expanduser() if name.startswith("~/") else Path(name)
    if name in plugged or _IMPORT_PATH.fullmatch(name):
        entry = plugged.get(name) or EntryPoint(name, name, _GROUP)
        return Choice((), partial(_plugged_in, _imported(entry)))
    if path.suffix.lower() == ".pt":
        return _yolo(path, is_local=path.name != name or path.is_file())
    if name and path.is_dir():
        family_in(path / "config.json", given)
        return Choice((), partial(_from_transformers, path))
    if _REPOSITORY.fullmatch(name):
        source = hub_detector(name)
        return Choice((source,), partial(_from_transformers, source.path))
    if "/" in name:
        raise InputError(f"The detector {given} is not a folder or a .pt file. Check the path.")
    remedy = suggest(given, [*NAMES, *plugged])
    raise InputError(
        f"There is no detector called {given!r}. {remedy} "
        "It may also be a Hugging Face model, a folder, a .pt file or module:Class."
    )


def _yolo(weights: Path, is_local: bool) -> Choice:
    if is_local and not weights.is_file():
        raise InputError(f"The detector {weights} does not exist. Check the path.")
    (weights, text_encoder), sources = yolo_files(weights, is_local)

    def load(device: str, threads: int) -> WordDetector:
        from covey.models.detectors.yolo import Yolo

        return _guarded(weights, partial(Yolo, weights, text_encoder, device, threads))

    require_extra("yolo", f"The detector {weights.name}")
    return Choice(sources, load)


def _from_transformers(folder: Path, device: str, threads: int) -> WordDetector:
    from covey.models.detectors.grounding_dino import GroundingDino
    from covey.models.detectors.owl import Owl

    is_dino = family_in(folder / "config.json", str(folder)) == "grounding-dino"
    return _guarded(folder, partial(GroundingDino if is_dino else Owl, folder, device, threads))


def _guarded(path: Path, load: Callable[[], WordDetector]) -> WordDetector:
    try:
        return load()
    except CoveyError:
        raise
    except Exception as error:  # a damaged file fails in whichever library reads it
        cause = str(error).strip().partition("\n")[0] or type(error).__name__
        raise CoveyError(
            f"The detector {path} cannot be loaded ({cause}). Check that its files are whole. If "
            "covey downloaded it, delete it and run again."
        ) from None


def _imported(entry: EntryPoint) -> Callable[[str, int], object]:
    try:
        make: Callable[[str, int], object] = entry.load()
    except (ImportError, AttributeError) as error:
        raise InputError(
            f"The detector {entry.value} cannot be imported ({error}). Install its package beside "
            "covey, or put its folder on PYTHONPATH."
        ) from None
    if not callable(make):
        raise InputError(f"The detector {entry.value} is not a class. Name a WordDetector's.")
    return make


def _plugged_in(make: Callable[[str, int], object], device: str, threads: int) -> WordDetector:
    detector = make(device, threads)
    if not isinstance(detector, WordDetector) or not getattr(detector, "name", ""):
        raise InputError(
            f"{type(detector).__name__} is not a detector. Derive it from "
            "covey.models.detectors.WordDetector, and give it a `name`."
        )
    return detector
