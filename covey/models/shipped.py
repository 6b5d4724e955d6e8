"""The weights of covey's own small networks: those that come with it, or a user's."""

import json
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from safetensors import SafetensorError, safe_open
from safetensors.numpy import save

from covey.core.errors import InputError
from covey.core.files import write_bytes

SHIPPED = Path(__file__).with_name("weights")

_FORMAT = 1
_KEY = "covey"  # all under one, since safetensors writes several keys in no fixed order


@dataclass(frozen=True)
class Weights:
    """They are numpy's, so that a file can be checked without waiting for torch."""

    part: str  # as in `covey learn PART`
    arrays: Mapping[str, NDArray[Any]]
    command: str  # that made them
    details: Mapping[str, Any] = field(default_factory=dict)  # any JSON

    def write(self, path: Path) -> None:
        about = {"part": self.part, "command": self.command, "details": self.details}
        arrays = {name: np.asarray(array, order="C") for name, array in self.arrays.items()}
        write_bytes(path, save(arrays, {_KEY: json.dumps({"format": _FORMAT, **about})}))

    @classmethod
    def read(cls, path: Path, part: str) -> "Weights":
        def refusal(cause: str) -> InputError:
            return InputError(
                f"The weights file {path} {cause}. Give one that `covey learn {part}` wrote."
            )

        if not path.is_file():
            raise refusal("is a folder" if path.is_dir() else "does not exist")
        try:
            with safe_open(path, "numpy") as file:
                about = json.loads((file.metadata() or {})[_KEY])
                if about["format"] != _FORMAT:
                    raise refusal(f"has format {about['format']}, and this covey reads {_FORMAT}")
                arrays = {name: file.get_tensor(name) for name in file.offset_keys()}
            weights = cls(about["part"], arrays, about["command"], about["details"])
        except OSError as error:
            raise refusal(f"cannot be read ({error})") from None
        except (SafetensorError, KeyError, TypeError, ValueError):
            raise refusal("is damaged, or is not covey's") from None
        if weights.part != part:
            raise refusal(f"is from `covey learn {weights.part}`")
        if not all(np.isfinite(array).all() for array in arrays.values()):
            raise refusal("holds numbers that are not finite")
        return weights
