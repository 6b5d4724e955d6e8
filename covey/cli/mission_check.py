"""`covey mission check`."""

import json
import logging
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option

from covey.cli.llm import LlmModel, LlmTimeout, chat_for
from covey.cli.reaching import Json
from covey.core.errors import InputError
from covey.core.text import shown

if TYPE_CHECKING:
    from covey.language.automata.automaton import Automaton
    from covey.language.automata.plan import Flow, Plan, Step
    from covey.language.automata.reading import Reading

_log = logging.getLogger(__name__)

_MAX_LISTED_STATES = 40
_HEADINGS = {
    "sequence": "in this order",
    "any_order": "in any order",
    "either": "one of",
    "until": "the first until the second",
}

Llm = Annotated[
    str | None, Option(metavar="URL", help="An OpenAI-compatible API to read the sentence.")
]


def check(
    given: Annotated[
        str, Argument(metavar="SENTENCE|FILE", help="The mission, or a .toml or .json file of it.")
    ],
    events: Annotated[
        list[str] | None, Option(metavar="A,B,...", help="Step through these events.")
    ] = None,
    draw: Annotated[
        Path | None, Option(metavar="FILE", help="Draw it to a .png, .svg or .dot file.")
    ] = None,
    save: Annotated[
        Path | None, Option(metavar="FILE", help="Write it as a .toml or .json mission file.")
    ] = None,
    llm: Llm = None,
    llm_model: LlmModel = None,
    llm_timeout: LlmTimeout = 60.0,
    as_json: Json = False,
) -> None:
    """Show what a mission is understood as, and its automaton. No robot moves."""
    from covey.language.automata import documents, drawing
    from covey.language.automata.compiling import compile_plan

    _require_suffix("--draw", draw, drawing.SUFFIXES)
    _require_suffix("--save", save, documents.SUFFIXES)
    _, plan, source = read(given, llm, llm_model, llm_timeout)
    automaton = compile_plan(plan)
    trace = list(_stepped(automaton, ",".join(events or ())))
    state = trace[-1]["state"] if trace else automaton.start
    _write("--draw", draw, lambda path: drawing.draw(automaton, path, state))
    _write("--save", save, lambda path: documents.save_plan(plan, path))
    if as_json:
        whole = {"format": 1, "source": source, "plan": documents.document_of(plan).get("plan")}
        print(json.dumps(whole | _as_json(automaton) | {"trace": trace, "state": state}))
    else:
        print(*map(shown, _report(plan, automaton, trace)), sep="\n")


def read(given: str, llm: str | None, llm_model: str | None, timeout_s: float) -> "Reading":
    from covey.language.automata.reading import read_mission

    return read_mission(given, chat_for(llm, llm_model, timeout_s))


def _stepped(automaton: "Automaton", events: str) -> Iterator[dict[str, Any]]:
    state = automaton.start
    for name in filter(str.strip, events.split(",")):
        event = automaton.event_named(name)
        counted, state = event in automaton.moves[state], automaton.after(state, event)
        yield {"event": event, "counted": counted, "state": state}


def _report(plan: "Plan", automaton: "Automaton", trace: list[dict[str, Any]]) -> Iterator[str]:
    from covey.language.automata.plan import Table

    yield "Understood:"
    for part in plan.body.steps if isinstance(plan.body, Table) else [plan.body]:
        yield from _indented(part, "  ")
    transitions = sum(map(len, automaton.moves.values()))
    yield from ("", f"{len(automaton.states)} states and {transitions} transitions:")
    for name in list(automaton.states)[:_MAX_LISTED_STATES]:
        yield f"  {_state(automaton, name)}"
        yield from (f"    {event} -> {target}" for event, target in automaton.moves[name].items())
    if (more := len(automaton.states) - _MAX_LISTED_STATES) > 0:
        yield f"  and {more} more, which --json lists"
    if trace:
        yield from ("", "Events:")
    for step in trace:
        result = "->" if step["counted"] else "means nothing in"
        yield f"  {step['event']} {result} {_state(automaton, step['state'])}"


def _indented(flow: "Flow", margin: str) -> Iterator[str]:
    from covey.language.automata.plan import Group, Wait

    if isinstance(flow, Group):
        yield f"{margin}{_HEADINGS[flow.order]}:"
        for part in flow.parts:
            yield from _indented(part, margin + "  ")
    elif isinstance(flow, Wait):
        yield f"{margin}wait for the event {flow.event!r}"
    else:
        yield f"{margin}{flow.name} = {_understood(flow)}"


def _understood(step: "Step") -> str:
    from covey.language.automata.needs import step_understood

    return step_understood(step)


def _state(automaton: "Automaton", name: str) -> str:
    state = automaton.states[name]
    work = [*state.active, *(f"await {event}" for event in automaton.awaited(name))]
    return f"{name} (final)" if state.is_final else f"{name}: {', '.join(work)}"


def _as_json(automaton: "Automaton") -> dict[str, Any]:
    return {
        "steps": {
            name: {"said": step.said, "understood": _understood(step)}
            for name, step in automaton.steps.items()
        },
        "events": automaton.events,
        "start": automaton.start,
        "states": {
            name: {"active": state.active, "final": state.is_final, "on": automaton.moves[name]}
            for name, state in automaton.states.items()
        },
    }


def _require_suffix(option: str, path: Path | None, suffixes: tuple[str, ...]) -> None:
    if path and path.suffix.lower() not in suffixes:
        raise InputError(f"{option} {path} has no known format. End it in {' or '.join(suffixes)}.")


def _write(option: str, path: Path | None, write: Callable[[Path], None]) -> None:
    if path is None:
        return
    try:
        write(path)
    except OSError as error:
        raise InputError(
            f"{option} {path} cannot be written ({error.strerror}). Choose a writable folder."
        ) from None
    _log.info("Wrote %s.", shown(path))
