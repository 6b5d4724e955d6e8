"""The transport that a config's `[team]` table asks for."""

from contextlib import AbstractAsyncContextManager

from covey.agent.config import Team
from covey.comms.transport import Transport
from covey.comms.zenoh_transport import ZenohTransport


def connect_team(team: Team, name: str) -> AbstractAsyncContextManager[Transport]:
    return ZenohTransport(team.name, name, team.listen, team.connect, team.multicast)
