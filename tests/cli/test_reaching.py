"""Which team a command goes to, when CONFIG is a folder or is left out."""

import subprocess
import sys
from pathlib import Path

import pytest

from covey.cli.reaching import config_first, team_config
from covey.core.errors import InputError
from covey.team.whereabouts import running, simulations


@pytest.fixture(autouse=True)
def here(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path / "state"))
    monkeypatch.delenv("COVEY_TEAM", raising=False)
    (tmp_path / "here").mkdir()
    monkeypatch.chdir(tmp_path / "here")
    write("pyproject.toml", '[project]\nname = "mine"\n')


def write(name, text="[team]\n"):
    path = Path(name)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)
    return path


@pytest.mark.parametrize("text", ["[team]\n", "\ufeffteam.name = 'a'\r\n", "[body]\nbroken ="])
def test_the_only_config_here_is_taken(text):
    config = write("go2.toml", text)
    assert team_config(None) == config


def test_of_several_configs_none_is_taken_but_a_team_toml():
    write("go2.toml"), write("scout.toml")
    with pytest.raises(InputError, match=r"(?s)several teams.*go2\.toml.*scout\.toml"):
        team_config(None)
    with pytest.raises(InputError, match=r"several configs: go2\.toml, scout\.toml"):
        team_config(Path())
    config = write("team.toml")
    assert team_config(None) == config


def test_a_simulation_that_was_started_here_is_taken_while_it_runs():
    config = write("runs/sim/team.toml")
    with running(config.parent):
        assert team_config(None) == team_config(config.parent) == config
        write("runs/sim/result.json", "{}")
    with pytest.raises(InputError, match="this folder has no team"):
        team_config(None)
    with pytest.raises(InputError, match="has ended"):
        team_config(config.parent)


def test_a_simulation_never_stands_in_for_real_robots(tmp_path, monkeypatch):
    write("team.toml")
    with running(write("runs/sim/team.toml").parent):
        with pytest.raises(InputError, match=r"(?s)team\.toml.*runs/sim \(a simulation\)"):
            team_config(None)
        monkeypatch.chdir(tmp_path)
        with pytest.raises(InputError, match=r"(?s)has no team.*here/runs/sim"):
            team_config(None)


def test_what_is_typed_outranks_the_environment_and_that_the_folder(monkeypatch):
    write("team.toml")
    monkeypatch.setenv("COVEY_TEAM", "lab.toml")
    assert team_config(None) == Path("lab.toml")
    assert team_config(Path("hall.toml")) == Path("hall.toml")


def test_a_simulation_that_was_killed_is_forgotten():
    program = (
        "import pathlib; from covey.team.whereabouts import running\n"
        "with running(pathlib.Path()): print(flush=True); input()"
    )
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-c", program], **pipes) as process:
        process.stdout.readline()
        assert [each.folder for each in simulations()] == [Path.cwd()]
        process.kill()
    assert simulations() == []


@pytest.mark.parametrize(
    ("first", "is_config"),
    [("r0", False), ("r1", False), ("run", True), ("absent.toml", True), ("runs/absent", True)],
)
def test_a_config_is_told_from_a_robot(first, is_config):
    write("r0/records", ""), write("run/team.toml")
    parted = (Path(first), ["r2"]) if is_config else (None, [first, "r2"])
    assert config_first([first, "r2"]) == parted
