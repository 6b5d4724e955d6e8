"""The parts of a mind that only some strategies have. Each is imported only where it is used."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

from covey.agent.knowledge import Knowledge
from covey.coordination.board import Board
from covey.coordination.counsel import Counsel
from covey.coordination.search import Search
from covey.coordination.strategies.rivals import Lavira
from covey.coordination.strategies.touring import Touring
from covey.coordination.strategy import Strategy
from covey.coordination.tactics import Tactics
from covey.core.sensors import Rig

if TYPE_CHECKING:
    from covey.agent.lavira import Navigator
    from covey.coordination.last_check import LastCheck


def navigator_for(
    strategy: Strategy, ids: Iterator[str], known: Knowledge, search: Search, rig: Rig
) -> "Navigator | None":
    if not (isinstance(strategy, Lavira) and rig.eyes):
        return None
    from covey.agent.lavira import Navigator

    return Navigator(strategy.briefing, ids, known, search, rig)


def last_check_for(
    strategy: Strategy, tactics: Tactics, counsel: Counsel, board: Board
) -> "LastCheck | None":
    if not (isinstance(strategy, Touring) and tactics.last_check and counsel.has_model):
        return None
    from covey.coordination.last_check import LastCheck

    return LastCheck(counsel, board)
