"""How an operator's command reaches a team: by the `[team]` table of any config."""

import re
import secrets
from collections.abc import AsyncIterator, Collection
from contextlib import asynccontextmanager
from pathlib import Path
from typing import TYPE_CHECKING

from pydantic import ConfigDict

from covey.agent.config import Team, read_settings
from covey.agent.team_link import connect_team
from covey.comms.authority import Role, member_in
from covey.comms.keys import Keys, load_keys, seat_of
from covey.comms.records import Stream
from covey.comms.replica import Replica
from covey.coordination.notes import Stop
from covey.core.errors import InputError
from covey.core.paths import beside
from covey.core.robot import Settings
from covey.team.herald import proclaim
from covey.team.whereabouts import config_in

if TYPE_CHECKING:
    from covey.team.visit import Visit

_ANY_ADDRESS = re.compile(r"/(0\.0\.0\.0|\[::\]):")


class _AnyConfig(Settings):
    """A robot's own will do."""

    model_config = ConfigDict(extra="ignore")

    team: Team


@asynccontextmanager
async def visiting(
    path: Path,
    keys_folder: Path | None,
    timeout_s: float,
    stop: Stop | None = None,
    streams: Collection[Stream] = (Stream.BOARD,),
) -> AsyncIterator["Visit"]:
    """A visit that has caught up with the team's board. A `stop` goes out before all else."""
    team, keys = read_team(path, keys_folder)
    name = seat_of(keys.name if keys else "operator")
    replica = Replica(name, secrets.randbits(63), team.budget_bytes_per_s, keys, streams)
    async with connect_team(team, name, keys) as transport:
        if stop:
            await proclaim(stop, team, replica, transport, timeout_s)
        from covey.team.visit import Visit  # slow to import

        visit = Visit(team, replica, transport, timeout_s)
        await visit.catch_up()
        yield visit


def read_team(path: Path, keys_folder: Path | None) -> tuple[Team, Keys | None]:
    """How an operator would join. It calls nobody."""
    path = config_in(path)
    config = read_settings(path, _AnyConfig)
    return dialling(config.team), _keys(path, config, keys_folder)


def dialling(team: Team) -> Team:
    """A visitor calls the robot where that listens, and takes no port of its own."""
    here = tuple(_ANY_ADDRESS.sub("/localhost:", endpoint) for endpoint in team.listen)
    return team.model_copy(update={"listen": (), "connect": (*here, *team.connect)})


def _keys(path: Path, config: _AnyConfig, given: Path | None) -> Keys | None:
    if not (folder := given or (config.team.keys and beside(path, config.team.keys))):
        return None
    keys = load_keys(folder, team=config.team.name)
    if member_in(folder).role is not Role.OPERATOR:
        raise InputError(
            f"The keys in {folder} are a robot's, and two members cannot share a name. Make an "
            "operator's with `covey keys add --operator NAME`, and give their folder with --keys."
        )
    return keys
