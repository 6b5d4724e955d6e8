"""Steps such as "find something to sit on" are resolved where they are given, as commands are."""

from covey.language.automata.plan import Flow, Group, Plan, Step, Table
from covey.language.command import Command
from covey.language.understanding import understood, with_needs_met


def with_all_needs_met(plan: Plan) -> Plan:
    """Raises RefusedError for a need that nothing meets."""
    if isinstance(body := plan.body, Table):
        return Plan(body=body.model_copy(update={"steps": tuple(map(_step, body.steps))}))
    return Plan(body=_flow(body))


def step_understood(step: Step) -> str:
    """One line on what the robots take it to mean, with the things that would meet its need."""
    if step.query is None:
        return "everyone goes home"
    return understood(Command(readings=(step.query,)).goal("", step.said))


def _flow(flow: Flow) -> Flow:
    if isinstance(flow, Group):
        return Group(order=flow.order, parts=tuple(map(_flow, flow.parts)))
    return _step(flow) if isinstance(flow, Step) else flow


def _step(step: Step) -> Step:
    return step.model_copy(update={"query": with_needs_met(step.query)}) if step.query else step
