import json
from dataclasses import replace

from covey.bench.alignment.benchmark import Outcome, Tally


def test_the_benchmark_aligns_maps_of_one_flat_and_no_others(covey, small_flat, tmp_path):
    options = "--scenes", small_flat, "--pairs", 4, "--props", "--json", "new/figures.json"
    process = covey("bench", "alignment", *options)
    table, errors = process.communicate(timeout=600)
    assert process.returncode == 0, errors
    figures = json.loads((tmp_path / "new/figures.json").read_text())
    assert figures["groups"]["overlapping"]["pairs"] == figures["groups"]["unrelated"]["pairs"] == 4
    assert figures["right_share"] >= 0.75
    assert figures["wrong"] == 0
    assert "5 tours of 1 flat " in table


def test_a_json_file_that_cannot_be_written_is_refused_before_the_work(covey, tmp_path):
    process = covey("bench", "alignment", "--json", tmp_path)
    _, errors = process.communicate(timeout=120)
    assert process.returncode == 2
    assert "--json" in errors


def test_any_fit_between_two_flats_is_wrong_and_a_rough_one_is_neither_right_nor_wrong():
    right = Outcome("kind", 0, 0.5, True, 0.1, 0.01, 0.0)
    outcomes = [
        right,
        replace(right, error_m=0.3),
        replace(right, error_rad=0.1),
        replace(right, overlap=None, error_m=None, error_rad=None),
        replace(right, accepted=False, error_m=None, error_rad=None),
    ]
    assert Tally.of(outcomes, "kind") == Tally(pairs=5, accepted=4, right=1, wrong=2)
