"""Saying which robots have an order. `covey stop` loads this, so it imports little."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import asdict
from typing import TYPE_CHECKING

from covey.core.errors import CoveyError
from covey.core.text import shown

if TYPE_CHECKING:
    from covey.team.orders import Answer


def print_answers(
    answers: "Sequence[Answer]",
    as_json: bool,
    progress: Mapping[str, str] | None = None,
    **heading: str,
) -> None:
    """`progress` is by robot, if the order is an errand. `heading` names the order in JSON."""
    if as_json:
        robots = [
            asdict(each) | ({} if progress is None else {"progress": progress.get(each.robot)})
            for each in answers
        ]
        print(json.dumps({"format": 1, **heading, "robots": robots}))
    else:
        for each in answers:
            print(shown(f"{each.robot}: {_in_words(each, progress)}"))


def insist(answers: "Sequence[Answer]", risk: str) -> None:
    silent = [each.robot for each in answers if not each.acknowledged]
    if silent or not answers:
        raise CoveyError(
            f"{', '.join(silent) or 'The team'} did not acknowledge it, and {risk}. A robot that "
            "has the order passes it on to any that comes within its reach."
        )


def _in_words(answer: "Answer", progress: Mapping[str, str] | None) -> str:
    if not answer.acknowledged:
        return "NO ANSWER"
    if progress is not None:
        return progress.get(answer.robot, "acknowledged")
    return f"paused ({answer.paused})" if answer.paused else "at work"
