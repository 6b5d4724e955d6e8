"""`covey agent`."""

from pathlib import Path
from typing import Annotated

import typer


def agent(
    path: Annotated[Path, typer.Argument(metavar="ROBOT.toml", help="The robot's config.")],
) -> None:
    """Run one robot."""
    import asyncio
    import secrets

    from covey.agent.config import load_config
    from covey.agent.shell import run_agent
    from covey.comms.interference import Interference
    from covey.comms.replica import Replica
    from covey.deploy.link import connect_body
    from covey.deploy.team_link import connect_team

    config, goals = load_config(path)
    replica = Replica(config.name, secrets.randbits(63), config.team.budget_bytes_per_s)
    interference = Interference()
    team = interference.around(connect_team(config.team, config.name))
    state = path.parent / (config.state or config.name)
    state.mkdir(parents=True, exist_ok=True)
    if config.perception.device != "body":
        from covey.models.fetch import prepare_models

        prepare_models()  # here, where Ctrl-C can interrupt a long download
    asyncio.run(run_agent(config, goals, replica, team, connect_body(config), state))
