"""Where the files of models other than the default two come from, and where they are kept."""

import json
import re
import sys
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import NamedTuple

from covey.core.errors import CoveyError, InputError
from covey.core.files import building, read_text
from covey.models.catalogue import Model, models_folder
from covey.models.hub import download, download_files, hub_file, link

FAMILIES = ("owlvit", "owlv2", "grounding-dino")  # as a config.json names them
_WEIGHTS = ("model.safetensors", "pytorch_model.bin")
_SMALL_FILES = (
    *("preprocessor_config.json", "processor_config.json", "tokenizer_config.json"),
    *("tokenizer.json", "vocab.json", "vocab.txt", "merges.txt"),
    *("special_tokens_map.json", "added_tokens.json"),
)
_CLIP = "openai/clip-vit-base-patch32"
_RELEASE = "https://github.com/ultralytics/assets/releases/download/v8.4.0"


class Source(NamedTuple):
    """A folder of the cache. It is there whole or not at all."""

    title: str
    path: Path
    fill: Callable[[Path], None]

    def fetch(self) -> None:
        if self.path.is_dir():
            return
        with building(self.path) as scratch:
            if scratch:
                self.fill(scratch)

    def fetched(self) -> Path:
        """The folder, for a model that is fetched when it is first needed."""
        try:
            self.fetch()
        except OSError as error:
            raise CoveyError(
                f"{self.title} cannot be written to {self.path.parent} ({error.strerror}). Make "
                "room, or set XDG_CACHE_HOME to another folder."
            ) from None
        return self.path


def torch_weights(model: Model) -> Source:
    """What a GPU runs in place of the ONNX export."""

    def fill(out: Path) -> None:
        for file in model.files:
            link(download(model) / file, out / file)

    return Source(f"{model.repository} for a GPU", model.weights_folder, fill)


def pinned(repository: str, revision: str, files: Sequence[str], download_mb: int) -> Source:
    """Published files that run as they are."""

    def fill(out: Path) -> None:
        for path in download_files(repository, revision, files, download_mb):
            link(path, out / path.name)

    return Source(repository, _folder_of(f"{repository}-{revision[:8]}"), fill)


def hub_detector(repository: str) -> Source:
    def fill(out: Path) -> None:
        # Before the weights, which would be a long download for nothing.
        family_in(_first_of(repository, ["config.json"]), repository)
        _copy_from_hub(repository, out)

    return Source(repository, _folder_of(repository), fill)


def family_in(config: Path, detector: str) -> str:
    try:
        family = json.loads(read_text(config, "detector's config"))["model_type"]
    except (ValueError, KeyError, TypeError):
        raise InputError(f"{config} is not a transformers config. Check the detector.") from None
    if family not in FAMILIES:
        raise InputError(
            f"The detector {detector} is a {family!r} model, and covey runs "
            f"{', '.join(FAMILIES)}. Choose one of those, or plug it in as a WordDetector."
        )
    return str(family)


def yolo_files(weights: Path, is_local: bool) -> tuple[tuple[Path, Path], tuple[Source, ...]]:
    """The weights and their text encoder, and the sources of those that the user does not have.

    As in ultralytics, the file's name tells the family.
    """
    stem = weights.stem.lower()
    if "world" in stem:
        encoder, source = _CLIP.partition("/")[2], _hub_model(_CLIP)
        cached = source.path
    elif "yoloe" in stem and not stem.endswith("-pf"):
        encoder = "mobileclip2_b.ts" if "yoloe-26" in stem else "mobileclip_blt.ts"
        source = _released(encoder)
        cached = source.path / encoder
    else:
        raise InputError(
            f"The detector {weights} does not take words. Use YOLO-World or YOLOE weights, with "
            "'world' or 'yoloe' in the file's name, and not prompt-free (-pf) ones."
        )
    if not is_local:
        released = _released(name := weights.name.lower())
        return (released.path / name, cached), (released, source)
    beside = weights.with_name(encoder)
    return ((weights, beside), ()) if beside.exists() else ((weights, cached), (source,))


def _hub_model(repository: str) -> Source:
    return Source(repository, _folder_of(repository), partial(_copy_from_hub, repository))


def _released(file: str) -> Source:
    return Source(file, _folder_of(file), partial(_download_released, file))


def _folder_of(name: str) -> Path:
    return models_folder() / f"fetched--{re.sub(r'[^A-Za-z0-9_.-]', '--', name)}"


def _copy_from_hub(repository: str, out: Path) -> None:
    print(f"Downloading {repository}, once.", file=sys.stderr)
    needed = [_first_of(repository, names) for names in (["config.json"], _WEIGHTS)]
    for path in filter(None, [*needed, *(hub_file(repository, name) for name in _SMALL_FILES)]):
        link(path, out / path.name)


def _first_of(repository: str, names: Sequence[str]) -> Path:
    for name in names:
        if path := hub_file(repository, name):
            return path
    raise InputError(
        f"The hub has no {' or '.join(names)} for {repository}. Check the name, or download it "
        "yourself and give its folder."
    )


def _download_released(file: str, out: Path) -> None:
    import httpx

    print(f"Downloading {file}, once.", file=sys.stderr)
    url = f"{_RELEASE}/{file}"
    try:
        with (
            httpx.stream("GET", url, follow_redirects=True, timeout=30) as response,
            (out / file).open("wb") as saved,
        ):
            response.raise_for_status()
            saved.writelines(response.iter_bytes())
    except httpx.HTTPError as error:
        cause = str(error).partition("\n")[0] or type(error).__name__
        raise CoveyError(
            f"{url} could not be downloaded: {cause}\nCheck the name and the connection, or carry "
            "the models over with `covey models fetch --to` and `--from`."
        ) from None
