"""From a plan to its automaton. A state is the set of steps and waits that are done and count.

- In a sequence only the first unfinished part is active. In any order, all unfinished parts are.
- Every branch of an either-or is active until one is finished, so a branch that proves impossible
  cannot trap the team. The others are then forgotten.
- Both parts of an until are active. Only the second ends it, and the first is then forgotten.
- When a step is undone, whatever followed it in a sequence is to be done again. The rest stands.
- A mission that is complete stays complete.
"""

from collections.abc import Iterator

from covey.language.automata.automaton import Automaton
from covey.language.automata.plan import (
    DONE,
    MAX_DEPTH,
    MAX_PLAN_BYTES,
    MAX_STATES,
    MAX_STEPS,
    MAX_TRANSITIONS,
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
    depth,
    leaves,
)

_Done = frozenset[int]  # leaves, by their place in the plan
_Shape = int | tuple[Order, list["_Shape"]]
_COMPLETE = "complete"
_SPLIT_IT = "Split it into several missions."


def compile_plan(plan: Plan) -> Automaton:
    """Raises PlanError if it is unsound or too large."""
    if (size := len(plan.encode())) > MAX_PLAN_BYTES:
        raise PlanError(f"The mission takes {size} bytes, of {MAX_PLAN_BYTES} at most. {_SPLIT_IT}")
    return Automaton(plan.body if isinstance(plan.body, Table) else _table(plan.body))


def _table(flow: Flow) -> Table:
    tasks = list(leaves(flow))
    if len(tasks) > MAX_STEPS or depth(flow) > MAX_DEPTH:
        raise PlanError(f"A mission has up to {MAX_STEPS} steps, {MAX_DEPTH} deep. {_SPLIT_IT}")
    shape = _shape(flow, iter(range(MAX_STEPS)))
    queue: list[_Done] = [frozenset()]
    names = {queue[0]: "s0"}
    states, transitions = [], []
    for done in queue:  # which grows
        active = {index: tasks[index] for index in _active(shape, done)}
        steps = tuple(task.name for task in active.values() if isinstance(task, Step))
        states.append(State(name=names[done], active=steps))
        for event, changed in _changes(tasks, active, done).items():
            after = _counting(shape, changed)
            if after not in names and _active(shape, after):
                names[after] = f"s{len(names)}"
                queue.append(after)
            target = names.get(after, _COMPLETE)
            transitions.append(Transition(source=names[done], event=event, target=target))
        if len(names) >= MAX_STATES or len(transitions) > MAX_TRANSITIONS:
            raise PlanError(
                f"The mission needs over {MAX_STATES} states or {MAX_TRANSITIONS} transitions. "
                "Each step in any order doubles them, so put some in sequence."
            )
    return Table(
        steps=tuple(task for task in tasks if isinstance(task, Step)),
        states=(*states, State(name=_COMPLETE, is_final=True)),
        transitions=tuple(transitions),
    )


def _shape(flow: Flow, numbers: Iterator[int]) -> _Shape:
    if isinstance(flow, Group):
        if flow.order == "until" and len(flow.parts) != 2:
            raise PlanError("An until has two parts: give what to do, and what ends it.")
        return flow.order, [_shape(part, numbers) for part in flow.parts]
    return next(numbers)


def _changes(
    tasks: list[Step | Wait], active: dict[int, Step | Wait], done: _Done
) -> dict[str, _Done]:
    changes: dict[str, _Done] = {}
    for index, task in active.items():
        event = DONE + task.name if isinstance(task, Step) else task.event
        changes[event] = changes.get(event, done) | {index}  # two waits may be for one event
    for index in sorted(done):
        if isinstance(task := tasks[index], Step) and task.can_be_undone:
            changes[UNDONE + task.name] = done - {index}
    return changes


def _active(shape: _Shape, done: _Done) -> list[int]:
    """Empty once it is finished."""
    if isinstance(shape, int):
        return [] if shape in done else [shape]
    order, parts = shape
    each = [_active(part, done) for part in parts]
    if order == "sequence":
        return next(filter(None, each), [])
    if (order == "either" and not all(each)) or (order == "until" and not each[-1]):
        return []
    return [index for indices in each for index in indices]


def _counting(shape: _Shape, done: _Done) -> _Done:
    """What is done, less what is forgotten or is to be done again."""
    if isinstance(shape, int):
        return done & {shape}
    order, parts = shape
    finished = [not _active(part, done) for part in parts]
    if order == "sequence" and not all(finished):
        parts = parts[: finished.index(False) + 1]
    elif order == "either" and any(finished):
        parts = [parts[finished.index(True)]]
    elif order == "until" and finished[-1]:
        parts = parts[-1:]
    return frozenset(index for part in parts for index in _counting(part, done))
