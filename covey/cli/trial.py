"""`covey trial start` and `covey trial end`."""

import sys
from collections.abc import Awaitable, Callable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from covey.cli.answers import print_answers
from covey.cli.help import Commands
from covey.cli.reaching import CONFIG_HELP, Config, Json, Keys, Timeout, config_first, team_config
from covey.core.errors import CoveyError, InputError
from covey.core.text import shown

if TYPE_CHECKING:
    from covey.team.orders import Receipt
    from covey.team.visit import Visit

trial = Commands("Begin or end a field trial on a live team.")


@trial.command()
def start(
    words: Annotated[
        list[str] | None,
        typer.Argument(metavar="[CONFIG] [NAME]", help=f"By default, trial-N. {CONFIG_HELP}"),
    ] = None,
    name: Annotated[str | None, typer.Option("--name", hidden=True)] = None,
    keep_map: Annotated[
        bool, typer.Option("--keep-map", help="Begin with the map and the objects so far.")
    ] = False,
    repositioned: Annotated[
        bool,
        typer.Option(
            "--repositioned",
            help="The robots were carried: each is on its start_pose, or aligns afresh.",
        ),
    ] = False,
    keys: Keys = None,
    timeout: Timeout = 10.0,
    as_json: Json = False,
) -> None:
    """Begin a new trial, with no goals and an empty map. The robots keep the old one's data."""
    from covey.team import trials

    config, names = config_first(words)
    names += [] if name is None else [name]
    if len(names) > 1:
        raise InputError(
            f"A trial has one name, not {names}. Give CONFIG first, and then the name."
        )

    def give(visit: "Visit") -> "Awaitable[Receipt]":
        return trials.start(visit, next(iter(names), None), keep_map, repositioned)

    _order(give, "begun", team_config(config), keys, timeout, as_json)


@trial.command()
def end(
    config: Config = None, keys: Keys = None, timeout: Timeout = 10.0, as_json: Json = False
) -> None:
    """Halt the work until the next trial. What the robots drive after this does not count."""
    from covey.team import trials

    _order(trials.end, "ended", team_config(config), keys, timeout, as_json)


def _order(
    give: "Callable[[Visit], Awaitable[Receipt]]",
    done: str,
    config: Path,
    keys: Path | None,
    timeout_s: float,
    as_json: bool,
) -> None:
    import asyncio

    from covey.coordination.notes import Trial, TrialEnd
    from covey.team.operator import visiting

    async def run() -> "Receipt":
        async with visiting(config, keys, timeout_s) as visit:
            return await give(visit)

    order, answers, _ = asyncio.run(run())
    assert isinstance(order, Trial | TrialEnd)
    print_answers(answers, as_json, order=order.note, trial=order.mission)
    if not any(answer.acknowledged for answer in answers):
        raise CoveyError(
            f"No robot acknowledged it, so {order.mission} may not have {done}. Move closer to "
            "one, and see which trial `covey status` shows."
        )
    say = f"{order.mission} has {done}."
    if silent := ", ".join(answer.robot for answer in answers if not answer.acknowledged):
        risk = "" if isinstance(order, Trial) else ", and may be moving until then"
        say += f" {shown(silent)} will learn of it from any teammate that comes within reach{risk}."
    if isinstance(order, Trial):
        say += f" Add its goals{', then run `covey resume`' * any(a.paused for a in answers)}."
    print(say, file=sys.stderr if as_json else sys.stdout)
    if silent and isinstance(order, TrialEnd):
        raise typer.Exit(1)
