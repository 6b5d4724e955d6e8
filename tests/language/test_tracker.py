from dataclasses import replace

import numpy as np
import pytest

from covey.core.errors import InputError
from covey.language.learned.mentions import Mentions
from covey.language.learned.missions import MISSIONS
from covey.language.learned.tracker import PART, WEIGHTS_FILE, NotUnderstoodError, Tracker
from covey.language.learned.words import mended, words_in
from covey.models.shipped import SHIPPED, Weights


@pytest.fixture(scope="module")
def tracker():
    return Tracker.load()


def test_the_shipped_weights_know_the_arenas_missions_as_they_are_now(tracker):
    assert tracker.missions == MISSIONS


@pytest.mark.parametrize("name", ["rooms", "stolen-flag", "flags-purple-red-blue-green"])
def test_the_gru_keeps_step_with_the_automaton(tracker, name):
    rng, moves = np.random.default_rng(0), MISSIONS[name].automaton.moves
    embedding, seen = tracker.embedding_of(name), set()
    for _ in range(4):
        hidden, state = tracker.start(embedding), MISSIONS[name].automaton.start
        for event in rng.choice(tracker.events, 150):
            hidden, state = tracker.after(embedding, hidden, event), moves[state].get(event, state)
            belief = tracker.belief(hidden)
            assert (belief.mission.name, belief.state) == (name, state)
            assert list(tracker.awaited(hidden) > 0.5) == [
                e in moves[state] for e in tracker.events
            ]
            seen.add(state)
    assert seen == set(moves)


def test_a_stolen_flag_is_fetched_again_however_often(tracker):
    embedding, thefts = tracker.embedding_of("stolen-flag"), ["flag", "stolen"] * 30
    assert tracker.belief(tracker.replayed(embedding, [*thefts, "home"])).state == "flag"
    assert tracker.belief(tracker.replayed(embedding, [*thefts, "flag", "home"])).is_final


def test_an_unknown_event_is_named(tracker):
    with pytest.raises(InputError, match=r"no event 'swich'.*switch"):
        tracker.replayed(tracker.embedding_of("rooms"), ["swich"])


@pytest.mark.parametrize("array", ["gru.cell.weight_hh", "gru.awaited.bias", "reader.meaning.bias"])
def test_weights_of_another_shape_are_refused(tmp_path, array):
    weights = Weights.read(SHIPPED / WEIGHTS_FILE, PART)
    arrays = {**weights.arrays, array: weights.arrays[array][:-1]}
    replace(weights, arrays=arrays).write(tmp_path / WEIGHTS_FILE)
    with pytest.raises(InputError, match="does not fit"):
        Tracker.load(tmp_path)


def test_marks_and_shades_are_made_plain():
    assert words_in("Crimson → VIOLET & green!") == ["red", ">", "purple", "and", "green"]


def test_only_a_slip_of_the_fingers_is_mended():
    typed = ["swtich", "swich", "swittch", "swotch", "sandwich"]
    assert [mended(word, ["switch"]) for word in typed] == ["switch"] * 4 + ["sandwich"]
    assert mended("thn", ["the", "then"]) == "then"


def test_a_wording_has_one_label_whatever_its_colours():
    one, other = Mentions(words_in("blue after red")), Mentions(words_in("purple after green"))
    assert one.numbers == other.numbers == [1, 0, 2]
    assert one.renamed("flags-red-blue") == other.renamed("flags-green-purple") == "flags-green-red"


@pytest.mark.models
@pytest.mark.parametrize(
    ("sentence", "meant"),
    [
        ("red then blue", "flags-red-blue"),
        ("blue then red", "flags-blue-red"),
        ("blue, but red first", "flags-red-blue"),
        ("before blue, do red", "flags-red-blue"),
        ("blue before red", "flags-blue-red"),
        ("after blue, do red", "flags-blue-red"),
        ("Get the violet flag after the gren one", "flags-green-purple"),
        *((MISSIONS[name].said, name) for name in ("rooms", "stolen-flag", "flags-green-red-blue")),
    ],
)
def test_a_sentence_starts_the_gru_in_its_mission(tracker, sentence, meant):
    understood = tracker.understand(sentence)
    assert tracker.belief(tracker.start(understood.embedding)).mission.name == meant
    assert str(understood).startswith(MISSIONS[meant].said)


@pytest.mark.models
@pytest.mark.parametrize(
    ("sentence", "task", "reason"),
    [
        ("make me a sandwich", None, "in none of the missions"),
        ("the red flag, then the yellow flag", None, "nothing in the missions is yellow"),
        ("get the red and the blue flag in any order", None, "in one order"),
        ("do not touch the red flag", None, "forbid"),
        ("get the red flag and then the blue flag", "rooms", "task flags, not of rooms"),
        (" ?! ", None, "no words"),
        ("red then blue " * 50, None, "over 120 words"),
    ],
)
def test_a_sentence_that_is_no_mission_is_refused_with_examples(tracker, sentence, task, reason):
    with pytest.raises(NotUnderstoodError, match=reason) as refusal:
        tracker.understand(sentence, task)
    assert MISSIONS["rooms"].said in str(refusal.value)
