"""Records on a real disk, through kills, full disks and damage."""

import json
import logging
import os
import random
import resource
import shutil
import signal
import sqlite3
import subprocess
import sys
import threading
import time
import weakref
from contextlib import closing, contextmanager
from pathlib import Path

import pytest

from covey.agent.config import Team
from covey.agent.logbook import Logbook, Summary, load_logbook
from covey.comms.authority import make_team
from covey.comms.disk import Disk
from covey.comms.disk_ledger import Ledger
from covey.comms.keys import load_keys
from covey.comms.records import Stream
from covey.comms.replica import Replica
from covey.core.errors import InputError

PATIENCE_S = 60.0


@contextmanager
def keeping(folder, replica, **team):
    with closing(Logbook(folder, Team(**team), replica)) as logbook:
        logbook.open()
        yield logbook
        save(logbook)


def save(logbook):
    logbook.note()
    logbook.flush(PATIENCE_S)


def restarted(folder, incarnation=99, **team):
    replica = Replica("a", incarnation)
    with keeping(folder, replica, **team):
        return replica


def explore(replica, count=120, seed=0):
    """Some records span several of SQLite's pages, and some are superseded."""
    dice = random.Random(seed)
    for _ in range(count):
        payload = dice.randbytes(dice.choice((30, 300, 900, 9000)))
        replica.write(dice.choice(list(Stream)), f"key/{dice.randrange(count)}", payload)


def sync(*replicas, from_s=0):
    for tick in range(40):
        for sender in replicas:
            for packet in sender.poll(from_s + tick / 2):
                for replica in replicas:
                    replica.receive(packet.data, from_s + tick / 2)


def warnings(caplog):
    return [each.getMessage() for each in caplog.records if each.levelno >= logging.WARNING]


@pytest.fixture
def saved(tmp_path):
    """A state folder's file, and a teammate that holds the same records."""
    robot, teammate = Replica("a", 2**64 - 1), Replica("küche", 2)
    with keeping(tmp_path, robot):
        explore(robot)
        explore(teammate, seed=1)
        sync(robot, teammate)
    assert robot.digest() == teammate.digest()
    return tmp_path / "records.sqlite", teammate


def test_a_restart_holds_the_same_records_and_fetches_none_again(saved, caplog):
    path, teammate = saved
    robot, before = restarted(path.parent), teammate.bytes_sent
    assert robot.records() == teammate.records()
    teammate.write(Stream.BOARD, "news", b"so that they compare their vectors")
    teammate.poll(20)  # and this push is lost
    sync(robot, teammate, from_s=30)
    assert robot.digest() == teammate.digest()
    assert teammate.bytes_sent - before < 10_000
    assert [each.name for each in path.parent.iterdir()] == [path.name]
    assert not warnings(caplog)


def test_a_mission_to_build_on_that_is_not_held_is_reported(tmp_path, caplog):
    with keeping(tmp_path, replica := Replica("a", 1)) as logbook:
        replica.write(Stream.BOARD, "monday//goal/g0", b"")
        logbook.note()
    restarted(tmp_path, builds_on=["monday"])
    assert not warnings(caplog)
    restarted(tmp_path, builds_on=["mondya"])
    assert "names 'mondya'" in caplog.text
    assert "its missions: monday" in caplog.text


def test_the_summary_of_a_running_robot_counts_this_missions_runs(tmp_path):
    assert load_logbook(tmp_path / "never") == (Summary(), [])
    for incarnation, (mission, total) in enumerate(
        [("x", 100), ("x", 200), ("y", 100), ("x", 300)]
    ):
        robot = Replica("a", incarnation)
        with keeping(tmp_path, robot, mission=mission) as logbook:
            explore(robot, 10)
            robot.bytes_sent = 100
            save(logbook)
            digests = robot.digest(Stream.VOXELS, Stream.OBJECTS), robot.digest(Stream.BOARD)
            assert load_logbook(tmp_path) == (Summary(total, 0, *digests), robot.records())


# Each line of input starts a robot that writes until it is killed. Forking saves the imports.
WRITER = """
import itertools, json, os, random, sys
from pathlib import Path
from covey.agent.config import Team
from covey.agent.logbook import Logbook
from covey.comms.keys import load_keys
from covey.comms.records import Stream
from covey.comms.replica import Replica

for line in sys.stdin:
    folder, incarnation = json.loads(line)
    if child := os.fork():
        os.waitpid(child, 0)
        print("killed", flush=True)
        continue
    robot, dice = Replica("a", incarnation), random.Random(incarnation)
    logbook = Logbook(Path(folder), Team(), robot)
    logbook.open()
    print(os.getpid(), flush=True)
    for number in itertools.count():
        for _ in range(5):
            robot.write(Stream.VOXELS, str(dice.randrange(12)), dice.randbytes(20_000))
        robot.write(Stream.BOARD, f"goal/{number}", b"sofa")
        logbook.note()
        logbook.flush(60)
        os.write(1, b"%d\\n" % number)
"""


def test_a_kill_at_any_moment_leaves_a_whole_save_and_every_acknowledged_goal(tmp_path, caplog):
    dice, pipes = random.Random(0), {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    acknowledged = {}
    with subprocess.Popen([sys.executable, "-c", WRITER], text=True, **pipes) as writers:
        for incarnation in range(32):
            folder = tmp_path / str(incarnation // 4)  # so that some die while making the file
            print(json.dumps([str(folder), incarnation]), file=writers.stdin, flush=True)
            pid = int(writers.stdout.readline())
            lines = [writers.stdout.readline() for _ in range(dice.choice((0, 0, 1, 3, 40)))]
            time.sleep(dice.uniform(0, 0.01))
            os.kill(pid, signal.SIGKILL)
            lines += iter(writers.stdout.readline, "killed\n")
            goals = acknowledged.setdefault(folder, set())
            goals |= {(incarnation, f"goal/{int(line)}") for line in lines}

            summary, records = load_logbook(folder)
            assert goals <= {(record.incarnation, record.key) for record in records}
            robot = Replica("a", 99)
            robot.restore(Ledger.of(records).batches())
            digests = robot.digest(Stream.VOXELS, Stream.OBJECTS), robot.digest(Stream.BOARD)
            assert not records or digests == (summary.map_digest, summary.board_digest)
    assert sum(map(len, acknowledged.values())) > 100
    assert not warnings(caplog)


def test_a_power_cut_that_tears_the_log_leaves_an_earlier_save_whole(tmp_path, caplog):
    robot, dice, saves, reached = Replica("a", 1), random.Random(0), [], set()
    with keeping(tmp_path / "a", robot) as logbook:
        for seed in range(5):
            explore(robot, 10, seed)
            save(logbook)
            saves.append(robot.records())
        # In another process, since closing a file here would drop SQLite's locks on it.
        subprocess.run(["cp", "-r", tmp_path / "a", tmp_path / "cut"], check=True)
    log = (tmp_path / "cut/records.sqlite-wal").read_bytes()
    for trial in range(12):
        folder = shutil.copytree(tmp_path / "cut", tmp_path / str(trial))
        at = dice.randrange(len(log))
        rest = dice.choice((b"", bytes(512) + log[at + 512 :]))  # sectors land in any order
        (folder / "records.sqlite-wal").write_bytes(log[:at] + rest)
        reached.add(saves.index(restarted(folder).records()))
    assert len(reached) > 2
    assert not warnings(caplog)


def cut_short(data, dice):
    return data[: len(data) * 3 // 4 + 1]


def flip_a_bit_in_a_record(data, dice):
    at = data.index(b"\x28\xb5\x2f\xfd", len(data) // 2) + 20  # Zstandard's magic number
    return data[:at] + bytes([data[at] ^ 1]) + data[at + 1 :]


def ruin_a_page(data, dice):
    at = 4096 * (len(data) // 8192)
    return data[:at] + dice.randbytes(4096) + data[at + 4096 :]


@pytest.mark.parametrize(
    ("damage", "least_kept"),
    [
        (cut_short, 0.6),
        (flip_a_bit_in_a_record, 0.99),
        (ruin_a_page, 0.9),
        (lambda data, dice: dice.randbytes(len(data)), 0),
        (lambda data, dice: b"", 0),
    ],
)
def test_damage_is_reported_kept_aside_salvaged_and_made_good(saved, caplog, damage, least_kept):
    path, teammate = saved
    damaged, everything = damage(path.read_bytes(), random.Random(0)), teammate.records()
    path.write_bytes(damaged)
    robot = Replica("a", 3)
    with keeping(path.parent, robot):
        assert set(robot.records()) < set(everything)
        assert len(robot.records()) >= least_kept * len(everything)
        sync(robot, teammate, from_s=30)
    assert (path.parent / "damaged-1.sqlite").read_bytes() == damaged
    assert restarted(path.parent).records() == everything
    (warning,) = warnings(caplog)
    assert f"{path} is damaged" in warning


def test_no_flipped_byte_stops_the_robot_or_gives_it_a_false_record(tmp_path, caplog):
    robot, dice = Replica("a", 1), random.Random(0)
    with keeping(tmp_path / "sound", robot):
        explore(robot, 20)
    sound = (tmp_path / "sound/records.sqlite").read_bytes()
    for trial in range(24):
        # Pages begin with their structure, and the first one ends with the schema.
        page = 4096 * dice.randrange(len(sound) // 4096)
        at = dice.choice(
            (dice.randrange(60), dice.randrange(3400, 4096), page + dice.randrange(20))
        )
        data = bytearray(sound)
        data[at] ^= dice.randrange(1, 256)
        (folder := tmp_path / str(trial)).mkdir()
        (folder / "records.sqlite").write_bytes(data)
        caplog.clear()
        held = restarted(folder).records()
        assert set(held) <= set(robot.records()), at
        assert held == robot.records() or "is damaged" in caplog.text, at
        assert "Cannot keep" not in caplog.text, at
        assert load_logbook(folder)[1] == held


def test_a_folder_that_is_deleted_under_a_running_robot_is_written_again(saved):
    path, teammate = saved
    with keeping(path.parent, Replica("a", 3)) as logbook:
        save(logbook)
        shutil.rmtree(path.parent)
    assert load_logbook(path.parent)[1] == teammate.records()


@contextmanager
def tmpfs_filled(folder):
    (folder / "ballast").touch()
    with pytest.raises(OSError, match="No space"):
        (folder / "ballast").write_bytes(bytes(8 * 2**20))
    yield
    (folder / "ballast").unlink()


@contextmanager
def files_limited(folder):
    before = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (16_384, before[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, before)


def outlast_a_full_disk(folder, filled):
    """The disk is full at the first start, then in mid-run, then at a restart."""
    logging.basicConfig(format="%(message)s", level=logging.INFO)
    held = []
    for incarnation, opens_full in enumerate((True, False, True)):
        robot = Replica("a", incarnation)
        with closing(Logbook(folder / "a", Team(), robot)) as logbook:
            if not opens_full:
                logbook.open()
                save(logbook)
            with filled(folder):
                if opens_full:
                    logbook.open()
                assert robot.records() == held
                for seed in range(3):
                    explore(robot, 30, seed)
                    save(logbook)
                assert load_logbook(folder / "a")[1] == held
            save(logbook)
            assert load_logbook(folder / "a")[1] == (held := robot.records())
            # What a kill would leave, with the last save still in SQLite's log.
            copy = shutil.copytree(
                folder / "a", folder / "copy", ignore=lambda *_: ["records.sqlite-shm"]
            )
        with filled(folder):
            assert load_logbook(copy)[1] == load_logbook(copy)[1] == held
        shutil.rmtree(copy)


@pytest.mark.parametrize("filled", [tmpfs_filled, files_limited])
def test_a_full_disk_is_reported_once_a_run_and_caught_up_with(tmp_path, filled):
    script = (
        f"from pathlib import Path; from tests.agent.test_logbook import *; "
        f"outlast_a_full_disk(Path({str(tmp_path)!r}), {filled.__name__})"
    )
    command = [sys.executable, "-c", script]
    if filled is tmpfs_filled:
        mount = 'mount -t tmpfs -o size=4m tmpfs "$0" && exec "$@"'
        private = ["unshare", "--map-root-user", "--mount", "sh", "-c", mount, tmp_path]
        if not shutil.which("unshare") or subprocess.run([*private, "true"]).returncode:
            pytest.skip("this user may not mount a tmpfs in a namespace of its own")
        command = private + command
    done = subprocess.run(command, capture_output=True, text=True, cwd=Path(__file__).parents[2])
    assert done.returncode == 0, done.stderr
    assert done.stderr.count("Cannot keep records") == done.stderr.count("written again") == 3
    assert "damaged" not in done.stderr


def test_a_folder_that_cannot_be_made_is_reported_and_used_once_it_can(tmp_path, caplog):
    (tmp_path / "disk").write_text("a file is in the way")
    robot = Replica("a", 1)
    with keeping(tmp_path / "disk/a", robot) as logbook:
        explore(robot, 10)
        save(logbook)
        (tmp_path / "disk").unlink()
    (warning,) = warnings(caplog)
    assert "Not a directory" in warning
    assert load_logbook(tmp_path / "disk/a")[1] == robot.records()


def test_a_stalled_disk_holds_nothing_up_and_no_superseded_record_waits(tmp_path, monkeypatch):
    stalled, moving, real_save = threading.Event(), threading.Event(), Disk.save

    def stalling(*arguments):
        stalled.set()
        moving.wait(PATIENCE_S)
        real_save(*arguments)

    monkeypatch.setattr(Disk, "save", stalling)
    robot, written = Replica("a", 1), []
    with keeping(tmp_path, robot) as logbook:
        logbook.note()
        assert stalled.wait(PATIENCE_S)
        for number in range(1000):
            written.append(weakref.ref(robot.write(Stream.VOXELS, str(number % 10), b"tile")))
            logbook.note()
        assert load_logbook(tmp_path)[1] == []
        assert sum(record() is not None for record in written) == 10
        moving.set()
    assert load_logbook(tmp_path)[1] == robot.records()


def test_a_newer_format_is_refused_untouched(saved):
    path, _ = saved
    with closing(sqlite3.connect(path)) as database:
        database.executescript("PRAGMA user_version = 2; DROP TABLE coverage")
    before = path.read_bytes()
    with pytest.raises(InputError, match=r"has format 2.*Upgrade covey"):
        restarted(path.parent)
    assert [each.read_bytes() for each in path.parent.iterdir()] == [before]


def test_another_teams_folder_is_refused_untouched(saved):
    path, teammate = saved
    before = path.read_bytes()
    with pytest.raises(InputError, match=r"belongs to the team 'covey'.*Correct team\.name"):
        restarted(path.parent, name="rivals")
    assert path.read_bytes() == before
    assert restarted(path.parent).records() == teammate.records()


@pytest.mark.parametrize("earlier_keys", [None, "rivals"])
def test_records_that_the_team_did_not_sign_are_left_out_once(tmp_path, caplog, earlier_keys):
    def run(incarnation, keys):
        robot = Replica("a", incarnation, keys=keys and load_keys(tmp_path / keys / "a"))
        with keeping(tmp_path / "state", robot):
            restored = [record.incarnation for record in robot.records()]
            robot.write(Stream.BOARD, "goal", b"sofa")
        return restored

    for folder in ("ours", "rivals"):
        make_team(tmp_path / folder, "covey", ["a"])
    assert [run(1, earlier_keys), run(2, "ours"), run(3, "ours")] == [[], [], [2]]
    (warning,) = warnings(caplog)
    assert "not signed with this team's keys" in warning
    (tmp_path / "state/refused-1.sqlite").replace(tmp_path / "state/records.sqlite")
    assert run(4, earlier_keys) == [1]


def test_a_second_agent_on_one_folder_is_refused(tmp_path):
    with keeping(tmp_path, Replica("a", 1)), pytest.raises(InputError, match="Another agent"):
        restarted(tmp_path)
    restarted(tmp_path)
