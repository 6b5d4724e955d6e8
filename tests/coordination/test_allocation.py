from hypothesis import given, settings
from hypothesis import strategies as st

from covey.coordination.allocation import may_take
from covey.coordination.intents import Bid

COSTS = st.sampled_from([0.0, 2.0, 2.01, 3.4, 3.5, 9.0])


def bid(cost_m, target=(0, 0), goal_id=None):
    return Bid(target=target, stand=target, cost_m=cost_m, goal_id=goal_id)


@settings(derandomize=True)
@given(COSTS, COSTS, COSTS, COSTS, st.sampled_from([None, "g0"]))
def test_exactly_one_of_two_bidders_keeps_the_work(a_said, b_said, a_now, b_now, goal_id):
    a, b = bid(a_said, goal_id=goal_id), bid(b_said, goal_id=goal_id)
    a_keeps = may_take("a", bid(a_now, goal_id=goal_id), a, {"b": b})
    b_keeps = may_take("b", bid(b_now, goal_id=goal_id), b, {"a": a})
    assert a_keeps != b_keeps
    assert a_keeps == (a_said <= b_said)


def test_work_is_taken_over_only_by_a_robot_that_is_much_nearer():
    assert not may_take("a", bid(4.0), None, {"b": bid(5.0)})
    assert may_take("a", bid(3.0), None, {"b": bid(5.0)})


def test_a_goal_has_one_pursuer_wherever_its_candidates_are():
    held = {"b": bid(1.0, (9, 9), "g0")}
    assert not may_take("a", bid(5.0, (0, 0), "g0"), None, held)
    assert may_take("a", bid(5.0, (9, 9), "g1"), None, held)
    assert may_take("a", bid(5.0, (9, 9)), None, held)
