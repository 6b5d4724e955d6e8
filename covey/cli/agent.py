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
    from covey.deploy.link import connect_body
    from covey.deploy.run_folder import claim_folder

    config, goals = load_config(path)
    out = claim_folder(path.parent / config.out, option=f"{path}: out") if config.out else None
    asyncio.run(run_agent(config, goals, connect_body(config), out))
