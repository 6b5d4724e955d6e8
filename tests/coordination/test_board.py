import itertools

import pytest

from covey.coordination.board import Board
from covey.coordination.claims import Claimant, same_object
from covey.coordination.notes import Claim, Dispute, Rejection, encode
from covey.core.geometry import Box, Pose
from covey.core.goals import Goal
from covey.perception.perceiver import Candidate

GOAL = Goal("g0", "category", "chair")
HERE, THERE = Box((1, 1, 0.5), (0.5, 0.5, 1)), Box((6, 1, 0.5), (0.5, 0.5, 1))


def claim(claim_id, probability):
    return Claim(
        id=claim_id,
        goal_id="g0",
        robot=claim_id[0],
        pose=(0, 0, 0),
        time_s=0,
        center=HERE.center,
        size=HERE.size,
        probability=probability,
    )


def test_the_standing_claim_is_the_best_undisputed_one_in_any_order():
    notes = [
        ("a", claim("a1", 0.9)),
        ("c", Dispute(id="a1", reason="wrong")),
        ("c", claim("c1", 0.7)),
        ("b", claim("b1", 0.7)),
        ("a", claim("a2", 0.6)),
    ]
    for order in itertools.permutations(notes):
        board = Board("d")
        for author, note in order:
            board.receive(author, f"{note.note}/{note.id}", encode(note))
        assert board.standing("g0").id == "b1"


def test_a_rejected_claim_is_listed_and_does_not_stand_even_from_an_unaligned_frame():
    notes = claim("a1", 0.9), claim("b1", 0.7), Rejection(id="a1"), Dispute(id="b1", reason="")
    for order in itertools.permutations(notes):
        board = Board("d")
        for note in order:
            pose = None if isinstance(note, Claim) else Pose(0, 0, 0)
            board.receive("a", f"{note.note}/{note.id}", encode(note), pose)
        assert (board.standing("g0"), board.rejected("g0")) == (None, [notes[0]])


def test_what_was_read_before_a_note_came_does_not_hide_it():
    board = Board("d")
    assert board.standing("g0") is None
    for note, standing in (
        (claim("a1", 0.6), "a1"),
        (claim("b1", 0.7), "b1"),
        (claim("a1", 0.9), "a1"),
        (Dispute(id="a1", reason="wrong"), "b1"),
    ):
        board.receive("a", f"{note.note}/{note.id}", encode(note))
        assert board.standing("g0").id == standing
        board.notes(Claim).clear()
    assert [each.probability for each in board.notes(Claim)] == [0.9, 0.7]


def test_a_speck_at_the_corner_of_a_thing_is_on_it():
    assert same_object(HERE, Box((1.27, 1.27, 1.02), (0, 0, 0)))
    assert not same_object(HERE, THERE)


def test_two_authors_of_one_goal_id_agree_on_which_counts():
    boards = {name: Board(name) for name in "ab"}
    boards["b"].post_goal(Goal("g0", "category", "sofa"))
    boards["a"].post_goal(GOAL)
    exchange(boards)
    assert boards["a"].goals == boards["b"].goals == [GOAL]


@pytest.mark.parametrize(
    "payload",
    [
        b"",
        b"\xc1",
        b"\x80",
        encode(claim("a1", 0.5).model_copy(update={"probability": float("nan")})),
        encode(claim("a1", 0.5).model_copy(update={"center": (1e300, 0, 0)})),
        encode(claim("a2", 0.5)),
    ],
)
def test_a_malformed_note_is_refused(payload):
    board = Board("b")
    with pytest.raises(ValueError):  # noqa: PT011
        board.receive("a", "claim/a1", payload)
    assert board.standing("g0") is None


class Evidence:
    """Stands in for a Seeker, with candidates that the test sets."""

    def __init__(self):
        self.chances = {}

    def candidates(self, goal):
        ranked = sorted(self.chances.items(), key=lambda each: -each[1])
        return [Candidate(box, chance, chance, True, "chair", (0, 0)) for box, chance in ranked]

    def losses(self, goal):
        return []

    def is_abandoned(self, goal):
        return False

    def is_provisional(self, goal):
        return False

    def crop(self, box, only_best=True):
        return b"jpeg"


def exchange(boards):
    for author, board in boards.items():
        for change in board.take_changes():
            for name in boards.keys() - {author}:
                boards[name].receive(author, *change)


@pytest.fixture
def pair():
    evidence, boards = Evidence(), {name: Board(name) for name in "ab"}
    claimants = {
        name: Claimant(name, (f"{name}{n}" for n in itertools.count()), board, evidence)
        for name, board in boards.items()
    }
    boards["a"].post_goal(GOAL)
    evidence.chances[HERE] = 0.6
    claimants["a"].claim(GOAL, evidence.candidates(GOAL)[0], Pose(0, 1, 0), 0.0)
    exchange(boards)
    return evidence, boards, claimants


def test_a_doubtful_claim_stands_while_better_candidates_are_sought(pair):
    evidence, boards, claimants = pair
    evidence.chances[THERE] = 0.55
    assert claimants["b"].open_goals() == [GOAL]
    assert claimants["b"].worth_visiting(GOAL) == []

    evidence.chances[THERE] = 0.9
    ((better,),) = claimants["b"].worth_visiting(GOAL)
    claimants["b"].claim(GOAL, better, Pose(5, 1, 0), 0.0)
    exchange(boards)
    assert boards["a"].standing("g0").box == THERE
    assert claimants["a"].open_goals() == []


def test_a_settled_goal_is_reopened_only_by_a_clearly_better_candidate(pair):
    evidence, _, claimants = pair
    evidence.chances |= {HERE: 0.85, THERE: 0.88}
    claimants["a"].review(0.0)
    assert claimants["a"].open_goals() == []
    evidence.chances[THERE] = 0.99
    assert claimants["a"].open_goals() == [GOAL]


def test_doubt_remains_until_a_convincing_candidate_is_in_reach(pair):
    evidence, _, claimants = pair
    evidence.chances[THERE] = 0.99
    assert claimants["a"].doubt(GOAL, in_reach=[]) == pytest.approx(0.2 * (1 - 0.6))
    assert claimants["a"].doubt(GOAL, in_reach=evidence.candidates(GOAL)) == 0


def test_a_robot_withdraws_its_claim_when_the_evidence_falls(pair):
    evidence, boards, claimants = pair
    evidence.chances[HERE] = 0.5
    claimants["a"].review(0.0)
    assert boards["a"].standing("g0").probability == 0.5

    evidence.chances[HERE] = 0.1
    claimants["a"].review(0.5)
    exchange(boards)
    assert boards["b"].standing("g0") is None


def test_a_dead_robots_claim_is_disputed_once_the_doubt_has_lasted(pair):
    evidence, boards, claimants = pair
    evidence.chances[HERE] = 0.1
    claimants["b"].review(0.0)
    assert boards["b"].standing("g0") is not None
    claimants["b"].review(6.0)
    assert boards["b"].standing("g0") is None
