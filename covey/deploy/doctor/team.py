"""Whether the keys are good, and which teammates can be heard. It only listens."""

import asyncio
import time
from collections.abc import Iterator
from pathlib import Path

from covey.agent.config import RobotConfig, Team
from covey.agent.team_link import connect_team
from covey.comms.keys import Keys, load_keys
from covey.comms.notary import Notary, Unsigned
from covey.comms.wire import MalformedError
from covey.core.errors import InputError
from covey.core.paths import beside
from covey.deploy.doctor.findings import Check, Finding
from covey.team.operator import dialling

_POLL_S = 0.05


def check_team(config: RobotConfig, path: Path, listen_s: float) -> Iterator[Finding]:
    team, keys = config.team, None
    try:
        if team.keys is not None:
            keys = load_keys(beside(path, team.keys), config.name, team.name)
        connect_team(team, config.name, keys)
    except InputError as error:
        yield Check("keys").raised(error)
        yield Check("peers").skipped("keys, and a [team] that fits them")
        return
    yield _keys(team, keys)
    yield from Check("peers").shielded(_peers(config, keys, listen_s))


def _keys(team: Team, keys: Keys | None) -> Finding:
    check = Check("keys")
    if keys:
        return check.ok(f"They are those of {keys.name}, in the team {team.name!r}.")
    if team.insecure:
        return check.warning(
            "It has none, so anyone on the network can give it goals.",
            "Make keys with `covey keys init`, set team.keys, and remove team.insecure.",
        )
    return check.ok("None are needed, since the team stays on this machine.")


def _peers(config: RobotConfig, keys: Keys | None, listen_s: float) -> Iterator[Finding]:
    check, team = Check("peers"), config.team
    try:
        heard, refusal = asyncio.run(_overhear(team, config.name, keys, listen_s))
    except InputError as error:
        # The port may be taken by this robot's own agent.
        heard, refusal = asyncio.run(_overhear(dialling(team), config.name, keys, listen_s))
        if config.name not in heard:
            raise InputError(f"{error} If the agent has it and is still starting, wait.") from None
    own = " This robot's agent is running." if config.name in heard else ""
    if refusal:
        yield check.failed(f"A message was refused: {refusal}.", refusal.remedy)
    elif others := sorted(heard - {config.name}):
        yield check.ok(f"It hears {', '.join(others)}.{own}")
    elif team.connect or team.multicast or team.broker:
        yield check.warning(
            f"No teammate was heard in {listen_s:g} s.{own}",
            "If one is running, compare team.name, the addresses and authority.pem on both, and "
            "open the port in their firewalls.",
        )
    else:
        yield check.ok(f"It calls no teammate, and none called it.{own}")


async def _overhear(
    team: Team, name: str, keys: Keys | None, listen_s: float
) -> tuple[set[str], MalformedError | None]:
    """Who sent anything, and why the last bad message was refused."""
    notary, heard, refusal = Notary(keys) if keys else Unsigned(), set(), None
    async with connect_team(team, name, keys) as transport:
        end_s = time.monotonic() + listen_s
        while time.monotonic() < end_s:
            await asyncio.sleep(_POLL_S)
            for data in transport.drain():
                try:
                    if envelope := notary.decode(data):
                        heard.add(envelope.sender)
                except MalformedError as error:
                    refusal = error
    return heard, refusal
