"""The strategy: assign the whole team on one's own copy of the state, and do one's own part.

Copies differ. Where two robots take one piece of work, the bids settle it. Where each gives it to
the other, the one that tires of waiting first assigns without its teammate.
"""

from collections.abc import Mapping

from covey.coordination.strategies.higa.assigners import REST, Assigner
from covey.coordination.strategies.higa.legs import legs_in
from covey.coordination.strategy import Outlook, Peer, Prospect

_PATIENCE_S = 2.0


class Hierarchy:
    def __init__(self, assign: Assigner) -> None:
        self._assign = assign
        self._awaited_since_s: dict[str, float] = {}
        self.scores: Mapping[Prospect, float] = {}

    def choose(self, outlook: Outlook) -> Prospect | None:
        self.scores = {}
        if (legs := legs_in(outlook, self._helpers(outlook))) is None:
            return None
        assigned = self._assign(legs).tolist()
        for robot, goal in zip(legs.robots, assigned, strict=True):
            if goal != REST and not robot.busy:
                self._awaited_since_s.setdefault(robot.name, outlook.now_s)
            else:
                self._awaited_since_s.pop(robot.name, None)
        if (goal := assigned[legs.own]) == REST:
            return None
        self.scores = dict(zip(legs.prospects, legs.values[legs.own, goal].tolist(), strict=True))
        return legs.prospects[int(legs.ends[legs.own, goal])]

    def _helpers(self, outlook: Outlook) -> list[Peer]:
        """The teammates, less those that stay idle although there is work for them."""

        def is_willing(peer: Peer) -> bool:
            since_s = self._awaited_since_s.get(peer.name, outlook.now_s)
            return peer.busy or abs(outlook.now_s - since_s) < _PATIENCE_S

        willing = list(filter(is_willing, outlook.peers))
        is_stalled = len(willing) < len(outlook.peers) and not any(peer.busy for peer in willing)
        return [] if is_stalled else willing  # to wait for each in turn would end the search
