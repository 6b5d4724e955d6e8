import json
import math
from collections import Counter
from dataclasses import replace

import pytest

from covey.bench.language import houses
from covey.bench.language.commands import Command, Kind, Reading, load_commands
from covey.bench.language.houses import labelled_items, rebuild
from covey.bench.language.report import Report
from covey.bench.language.scoring import Outcome
from covey.cli.main import app
from covey.core.errors import CoveyError, InputError
from covey.core.geometry import IDENTITY, Box
from covey.language.asking import Answer
from covey.language.query import Clause, Place, Query, Thing
from covey.sim.furniture import load_library
from covey.sim.props import prop_library

TUNING, REPORTING = load_commands("tuning"), load_commands("reporting")
HOUSES = sorted({command.house for command in TUNING + REPORTING})

SOFA = Command("the couch", 7001, IDENTITY, Kind.GENERIC, Reading.THING, ("couch", "sofa"), ("o2",))
NAP = replace(SOFA, kind=Kind.CONTEXTUAL, reading=Reading.NEED, nouns=())
SPOT = Command("ahead", 7001, IDENTITY, Kind.PLACE, Reading.PLACE, point=(1.0, 0.0))
CHAT = Command("hello", 7001, IDENTITY, Kind.NO_ANSWER, Reading.REFUSAL)
ABSENT = replace(CHAT, reading=Reading.THING, nouns=("piano",))
AHEAD = Place(clauses=(Clause(link="in front of", distance_m=1),))
THERE = (1.0, 0.0, 0.5)


def outcome(command, target=None, found=None, point=None):
    query = target and Query(target=target)
    reason = None if point else "Nothing fits."
    answer = Answer(understood="", object=found, point=point, reason=reason, query=query)
    return Outcome(command, answer, 0.001)


@pytest.fixture(scope="module")
def furniture():
    library = load_library()
    if library is prop_library():
        pytest.skip("the furniture cannot be had")
    return library


def test_the_splits_share_no_sentence():
    sentences = {each.sentence.lower() for each in TUNING + REPORTING}
    assert len(sentences) == len(TUNING) + len(REPORTING)
    assert len(REPORTING) >= 200
    counts = Counter(each.kind for each in REPORTING)
    assert min(counts[kind] for kind in ("generic", "specific", "relational", "contextual")) >= 30
    assert counts[Kind.PLACE] >= 20


def test_each_label_suits_its_kind_and_names_objects_of_its_house():
    ids = {seed: {item.id for item in labelled_items(seed)} for seed in HOUSES}
    for command in TUNING + REPORTING:
        assert set(command.objects) <= ids[command.house]
        assert bool(command.objects) == (command.kind not in (Kind.PLACE, Kind.NO_ANSWER))
        assert len(command.point) in ((2, 3) if command.kind is Kind.PLACE else (0,))


@pytest.mark.parametrize("seed", HOUSES)
def test_the_simulator_builds_the_labelled_house_with_room_for_the_robot(furniture, seed):
    scene = rebuild(seed, furniture)
    for command in (each for each in TUNING + REPORTING if each.house == seed):
        assert scene.clearance_m(*command.robot.xy, 1.2) >= 0.3
        if len(command.point) == 2:
            assert scene.clearance_m(*command.point, 1.2) >= 0.15


def test_other_furniture_is_refused():
    with pytest.raises(CoveyError, match=r"House 7001.*Sweet Home 3D"):
        rebuild(7001, prop_library())


def test_one_moved_object_is_noticed(furniture, monkeypatch):
    *rest, broom = labelled_items(7001)
    x, y, z = broom.box.center
    moved = replace(broom, box=Box((x + 0.01, y, z), broom.box.size))
    monkeypatch.setattr(houses, "labelled_items", lambda _: (*rest, moved))
    with pytest.raises(CoveyError, match="the broom o80 differs"):
        rebuild(7001, furniture)


@pytest.mark.parametrize(
    ("scored", "is_understood", "is_right"),
    [
        (outcome(SOFA, Thing(name="sofa"), "o2", THERE), True, True),
        (outcome(SOFA, Thing(name="sofa"), "o16", THERE), True, False),
        (outcome(SOFA, Thing(name="rug"), "o2", THERE), False, True),
        (outcome(SOFA, Thing(need="the couch"), "o2", THERE), False, True),
        (outcome(SOFA), False, False),
        (outcome(NAP, Thing(need="a nap"), "o2", THERE), True, True),
        (outcome(NAP, Thing(name="nap")), False, False),
        (outcome(SPOT, AHEAD, point=THERE), True, True),
        (outcome(SPOT, AHEAD, point=(1.3, 0.0, 0.0)), True, False),
        (outcome(replace(SPOT, point=(1.0, 0.0, 1.0)), AHEAD, point=THERE), True, False),
        (outcome(SPOT, Thing(name="sofa"), "o2", THERE), False, False),
        (outcome(CHAT), True, True),
        (outcome(CHAT, Thing(need="hello")), True, True),
        (outcome(CHAT, Thing(need="hello"), "o2", THERE), False, False),
        (outcome(ABSENT, Thing(name="piano")), True, True),
        (outcome(ABSENT), False, True),
    ],
)
def test_stages_are_scored_apart(scored, is_understood, is_right):
    assert (scored.is_understood, scored.is_right) == (is_understood, is_right)


def test_silence_scores_only_where_there_is_no_answer():
    report = Report("tuning", [outcome(command) for command in TUNING])
    figures = json.loads(json.dumps(report.as_json(), allow_nan=False))
    assert [kind for kind, tally in figures["kinds"].items() if tally["right"]] == ["no answer"]
    assert figures["place_error_m"] is None
    assert outcome(SPOT).error_m == math.inf
    assert "head over to the broom" in report.misses()
    assert "wanted      o80 wooden broom" in report.misses()
    assert "broom" not in report.markdown() + json.dumps(figures)


@pytest.mark.models
def test_the_command_prints_and_writes_the_same_figures(tmp_path, capsys):
    file = tmp_path / "new" / "figures.json"
    app(["bench", "language", "--split", "tuning", "--json", str(file)], standalone_mode=False)
    figures, printed = json.loads(file.read_text()), capsys.readouterr().out
    assert sum(tally["commands"] for tally in figures["kinds"].values()) == len(TUNING)
    assert all(tally["right"] > tally["commands"] / 2 for tally in figures["kinds"].values())
    assert f"median error {figures['place_error_m']:.3f} m" in printed
    assert figures["hardware"] in printed
    assert printed.count("Wrong, ") == len(TUNING) - sum(
        tally["right"] for tally in figures["kinds"].values()
    )


def test_another_file_is_not_replaced(tmp_path):
    (notes := tmp_path / "notes.json").write_text('{"mine": 1}')
    with pytest.raises(InputError, match="Name another file"):
        app(["bench", "language", "--json", str(notes)], standalone_mode=False)
    assert notes.read_text() == '{"mine": 1}'
