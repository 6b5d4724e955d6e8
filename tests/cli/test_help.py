import subprocess
import sys

import pytest
from typer.core import TyperArgument
from typer.main import get_command
from typer.testing import CliRunner

from covey.cli.main import app


def commands_in(group, path=()):
    for name in group.list_commands(None):
        command = group.get_command(None, name)
        if hasattr(command, "list_commands"):
            yield from commands_in(command, (*path, name))
        else:
            yield (*path, name), command


def loaded_by(*words):
    program = (
        "import atexit, sys; atexit.register(lambda: print(*sys.modules, file=sys.stderr));"
        "import covey.__main__"
    )
    command = [sys.executable, "-c", program, *words]
    return set(subprocess.run(command, capture_output=True, text=True, check=True).stderr.split())


def test_every_command_shows_all_of_its_parameters_and_which_may_be_left_out():
    commands = dict(commands_in(get_command(app)))
    assert {("stop",), ("bench", "search"), ("goal", "add")} <= commands.keys()
    for path, command in commands.items():
        usage, *rest = CliRunner().invoke(app, [*path, "--help"]).stdout.split("\n\n")
        terms = {line.split()[0].rstrip(",") for line in "\n".join(rest).splitlines()}
        for parameter in command.params:
            if isinstance(parameter, TyperArgument):
                assert parameter.metavar in " ".join(usage.split()), path
                assert parameter.required or parameter.metavar.startswith("["), path
            elif not parameter.hidden:
                assert parameter.opts[0] in terms, path
                assert parameter.help, (path, parameter.name)


def test_bounds_are_given_in_words():
    shown = " ".join(CliRunner().invoke(app, ["sim", "--help"]).stdout.split())
    assert "--team says. [1 to 32]" in shown
    assert "goals. [default: 0; 0 or more]" in shown
    assert "--stay. [1 or more]" in shown


def test_the_help_says_what_covey_is_and_lists_its_commands_in_sections():
    _, summary, first, *_ = CliRunner().invoke(app, ["--help"]).stdout.split("\n\n")
    assert "robot teams" in summary
    assert first.split()[:3] == ["Try", "it:", "sim"]


def test_a_mistyped_command_is_met_with_the_closest():
    result = CliRunner().invoke(app, ["stpo"])
    assert result.exit_code == 2
    assert "'stop'" in result.output


@pytest.mark.parametrize(
    ("words", "wanted", "unwanted"),
    [(["--help"], "covey.cli.sim", "pydantic"), (["stop", "--help"], "typer", "covey.cli.sim")],
)
def test_help_loads_nothing_heavy(words, wanted, unwanted):
    loaded = loaded_by(*words)
    assert wanted in loaded
    assert not loaded & {"numpy", "PIL", "rich", unwanted}
