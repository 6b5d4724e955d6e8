from functools import reduce

import msgpack
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from covey.language.automata.plan import Plan, PlanError, Step, Wait
from covey.language.query import Clause, Place, Query
from tests.language.automata.plans import (
    BELL,
    HOME,
    any_order,
    automaton_of,
    either,
    finished_at,
    flows,
    standing,
    then,
    until,
)

ERRAND = then("suitcase", any_order("printer", "chair"), HOME)
BRANCHES = then(either(then("a", "b"), then("c", "d")), "e")
SPOT = Step(
    name="spot", said="go left", query=Query(target=Place(clauses=[Clause(link="left of")]))
)


@pytest.mark.parametrize(
    ("flow", "events", "active"),
    [
        (ERRAND, "", "suitcase"),
        (ERRAND, "printer", "suitcase"),
        (ERRAND, "suitcase", "printer chair"),
        (ERRAND, "suitcase chair", "printer"),
        (ERRAND, "suitcase chair printer", "home"),
        (ERRAND, "suitcase chair printer undone:chair", "chair"),
        (ERRAND, "suitcase chair undone:suitcase", "suitcase"),
        (ERRAND, "suitcase chair undone:suitcase suitcase", "printer chair"),
        (ERRAND, "suitcase chair printer home undone:chair", "complete"),
        (BRANCHES, "a", "b c"),
        (BRANCHES, "a c d", "e"),
        (BRANCHES, "a c d undone:a", "e"),
        (BRANCHES, "a c d undone:d", "a d"),
        (then(until("door", BELL), HOME), "door", ""),
        (then(until("door", BELL), HOME), "door undone:door", "door"),
        (then(until("door", BELL), HOME), "bell", "home"),
        (then(until("door", BELL), HOME), "door bell undone:door", "home"),
        (then("a", BELL, "b"), "bell a", ""),
        (then(BELL, "a", BELL, "b"), "bell a bell", "b"),
        (either(then(BELL, "a"), then(BELL, "b")), "bell", "a b"),
    ],
)
def test_events_lead_to_the_steps_that_are_due(flow, events, active):
    automaton = automaton_of(flow)
    events = map(automaton.event_named, events.split())
    state = automaton.states[reduce(automaton.after, events, automaton.start)]
    assert (state.name if state.is_final else " ".join(state.active)) == active


def test_only_a_thing_can_be_taken_away():
    events = automaton_of(then("mop", SPOT, HOME, BELL)).events
    assert events == ["bell", "done:home", "done:mop", "done:spot", "undone:mop"]


@settings(max_examples=150, deadline=None, derandomize=True)
@given(flows(), st.data())
def test_a_walk_is_complete_just_when_it_satisfies_the_plan(flow, data):
    automaton = automaton_of(flow)
    forward = [event for event in automaton.events if not event.startswith("undone:")]
    events = data.draw(st.lists(st.sampled_from(forward), min_size=5, max_size=30))
    state = reduce(automaton.after, events, automaton.start)
    assert automaton.states[state].is_final == (finished_at(flow, events) is not None)


@settings(max_examples=150, deadline=None, derandomize=True)
@given(flows(), st.data())
def test_no_walk_completes_on_a_thing_that_was_taken_away(flow, data):
    automaton = automaton_of(flow)
    state, events = automaton.start, []
    while automaton.moves[state] and len(events) < 30:
        events.append(data.draw(st.sampled_from(list(automaton.moves[state]))))
        state = automaton.after(state, events[-1])
    if automaton.states[state].is_final:
        assert finished_at(flow, standing(events)) is not None


def test_nine_steps_in_any_order_are_the_most():
    assert len(automaton_of(any_order(*"abcdefghi")).states) == 512
    for count in (10, 32):
        with pytest.raises(PlanError, match="put some in sequence"):
            automaton_of(any_order(*(f"thing{n}" for n in range(count))))


def test_a_peers_plan_is_bounded_too():
    with pytest.raises(PlanError, match="up to 32 steps"):
        automaton_of(then(then(*[BELL] * 20), then(*[BELL] * 20)))
    with pytest.raises(PlanError, match="8 deep"):
        automaton_of(reduce(then, [Wait(event=f"e{n}") for n in range(10)]))
    with pytest.raises(PlanError, match="Two steps are named 'mop'"):
        automaton_of(then("mop", "mop"))


def test_a_plan_crosses_the_radio():
    plan = Plan(body=then(until(ERRAND, BELL), SPOT))
    assert Plan.decode(plan.encode()) == plan
    assert Plan.decode(plan.encode()).digest == plan.digest != Plan(body=ERRAND).digest
    assert len(plan.encode()) < 600


@pytest.mark.parametrize(
    "encoded",
    [
        b"",
        b"\xc1",
        b"\x91" * 5000,
        b"\0" * 40_000,
        msgpack.packb({"format": 2, "body": {"event": "bell"}}),
        msgpack.packb({"format": 1, "body": {"order": "either", "parts": []}}),
    ],
    ids=range(6),
)
def test_a_malformed_plan_is_a_value_error(encoded):
    with pytest.raises(ValueError):  # noqa: PT011 (each has its own message)
        Plan.decode(encoded)
