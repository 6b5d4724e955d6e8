"""`covey home` and `covey send`."""

import logging
import math
from collections.abc import Awaitable
from typing import TYPE_CHECKING, Annotated

import typer

from covey.cli.answers import insist, print_answers
from covey.cli.numbers import numbers_in
from covey.cli.orders import Whom
from covey.cli.reaching import (
    CONFIG_HELP,
    Json,
    Keys,
    Timeout,
    config_first,
    robot_names,
    with_team,
)
from covey.core.errors import InputError

if TYPE_CHECKING:
    from covey.team import Team
    from covey.team.snapshot import OrderState

_log = logging.getLogger(__name__)


def home(
    whom: Whom = None, keys: Keys = None, timeout: Timeout = 10.0, as_json: Json = False
) -> None:
    """Send a live team, or some of its robots, to where they started, until `covey resume`."""
    config, words = config_first(whom)
    names = robot_names(words)
    with_team(config, keys, timeout, lambda team: _report(team, team.home(*names), as_json))


def send(
    words: Annotated[
        list[str],
        typer.Argument(
            metavar="[CONFIG] ROBOT X,Y",
            help=f"The point is in metres, as `covey status` gives places. {CONFIG_HELP}",
        ),
    ],
    frame: Annotated[
        str | None,
        typer.Option(metavar="NAME", help="The point's. By default, that of `covey status`."),
    ] = None,
    keys: Keys = None,
    timeout: Timeout = 10.0,
    as_json: Json = False,
) -> None:
    """Send a robot to a point, where it stays until `covey resume`."""
    config, words = config_first(words)
    if mistyped := next((word for word in words if word.startswith("--")), None):
        raise InputError(f"There is no option {mistyped}. See `covey send --help`.")
    if len(words) < 2:
        raise InputError("Give a robot and a point, as in `covey send r0 4.5,-2`.")
    [robot], to = robot_names(words[:1]), _point(" ".join(words[1:]))
    with_team(config, keys, timeout, lambda t: _report(t, t.send(robot, to, frame), as_json))


def _point(text: str) -> tuple[float, float]:
    numbers = numbers_in(text)
    if len(numbers) != 2 or not all(map(math.isfinite, numbers)):
        raise InputError(f"{text!r} is not a point. Give X,Y in metres, such as 4.5,-2.")
    return numbers[0], numbers[1]


async def _report(team: "Team", giving: "Awaitable[OrderState]", as_json: bool) -> None:
    from covey.agent.duty import NOT_STARTED
    from covey.coordination.notes import STOPPED
    from covey.team.orders import Answer

    order = await giving
    robots = team.snapshot().robots
    paused = {each.name: each.paused for each in robots if each.name in order.acknowledged}
    answers = [
        Answer(name, name in order.acknowledged, paused.get(name))
        for name in sorted((*order.acknowledged, *order.unacknowledged))
    ]
    print_answers(answers, as_json, order.progress, order=order.kind)
    if held := ", ".join(name for name, why in paused.items() if why in (STOPPED, NOT_STARTED)):
        _log.warning("This starts no stopped robot. `covey resume` lets %s go.", held)
    insist(answers, "may yet obey it")
