import numpy as np

from covey.coordination.whereabouts import room_odds
from covey.core.goals import Goal
from covey.core.robot import Chassis
from covey.mapping.floor import Cell, FloorGrid
from covey.models.vocabulary import FOUND_IN, WORDS
from covey.perception.reading import Pictured, read_goals
from covey.perception.rooms import ROOMS_OF_WORDS, Clues
from tests.perception.stage import VOCABULARY, embed_texts, goal, look


def rooms_of(wanted, pictured=None):
    [query] = read_goals([wanted], VOCABULARY, embed_texts, lambda *_: pictured)
    return query.rooms


def clues(**places):
    rooms = ROOMS_OF_WORDS[[WORDS.index(word) for word in places]]
    xy = np.reshape(list(places.values()), (-1, 2))
    return Clues(xy, np.full(len(xy), 0.3), np.full(len(xy), 0.6), rooms)


def odds(wanted, among, places, wall_x=None):
    floor, cells = FloorGrid(Chassis()), np.full((200, 100), Cell.CLEAR, np.uint8)
    if wall_x:
        cells[floor.cell_of((wall_x, 0))[0]] = Cell.BLOCKED
    return room_odds(floor, cells, among, [rooms_of(wanted)], np.array(places, float))[0]


def test_every_word_belongs_in_some_known_room():
    assert FOUND_IN.any(axis=1).all()


def test_a_toaster_is_likely_by_a_stove_and_unlikely_by_a_bed():
    by_stove, by_bed = odds(goal("toaster"), clues(stove=(1, 1), bed=(9, 1)), [(1.5, 1), (8.5, 1)])
    assert by_stove > 2
    assert by_bed < 0.7


def test_a_thing_behind_a_wall_says_nothing_and_nor_does_an_empty_map():
    assert odds(goal("toaster"), clues(stove=(1, 1)), [(2, 1)], wall_x=1.5) == [1]
    assert odds(goal("toaster"), clues(), [(2, 1)]) == [1]


def test_a_thing_that_is_found_anywhere_is_as_likely_everywhere():
    assert np.allclose(odds(goal("chair"), clues(stove=(1, 1), bed=(9, 1)), [(2, 1), (8, 1)]), 1)


def test_a_neighbour_or_a_photo_tells_the_room():
    bedroom = rooms_of(goal("bed")).argmax()
    assert rooms_of(goal("chair"))[bedroom] < 0.3
    assert rooms_of(goal("the chair beside the bed"))[bedroom] > 0.8
    photo = Goal("p", "photo", "photo", b"")
    assert rooms_of(photo, Pictured(look("wardrobe"), 10.0))[bedroom] > 0.8
