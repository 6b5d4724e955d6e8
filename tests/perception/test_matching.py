import numpy as np
import pytest
from scipy.special import logit

from covey.core.geometry import Box
from covey.core.goals import Goal
from covey.models.vocabulary import Embeddings
from covey.perception import boxes, relations
from covey.perception.association import Extents
from covey.perception.jobs import GoalsRead, Surrounding
from covey.perception.perceiver import Perceiver
from covey.perception.reading import Pictured, read_goals
from covey.perception.records import unit
from tests.perception.stage import (
    VOCABULARY,
    ColourWorker,
    Prop,
    embed_texts,
    goal,
    look,
    photograph,
)

LONE_CHAIR = Prop("chair", Box((2.5, -2.5, 0.45), (0.5, 0.5, 0.9)))
CHAIR = Prop("chair", Box((2.5, 1.0, 0.45), (0.5, 0.5, 0.9)))
TABLE = Prop("table", Box((2.5, 2.0, 0.35), (1.0, 1.0, 0.7)))
CUP = Prop("cup", Box((2.3, 2.0, 0.78), (0.12, 0.12, 0.15)))


def survey(props, wanted, pictured=None):
    """The candidates after two good looks at each prop."""
    perceiver, worker = Perceiver("a", 5.0), ColourWorker()
    [job] = perceiver.want([wanted])
    queries = read_goals([wanted], VOCABULARY, embed_texts, lambda *_: pictured)
    perceiver.accept(GoalsRead(job.id, queries))
    for prop in props:
        for aside_m in (-0.3, 0.3):
            frame = photograph(props, 0.3, prop.box.center[1] + aside_m)
            worker.finish(perceiver, perceiver.see(frame, force=True))
    return perceiver.candidates(wanted)


def is_at(candidate, prop):
    return prop.box.grown(0.05).contains(np.array(candidate.box.center))


def test_a_neighbour_tells_two_like_things_apart():
    best, other = survey([LONE_CHAIR, CHAIR, TABLE], goal("the chair next to the table"))
    assert is_at(best, CHAIR)
    assert best.probability > 0.8
    assert is_at(other, LONE_CHAIR)
    assert other.probability < 0.3


def test_a_candidate_whose_neighbour_is_unseen_is_doubtful_but_worth_a_visit():
    [chair] = survey([CHAIR], goal("the chair next to the table"))
    assert 0.02 < chair.probability < 0.3
    assert chair.hope > 0.35


def test_a_thing_is_not_its_own_neighbour():
    [chair] = survey([CHAIR], goal("the chair next to a chair"))
    assert chair.probability < 0.3


@pytest.mark.parametrize(
    ("subject", "relation", "anchor", "holds"),
    [
        (CUP, "on", TABLE, True),
        (TABLE, "on", CUP, False),
        (TABLE, "under", CUP, True),
        (CUP, "under", TABLE, False),
        (CUP, "above", TABLE, True),
        (CUP, "on", LONE_CHAIR, False),
        (LONE_CHAIR, "near", TABLE, False),
    ],
)
def test_relations_know_up_from_down(subject, relation, anchor, holds):
    extents = (Extents(one.box.low[None], one.box.high[None], None) for one in (subject, anchor))
    assert (relations.fit(relation, *extents).item() > 0.5) == holds


def test_a_thing_of_the_wrong_size_is_less_likely():
    toy = Prop("chair", Box((1.8, -2.5, 0.8), (0.1, 0.1, 0.18)))
    best, other = survey([toy, CHAIR], goal("chair"))
    assert is_at(best, CHAIR)
    assert logit(other.probability) < logit(best.probability) - 2


def test_a_photo_s_surroundings_tell_twins_apart():
    checker = look("chair").checker * 0.13
    checker[-1] = 0.99
    beside = Surrounding(look("table").detector, 0.5)
    pictured = Pictured(Embeddings(look("chair").detector, checker), 6.0, (beside,))
    best, *others = survey([LONE_CHAIR, CHAIR, TABLE], Goal("p", "photo", "p", b""), pictured)
    assert is_at(best, CHAIR)
    assert all(other.probability < best.probability for other in others)


def test_a_box_round_the_whole_scene_is_not_a_photo_s_subject():
    boxes_px = np.array([(0, 2, 511, 510), (200, 190, 330, 300), (10, 300, 150, 500)], float)
    scores, photo = np.array([0.15, 0.25, 0.6]), np.zeros((512, 512, 3), np.uint8)
    assert boxes.photographed(boxes_px, scores, photo) == 1
    assert boxes.around(1, boxes_px, scores, photo) == [2]


def test_a_given_category_names_the_thing_and_guides_the_look_at_a_photo():
    nouns = []

    def look_at_photo(_, noun):
        nouns.append(noun)
        return Pictured(look("table"), 6.0)

    goals = [
        Goal("told", "photo", "", b"", category="Cup"),
        Goal("untold", "photo", "", b""),
        Goal("words", "description", "the red chair by the table", category="armchair"),
    ]
    queries = read_goals(goals, VOCABULARY, embed_texts, look_at_photo)
    assert [query.name for query in queries] == ["cup", "table", "armchair"]
    assert nouns[0].detector @ look("cup").detector == 1
    assert nouns[1] is None


def test_a_word_that_the_vocabulary_lacks_takes_the_size_of_those_like_it():
    def embed(texts):
        if texts != ["beaker"]:
            return embed_texts(texts)
        return Embeddings(
            *(unit(each.sum(0, keepdims=True)) for each in embed_texts(["cup", "jar"]))
        )

    perceiver, beaker = Perceiver("a", 5.0), goal("beaker")
    [job] = perceiver.want([beaker])
    assert perceiver.typical_size_m(beaker) is None
    perceiver.accept(GoalsRead(job.id, read_goals([beaker], VOCABULARY, embed, None)))
    assert perceiver.typical_size_m(beaker) == pytest.approx(0.12, abs=0.02)
