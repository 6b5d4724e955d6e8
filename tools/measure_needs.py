"""Scores `Needs` on the model-labelled sentences of tests/language/needs.csv and needs.toml.

    python tools/measure_needs.py [tune|report]

Those of needs.toml go through the parser too, as in `covey ask`, among the objects of their place.
Each of needs.csv is asked among 40 labels drawn from all of that file's: once with the first label
that suits it, and once with none that does. The misses of the tuning part are listed.
"""

import csv
import random
import sys
import tomllib
from pathlib import Path

from covey.core.geometry import Box, Pose
from covey.language.asking import Asker
from covey.language.needs import Needs
from covey.language.query import Refusal
from covey.language.setting import Item, Setting

SENTENCES = Path(__file__).parents[1] / "tests" / "language" / "needs.csv"
LABELS = 40
DRAWS = 5


def trials(part: str) -> dict[str, list[tuple[str, list[str], str | None]]]:
    """By what they test: a sentence, the labels at hand, and the answer. None is a refusal."""
    rows = list(csv.DictReader(SENTENCES.read_text().splitlines()))
    pool = sorted({label for row in rows for label in row["suits"].split("|") if label})
    met, unmet, idle = [], [], []
    for row in (row for row in rows if row["part"] == part):
        sentence, suits = row["sentence"], row["suits"].split("|")
        draw = random.Random(sentence)
        for _ in range(DRAWS):
            others = draw.sample([label for label in pool if label not in suits], LABELS)
            if row["suits"]:
                met.append((sentence, [*others[1:], suits[0]], suits[0]))
            (unmet if row["suits"] else idle).append((sentence, others, None))
    return {"right thing": met, "nothing suits, refused": unmet, "no need, refused": idle}


def answer(needs: Needs, sentence: str, labels: list[str]) -> str | None:
    suited = needs.suit(sentence, labels)
    return None if isinstance(suited, Refusal) else next(iter(suited))


def asked_at_places(part: str) -> list[tuple[str, list[str], str | None]]:
    """A sentence, the labels that suit it, and the label that it got."""
    asked = []
    for place in tomllib.loads(SENTENCES.with_suffix(".toml").read_text()).values():
        items = tuple(
            Item(label, label, Box((2 + at % 6 * 2, at // 6 * 2, 0.5), (0.5, 0.5, 0.5)), ())
            for at, label in enumerate(place["labels"])
        )
        asker = Asker(Setting(Pose(0, 0, 0), items))
        for sentence, suits in place[part].items():
            given = asker.ask(sentence)
            asked.append((sentence, suits, given.object or (given.point and "a place")))
    return asked


def main(part: str = "report") -> None:
    asked = asked_at_places(part)
    met = [given in suits for _, suits, given in asked if suits]
    refused = [given is None for _, suits, given in asked if not suits]
    print(f"covey ask, right thing: {sum(met)} of {len(met)}")
    print(f"covey ask, rightly refused: {sum(refused)} of {len(refused)}")
    for sentence, suits, given in asked if part == "tune" else ():
        if given not in (suits or [None]):
            print(f"    {sentence} -> {given}")
    needs = Needs()
    for title, cases in trials(part).items():
        misses = []
        for sentence, labels, right in cases:
            given = answer(needs, sentence, labels)
            if given != right:
                misses.append((sentence, given))
        print(f"{title}: {1 - len(misses) / len(cases):.0%} of {len(cases)} trials")
        if part == "tune":
            for sentence, given in dict(misses).items():
                print(f"    {sentence} -> {given}")


if __name__ == "__main__":
    main(*sys.argv[1:])
