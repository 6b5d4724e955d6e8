import pytest

from covey.core.geometry import Box
from covey.perception.perceiver import Perceiver
from tests.perception.stage import ColourWorker, Prop, goal, photograph

CHAIR = Box((2.5, 0.0, 0.45), (0.5, 0.5, 0.9))


@pytest.mark.parametrize(
    ("face_at", "is_the_chair"),
    [((2.11, 0.0), True), ((1.8, 0.0), False), ((2.25, 0.7), False)],
    ids=["nudged", "a place in front", "a neighbour"],
)
def test_a_face_just_outside_a_thing_is_of_that_thing(face_at, is_the_chair):
    perceiver, worker = Perceiver("a", 5.0), ColourWorker()
    worker.finish(perceiver, perceiver.want([goal("chair")]))
    face = Prop("chair", Box((*face_at, 0.45), (0.01, 0.5, 0.9)))
    table = Prop("table", Box((2.5, 0.0, 0.5), (0.6, 0.6, 1.0)))  # so that it is not seen gone
    for frame in (
        photograph([Prop("chair", CHAIR)], 4, 1.5, -2.36),
        photograph([face, table], 0, 0),
    ):
        worker.finish(perceiver, list(perceiver.see(frame, force=True)))
    one, other = (each.box for each in perceiver.objects() if each.label == "chair")
    assert perceiver.is_one_object(one, other) == is_the_chair
