import json
import os
import subprocess
import sys

import pytest

from covey.bench.faults.invariants import Invariant
from covey.bench.faults.journal import Event
from covey.bench.faults.plants import PLANTS, planted
from covey.bench.faults.simulation import Simulation
from covey.cli.main import app
from covey.core.errors import InputError

CAUGHT_BY = {
    "stale-record": Invariant.FORWARD,
    "saves-only-own": Invariant.GOALS_KEPT,
    "arrival-order": Invariant.PURE_BOARD,
    "free-voxels": Invariant.BUDGET,
    "trusted-clock": Invariant.EXPIRY,
    "no-relay": Invariant.BOARD_FIRST,
    "no-tie-break": Invariant.ONE_PURSUER,
    "lingering-intents": Invariant.EXPIRY,
}


def bench_faults(*arguments):
    """Run the command in this process, and return its exit status."""
    return app(["bench", "faults", *map(str, arguments)], standalone_mode=False) or 0


def test_a_slice_of_seeds_meets_every_fault_and_breaks_no_invariant(tmp_path, capsys):
    status = bench_faults("--seeds", 60, "--workers", 1, "--json", tmp_path / "faults.json")
    summary = json.loads((tmp_path / "faults.json").read_text())
    assert summary["violations"] == []
    assert (status, summary["format"], summary["finished"]) == (0, 1, 60)
    assert [event for event in Event if not summary["events"][event]["seeds"]] == []
    assert f"- Hardware: {summary['hardware']}" in capsys.readouterr().out


@pytest.mark.parametrize("plant", PLANTS)
def test_a_planted_bug_is_caught(plant):
    with planted(plant):
        violations = (Simulation(seed).run().violation for seed in range(300))
        assert any(each and each.invariant is CAUGHT_BY[plant] for each in violations)


def test_a_violation_prints_a_command_that_replays_it_in_any_process(tmp_path, capsys):
    options = "--plant", "arrival-order", "--workers", 1, "--json", tmp_path / "faults.json"
    assert bench_faults("--seeds", 20, *options) == 1
    violation = json.loads((tmp_path / "faults.json").read_text())["violations"][0]
    assert violation["replay"] in capsys.readouterr().out

    command = [sys.executable, "-m", *violation["replay"].split()]
    environment = {**os.environ, "PYTHONHASHSEED": "12345"}
    replay = subprocess.run(command, env=environment, capture_output=True, text=True, timeout=300)
    assert replay.returncode == 1
    assert f"at {violation['at_s']} s: {violation['detail']}" in replay.stdout

    trace = []
    with planted("arrival-order"):
        outcome = Simulation(violation["seed"], trace.append).run()
    assert replay.stdout.startswith("\n".join(trace))
    assert f"fingerprint {outcome.fingerprint:08x}" in replay.stdout


def test_an_exception_in_production_code_is_a_violation_with_its_traceback(monkeypatch):
    monkeypatch.setattr("covey.coordination.allocation.may_take", lambda *_: 1 / 0)
    trace = []
    assert Simulation(0, trace.append).run().violation.invariant is Invariant.NO_ERROR
    assert "ZeroDivisionError" in trace[-1]


def test_bad_options_are_refused_before_any_work(tmp_path):
    with pytest.raises(InputError, match="Did you mean 'no-tie-break'"):
        bench_faults("--plant", "no-tiebreak")
    (precious := tmp_path / "notes.json").write_text('{"format": 1}')
    with pytest.raises(InputError, match="Name another file"):
        bench_faults("--json", precious)
    assert precious.read_text() == '{"format": 1}'
