"""`covey agent`."""

from pathlib import Path
from typing import Annotated

import typer


def agent(
    path: Annotated[Path, typer.Argument(metavar="ROBOT.toml", help="The robot's config.")],
) -> None:
    """Run one robot."""
    import asyncio

    from covey.agent.config import load_config
    from covey.agent.shell import run_agent
    from covey.comms.zenoh_transport import ZenohTransport
    from covey.deploy.link import connect_body
    from covey.deploy.run_folder import claim_folder

    config, goals = load_config(path)
    team = config.team
    transport = ZenohTransport(team.name, config.name, team.listen, team.connect)
    out = claim_folder(path.parent / config.out, option=f"{path}: out") if config.out else None
    if config.perception.device != "body":
        from covey.models.fetch import prepare_models

        prepare_models()  # here, where Ctrl-C can interrupt a long download
    asyncio.run(run_agent(config, goals, transport, connect_body(config), out))
