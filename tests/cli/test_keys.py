import shutil
from datetime import UTC, datetime

import pytest
from typer.testing import CliRunner

from covey.cli.main import app
from covey.comms.authority import make_team
from covey.comms.keys import load_keys, read_certificate
from covey.core.errors import InputError


def keys_command(*arguments):
    return CliRunner().invoke(app, ["keys", *map(str, arguments)], catch_exceptions=False).output


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


@pytest.fixture
def team(tmp_path):
    folder = tmp_path / "team keys"
    keys_command("init", folder, "--team", "lab", "--robot", "r0", "--operator", "ana")
    return folder


def test_members_added_later_join_the_same_team(team):
    before = contents(team)
    assert str(team / "r1") in keys_command("add", team, "--robot", "r1", "--broker", "hub")
    assert before.items() < contents(team).items()
    assert load_keys(team / "r1", "r1", "lab").authority_key == load_keys(team / "r0").authority_key
    listed = [line.split() for line in keys_command("list", team).splitlines()[1:]]
    assert listed == [["operator", "ana"], ["broker", "hub"], ["robot", "r0"], ["robot", "r1"]]


def test_secrets_are_private_and_go_only_where_they_are_needed(team):
    keys_command("add", team, "--broker", "hub")
    assert all(path.stat().st_mode & 0o077 == 0 for path in (team, *team.rglob("*")))
    authority = load_keys(team / "_authority")
    files = contents(team)
    holders = [path for path in files if authority.private_key.read_bytes() in files[path]]
    assert holders == [authority.private_key]
    secret = authority.membership.secret.hex().encode()
    assert {path.parent.name for path in files if secret in files[path]} == {
        "_authority",
        "r0",
        "ana",
    }


def test_certificates_hold_whatever_the_clock_says(team):
    keys = load_keys(team / "r0")
    for certificate in map(read_certificate, (keys.authority, keys.certificate)):
        assert certificate.not_valid_before_utc <= datetime.fromtimestamp(0, UTC)
        assert certificate.not_valid_after_utc.year == 9999


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["init", "--robot", "r1"], "never overwritten"),
        (["add", "--robot", "r1", "--robot", "r0"], "never overwritten"),
        (["add", "--robot", "r1", "--operator", "r1"], "given twice"),
        (["add", "--robot", "r1", "--robot", "../r2"], "cannot be a name"),
        (["add", "--robot", "_authority"], "cannot be a name"),
        (["add"], "No member is named"),
    ],
)
def test_a_mistake_changes_nothing(team, arguments, cause):
    before = contents(team.parent)
    with pytest.raises(InputError, match=cause):
        keys_command(arguments[0], team, *arguments[1:])
    assert contents(team.parent) == before


def test_a_folder_that_is_no_teams_is_named(team):
    for command in (["list", team / "r0"], ["add", team / "absent", "--robot", "r1"]):
        with pytest.raises(InputError, match="no team authority"):
            keys_command(*command)


@pytest.mark.parametrize(
    "name", ["authority.pem", "certificate.pem", "private-key.pem", "membership.json"]
)
def test_a_file_that_is_foreign_cut_short_or_missing_is_refused(team, tmp_path, name):
    make_team(tmp_path / "other", "lab", ["r0"])
    path = team / "r0" / name
    for content in ((tmp_path / "other" / "r0" / name).read_bytes(), path.read_bytes()[:60], b""):
        path.write_bytes(content)
        with pytest.raises(InputError, match="Copy the whole folder again"):
            load_keys(team / "r0", "r0")
    path.unlink()
    with pytest.raises(InputError, match="r0"):
        load_keys(team / "r0", "r0")


@pytest.mark.parametrize(
    ("name", "team_name", "folder", "cause"),
    [
        ("r1", "lab", "keys/r0", "keys of 'r0', not of 'r1'"),
        ("r0", "shed", "keys/r0", "keys of the team 'lab'"),
        ("r0", "lab", "keys", "r0's own folder"),
        ("r0", "lab", "keys/r0", "tls/HOST:PORT"),
    ],
)
def test_an_agent_with_the_wrong_keys_says_so(team, tmp_path, name, team_name, folder, cause):
    shutil.copytree(team, tmp_path / "keys")
    config = tmp_path / "robot.toml"
    config.write_text(
        f'name = "{name}"\nbody.port = 1\nperception.device = "body"\n[team]\n'
        f'name = "{team_name}"\nkeys = "{folder}"\nlisten = ["tcp/127.0.0.1:0"]\n'
    )
    with pytest.raises(InputError, match=f"robot.toml: .*{cause}"):
        CliRunner().invoke(app, ["agent", str(config)], catch_exceptions=False)
