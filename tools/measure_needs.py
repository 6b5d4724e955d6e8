"""Scores `Needs` on the model-labelled sentences of tests/language/needs.csv.

    python tools/measure_needs.py [tune|report]

Each need is asked among 40 labels drawn from all of the file's: once with the first label that
suits it, and once with none that does. The misses of the tuning part are listed.
"""

import csv
import random
import statistics
import sys
import time
from pathlib import Path

from covey.language.needs import Needs
from covey.language.query import Refusal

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


def main(part: str = "report") -> None:
    needs, times_s = Needs(), []
    for title, cases in trials(part).items():
        misses = []
        for sentence, labels, right in cases:
            start = time.perf_counter()
            given = answer(needs, sentence, labels)
            times_s.append(time.perf_counter() - start)
            if given != right:
                misses.append((sentence, given))
        print(f"{title}: {1 - len(misses) / len(cases):.0%} of {len(cases)} trials")
        if part == "tune":
            for sentence, given in dict(misses).items():
                print(f"    {sentence} -> {given}")
    print(f"median {1000 * statistics.median(times_s):.0f} ms a sentence")


if __name__ == "__main__":
    main(*sys.argv[1:])
