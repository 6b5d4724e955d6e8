import pytest

from covey.core.geometry import Pose
from covey.sim.naming import objects_meant
from covey.sim.props import prop_library
from covey.sim.scene import SceneObject


@pytest.mark.parametrize(
    ("phrase", "count"),
    [
        ("the refrigerator in the kitchen", 1),
        ("the large fridge with a handle", 1),
        ("Where is the fridge?", 1),
        ("the purple fridge", 0),
        ("canoe", 0),
    ],
)
def test_only_what_the_labels_contradict_rules_an_object_out(phrase, count):
    fridge = SceneObject.of("o0", prop_library().of("refrigerator")[0], Pose(1, 1, 0))
    assert len(objects_meant(phrase, [fridge])) == count
