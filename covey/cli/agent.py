"""`covey agent`."""

from pathlib import Path
from typing import Annotated

import typer

from covey.core.errors import InputError


def agent(
    path: Annotated[Path, typer.Argument(metavar="ROBOT.toml", help="The robot's config.")],
) -> None:
    """Run one robot."""
    import asyncio
    import secrets

    from covey.agent.config import Hardware
    from covey.agent.loading import load_config
    from covey.agent.startup import run_agent
    from covey.agent.team_link import connect_team
    from covey.cli.leaving import leaving_promptly
    from covey.comms.interference import Interference, Probe
    from covey.comms.keys import load_keys
    from covey.comms.replica import Replica
    from covey.core.paths import beside
    from covey.deploy.bodies import body_settings
    from covey.deploy.hardware.body import connect_hardware
    from covey.deploy.link import connect_body

    config, goals = load_config(path)
    try:
        if isinstance(config.body, Hardware):
            body_settings(config.body)  # a mistake shows before the models load
        keys = None
        if config.team.keys is not None:
            keys = load_keys(beside(path, config.team.keys), config.name, config.team.name)
        connection = connect_team(config.team, config.name, keys)
    except InputError as error:
        raise InputError(f"{path}: {error}") from None
    replica = Replica(config.name, secrets.randbits(63), config.team.budget_bytes_per_s, keys)
    interference = Interference()
    team = interference.around(connection)
    body = (
        connect_hardware(config, path)
        if isinstance(config.body, Hardware)
        else connect_body(config, Probe(replica, interference))
    )
    state = beside(path, config.state or config.name)
    needs_models = config.perception.device != "body" and not config.arena
    if needs_models and not isinstance(config.body, Hardware):
        from covey.models.fetch import prepare_models

        # Here, where Ctrl-C can interrupt a long download.
        prepare_models(config.perception.detector, config.perception.device)
    with leaving_promptly():
        asyncio.run(run_agent(config, goals, replica, team, body, state))
