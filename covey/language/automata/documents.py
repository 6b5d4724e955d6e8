"""Mission files, in TOML or JSON. One holds a `plan` of phrases, or else an automaton's table."""

import json
import re
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, TypeVar

import tomli_w

from covey.core.documents import parse_json, parse_toml, with_keys_as
from covey.core.errors import InputError, suggest
from covey.core.files import MB, read_text, write_bytes
from covey.language.automata.compiling import compile_plan
from covey.language.automata.phrases import StepMaker, refuse_time
from covey.language.automata.plan import (
    DONE,
    MAX_DEPTH,
    MAX_NAME_CHARS,
    MAX_STATES,
    MAX_STEPS,
    MAX_TRANSITIONS,
    NAME_PATTERN,
    UNDONE,
    Flow,
    Group,
    Order,
    Plan,
    PlanError,
    State,
    Step,
    Table,
    Transition,
    Wait,
)
from covey.language.automata.sentences import bounded_outline, flow_of
from covey.language.automata.splitting import condition

SUFFIXES = (".toml", ".json")

_Kind = TypeVar("_Kind")
_KINDS = {str: "text in quotes", list: "a list in [ ]", dict: "a table", bool: "true or false"}
_LISTS: tuple[Order, ...] = ("sequence", "any_order", "either")


def read_plan(path: Path, names: Collection[str] = ()) -> Plan:
    text = read_text(path, "mission file", MB)
    is_json = path.suffix.lower() == ".json" or text.lstrip().startswith("{")
    with _at(str(path)):
        return plan_in(text, is_json, names)


def plan_in(text: str, is_json: bool, names: Collection[str] = ()) -> Plan:
    """Raises PlanError unless it compiles."""
    try:
        loaded = _in_lower_case(parse_json(text) if is_json else parse_toml(text))
    except (ValueError, InputError) as error:
        raise PlanError(f"It is not valid {'JSON' if is_json else 'TOML'}: {error}") from None
    document = _typed(loaded, dict, "It")
    if (found := document.get("format", 1)) != 1:
        remedy = "Upgrade covey" if isinstance(found, int) and found > 1 else "Correct it"
        raise PlanError(f"Its format is {found!r}. This covey reads only the number 1. {remedy}.")
    _require_keys(document, "It", [], ["format", "plan", "steps", "states", "transitions"])
    if ("plan" in document) == bool(document.keys() & {"steps", "states", "transitions"}):
        raise PlanError("Give either 'plan', or else 'steps', 'states' and 'transitions'.")
    maker = StepMaker(names)
    body = _flow(document["plan"], "plan", maker) if "plan" in document else _table(document, maker)
    compile_plan(plan := Plan(body=body))
    return plan


def save_plan(plan: Plan, path: Path) -> None:
    document = document_of(plan)
    is_json = path.suffix.lower() == ".json"
    text = json.dumps(document, indent=1) + "\n" if is_json else tomli_w.dumps(document)
    write_bytes(path, text.encode())


def document_of(plan: Plan) -> dict[str, Any]:
    if not isinstance(table := plan.body, Table):
        return {"format": plan.format, "plan": _written(table)}
    return {
        "format": plan.format,
        "steps": {step.name: step.said for step in table.steps},
        "states": [
            {"name": s.name} | ({"final": True} if s.is_final else {"active": list(s.active)})
            for s in table.states
        ],
        "transitions": [
            {"from": t.source, "on": t.event, "to": t.target} for t in table.transitions
        ],
    }


def _written(flow: Flow) -> Any:
    if not isinstance(flow, Group):
        return flow.said if isinstance(flow, Step) else {"wait": flow.event}
    parts = [_written(part) for part in flow.parts]
    if flow.order == "until":
        meanwhile, end = parts  # a bare phrase there could be read as an event
        return {"do": meanwhile, "until": [end] if isinstance(end, str) else end}
    return parts if flow.order == "sequence" else {flow.order: parts}


def _flow(entry: object, place: str, maker: StepMaker, depth: int = 0) -> Flow:
    if depth > MAX_DEPTH + 1:
        raise PlanError(f"{place} is nested over {MAX_DEPTH} deep. Split the mission into several.")
    if isinstance(entry, str):
        with _at(place):
            return flow_of(bounded_outline(entry), maker)
    if isinstance(entry, list):
        return _listed("sequence", entry, place, maker, depth)
    if not isinstance(entry, dict):
        raise PlanError(f"{place} cannot be {entry!r}. Give a phrase in quotes, a list or a table.")
    _require_keys(entry, place, [], [*_LISTS, "wait", "do", "until"])
    if entry.keys() & {"do", "until"}:
        _require_keys(entry, place, ["do", "until"])
        meanwhile, end = _flow(entry["do"], f"{place}.do", maker, depth + 1), entry["until"]
        if not isinstance(end, str):
            ending = _flow(end, f"{place}.until", maker, depth + 1)
            return Group(order="until", parts=(meanwhile, ending))
        with _at(f"{place}.until"):
            return Group(order="until", parts=(meanwhile, flow_of(condition(end.lower()), maker)))
    if len(entry) != 1:
        raise PlanError(f"{place} needs one key, of {', '.join(_LISTS)} and wait. Give just one.")
    if "wait" in entry:
        name = _name(entry["wait"], f"{place}.wait")
        with _at(f"{place}.wait"):
            refuse_time(name.replace("-", " "))
        return Wait(event=name)
    [(order, parts)] = entry.items()
    return _listed(order, parts, f"{place}.{order}", maker, depth)


def _listed(order: Order, entries: object, place: str, maker: StepMaker, depth: int) -> Flow:
    listed = _entries(entries, place, MAX_STEPS)
    parts = tuple(_flow(entry, where, maker, depth + 1) for where, entry in listed)
    return parts[0] if len(parts) == 1 else Group(order=order, parts=parts)


def _table(document: dict[str, Any], maker: StepMaker) -> Table:
    _require_keys(document, "It", ["states", "transitions"], ["format", "steps"])
    phrases = _typed(document.get("steps", {}), dict, "steps")
    states = _entries(document["states"], "states", MAX_STATES)
    transitions = _entries(document["transitions"], "transitions", MAX_TRANSITIONS)
    steps = tuple(_step(name, phrase, maker) for name, phrase in phrases.items())
    return Table(
        steps=steps,
        states=tuple(_state(entry, place) for place, entry in states),
        transitions=tuple(_transition(entry, place, steps) for place, entry in transitions),
    )


def _step(name: str, phrase: object, maker: StepMaker) -> Step:
    place = f"steps.{name}"
    name, phrase = _name(name, "A step's name"), _typed(phrase, str, place)
    with _at(place):
        if not isinstance(single := bounded_outline(phrase), str):
            raise PlanError("It is a wait, or several steps. Give those states and transitions.")
        return maker.step(single, name)


def _state(entry: object, place: str) -> State:
    entry = _typed(entry, dict, place)
    _require_keys(entry, place, ["name"], ["active", "final"])
    active = entry.get("active", [])
    listed = _entries(active, f"{place}.active", MAX_STEPS) if active != [] else []
    return State(
        name=_name(entry["name"], f"{place}.name"),
        active=tuple(dict.fromkeys(_name(name, where) for where, name in listed)),
        is_final=_typed(entry.get("final", False), bool, f"{place}.final"),
    )


def _transition(entry: object, place: str, steps: tuple[Step, ...]) -> Transition:
    entry = _typed(entry, dict, place)
    _require_keys(entry, place, ["from", "on", "to"])
    event = _typed(entry["on"], str, f"{place}.on").strip().lower()
    kind = next((each for each in (DONE, UNDONE) if event.startswith(each)), "")
    name = _name(event.removeprefix(kind), f"{place}.on")
    if not kind and any(step.name == name for step in steps):
        raise PlanError(f"{place}.on is a step's name. Write '{DONE}{name}', or rename the event.")
    source, target = (_name(entry[key], f"{place}.{key}") for key in ("from", "to"))
    return Transition(source=source, event=kind + name, target=target)


def _entries(value: object, place: str, most: int) -> list[tuple[str, object]]:
    """Each with its place. People count from 1."""
    entries = _typed(value, list, place)
    if not 0 < len(entries) <= most:
        raise PlanError(f"{place} has {len(entries)} entries. Give 1 to {most}.")
    return [(f"{place}[{number}]", entry) for number, entry in enumerate(entries, 1)]


def _name(value: object, place: str) -> str:
    name = "-".join(_typed(value, str, place).lower().split())
    if not re.fullmatch(NAME_PATTERN, name):
        raise PlanError(
            f"{place} cannot be {str(value)[:80]!r}. "
            f"Use up to {MAX_NAME_CHARS} of a to z, digits, '_' and '-'."
        )
    return name


def _typed(value: object, kind: type[_Kind], place: str) -> _Kind:
    if not isinstance(value, kind):
        raise PlanError(f"{place} cannot be {repr(value)[:80]}. Give {_KINDS[kind]}.")
    return value


def _require_keys(
    table: dict[str, Any], place: str, needed: list[str], optional: Collection[str] = ()
) -> None:
    known = [*needed, *optional]
    if unknown := [key for key in table if key not in known]:
        raise PlanError(f"{place} has the unknown key {unknown[0]!r}. {suggest(unknown[0], known)}")
    if missing := [key for key in needed if key not in table]:
        raise PlanError(f"{place} lacks the key {missing[0]!r}. Add it.")


def _in_lower_case(value: Any) -> Any:
    """Its keys, at every depth."""
    if isinstance(value, dict):
        table = with_keys_as(value, [key.strip().lower() for key in value])
        return {key: _in_lower_case(each) for key, each in table.items()}
    return list(map(_in_lower_case, value)) if isinstance(value, list) else value


@contextmanager
def _at(place: str) -> Iterator[None]:
    try:
        yield
    except PlanError as error:
        raise PlanError(f"{place}: {error}") from None
