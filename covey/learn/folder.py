"""A training's folder. Each stage is a file that is written whole, so it can always be resumed."""

import logging
import shlex
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

from pydantic import JsonValue

from covey.bench.resuming import LEARNED_PART, resumed

_log = logging.getLogger(__name__)

_STAGES = ("**/*.safetensors", "**/*.npz", "**/*.pt")


@contextmanager
def opened(path: Path | None, part: str, options: Mapping[str, JsonValue]) -> Iterator[Path]:
    """A new folder for `covey learn PART`, or one that was begun with the same `options`."""
    with resumed(path, {LEARNED_PART: part, **options}, "training", part, _STAGES) as folder:
        has_begun = any(any(folder.glob(pattern)) for pattern in _STAGES)
        doing = "Going on with the training" if has_begun else "Training"
        remedy = "give the same command" if path else f"add --out {shlex.quote(str(folder))}"
        _log.info("%s in %s. To resume after Ctrl-C, %s.", doing, folder, remedy)
        yield folder
