"""Which goal an operator means."""

from collections.abc import Callable, Sequence
from difflib import get_close_matches
from pathlib import PurePath

from covey.core.errors import InputError
from covey.core.goals import thing_asked
from covey.core.text import tidied
from covey.team.snapshot import GoalState


def goal_named(given: str, goals: Sequence[GoalState]) -> GoalState:
    """By its id, its words or its photo's file name. It never picks one of several."""
    text = tidied(given)
    if by_id := next((goal for goal in goals if goal.id == text), None):
        return by_id
    closest_first: list[Callable[[GoalState], bool]] = [
        lambda goal: goal.text == text,
        lambda goal: goal.kind == "photo" and goal.text == PurePath(text).name,
        lambda goal: thing_asked(goal.text) == thing_asked(text),
    ]
    wanted = [goal for goal in goals if goal.status != "cancelled"]
    for among in (wanted, goals):
        for fits in closest_first:
            match [goal for goal in among if fits(goal)]:
                case [only]:
                    return only
                case [_, *_] as several:
                    listed = ", ".join(f"{goal.id} ({goal.status})" for goal in several)
                    raise InputError(f"{text!r} fits several goals: {listed}. Give one's id.")
    names = [name for goal in goals for name in (goal.id, goal.text)]
    close = get_close_matches(text, names, n=1)
    remedy = f"Did you mean {close[0]!r}?" if close else "`covey goal list` shows them all."
    raise InputError(f"The team has no goal {text[:80]!r}. {remedy}")
