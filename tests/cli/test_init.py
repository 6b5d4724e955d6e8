import shutil
import subprocess

import pytest

from covey.agent.loading import load_config
from covey.agent.team_link import connect_team
from covey.cli.init import init
from covey.core.errors import InputError
from covey.deploy.profiles import PROFILES
from covey.deploy.ros.settings import RosBody


@pytest.mark.parametrize("profile", PROFILES)
def test_a_profile_is_a_config_that_starts_paused(tmp_path, profile):
    init(profile, "r7", tmp_path / "new")
    config, _ = load_config(tmp_path / "new" / "r7.toml")
    body = RosBody(**config.body.model_extra)
    assert (config.name, config.body.kind, config.safety.start_paused) == ("r7", "ros2", True)
    assert body.lidars or any(camera.depth for camera in body.cameras)
    assert all(each.height_m < config.chassis.height_m for each in (*body.cameras, *body.lidars))
    assert not {*config.team.listen} & {*body.connect}, "the team and ROS cannot share a port"
    connect_team(config.team, config.name)


@pytest.mark.parametrize("there", ["go2.toml", "covey-go2.service"])
def test_nothing_is_overwritten_or_half_made(tmp_path, there):
    (tmp_path / there).write_text("mine")
    with pytest.raises(InputError, match=f"{there} exists"):
        init("go2", None, tmp_path)
    assert [path.read_text() for path in tmp_path.iterdir()] == ["mine"]


@pytest.mark.parametrize(
    ("profile", "name", "out", "message"),
    [
        ("turtlebot", None, ".", "Did you mean 'turtlebot4'"),
        ("go2", "../r0", ".", "--name cannot be"),
        ("go2", "", ".", "--name cannot be"),
        ("go2", None, "file/below", "cannot be written"),
    ],
)
def test_bad_input_is_named(tmp_path, profile, name, out, message):
    (tmp_path / "file").touch()
    with pytest.raises(InputError, match=message):
        init(profile, name, tmp_path / out)


@pytest.mark.skipif(not shutil.which("systemd-analyze"), reason="there is no systemd")
def test_systemd_accepts_the_unit_for_an_awkward_path(tmp_path):
    folder = tmp_path / 'my "100%" $lab'
    init("go1", "r0", folder / "dog.toml")
    unit = shutil.copy(folder / "covey-r0.service", tmp_path)
    verified = subprocess.run(["systemd-analyze", "verify", unit], capture_output=True, text=True)
    assert verified.returncode == 0
    assert "covey-r0" not in verified.stderr
    lines = (folder / "covey-r0.service").read_text().splitlines()
    assert {"SuccessExitStatus=1", "Restart=always", "RestartPreventExitStatus=2"} <= set(lines)
    start = next(line for line in lines if line.startswith("ExecStart="))
    assert start.endswith(rf'agent "{tmp_path}/my \"100%%\" $$lab/dog.toml"')
