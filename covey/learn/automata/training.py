"""`covey learn automata`, stage by stage. The GRU and the reader do not depend on each other."""

import hashlib
import shlex
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import torch
from pydantic import JsonValue, TypeAdapter

from covey.language.learned.missions import MISSIONS, Mission
from covey.language.learned.tracker import PART, WEIGHTS_FILE, Learned
from covey.learn.automata.data import DataSet, data_set, word_vectors
from covey.learn.automata.own import OwnMission
from covey.learn.automata.reading import train_reader
from covey.learn.automata.rewording import reworded
from covey.learn.automata.tracking import train_gru
from covey.learn.folder import opened
from covey.models.chat import Chat
from covey.models.sentences import SentenceEncoder
from covey.models.shipped import Weights


class Recipe(NamedTuple):
    sentences: int
    steps: int
    gru_steps: int
    seed: int


def train(recipe: Recipe, own: Sequence[OwnMission], chat: Chat | None, out: Path | None) -> Path:
    """Returns the weights file."""
    torch.set_num_threads(1)  # networks this small gain nothing from more, and sums keep an order
    missions = (*MISSIONS.values(), *(each.mission for each in own))
    flags = {f"--{name.replace('_', '-')}": value for name, value in recipe._asdict().items()}
    options: dict[str, JsonValue] = {
        **flags,
        "--mission": [f"{each.mission.name} ({_digest(each.mission)})" for each in own],
        "--llm": (chat.model or "a server's only model") if chat else None,
    }
    with opened(out, PART, options) as folder:
        encoder, stored = SentenceEncoder(), folder / "sentences.json"
        by_llm = reworded(chat, missions, folder / "llm.json") if chat else {}
        arrays = train_gru(missions, recipe.gru_steps, recipe.seed, folder / "gru.pt")
        if not stored.exists():
            data_set(own, by_llm, recipe.sentences, recipe.seed, encoder).write(stored)
        data = DataSet.read(stored, "data set", "Delete it to have it written anew.")
        vectors = word_vectors(data.words, encoder, folder / "words.safetensors")
        arrays |= train_reader(
            missions, data, vectors, recipe.steps, recipe.seed, folder / "reader.pt"
        )
        learned = Learned(missions=missions, words=tuple(data.words))
        details = learned.model_dump(mode="json", exclude_defaults=True) | {
            "format": learned.format
        }
        Weights(PART, arrays, _command(flags, own, chat), details).write(folder / WEIGHTS_FILE)
        return folder / WEIGHTS_FILE


def _digest(mission: Mission) -> str:
    return hashlib.sha256(TypeAdapter(Mission).dump_json(mission)).hexdigest()[:8]


def _command(flags: dict[str, int], own: Sequence[OwnMission], chat: Chat | None) -> str:
    """It holds no folder and no address, since weights are passed around."""
    given: list[tuple[str, object]] = [*flags.items(), *(("--mission", e.file_name) for e in own)]
    if chat:
        given += [("--llm", "URL"), *([("--llm-model", chat.model)] if chat.model else [])]
    return shlex.join(["covey", "learn", PART, *(str(word) for pair in given for word in pair)])
