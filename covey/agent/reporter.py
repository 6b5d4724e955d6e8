"""All that a robot tells operators. It only reads the mind's parts, so it changes no decision."""

from collections.abc import Sequence

from covey.agent.config import RobotConfig
from covey.agent.decision import Status
from covey.agent.knowledge import Knowledge
from covey.agent.radio import Radio
from covey.coordination.notes import Intent
from covey.coordination.search import Search
from covey.core.sensors import Observation, Rig
from covey.perception.jobs import Job, Result


class Reporter:
    """It serves one mission in one frame."""

    def __init__(
        self, config: RobotConfig, rig: Rig, radio: Radio, knowledge: Knowledge, search: Search
    ) -> None:
        pass

    def sense(self, observation: Observation) -> None:
        pass

    def accept(self, results: Sequence[Result]) -> None:
        pass

    def tell(
        self, now_s: float, intent: Intent | None, status: Status, jobs: Sequence[Job]
    ) -> None:
        pass
