import json
import os
import re
import signal
import subprocess
import sys
from contextlib import contextmanager

import psutil
import pytest
from PIL import Image

from covey.bench.search import match
from covey.bench.search.contenders import Hardships, read_contenders
from covey.bench.search.folder import opened
from covey.bench.search.picture import run_files
from covey.cli.main import app
from covey.console.playback import open_run
from covey.core.errors import InputError
from covey.sim.processes import free_ports

FLAT = {"areas": [{"type": "KITCHEN", "poly": [0, 0, 6, 0, 6, 5, 0, 5]}]}
PLAYING = ["--perception", "modelled", "--strategy", "covey,random"]


def bench(*arguments):
    """Run the command in this process, and return its exit status."""
    return app(["bench", *map(str, arguments)], standalone_mode=False) or 0


def runs_in(folder):
    """Everything that a run should repeat."""
    runs = {
        path.relative_to(folder): json.loads(path.read_text())
        for path in folder.glob("runs/*/*.json")
    }
    return {name: {k: v for k, v in run.items() if "cpu" not in k} for name, run in runs.items()}


@contextmanager
def started(*arguments, **options):
    command = [sys.executable, "-m", *map(str, arguments)]
    with subprocess.Popen(command, start_new_session=True, **options) as process:
        try:
            yield process
        finally:
            if process.poll() is None:
                os.killpg(process.pid, signal.SIGKILL)


@pytest.fixture(scope="module")
def search(tmp_path_factory):
    plans = tmp_path_factory.mktemp("plans")
    (plans / "flat.json").write_text(json.dumps(FLAT))
    return ["search", *PLAYING, "--scenes", plans, "--props", "--ticks", 20, "--episodes", 1]


@pytest.fixture(scope="module")
def first(search, tmp_path_factory):
    folder = tmp_path_factory.mktemp("first")
    assert bench(*search, "--workers", 1, "--out", folder, "--json", folder / "figures.json") == 0
    return folder


def test_a_benchmark_leaves_its_figures_report_and_plots(first):
    figures = json.loads((first / "figures.json").read_text())
    assert (figures["format"], figures["perception"], figures["episodes"]) == (1, "modelled", 1)
    covey = figures["strategies"]["covey"]
    assert 0 <= covey["spl"] <= covey["sr"] <= 1
    assert min(covey[key] for key in ("total_path_m", "bytes_sent", "objects_per_seen")) > 0
    assert list(covey["by_kind"]) == ["category", "photo", "description"]
    assert "spl" in figures["strategies"]["random"]["against_first"]
    assert len((first / "goals.csv").read_text().splitlines()) == 1 + 2 * 3
    assert "](by-goals.png)" in (first / "report.md").read_text()
    assert run_files(first) == run_files(first / "runs") == sorted(first.glob("runs/*/e0000.json"))
    assert bench("draw", first / "runs/covey") == 0
    for name in ("by-robots.png", "by-goals.png", "runs/covey/e0000.png"):
        assert Image.open(first / name).width > 1000


def test_a_saved_episode_reruns_exactly_whatever_else_is_played(first, tmp_path):
    saved = ["--episode-file", first, "--out", tmp_path]
    assert bench("search", "--perception", "modelled", "--strategy", "random", *saved) == 0
    ((name, again),) = runs_in(tmp_path).items()
    assert again == runs_in(first)[name]
    assert "furniture: props, category not given, 20 ticks" in (tmp_path / "report.md").read_text()


def test_a_real_cluster_with_another_hash_seed_gives_the_same_runs(search, first, tmp_path):
    (port,) = free_ports(1)
    address = f"tcp://127.0.0.1:{port}"
    local = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
    elsewhere = {"cwd": tmp_path, "env": os.environ | {"PYTHONHASHSEED": "77"}}
    with (
        started("dask", "scheduler", *local, "--port", port, **elsewhere),
        started("dask", "worker", address, *local, "--nthreads", 1, "--no-nanny", **elsewhere),
    ):
        assert bench(*search, "--scheduler", address, "--out", tmp_path / "out") == 0
    assert runs_in(tmp_path / "out") == runs_in(first)


def test_ctrl_c_stops_a_local_cluster_and_the_rest_is_played_later(search, first, tmp_path):
    many = ["covey", "bench", *search, "--episodes", 50, "--workers", 2, "--out", tmp_path]
    with started(*many, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as process:
        assert any(line.startswith("1/100") for line in process.stderr)
        children = psutil.Process(process.pid).children(recursive=True)
        family = [psutil.Process(process.pid), *children]
        assert {c.laddr.ip for each in family for c in each.net_connections()} == {"127.0.0.1"}
        os.killpg(process.pid, signal.SIGINT)
        report, complaints = process.communicate()
    assert process.returncode == 1
    assert "did not finish" in report
    assert all(re.match(r"\d+/100 |See |To watch ", line) for line in complaints.splitlines()), (
        complaints
    )
    assert not psutil.wait_procs(children, timeout=20)[1]

    kept = {path: path.stat().st_mtime_ns for path in tmp_path.glob("runs/*/*.json")}
    assert bench(*search, "--workers", 1, "--out", tmp_path) == 0
    assert kept
    assert kept == {path: path.stat().st_mtime_ns for path in kept}
    assert runs_in(first).items() <= runs_in(tmp_path).items()


def test_a_run_that_raises_is_reported_and_tried_again(first, tmp_path, monkeypatch, capsys):
    command = [
        "search",
        *PLAYING,
        "--episode-file",
        first / "episodes/e0000.json",
        "--out",
        tmp_path,
    ]
    real = match.Lockstep

    def faulty(world, configs, *rest, **named):
        return (
            real(world, configs, *rest, **named) if configs[0].strategy == "random" else sys.exit(0)
        )

    with monkeypatch.context() as patch:
        patch.setattr(match, "Lockstep", faulty)
        assert bench(*command) == 1
    assert "e0000 covey failed: SystemExit(0)" in capsys.readouterr().out
    assert [name.parent.name for name in runs_in(tmp_path)] == ["random"]
    assert bench(*command) == 0
    assert not list(tmp_path.glob("failures/*/*"))


def test_an_entrys_own_settings_overrule_the_common_ones():
    entries = "covey, dm3-nav:search.check=single-frame:search.intents=true:robots=1"
    plain, rival = read_contenders(entries, ["search.intents=false"])
    assert (plain.config.search.intents, plain.config.search.check) == (False, "pooled")
    assert (rival.config.search.intents, rival.config.search.check) == (True, "single-frame")
    assert (rival.config.strategy, rival.robots) == ("dm3-nav", 1)


def test_an_entrys_own_faults_add_to_the_common_ones():
    entries = "covey:team.budget_bytes_per_s=5e+3+partition:r0/r1,r2@1-6+unknown-starts,random"
    tried, plain = read_contenders(entries, hardships=Hardships(["loss:0.3"]))
    assert [fault.text for fault in tried.faults] == ["loss:0.3", "partition:r0/r1,r2@1-6"]
    assert (tried.config.team.budget_bytes_per_s, tried.has_unknown_starts) == (5000, True)
    assert (plain.faults, plain.has_unknown_starts) == (tried.faults[:1], False)


def test_faults_are_reported_and_a_folder_does_not_resume_under_others(first, tmp_path):
    command = ["search", "--perception", "modelled", "--episode-file", first, "--out", tmp_path]
    command += ["--strategy", "covey:robots=1", "--unknown-starts"]
    assert bench(*command, "--fault", "jump:r1@1", "--fault", "kill:r0@2") == 0
    (run,) = runs_in(tmp_path).values()
    assert [fault["struck_s"] for fault in run["faults"]] == [None, 2]  # it plays without r1
    assert (run["ended"], run["sr"], run["robots"][0]["alive"]) == ("robots died", 0, False)
    assert "Faults: jump:r1@1 kill:r0@2" in (tmp_path / "report.md").read_text()
    with pytest.raises(InputError, match=r"--fault was .* and is now not given"):
        bench(*command)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("--strategy covey,vlmf", "Did you mean 'vlfm'"),
        ("--strategy covey,covey", "lists covey twice"),
        ("--strategy covey:robots=3", "Raise that with --robots"),
        ("--strategy covey:search.check=never", "search.check cannot be 'never'"),
        ("--set search.intent=false", "Did you mean 'search.intents'"),
        ("--set check=pooled", "Did you mean 'search.check'"),
        ("--set robots=1", "Use --robots"),
        ("--strategy covey:search.intents=false,search.glances=false", "Put a colon before"),
        ("--strategy covey --strategy covey", "lists covey twice"),
        ("--set search.intents", "is not KEY=VALUE"),
        ("--set team.mission=x", "team.mission is not a key that can be set"),
        ("--set chassis.max_turn_radps=2.0", "Keep it to 1.047"),
        ("--set team.budget_bytes_per_s=5", "greater than or equal to 2000"),
        ("--fault kill:r4@20", "--fault kill:r4@20: there is no robot 'r4'"),
        ("--fault kill:r1@20 --ticks 40", "would never come"),
        ("--strategy covey+los:0.3", "the fault los:0.3: .*Did you mean 'loss'"),
        ("--strategy covey:loss:0.3", "Put a plus before"),
        ("--strategy covey+loss:0.3:robots=1", "Put settings before"),
        ("--perception modeled", "Did you mean 'modelled'"),
        ("--scenes nowhere", "does not exist"),
        ("--scenes .", "holds no plans"),
        ("--variant absent --goals 1", "2 or more"),
        ("--episode-file notes.txt", "is damaged"),
        ("--episode-file notes.txt --seed 3", "--seed is for drawing"),
        ("--json notes.txt", "is not this benchmark's summary"),
        ("--json -", "needs a file"),
        ("--json new --out new", "is a place that --out new needs"),
        ("--json new/settings.json --out new", "is a place that --out new needs"),
        ("--out .", "already holds"),
        ("--workers 2 --scheduler tcp://127.0.0.1:1", "Give one"),
    ],
)
def test_bad_input_is_refused_before_anything_is_written(arguments, message, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "notes.txt").write_text("mine")
    with pytest.raises(InputError, match=message):
        bench("search", *arguments.split())
    assert [(path.name, path.read_text()) for path in tmp_path.iterdir()] == [("notes.txt", "mine")]


@pytest.mark.parametrize("arguments", ["--json settings.json", "--out ."])
def test_a_users_file_that_resembles_ours_is_left_alone(arguments, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    mine = '{"strategies": ["covey"], "options": {}}'
    (tmp_path / "settings.json").write_text(mine)
    with pytest.raises(InputError):
        bench("search", *arguments.split())
    assert [path.read_text() for path in tmp_path.iterdir()] == [mine]


def test_a_folder_that_has_kept_nothing_takes_other_settings(tmp_path):
    for goals in (10, 4):
        with opened(tmp_path, {"--goals": goals}):
            pass
    assert json.loads((tmp_path / "settings.json").read_text())["options"] == {"--goals": 4}


def test_a_folder_with_other_settings_is_refused(search, first):
    with pytest.raises(InputError, match="--ticks was 20 and is now 9"):
        bench(*search, "--ticks", 9, "--out", first)


def test_a_stored_run_tells_that_its_perception_was_modelled(first):
    assert open_run(first / "runs/covey/e0000.covey").is_modelled


def test_a_run_can_be_played_by_its_result_or_its_archive(first):
    result = json.loads((first / "runs/covey/e0000.json").read_text())
    for name in ("e0000.json", "e0000.covey"):
        shown = open_run(first / "runs/covey" / name).snapshot()
        assert len(shown.goals) == len(result["goals"])
        for robot, truth in zip(shown.robots, result["robots"], strict=True):
            assert robot.pose.xy == pytest.approx(truth["trajectory"][-1][:2], abs=0.3)
    with pytest.raises(InputError, match=r"such as .*e0000\.covey"):
        open_run(first)
