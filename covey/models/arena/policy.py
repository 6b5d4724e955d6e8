"""A trained policy, as one robot runs it."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import torch

from covey.core.arrays import Floats, Ints
from covey.core.errors import InputError
from covey.core.geometry import Twist
from covey.models.arena.features import Features, features_of
from covey.models.arena.network import Network
from covey.models.arena.senses import THINGS, TWISTS, Message, Senses
from covey.models.shipped import SHIPPED, Weights

_PART = "arena"


def file_name(task: str) -> str:
    return f"arena-{task}.safetensors"


def _file_in(folder: Path, task: str) -> Path:
    trained = [each for each in THINGS if (folder / file_name(each)).exists()]
    if trained and task not in trained:
        raise InputError(
            f"The folder {folder} has no policy for the task {task}. Name only "
            f"{' or '.join(trained)}, or train one with `covey learn arena {task}`."
        )
    return folder / file_name(task)


class Policy:
    """`events` are the GRU's, in the order of its read-out. A new policy is untrained."""

    def __init__(self, task: str, events: Sequence[str]) -> None:
        self.task = task
        self.events = list(events)
        self.network = Network(len(THINGS[task]), len(events))

    @classmethod
    def load(cls, task: str, events: Sequence[str], path: Path | None = None) -> "Policy":
        """`path` is a file, or a training's folder. Without it, the weights are covey's own."""
        path = path or SHIPPED
        path = _file_in(path, task) if path.is_dir() else path
        weights, policy = Weights.read(path, _PART), cls(task, events)
        if (trained_for := weights.details.get("task")) != task:
            raise InputError(
                f"The weights file {path} is for the task {trained_for}, not {task}. Name that "
                f"task alone, or give what `covey learn arena {task}` wrote."
            )
        shapes = {name: tuple(each.shape) for name, each in policy.network.state_dict().items()}
        found = {name: array.shape for name, array in weights.arrays.items()}
        if found != shapes or weights.details.get("events") != policy.events:
            raise InputError(
                f"The weights file {path} is for another network. Train anew with "
                f"`covey learn arena {task}`."
            )
        policy.network.load_state_dict({n: torch.tensor(a) for n, a in weights.arrays.items()})
        return policy

    def write(self, path: Path, command: str, details: Mapping[str, Any]) -> None:
        arrays = {name: each.numpy() for name, each in self.network.state_dict().items()}
        about = {"task": self.task, "events": self.events, **details}
        Weights(_PART, arrays, command, about).write(path)

    def act(
        self,
        senses: Senses,
        awaited: Floats,
        messages: Sequence[Message],
        rng: np.random.Generator,
    ) -> Twist:
        """`awaited` is read out of the robot's GRU. `messages` are its neighbours' last, if any."""
        heard = Message(
            *(
                np.array([each[field] for each in messages], np.float32).reshape(-1, *np.shape(own))
                for field, own in enumerate(senses.message())
            )
        )
        choice = self.choose(features_of(senses, awaited, heard), np.asarray(rng.random()))
        return Twist(*TWISTS[choice].tolist())

    def choose(self, features: Features, luck: Floats) -> Ints:
        """Rows of TWISTS, drawn with `luck` in [0, 1). Chance gets a robot out of a stand-off."""
        with torch.no_grad():
            chances = self.network(*map(torch.from_numpy, features)).softmax(-1).numpy()
        return np.asarray((chances.cumsum(-1)[..., :-1] <= luck[..., None]).sum(-1))
