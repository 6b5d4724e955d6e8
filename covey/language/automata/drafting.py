"""A plan that an LLM writes. Its reply is read as a mission file is, and is never run."""

from collections.abc import Collection
from dataclasses import dataclass
from typing import Literal

from covey.language.automata.documents import plan_in
from covey.language.automata.plan import Group, Plan, PlanError, Table
from covey.language.automata.sentences import parse_plan
from covey.language.query import Refusal
from covey.models.chat import Chat, ChatError, Message, fenced

_TRIES = 2
_PROMPT = """\
Turn an order for a team of robots into a plan. Reply with one JSON object, {"plan": PART}, and \
nothing else. A PART is one of:
- "find ..." or "go to ...": one thing or place, with all of its details
- "everyone go home"
- {"wait": "name"}: wait for an outside event, named in one or two words
- [PART, PART, ...]: one after another
- {"any_order": [PART, PART, ...]}: all of them
- {"either": [PART, PART, ...]}: one of them
- {"do": PART, "until": PART}
Robots find a thing again by themselves if it is taken away. Add no step that was not asked for."""
_EXAMPLES = {
    "We need a mop or a broom. With that sorted, hold by the sink until the alarm sounds.": (
        '{"plan": [{"either": ["find a mop", "find a broom"]}, '
        '{"do": "go to the sink", "until": {"wait": "alarm"}}]}'
    ),
    "Come back once the blue vase and the lamp on the desk have both turned up.": (
        '{"plan": [{"any_order": ["find the blue vase", "find the lamp on the desk"]}, '
        '"everyone go home"]}'
    ),
}


@dataclass(frozen=True)
class Draft:
    """`plan` is as `parse_plan` gives it. `failures` says why each of the LLM's tries failed."""

    plan: Plan | Refusal | None
    source: Literal["llm", "parser"]
    failures: tuple[str, ...] = ()

    @property
    def is_the_llms(self) -> bool:
        return self.source == "llm" and self.plan is not None


def draft_plan(sentence: str, chat: Chat, names: Collection[str] = ()) -> Draft:
    """An error goes back to the LLM once, and then the parser takes over."""
    messages = [Message("system", _PROMPT)]
    for order, plan_json in _EXAMPLES.items():
        messages += [Message("user", order), Message("assistant", plan_json)]
    messages.append(Message("user", sentence))
    failures: list[str] = []
    for _ in range(_TRIES):
        try:
            reply = chat.reply(messages)
        except ChatError as error:
            failures.append(str(error))
            break
        try:
            plan = plan_in(_json_in(reply), is_json=True, names=names)
        except PlanError as error:
            failures.append(f"The LLM's plan was refused. {error}")
            retry = f"That was refused. {error} Reply with the corrected JSON only."
            messages += [Message("assistant", reply), Message("user", retry)]
        else:
            is_mission = isinstance(plan.body, Group | Table)
            return Draft(plan if is_mission else None, "llm", tuple(failures))
    return Draft(parse_plan(sentence, names), "parser", tuple(failures))


def _json_in(reply: str) -> str:
    """Without the words that models put around it."""
    text = fenced(reply)
    return text[text.find("{") : text.rfind("}") + 1] if "{" in text else text
