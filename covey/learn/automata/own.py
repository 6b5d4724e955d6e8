"""A user's mission files, as further automata to learn. Each is a task of its own."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from covey.bench.automata.wordings import NONE
from covey.core.errors import InputError
from covey.core.text import file_stem
from covey.language.automata.compiling import compile_plan
from covey.language.automata.documents import read_plan
from covey.language.automata.plan import DONE, Flow, Group, Plan, Step, Table, Transition
from covey.language.learned.missions import MISSIONS, TASKS, Mission
from covey.language.learned.refusals import REASONS

_JOINS = {"sequence": ", then ", "any_order": " and ", "either": " or ", "until": " until "}


class OwnMission(NamedTuple):
    mission: Mission
    plan: Plan
    file_name: str


def read_own(paths: Sequence[Path]) -> list[OwnMission]:
    own: dict[str, OwnMission] = {}
    for path in paths:
        plan, name = read_plan(path), file_stem(path.stem).lower()
        if name in {*MISSIONS, *TASKS, *REASONS, NONE}:
            name = f"own-{name}"
        if name in own:
            raise InputError(
                f"--mission {path} would be named {name!r}, which is taken. Rename the file."
            )
        mission = _mission(name, plan)
        if not mission.shortest_run:
            raise InputError(f"--mission {path} is over as it starts. Give it a transition.")
        if twin := next((n for n, e in own.items() if e.mission.said == mission.said), None):
            raise InputError(
                f"--mission {path} is put in the same words as {twin!r}, so no sentence could "
                "tell them apart. Leave one out, or reword a step."
            )
        own[name] = OwnMission(mission, plan, path.name)
    return list(own.values())


def _mission(name: str, plan: Plan) -> Mission:
    automaton = compile_plan(plan)
    transitions = tuple(
        Transition(source=source, event=event, target=target)
        for source, moves in automaton.moves.items()
        for event, target in moves.items()
    )
    steps, states = tuple(automaton.steps.values()), tuple(automaton.states.values())
    table = Table(steps=steps, states=states, transitions=transitions)
    if not isinstance(plan.body, Table):
        return Mission(name, name, _said(plan.body), table)
    said = {DONE + step.name: step.said for step in steps}
    run = Mission(name, name, "", table).shortest_run
    return Mission(name, name, ", then ".join(said.get(e, f"wait for {e}") for e in run), table)


def _said(flow: Flow) -> str:
    if not isinstance(flow, Group):
        return flow.said if isinstance(flow, Step) else f"wait for {flow.event}"
    line = _JOINS[flow.order].join(_said(part) for part in flow.parts)
    return line + " in any order" * (flow.order == "any_order")
