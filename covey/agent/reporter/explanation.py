"""Why a robot does what it does, in a line."""

from collections.abc import Sequence

from covey.agent.decision import Status
from covey.coordination.approaches import Arriving
from covey.coordination.intents import Intent, Progress, Stage
from covey.coordination.notes import STOPPED
from covey.coordination.reports import line
from covey.coordination.search import GoalStatus, State
from covey.coordination.tasks import Steered, Task
from covey.core.goals import Goal

_NAMED_GOALS = 3
_NAME_CHARS = 48


def explain(intent: Intent | None, status: Status, task: Task | None, goals: Sequence[Goal]) -> str:
    if intent is None:
        return "Waiting for its first sensor readings."
    return line(under_orders(status, intent.errand) or _at_work(status, task, goals))


def under_orders(status: Status, errand: Progress | None) -> str | None:
    if status.paused == STOPPED:
        return "Stopped by an operator."
    if errand and errand.stage is not Stage.HELD:
        # Without the distance, which would make a new line of every step.
        how = {Stage.UNDER_WAY: "on its way", Stage.NO_WAY: "knows no way there"}
        where = "home" if status.returning else "to a place"
        return f"Sent {where} by an operator: {how.get(errand.stage, errand)}."
    if status.paused:
        return f"Standing still: {status.paused}."
    return status.returning and f"Going back to its start: {status.returning}."


def _at_work(status: Status, task: Task | None, goals: Sequence[Goal]) -> str:
    sought = _listed([goal for goal in goals if status.goals.get(goal.id) != GoalStatus.FOUND])
    match status.state:
        case State.GIVING_WAY:
            return "Making room for a teammate to pass."
        case State.STARTING:
            return "Looking around before it sets off."
        case State.STUCK:
            return "There is work left, but it knows no way to it. It keeps trying."
        case State.FINISHED if not goals:
            return "It has mapped all that it can reach, and waits for a goal."
        case State.FINISHED if sought:
            return f"It has searched all that it can reach, and has not found {sought}."
        case State.FINISHED:
            return "Every goal is found."
    if isinstance(task, Steered):
        return task.why
    if task:
        return _pursuing(task, task.goal) if task.goal else _searching(task, sought)
    return "Waiting: the work that is left is with teammates, or with its models."


def _pursuing(task: Task, goal: Goal) -> str:
    name = _named(goal)
    if isinstance(task, Arriving):
        return f"Going to the place {name} ({task.promise:.0%} likely)."
    if task.is_frontier and goal.kind == "place":
        return f"Exploring unseen space, for a way to {name}."
    if task.candidate is None:
        return f"Taking over {name} from a teammate that has fallen silent."
    if goal.kind == "place" and not task.candidate.probability:
        return f"Taking a closer look at a thing that {name} may be measured from."
    chance = f"{task.candidate.probability:.0%}"
    if task.needs_keyframe:
        return f"Taking a closer look at what may be {name} ({chance} so far)."
    where = "from afar, since no way leads nearer" if task.is_last_resort else "from close by"
    return f"Going to claim {name} ({chance} likely) {where}."


def _searching(task: Task, sought: str) -> str:
    purpose = f"to find {sought}" if sought else "to map it"
    if task.is_frontier:
        return f"Exploring unseen space, {purpose}."
    return f"Looking over a place that no camera has seen well, {purpose}."


def _listed(goals: Sequence[Goal]) -> str:
    names = [_named(goal) for goal in goals[:_NAMED_GOALS]]
    names += [f"{len(goals) - _NAMED_GOALS} more"] if len(goals) > _NAMED_GOALS else []
    return " and ".join(filter(None, (", ".join(names[:-1]), *names[-1:])))


def _named(goal: Goal) -> str:
    text = goal.text if len(goal.text) <= _NAME_CHARS else f"{goal.text[: _NAME_CHARS - 3]}..."
    if goal.kind != "photo":
        return f'"{text}"'
    return "the thing in a photo" if text == "photo" else f'the thing in "{text}"'
