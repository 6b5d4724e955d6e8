"""A plan from a sentence, with no model."""

from collections.abc import Collection

from covey.language.automata.compiling import compile_plan
from covey.language.automata.phrases import StepMaker
from covey.language.automata.plan import (
    MAX_STEPS,
    TOO_MANY_STEPS,
    Flow,
    Group,
    Plan,
    PlanError,
    Wait,
)
from covey.language.automata.splitting import Outline, Part, outline
from covey.language.query import Refusal
from covey.language.understanding import quoted_names

MAX_SENTENCE_CHARS = 2000


def parse_plan(sentence: str, names: Collection[str] = ()) -> Plan | Refusal | None:
    """None for a single command, which is no mission. `names` are extra known nouns."""
    try:
        if not isinstance(whole := bounded_outline(sentence), Outline):
            return None
        plan = Plan(body=flow_of(whole, StepMaker([*names, *quoted_names(sentence)])))
        compile_plan(plan)
    except PlanError as error:
        return Refusal(reason=str(error))
    return plan


def bounded_outline(sentence: str) -> Part:
    if len(sentence) > MAX_SENTENCE_CHARS:
        raise PlanError(f"It is over {MAX_SENTENCE_CHARS} characters. Write a mission file.")
    return outline(sentence)


def flow_of(part: Part, maker: StepMaker) -> Flow:
    if isinstance(part, Outline):
        if len(part.parts) > MAX_STEPS:
            raise PlanError(TOO_MANY_STEPS)
        return Group(order=part.order, parts=tuple(flow_of(each, maker) for each in part.parts))
    return part if isinstance(part, Wait) else maker.step(part)
