"""GoalVLM (arXiv:2603.18210). docs/vlm.md says where this differs from the paper."""

import math
from collections.abc import Sequence

import numpy as np

from covey.coordination.strategies.advised import (
    ASK_AGAIN_S,
    Advised,
    Ratings,
    Steps,
    distinct,
    free_frontiers,
    plain_score,
)
from covey.coordination.strategies.goalvlm.chain import Scene, rate, read_scene
from covey.coordination.strategies.goalvlm.values import ValueMap, utilities
from covey.coordination.strategies.rivals import continuation
from covey.coordination.strategy import Outlook, Prospect
from covey.core.goals import Goal

_MOST_FRONTIERS = 4
_SAME_SCENE_M = 1.5
_THIS_PLACE_M = 2.5  # by path, to where a frontier is looked at from


class GoalVlm(Advised):
    """Robots pick in turn, since each leaves alone what a teammate has announced."""

    def __init__(self) -> None:
        super().__init__()
        self._values = ValueMap()
        self._scene: Scene | None = None
        self._goals: set[Goal] = set()  # that the values and the scene were judged for

    def options(self, outlook: Outlook) -> Sequence[Prospect]:
        return free_frontiers(outlook)

    def consult(self, options: Sequence[Prospect], goals: Sequence[Goal]) -> Steps[Ratings]:
        if not self._goals.issuperset(goals):
            self._values, self._scene, self._goals = ValueMap(), None, set(goals)
        if self.briefing.keyframes and not self._is_scene_known():
            self._scene = yield from read_scene(self.briefing, goals)
            if self._scene is None:
                return None
            self._values.observe(self._scene.frames, float(self._scene.is_worth_searching))
        shortlist = self._shortlist(options)
        chances = yield from rate(self.briefing, goals, self._scene, shortlist)
        if chances is None:
            return None
        targets = [each.target for each in shortlist]
        scores = utilities(np.array(chances), *self._values.at(np.array(targets)))
        return dict(zip(targets, scores.tolist(), strict=True))

    def _is_scene_known(self) -> bool:
        scene, briefing = self._scene, self.briefing
        return (
            scene is not None
            and math.dist(scene.at, briefing.pose.xy) < _SAME_SCENE_M
            and abs(briefing.now_s - scene.time_s) < ASK_AGAIN_S
        )

    def _shortlist(self, options: Sequence[Prospect]) -> list[Prospect]:
        """The one in hand, and the large and near. The gate puts those of a dull place last."""
        held = self.heading and continuation(self.heading, options)
        is_dull = self._scene is not None and not self._scene.is_worth_searching

        def rank(frontier: Prospect) -> tuple[bool, bool, float]:
            is_gated = is_dull and frontier.cost_m < _THIS_PLACE_M
            return frontier is not held, is_gated, -plain_score(frontier)

        return distinct(sorted(options, key=rank))[:_MOST_FRONTIERS]
