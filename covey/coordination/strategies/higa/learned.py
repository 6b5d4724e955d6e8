"""The assigner that is a network, and the strategy that has one."""

from dataclasses import dataclass
from pathlib import Path

from covey.coordination.briefing import Briefed, Briefing
from covey.coordination.strategies.higa.assigners import decode
from covey.coordination.strategies.higa.hierarchy import Hierarchy
from covey.coordination.strategies.higa.legs import Legs
from covey.coordination.strategies.higa.tokens import observed
from covey.core.arrays import Ints
from covey.models.assigner import Network
from covey.models.shipped import SHIPPED


@dataclass(frozen=True)
class Learned:
    network: Network

    def __call__(self, legs: Legs) -> Ints:
        return decode(legs, self.network.scores_m(observed(legs)))


class Higa(Hierarchy, Briefed):
    """`shipped` names its weights, unless the robot's config has its own."""

    def __init__(self, shipped: str) -> None:
        super().__init__(Learned(Network.read(SHIPPED / shipped)))

    def brief(self, briefing: Briefing) -> None:
        super().brief(briefing)
        if own := briefing.tactics.higa_weights:
            self._assign = Learned(Network.read(Path(own)))
