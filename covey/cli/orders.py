"""`covey stop` and `covey resume`."""

import logging
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from covey.cli.answers import insist, print_answers
from covey.cli.reaching import (
    CONFIG_HELP,
    Json,
    Keys,
    Timeout,
    config_first,
    robot_names,
    team_config,
)
from covey.cli.stopping import Stopping, say_armed
from covey.core.errors import CoveyError, InputError

if TYPE_CHECKING:
    from covey.team.orders import Answer

_log = logging.getLogger(__name__)

OTHER_STOPS = (
    "If a robot may be moving, press its emergency stop, press Ctrl-C in its agent's terminal, or "
    "run `sudo systemctl stop covey-NAME` on it."
)
_MAY_MOVE = "may still be moving"

Whom = Annotated[
    list[str] | None,
    typer.Argument(metavar="[CONFIG] [ROBOT]...", help=f"By default, all robots. {CONFIG_HELP}"),
]


def stop(
    whom: Whom = None,
    keys: Keys = None,
    timeout: Timeout = 10.0,
    as_json: Json = False,
    armed: Annotated[
        bool, typer.Option("--armed", help="Connect now, and stop when Enter is pressed.")
    ] = False,
) -> None:
    """Stop a live team, or some of its robots, until `covey resume`."""
    config, names = _read(whom)
    stopping = Stopping(config, names)
    stopping.give_on_enter() if armed else stopping.give()

    import asyncio

    try:
        visit, answers = asyncio.run(stopping.announce(keys, timeout))
    except CoveyError as error:
        if not (robot := stopping.own_robot):
            raise
        if not stopping.given.is_set():
            _log.warning("%s", error)
            say_armed(f"{robot}, by its state folder, if it is running")
            stopping.given.wait()
        if not stopping.is_taken_here(timeout):
            _log.warning("%s did not take the stop from its state folder either.", robot)
            raise
        _report_own(robot, names, error, as_json)
        return

    from covey.team.orders import check_names

    print_answers(answers, as_json, order="stop")
    check_names(visit, names)
    insist(answers, _MAY_MOVE)


def _report_own(robot: str, names: tuple[str, ...], error: CoveyError, as_json: bool) -> None:
    """Only the robot on this computer was reached. `error` is why the team was not."""
    from covey.coordination.notes import STOPPED
    from covey.team.orders import Answer

    answers = [
        Answer(name, name == robot, STOPPED if name == robot else None)
        for name in sorted(names or [robot])
    ]
    print_answers(answers, as_json, order="stop")
    insist(answers, _MAY_MOVE)
    if not names:
        unheard = f"{robot} passes the stop on, but no teammate's answer could be heard."
        if not isinstance(error, InputError):
            raise CoveyError(f"{unheard} Check that [team] matches their configs.")
        _log.warning("%s %s", unheard, error)


def resume(
    whom: Whom = None,
    keys: Keys = None,
    timeout: Timeout = 10.0,
    as_json: Json = False,
) -> None:
    """Let a live team work, or some of its robots, after a start, a stop, a home or a send."""
    config, names = _read(whom)

    import asyncio

    from covey.agent.duty import NOT_STARTED, TRIAL_ENDED
    from covey.coordination.notes import STOPPED
    from covey.team import orders
    from covey.team.operator import visiting

    async def run() -> "list[Answer]":
        async with visiting(config, keys, timeout) as visit:
            return (await orders.resume(visit, names)).answers

    answers = asyncio.run(run())
    print_answers(answers, as_json, order="resume")
    insist(answers, "may yet obey it. To be sure that none moves, run `covey stop`")
    if any(each.paused == TRIAL_ENDED for each in answers):
        _log.warning("The trial has ended. Only `covey trial start` puts its robots back to work.")
    if held := [each.robot for each in answers if each.paused in (STOPPED, NOT_STARTED)]:
        raise CoveyError(
            f"{', '.join(held)} had a stop that this resume did not know of. If nobody has just "
            "given one, run `covey resume` again."
        )


def _read(whom: list[str] | None) -> tuple[Path, tuple[str, ...]]:
    config, words = config_first(whom)
    names = robot_names(words)
    return team_config(config), names
