import json
import subprocess

import pytest

from covey.core.errors import InputError
from covey.core.geometry import IDENTITY
from covey.deploy.known_objects import read_setting
from covey.team.whereabouts import running

CHAIR = {"id": "o1", "label": "chair", "center": [2, 1, 0.45], "size": [0.5, 0.5, 0.9]}
SCENE = {
    "format": 1,
    "robot": {"pose": [0, 1, 0]},
    "objects": [CHAIR, CHAIR | {"id": "o2", "center": [4, 3, 0.45], "attributes": ["green"]}],
}


@pytest.fixture
def write(tmp_path):
    def write(content):
        (path := tmp_path / "objects.json").write_text(json.dumps(content))
        return path

    return write


def test_a_running_simulation_is_said_to_have_no_list_yet(covey, tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path / "state"))
    with running(tmp_path):
        process = covey("ask", tmp_path, "the chair")
        assert "is still running" in process.communicate()[1]
    assert process.returncode == 2


def test_each_line_is_answered_before_the_next_and_none_ends_the_stream(covey, write):
    process = covey("ask", write(SCENE).parent, "--json", stdin=subprocess.PIPE)

    def ask(line):
        process.stdin.buffer.write(line + b"\n")
        process.stdin.flush()
        return json.loads(process.stdout.readline())

    for line in (b"", b"\xff\0\x1b[2J", b"missing.wav", b"the chair near " * 500):
        answer = ask(line)
        assert (answer["object"], answer["point"]) == (None, None)
        assert answer["reason"]
    assert ask(b"go to the green chair\r") == {
        "format": 1,
        "understood": "chair, green",
        "object": "o2",
        "point": [4, 3, 0.45],
        "reason": None,
    }
    place = ask(b"1 m in front of the nearest chair")
    assert (place["object"], place["point"]) == (None, [1, 1, 0.45])
    assert process.communicate() == ("", "")
    assert process.returncode == 0


def test_one_sentence_is_answered_in_words(covey, write):
    printed, _ = covey("ask", write(SCENE), "the green chair").communicate()
    assert printed == "chair, green  ->  o2 (chair) at 4.00, 3.00, 0.45\n"


def test_a_folder_with_no_objects_is_bad_input(covey, tmp_path):
    process = covey("ask", tmp_path, "the chair")
    assert "objects.json does not exist" in process.communicate()[1]
    assert process.returncode == 2


def test_another_mapper_s_objects_are_read(write):
    objects = [
        CHAIR | {"id": 7, "label": "Office_Chair", "attributes": "red", "score": 0.9},
        CHAIR | {"id": None, "attributes": {"colour": "blue", "open": True, "wet": False}},
        CHAIR | {"label": "\uff43hair", "attributes": None, "yaw": None},
    ]
    setting = read_setting(write({"objects": objects}))
    assert setting.robot == IDENTITY
    assert [(one.id, one.label, one.attributes) for one in setting.items] == [
        ("7", "office chair", ("red",)),
        ("o2", "chair", ("blue", "open")),
        ("o1", "chair", ()),
    ]


@pytest.mark.parametrize(
    ("change", "said"),
    [
        ({"objects": [CHAIR, CHAIR]}, "objects.1.id: 'o1' is an earlier object's too"),
        ({"objects": [CHAIR | {"yaw": 90}]}, "objects.0.yaw: .* in radians"),
        ({"objects": [CHAIR | {"center": [1e300, 0, 0]}]}, "objects.0.center.0"),
        ({"robot": {"pose": [0, 0]}}, "robot.pose"),
        ({"robot": {"position": [1, 2, 0]}}, "robot.pose"),
        ({"format": 2}, "format"),
    ],
)
def test_a_wrong_file_is_refused(write, change, said):
    with pytest.raises(InputError, match=said):
        read_setting(write(SCENE | change))
