"""Plans made without the parser, and what a plan demands, worked out without its automaton."""

import itertools

from hypothesis import strategies as st

from covey.language.automata.compiling import compile_plan
from covey.language.automata.plan import Group, Plan, Step, Wait
from covey.language.query import Query, Thing


def find(name):
    return Step(name=name, said=f"find the {name}", query=Query(target=Thing(name=name)))


def group(order, *parts):
    return Group(order=order, parts=[find(p) if isinstance(p, str) else p for p in parts])


def then(*parts):
    return group("sequence", *parts)


def any_order(*parts):
    return group("any_order", *parts)


def either(*parts):
    return group("either", *parts)


def until(meanwhile, end):
    return group("until", meanwhile, end)


def automaton_of(body):
    return compile_plan(Plan(body=body))


BELL, HOME = Wait(event="bell"), Step(name="home", said="everyone go home")


@st.composite
def flows(draw, orders=("sequence", "any_order", "either", "until"), waits=True):
    """Of 2 to 7 steps and waits, each with its own name."""
    numbers = itertools.count()

    def flow(size):
        if size > 1:
            first = draw(st.integers(1, size - 1))
            return group(draw(st.sampled_from(orders)), flow(first), flow(size - first))
        if waits and draw(st.integers(0, 4)) == 4:
            return Wait(event=f"bell{next(numbers)}")
        return find(f"thing{next(numbers)}")

    return flow(draw(st.integers(2, 7)))


def event_of(leaf):
    return leaf.event if isinstance(leaf, Wait) else f"done:{leaf.name}"


def finished_at(flow, events, since=-1):
    """When `events` first satisfy the plan, counting only those after `since`, or else None."""
    if not isinstance(flow, Group):
        times = (t for t, event in enumerate(events) if t > since and event == event_of(flow))
        return next(times, None)
    if flow.order == "sequence":
        for part in flow.parts:
            since = None if since is None else finished_at(part, events, since)
        return since
    times = [finished_at(part, events, since) for part in flow.parts]
    if flow.order == "until":
        return times[-1]
    if flow.order == "either":
        return min((time for time in times if time is not None), default=None)
    return None if None in times else max(times)


def standing(events):
    """Without the finds that are later undone."""
    return [e for time, e in enumerate(events) if f"un{e}" not in events[time:]]
