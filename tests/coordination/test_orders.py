from itertools import permutations

import pytest

from covey.coordination.board import Board
from covey.coordination.notes import Arrival, Home, Resume, Send, Stop, encode

ALL, AGAIN, ONE = Stop(id="all"), Stop(id="again"), Stop(id="one", robots=["r1"])
OWN = Stop(id="own", robots=["r1"], cause="not started")


@pytest.mark.parametrize(
    ("notes", "stopped", "in_force"),
    [
        ([ALL], "r0 r1", "all"),
        ([ONE], "r1", "one"),
        ([ALL, Resume(id="a", clears=["all"])], "", ""),
        ([ALL, AGAIN, Resume(id="a", clears=["all"])], "r0 r1", "again"),
        ([ALL, ONE, Resume(id="a", clears=["all"])], "r1", "one"),
        ([ALL, Resume(id="a", robots=["r1"], clears=["all"])], "r0", "all"),
        ([ONE, Resume(id="a", robots=["r0"], clears=["one"])], "r1", "one"),
        ([ONE, Resume(id="a", robots=["r1"], clears=["one"])], "", ""),
    ],
)
def test_a_stop_holds_until_a_resume_names_it_in_whatever_order_they_come(notes, stopped, in_force):
    for arrivals in permutations(notes):
        board = Board("r0")
        for note in arrivals:
            board.receive("operator", f"{note.note}/{note.id}", encode(note))
        assert [name for name in ("r0", "r1") if board.orders.holding(name)] == stopped.split()
        assert [stop.id for stop in board.orders.in_force()] == in_force.split()


def board_of(notes):
    board = Board("r0")
    for note in notes:
        board.receive("operator", f"{note.note}/{note.id}", encode(note))
    return board


def errands(board):
    return [getattr(board.orders.errand(name), "id", "-") for name in ("r0", "r1")]


def test_the_later_errand_wins_and_no_earlier_one_comes_back_in_whatever_order_they_come():
    notes = [Home(id="z")]
    notes.append(board_of(notes).orders.send("b", "r1", "lab", (1, 2)))
    notes.append(Send(id="a", robots=["r1"], revision=1, frame="lab", to=(0, 0)))  # at once
    resume = board_of(notes).orders.resume("go", ["r1"])
    assert {tuple(errands(board_of(each))) for each in permutations(notes)} == {("z", "b")}
    ends = {tuple(errands(board_of(each))) for each in permutations([*notes, resume])}
    assert ends == {("z", "-")}


def test_a_resume_that_was_on_its_way_does_not_end_a_newer_errand():
    before = board_of([Home(id="old")]).orders
    assert (
        errands(board_of([Home(id="old"), before.resume("go"), before.home("new")])) == ["new"] * 2
    )


@pytest.mark.parametrize(
    ("before", "after", "left"),
    [
        ([], [], "- -"),
        ([], [ALL], "- -"),
        ([ALL], [], "home home"),
        ([ONE], [], "- home"),
        ([ALL, Resume(id="a", robots=["r1"], clears=["all"])], [], "home -"),
        ([], [OWN], "- home"),
        ([], [Arrival(id="there", errand_id="home", robot="r1"), OWN], "- -"),
    ],
)
def test_a_resume_ends_an_errand_unless_that_was_waiting_for_it(before, after, left):
    notes = [*before, board_of(before).orders.home("home"), *after]
    board = board_of([*notes, board_of(notes).orders.resume("go", roster=["r0", "r1"])])
    assert (errands(board), board.orders.in_force()) == (left.split(), [])
