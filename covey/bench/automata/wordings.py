"""Labelled sentences that no training sees: the benchmark's own, or a user's."""

import re
from collections.abc import Collection
from itertools import permutations
from pathlib import Path
from random import Random
from typing import NamedTuple

from covey.core.errors import InputError, suggest
from covey.core.files import read_text
from covey.language.learned.missions import COLOURS, FLAGS, MISSIONS, flags_mission

NONE = "none"  # the label of a sentence that should be refused
SPLITS = {
    name: Path(__file__).with_name("data") / f"{name}.txt" for name in ("tuning", "reporting")
}

_FILLINGS = 4
_SLOT = re.compile(r"\{(\d+)\}")


class Labelled(NamedTuple):
    label: str
    sentence: str


Wording = list[Labelled]  # one line of a file, with each of its fillings


def read_wordings(path: Path, missions: Collection[str] = MISSIONS) -> list[Wording]:
    """Lines of `MISSION | SENTENCE`. After `flags`, a sentence has {1}, {2}... for its colours."""
    wordings = []
    for number, line in enumerate(read_text(path, "file of sentences").splitlines(), 1):
        if not line.strip() or line.lstrip().startswith("#"):
            continue
        label, _, sentence = (part.strip() for part in line.partition("|"))
        label = "-".join(label.lower().split())
        where = f"Line {number} of {path}"
        if not sentence:
            raise InputError(f"{where} is not like `flags-red-blue | red, then blue`. Mend it.")
        if label == FLAGS:
            wordings.append(_filled(sentence, where))
        elif label == NONE or label in missions:
            wordings.append([Labelled(label, sentence)])
        else:
            advice = suggest(label, [NONE, *missions])
            raise InputError(f"{where} names no mission that the weights know: {label!r}. {advice}")
    if not wordings:
        raise InputError(f"{path} has no sentences. Write lines of `MISSION | SENTENCE`.")
    return wordings


def _filled(sentence: str, where: str) -> Wording:
    slots = sorted({int(slot) for slot in _SLOT.findall(sentence)})
    if not slots or slots != list(range(1, len(COLOURS) + 1))[: len(slots)]:
        raise InputError(
            f"{where} is labelled {FLAGS}, so it needs {{1}}, {{2}}... for up to {len(COLOURS)} "
            "colours. Or label it with its mission, such as flags-red-blue."
        )

    def fill(order: tuple[str, ...]) -> Labelled:
        filled = _SLOT.sub(lambda slot: order[int(slot[1]) - 1], sentence)
        return Labelled(flags_mission(order).name, filled)

    orders = list(permutations(COLOURS, len(slots)))
    return [fill(order) for order in Random(sentence).sample(orders, _FILLINGS)]
