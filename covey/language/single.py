"""Whether one answer would leave out a step of a sentence."""

import re
from collections.abc import Collection

from covey.language.automata.plan import Flow, Plan, Step, Table, Wait, leaves
from covey.language.automata.sentences import parse_plan
from covey.language.command import things_in
from covey.language.parsing import parse
from covey.language.query import Place, Query, Refusal

_A_MISSION = (
    "That is a mission of several steps. Ask for one at a time, see the steps with "
    "`covey mission check`, or give it to a live team with `covey say`."
)


def why_not_single(sentence: str, names: Collection[str] = ()) -> str | None:
    """None for one command, and for steps that make one: "go to the kitchen, then find the mug"."""
    plan = parse_plan(sentence, names)
    if isinstance(plan, Refusal) and re.search(r"\bthen\b", sentence, re.IGNORECASE):
        return f"That is a mission of several steps, and not a valid one. {plan.reason}"
    if not isinstance(plan, Plan) or isinstance(plan.body, Table):
        return None
    whole = parse(sentence, names)
    is_covered = isinstance(whole, Query) and all(_covers(whole, s) for s in leaves(plan.body))
    return None if is_covered and not _repeats(plan.body) else _A_MISSION


def _covers(whole: Query, step: Step | Wait) -> bool:
    if isinstance(step, Wait) or step.query is None:
        return False
    if isinstance(part := step.query.target, Place):
        return isinstance(whole.target, Place) and {*part.clauses} <= {*whole.target.clauses}
    return _nouns(step.query) <= _nouns(whole)


def _repeats(flow: Flow) -> bool:
    """As "the red chair, then the blue chair" does, whose nouns alone would pass."""
    targets = (s.query.target for s in leaves(flow) if isinstance(s, Step) and s.query)
    names = [each.name for each in targets if not isinstance(each, Place) and each.name]
    return len(set(names)) < len(names)


def _nouns(query: Query) -> set[str]:
    things = things_in(query.target)
    return {noun for thing in things for noun in (thing.name, thing.need, thing.room) if noun}
