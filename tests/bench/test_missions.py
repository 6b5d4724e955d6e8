"""`covey bench missions`: what it draws, and one whole episode."""

import json

import numpy as np
import pytest

from covey.bench.missions.benchmark import run_benchmark
from covey.bench.missions.drawing import _stages, shape_of
from covey.bench.search.drawn import Rules
from covey.cli.main import app
from covey.core.errors import InputError
from covey.language.automata.plan import Step, leaves
from covey.language.automata.sentences import parse_plan
from tests.live_team import SMALL_FLAT

THINGS = "the sofa", "the dark blue armchair", "the lamp", "the bed", "the cup", "the toilet"


def test_drawn_sentences_have_their_steps_and_mean_their_shapes_in_every_order():
    orders = set()
    for seed in range(60):
        steps = 3 + seed % 4
        stages = list(_stages(steps, seed % 5 == 0, np.random.default_rng(seed)))
        flow = parse_plan(", then ".join(each.words for each in stages).format(*THINGS)).body
        shapes = tuple(each.shape for each in stages)
        assert shape_of(flow) == (("sequence", shapes) if len(shapes) > 1 else shapes[0])
        assert sum(isinstance(each, Step) for each in leaves(flow)) == steps
        orders |= {each if isinstance(each, str) else each[0] for each in shapes}
    assert orders == {"thing", "home", "bell", "any_order", "either", "until"}


def test_an_episode_is_struck_judged_and_not_played_again(tmp_path):
    (plan := tmp_path / "flat.json").write_text(json.dumps(SMALL_FLAT))
    arguments = Rules(split="tuning", props=True), 1, plan, "modelled", (out := tmp_path / "out")
    report = run_benchmark(*arguments)
    (result,) = report.results
    assert result.has_bitten
    assert result.is_agreed
    assert result.arrivals
    assert result.is_in_order == result.is_complete
    assert "Perception was modelled" in (out / "report.md").read_text()
    assert run_benchmark(*arguments).results == [result]  # its CPU time too

    options = "--split", "tuning", "--props", "--episodes", 1, "--scenes", plan, "--out", out
    command = ["bench", "missions", *map(str, options), "--json"]
    app([*command, str(copy := tmp_path / "copy.json")], standalone_mode=False)
    summary = json.loads(copy.read_text())
    assert summary == json.loads((out / "summary.json").read_text())
    assert (summary["hardware"], summary["code"]) == ([result.hardware], [result.code])
    assert summary["missions"][0]["cpu_s"] == result.cpu_s
    with pytest.raises(InputError, match="not this benchmark's summary"):
        app([*command, str(plan)], standalone_mode=False)
