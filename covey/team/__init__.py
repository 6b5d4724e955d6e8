"""Join a live team from Python: see docs/python.md. The team works the same without an operator."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from covey.core.errors import CoveyError, InputError
    from covey.team.archive import Archive
    from covey.team.handle import Team, join
    from covey.team.plan_states import PlanState, StepState
    from covey.team.questions import CandidateState
    from covey.team.snapshot import (
        ClaimState,
        Distribution,
        GoalState,
        ObjectState,
        OrderState,
        RobotState,
        Snapshot,
        TeamMap,
    )

__all__ = [
    "Archive",
    "CandidateState",
    "ClaimState",
    "CoveyError",
    "Distribution",
    "GoalState",
    "InputError",
    "ObjectState",
    "OrderState",
    "PlanState",
    "RobotState",
    "Snapshot",
    "StepState",
    "Team",
    "TeamMap",
    "join",
]

_HOMES = {
    "Archive": "covey.team.archive",
    "CandidateState": "covey.team.questions",
    "CoveyError": "covey.core.errors",
    "InputError": "covey.core.errors",
    "PlanState": "covey.team.plan_states",
    "StepState": "covey.team.plan_states",
    "Team": "covey.team.handle",
    "join": "covey.team.handle",
}

if not TYPE_CHECKING:  # or a checker would let any misspelt name pass

    def __getattr__(name: str) -> object:
        """Each is loaded when it is asked for, so that `covey stop` starts quickly."""
        if name not in __all__:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return getattr(import_module(_HOMES.get(name, "covey.team.snapshot")), name)
