"""A training's folder. Each stage is a file that is written whole, so it can always be resumed."""

import logging
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

from pydantic import JsonValue

from covey.bench.resuming import resumed

_log = logging.getLogger(__name__)

_STAGES = ("**/*.safetensors", "**/*.npz", "**/*.pt")


@contextmanager
def opened(path: Path | None, part: str, options: Mapping[str, JsonValue]) -> Iterator[Path]:
    """A new folder for `covey learn PART`, or one that was begun with the same `options`."""
    with resumed(path, {"covey learn": part, **options}, "training", part, _STAGES) as folder:
        _log.info("Training in %s. To go on after Ctrl-C, add --out %s.", folder, folder)
        yield folder
