"""How far a training has come, with the state of its networks and their optimiser."""

import io
import pickle
from collections.abc import Sequence
from pathlib import Path

import torch

from covey.core.errors import InputError
from covey.core.files import write_bytes

Parts = Sequence[torch.nn.Module | torch.optim.Optimizer]


def save(path: Path, done: int, parts: Parts) -> None:
    torch.save([done, *(part.state_dict() for part in parts)], saved := io.BytesIO())
    write_bytes(path, saved.getvalue())


def restore(path: Path, parts: Parts) -> int:
    """Gives `done` as it was saved, or 0 if nothing was."""
    if not path.exists():
        return 0
    try:
        done, *states = torch.load(path, weights_only=True)
        for part, state in zip(parts, states, strict=True):
            part.load_state_dict(state)
    except (EOFError, LookupError, OSError, RuntimeError, ValueError, pickle.UnpicklingError):
        raise InputError(
            f"The checkpoint {path} is damaged, or is another version's. Delete it to train that "
            "network anew."
        ) from None
    return int(done)
