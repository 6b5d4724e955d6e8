"""The entry point, and the one place where errors become messages and exit statuses."""

import io
import logging
import os
import signal
import sys
from collections.abc import Callable
from typing import Annotated

import typer

from covey.cli.agent import agent
from covey.cli.align import align
from covey.cli.ask import ask
from covey.cli.bench import bench
from covey.cli.calibrate import calibrate
from covey.cli.collect import collect
from covey.cli.doctor import doctor
from covey.cli.errands import home, send
from covey.cli.event import event
from covey.cli.export import export
from covey.cli.goal import goal
from covey.cli.init import init
from covey.cli.keys import keys
from covey.cli.learn import learn
from covey.cli.leaving import leave
from covey.cli.logs import use_json_logs, use_plain_logs
from covey.cli.mission import mission
from covey.cli.models import models
from covey.cli.orders import OTHER_STOPS, resume, stop
from covey.cli.reaching import Command
from covey.cli.replay import replay
from covey.cli.say import say
from covey.cli.score import score
from covey.cli.sim import sim
from covey.cli.status import status
from covey.cli.trial import trial
from covey.cli.view import view
from covey.core.errors import CoveyError, InputError
from covey.core.text import shown

_log = logging.getLogger(__name__)

_TYPER_INTERRUPTED = 130

_GROUP_NAMES = {
    bench: "bench",
    goal: "goal",
    keys: "keys",
    learn: "learn",
    mission: "mission",
    models: "models",
    trial: "trial",
}
_SECTIONS: dict[str, list[Callable[..., None] | typer.Typer]] = {
    "Try it": [sim, replay, ask, mission, bench, learn],
    "Watch and direct a live team": [
        view,
        status,
        say,
        goal,
        event,
        stop,
        resume,
        home,
        send,
        align,
    ],
    "Trials and finished runs": [trial, collect, score, export],
    "Set up a robot": [init, doctor, agent, calibrate, keys, models],
}

app = typer.Typer(add_completion=False, no_args_is_help=True, pretty_exceptions_enable=False)
for section, commands in _SECTIONS.items():
    for command in commands:
        if isinstance(command, typer.Typer):
            app.add_typer(command, name=_GROUP_NAMES[command], rich_help_panel=section)
        else:
            settings = {"ignore_unknown_options": command is send}  # its X may be negative
            app.command(cls=Command, rich_help_panel=section, context_settings=settings)(command)


def _show_version(wanted: bool) -> None:
    if wanted:
        from importlib.metadata import version  # here, so that `covey stop` is quick

        print(f"covey {version('covey')}")
        raise typer.Exit


@app.callback()
def _covey(
    _version: Annotated[
        bool, typer.Option("--version", callback=_show_version, help="Show the version.")
    ] = False,
    json_logs: Annotated[
        bool, typer.Option("--json-logs", help="Log one JSON object a line.")
    ] = False,
) -> None:
    """A decentralised runtime for robot teams that search unseen buildings."""
    if json_logs:
        use_json_logs()


def main() -> None:
    # Before numpy loads. Our matrices are small, and its spare threads would only spin.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    if isinstance(sys.stdout, io.TextIOWrapper):  # a goal may have letters that the terminal lacks
        sys.stdout.reconfigure(errors="backslashreplace")
    use_plain_logs()
    logging.getLogger("covey").setLevel(logging.INFO)
    # Being told to stop is handled as Ctrl-C is, so that results are saved and children stopped.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    for number in (signal.SIGTERM, signal.SIGHUP):
        if signal.getsignal(number) is not signal.SIG_IGN:  # as under nohup
            signal.signal(number, lambda *_: signal.raise_signal(signal.SIGINT))
    try:
        app(prog_name="covey")
    except SystemExit as done:
        if done.code:
            _name_other_stops()
        leave(1 if done.code == _TYPER_INTERRUPTED else done.code)
    except (CoveyError, OSError) as error:
        if "--json-logs" in sys.argv:
            _log.error("%s", error)
        else:
            print(*map(shown, f"covey: {error}".split("\n")), sep="\n", file=sys.stderr)
        _name_other_stops()
        leave(2 if isinstance(error, InputError) else 1)


def _name_other_stops() -> None:
    """Whatever made `covey stop` fail, a mistyped option included, a robot may still be moving."""
    if next((word for word in sys.argv[1:] if not word.startswith("-")), None) == "stop":
        _log.error("%s", OTHER_STOPS)
