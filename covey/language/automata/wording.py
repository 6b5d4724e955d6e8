"""A plan's order in one line, by its steps' names, for an operator to check."""

from covey.language.automata.plan import Flow, Group, Plan, Step, Table

_JOINS = {"sequence": ", then ", "any_order": " and ", "either": " or ", "until": " until "}


def order_in_words(plan: Plan) -> str:
    """Such as "mop, then (sofa or bed), then wait for bell, then home"."""
    if isinstance(plan.body, Table):
        return f"an automaton of {len(plan.body.states)} states"
    return _worded(plan.body)


def _worded(flow: Flow, is_inner: bool = False) -> str:
    if not isinstance(flow, Group):
        return flow.name if isinstance(flow, Step) else f"wait for {flow.event}"
    parts = [_worded(part, is_inner=True) for part in flow.parts]
    if flow.order == "until":
        parts[-1] = parts[-1].removeprefix("wait for ")
    line = _JOINS[flow.order].join(parts) + " in any order" * (flow.order == "any_order")
    return f"({line})" if is_inner else line
