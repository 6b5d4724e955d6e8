import json

import numpy as np
import pytest

from covey.bench.automata.benchmark import SHORT_WALK, followed, run_benchmark
from covey.bench.automata.walks import Automata
from covey.bench.automata.wordings import SPLITS, Labelled, read_wordings
from covey.cli.main import app
from covey.core.errors import InputError
from covey.language.learned.missions import MISSIONS
from covey.language.learned.tracker import Tracker

AUTOMATA = Automata(list(MISSIONS.values()))


def test_walks_obey_their_automata_and_linger_in_every_state():
    meant = np.arange(len(MISSIONS))
    walks = AUTOMATA.walks(meant, SHORT_WALK, np.random.default_rng(0))
    for mission, events, states in zip(MISSIONS.values(), walks.events, walks.states, strict=True):
        names = [mission.table.states[place].name for place in states]
        for before, event, after in zip(names, events, names[1:], strict=False):
            assert mission.automaton.moves[before].get(AUTOMATA.events[event], before) == after
    is_final = AUTOMATA.is_final[meant[:, None], walks.states]
    assert is_final.mean() < 0.25 < is_final[:, -1].mean()


def test_a_state_is_right_only_in_the_right_automaton():
    tracker, rng = Tracker.load(), np.random.default_rng(0)
    meant = list(MISSIONS).index("flags-red-blue")
    right, wrong = (
        followed(tracker, AUTOMATA, tracker.embedding_of(name), meant, SHORT_WALK, rng).mean()
        for name in ("flags-red-blue", "flags-red-green")
    )
    assert (right, wrong) == (1, 0)


def test_slots_are_filled_in_the_order_meant(tmp_path):
    (path := tmp_path / "mine.txt").write_text("# mine\n\nFlags | {2} after {1}\n")
    (wording,) = read_wordings(path)
    assert len(set(wording)) == 4
    for label, sentence in wording:
        assert label == "flags-{2}-{0}".format(*sentence.split())


@pytest.mark.parametrize(
    ("line", "complaint"),
    [
        ("red then blue", "Line 1 .* is not like"),
        ("room | open the doors", "'room'.*rooms"),
        ("flags | {1} then {3}", "needs {1}, {2}"),
        ("# nothing", "no sentences"),
    ],
)
def test_a_bad_file_of_sentences_is_refused(tmp_path, line, complaint):
    (path := tmp_path / "mine.txt").write_text(line)
    with pytest.raises(InputError, match=complaint.replace("{", r"\{")):
        read_wordings(path)


def test_the_splits_share_no_sentence():
    tuning, reporting = ({each[0] for each in read_wordings(path)} for path in SPLITS.values())
    assert not tuning & reporting


@pytest.mark.models
def test_a_refused_or_misread_sentence_has_no_state_right():
    sentences = ["red then blue", "blue then red", "make me a sandwich"]
    report = run_benchmark(Tracker.load(), [[Labelled("flags-red-blue", s)] for s in sentences], 0)
    assert list(report.states_right(SHORT_WALK)) == [1, 0, 0]
    assert [sentence in report.misses() for sentence in sentences] == [False, True, True]
    assert "33.3%" in report.markdown()


@pytest.mark.models
def test_the_json_has_the_figures_and_replaces_only_its_like(tmp_path):
    (mine := tmp_path / "mine.txt").write_text("flags | {1} then {2}\nflags | {2} then {1}\n")
    command = ["bench", "automata", "--sentences", str(mine), "--json"]
    for _ in range(2):
        app([*command, str(path := tmp_path / "scores.json")], standalone_mode=False)
    scores = json.loads(path.read_text())
    assert list(scores)[:3] == ["format", "hardware", "code"]
    assert scores["figures"]["read_right"] == {"value": 0.5, "interval": [0, 1], "wordings": 2}
    assert scores["drift"][-1] == {"first_event": 451, "last_event": 500, "states_right": 1}
    with pytest.raises(InputError, match="not this benchmark's summary"):
        app([*command, str(mine)], standalone_mode=False)
