"""Join a live team from Python: see docs/python.md. The team works the same without an operator."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from covey.coordination.plans import PlanStatus
    from covey.core.errors import CoveyError, InputError
    from covey.core.geometry import Box, Pose
    from covey.language.programs.programmer import Programmer
    from covey.models.chat import Chat
    from covey.team.archive import Archive
    from covey.team.handle import Team, join
    from covey.team.plan_states import PlanState, StepState
    from covey.team.plans import Plans
    from covey.team.questions import CandidateState
    from covey.team.snapshot import (
        ClaimState,
        Distribution,
        Frontier,
        GoalState,
        MapPiece,
        ObjectState,
        OrderState,
        RobotState,
        Snapshot,
        TeamMap,
    )

__all__ = [
    "Archive",
    "Box",
    "CandidateState",
    "Chat",
    "ClaimState",
    "CoveyError",
    "Distribution",
    "Frontier",
    "GoalState",
    "InputError",
    "MapPiece",
    "ObjectState",
    "OrderState",
    "PlanState",
    "PlanStatus",
    "Plans",
    "Pose",
    "Programmer",
    "RobotState",
    "Snapshot",
    "StepState",
    "Team",
    "TeamMap",
    "join",
]

_HOMES = {
    "Archive": "covey.team.archive",
    "Box": "covey.core.geometry",
    "CandidateState": "covey.team.questions",
    "Chat": "covey.models.chat",
    "CoveyError": "covey.core.errors",
    "InputError": "covey.core.errors",
    "PlanState": "covey.team.plan_states",
    "PlanStatus": "covey.coordination.plans",
    "Plans": "covey.team.plans",
    "Pose": "covey.core.geometry",
    "Programmer": "covey.language.programs.programmer",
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
