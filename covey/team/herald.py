"""Getting a stop on the air at once. It imports little, since loading the rest takes a second."""

import asyncio

from covey.agent.config import Team
from covey.comms.keys import member_of
from covey.comms.records import Stream
from covey.comms.replica import Replica
from covey.comms.transport import Transport
from covey.coordination.notes import Stop, encode
from covey.core.errors import CoveyError

_REPEAT_S = 0.05
_LINKS_UP_S = 0.6  # by when those to the other robots in reach should be too


def robots_in_reach(replica: Replica, now_s: float) -> list[str]:
    """Through a broker, other consoles are neighbours too."""
    return [name for name in replica.neighbours(now_s) if member_of(name) == name]


async def proclaim(
    stop: Stop, team: Team, replica: Replica, transport: Transport, timeout_s: float
) -> None:
    """Repeat it until a robot is heard, since what is sent before a link is up is lost."""
    replica.write(Stream.BOARD, f"{team.mission}//{stop.note}/{stop.id}", encode(stop))
    clock = asyncio.get_running_loop().time
    began_s = clock()
    cry = replica.poll(clock())  # a heartbeat with our credential, and the stop
    while (since_s := clock() - began_s) < timeout_s or robots_in_reach(replica, clock()):
        for message in transport.drain():
            replica.receive(message, clock())
        is_linked = bool(robots_in_reach(replica, clock()))
        for packet in cry:
            transport.send(packet)
        await asyncio.sleep(_REPEAT_S)
        if is_linked and since_s >= _LINKS_UP_S:
            return
    raise CoveyError(
        f"NO ROBOT WAS STOPPED: none of the team {team.name!r} answered within {timeout_s:g} s. "
        "Use the emergency stop. Then check that one is in reach and has finished starting, and "
        "that [team] matches its config."
    )
