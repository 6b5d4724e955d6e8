"""The entry point, and the one place where errors become messages and exit statuses."""

import io
import logging
import os
import signal
import sys
from importlib import import_module
from typing import Annotated, Any

import typer
from typer.main import get_group

from covey.cli.help import Commands, Group
from covey.cli.leaving import leave
from covey.cli.logs import use_json_logs, use_plain_logs
from covey.core.errors import CoveyError, InputError
from covey.core.text import shown

_log = logging.getLogger(__name__)

_TYPER_INTERRUPTED = 130

_SECTIONS = {
    "Try it": "sim replay ask mission bench learn",
    "Watch and direct a live team": "view status say goal event stop resume home send align",
    "Trials and finished runs": "trial collect score export",
    "Set up a robot": "init doctor agent calibrate keys models",
}
_SECTION_OF = {name: section for section, names in _SECTIONS.items() for name in names.split()}
# Each of the others is in the module of its own name.
_MODULE_OF = {"stop": "orders", "resume": "orders", "home": "errands", "send": "errands"}


class _LoadedOnUse(Group):
    """`covey stop` does not wait for the other commands to be imported."""

    def list_commands(self, ctx: Any) -> list[str]:
        return list(_SECTION_OF)

    def get_command(self, ctx: Any, cmd_name: str) -> Any:
        # For a mistyped name, Typer suggests the closest of those that are loaded.
        for name in [cmd_name] if cmd_name in _SECTION_OF else _SECTION_OF:
            self.add_command(_load(name))
        return self.commands.get(cmd_name)


def _load(name: str) -> Any:
    command = getattr(import_module(f"covey.cli.{_MODULE_OF.get(name, name)}"), name)
    holder, section = Commands(name), _SECTION_OF[name]
    if isinstance(command, Commands):
        holder.add_typer(command, name=name, rich_help_panel=section)
    else:
        settings = {"ignore_unknown_options": name == "send"}  # its X may be negative
        holder.command(name, rich_help_panel=section, context_settings=settings)(command)
    return get_group(holder).commands[name]


app = Commands(
    "A decentralised runtime for robot teams that search unseen buildings.", cls=_LoadedOnUse
)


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
        from covey.cli.orders import OTHER_STOPS

        _log.error("%s", OTHER_STOPS)
