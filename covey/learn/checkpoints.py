"""How far a training has come, with the state of its networks and their optimiser."""

import io
import pickle
from collections.abc import Sequence
from pathlib import Path

import torch

from covey.core.errors import InputError
from covey.core.files import write_bytes

FORMAT = 1

Parts = Sequence[torch.nn.Module | torch.optim.Optimizer]
_DAMAGE = (
    EOFError,
    LookupError,
    OSError,
    RuntimeError,
    TypeError,
    ValueError,
    pickle.UnpicklingError,
)


def save(path: Path, done: int, parts: Parts) -> None:
    states = [part.state_dict() for part in parts]
    torch.save({"format": FORMAT, "done": done, "states": states}, saved := io.BytesIO())
    write_bytes(path, saved.getvalue())


def restore(path: Path, parts: Parts) -> int:
    """Gives `done` as it was saved, or 0 if nothing was."""
    if not path.exists():
        return 0
    try:
        stored = torch.load(path, weights_only=True)
        if stored["format"] > FORMAT:
            raise InputError(
                f"The checkpoint {path} has format {stored['format']}, and this covey reads format "
                f"{FORMAT}. Upgrade covey, or train into another --out."
            )
        for part, state in zip(parts, stored["states"], strict=True):
            part.load_state_dict(state)
        return int(stored["done"])
    except _DAMAGE:
        raise InputError(
            f"The checkpoint {path} is damaged, or is another version's. Delete it to train that "
            "network anew."
        ) from None
