"""Files as people save them give what a clean one gives, or a message with the cause."""

import json
import os
import re
import subprocess
import sys
import unicodedata
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from covey.agent.loading import load_config
from covey.agent.stop_file import robot_here
from covey.core.errors import InputError
from covey.core.paths import beside, files_in
from covey.deploy.bodies import body_settings
from covey.deploy.known_objects import read_setting
from covey.deploy.recordings import open_recording
from covey.deploy.trials.sources import states_in
from covey.deploy.trials.truth import read_truth
from covey.language.automata.documents import document_of, read_plan
from covey.models.detectors import choose_detector
from covey.models.sources import yolo_files
from covey.sim.builds import read_team
from covey.sim.plans import load_plan
from covey.team.whereabouts import config_in
from tests.deploy.room import PINHOLE, write_frames, write_tum
from tests.deploy.test_recordings import assert_shows_the_walk, edit

CONFIG = """name = "Rover"
strategy = "goalvlm"
perception.detector = "owlv2"
[body]
kind = "ros2"
drive = "twist_stamped"
cameras = [{colour = "Front/image", depth = "Front/depth", mount = "config"}]
[safety]
on_isolation = "stop"
start_paused = false
"""
TEAM = '[[robots]]\ncamera.height_m = 0.4\nsafety.on_isolation = "stop"\n'
PLAN = """{"areas": [{"type": "kitchen", "poly": [0, 0, 4, 0, 4, 3, 0, 3]},
{"type": "bedroom", "poly": [4.1, 0, 8.1, 0, 8.1, 3, 4.1, 3]}],
"doors": [[4, 1, 4.1, 1, 4.1, 1.8, 4, 1.8]], "source": "http://plans/#3, ]",
"terrain": [{"kind": "threshold", "poly": [2, 0, 2.1, 0, 2.1, 3, 2, 3], "height_m": 0.05}]}
"""
MAP = "image: map.pgm\nmode: trinary\nresolution: 0.1\norigin: [-1, -2, 0]\nnegate: 0\n"
OBJECTS = """{"robot": {"pose": [1, 2, 0.5]},
"objects": [{"id": "A1", "label": "café table", "center": [2, 1, 0.4], "size": [1, 1, 0.8],
"attributes": ["red"], "yaw": 1.5}]}
"""
MISSION = 'plan = ["find the mop", {any_order = ["find the bed", {wait = "bell"}]}]\n'
FLOOR = (0, 0, 8, 3)


def room_picture():
    grey = np.full((60, 100), 205, np.uint8)
    grey[10:40, 10:90] = 254
    return grey


def check_config(path):
    config, _ = load_config(path)
    body = body_settings(config.body)
    assert (config.name, config.strategy, config.body.kind) == ("Rover", "goalvlm", "ros2")
    assert config.perception.detector == "owlv2"
    assert (config.safety.on_isolation, config.safety.start_paused) == ("stop", False)
    assert config.safety.must_see_floor, "it is known to be on hardware"
    assert body.drive == "twist_stamped"
    assert [(each.depth, each.mount) for each in body.cameras] == [("Front/depth", "config")]
    # `covey stop` finds it too.
    (path.parent / "Rover").mkdir()
    assert config_in(path.parent) == path
    assert robot_here(path) == ("Rover", path.parent / "Rover")


def check_team(path):
    [build] = read_team(path)
    assert (build.camera.height_m, build.safety.on_isolation) == (0.4, "stop")


def check_plan(path):
    plan = load_plan(path)
    assert [room.kind for room in plan.rooms] == ["kitchen", "bedroom"]
    assert plan.floor.area == pytest.approx(24.08)
    assert plan.terrain.heights_m(np.array([[2.05, 1], [3, 1]])) == pytest.approx([0.05, 0])


def check_map(path):
    Image.fromarray(room_picture()).save(path.parent / "map.pgm")
    assert load_plan(path).floor.bounds == pytest.approx(FLOOR, abs=0.01)


def check_objects(path):
    setting = read_setting(path)
    assert setting.robot == (1, 2, 0.5)
    assert [(one.id, one.label, one.attributes, one.yaw) for one in setting.items] == [
        ("A1", "café table", ("red",), 1.5)
    ]


def check_mission(path):
    steps = ["find the mop", {"any_order": ["find the bed", {"wait": "bell"}]}]
    assert document_of(read_plan(path))["plan"] == steps


KINDS = {
    "robot.toml": (CONFIG, check_config),
    "robots.toml": (TEAM, check_team),
    "flat.json": (PLAN, check_plan),
    "map.yaml": (MAP, check_map),
    "objects.json": (OBJECTS, check_objects),
    "errand.toml": (MISSION, check_mission),
}
KEYS = r'[\w.]+(?= =|": |: )|(?<=\[)[a-z]+(?=\])'
CHOICES = "goalvlm|owlv2|ros2|twist_stamped|config|stop|kitchen|threshold|trinary|bell"
FORMS = {
    "Notepad": lambda text: ("\ufeff" + text.replace("\n", "\r\n")).encode(),
    "PowerShell": lambda text: text.encode("utf-16"),
    "old Windows": lambda text: text.encode("cp1252"),
    "Mac accents": lambda text: unicodedata.normalize("NFD", text).encode(),
    "tabs": lambda text: re.sub(r"(?<=[=:]) ", "\t", text).encode(),
    "comments": lambda text: text.replace("\n", ' # a 6" step\n\n').encode(),
    "capitals": lambda text: re.sub(f"{KEYS}|{CHOICES}", lambda at: at[0].upper(), text).encode(),
}


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("name", KINDS)
def test_each_kind_in_each_form(tmp_path, name, form):
    text, check = KINDS[name]
    path = tmp_path / "Étage 2 (copy)" / name.upper()
    path.parent.mkdir()
    path.write_bytes(FORMS[form](text))
    check(path)


def test_json_may_have_comments_and_last_commas(tmp_path):
    text = PLAN.replace("}]", "}, /* more\nto come */ ],  // so far").replace("far,", "far")
    (path := tmp_path / "flat.json").write_text(text.replace("far}", "far\n}"))
    check_plan(path)


@pytest.mark.parametrize(
    ("name", "old", "new", "message"),
    [
        ("robot.toml", '"Rover"', "\u201cRover\u201d", "line 1.*straight quotes"),
        ("robot.toml", "name =", "name\xa0=", "line 1.*no-break space"),
        ("robot.toml", '"Rover"', "Rover", "line 1.*in quotes"),
        ("robot.toml", "false", "False", "line 10.*lower case"),
        ("robot.toml", '"owlv2"', r'"models\my.pt"', "line 3.*backslash"),
        ("robot.toml", '"owlv2"', r'"models\best.pt"', "backslash makes in double quotes"),
        ("robot.toml", "[safety]", "[Safety]\n[safety]", "'safety' is given twice"),
        ("robot.toml", "[safety]", "[hardware]", "The key 'hardware' is unknown"),
        ("robot.toml", "start_paused", "link", r"The key 'safety\.link' is unknown"),
        ("robot.toml", 'kind = "ros2"', "port = 9\nlink = 1", r"The key 'body\.link' is unknown"),
        ("robots.toml", "0.4", "0,4", "line 2.*with a point"),
        ("robots.toml", "0.4", '"0.4 m"', "no quotes or unit"),
        ("flat.json", '"source"', '"doors"', "'doors' is given twice"),
        ("flat.json", "[[4, 1, 4.1, 1, 4.1, 1.8, 4, 1.8]]", "[[400, 100, 410, 100, 410, 180]]",
         'none of the "doors" is near an area'),
        ("map.yaml", "origin", "orgin", 'Did you mean "origin"'),
        ("map.yaml", "negate: 0", "resolution: 0.05", "'resolution' is given twice"),
        ("map.yaml", "0.1", "0,1", "resolution is '0,1'"),
        ("objects.json", "attributes", "atributes", 'Did you mean "attributes"'),
        ("errand.toml", "plan =", 'Plan = "go home"\nplan =', "'plan' is given twice"),
    ],
)  # fmt: skip
def test_a_slip_is_named(tmp_path, name, old, new, message):
    text, check = KINDS[name]
    (tmp_path / name).write_text(text.replace(old, new), "utf-8")
    with pytest.raises(InputError, match=message) as refusal:
        check(tmp_path / name)
    assert name in str(refusal.value)


@pytest.mark.parametrize(
    "named",
    [
        "cartes/étage 1.png",
        r"cartes\étage 1.png",
        "Cartes/ÉTAGE 1.PNG",
        "/home/someone/else/beside.png",
        r"C:\Users\someone\beside.png",
        "2024",
    ],
)
def test_a_map_s_picture_is_found_as_another_system_named_it(tmp_path, named):
    (tmp_path / "cartes").mkdir()
    for name in unicodedata.normalize("NFD", "cartes/étage 1.png"), "beside.png", "2024":
        Image.fromarray(room_picture()).save(tmp_path / name, "PNG")
    (tmp_path / "map.yaml").write_text(MAP.replace("map.pgm", named), "utf-8")
    assert load_plan(tmp_path / "map.yaml").floor.bounds == pytest.approx(FLOOR, abs=0.01)


@pytest.mark.parametrize(
    "picture",
    [
        lambda grey: Image.fromarray(grey.astype(np.uint16) * 257),
        lambda grey: Image.fromarray(grey).convert("RGB"),
        lambda grey: Image.fromarray(grey).convert("P"),
        lambda grey: Image.fromarray(np.dstack([grey | 254, (grey == 254) * np.uint8(255)])),
    ],
    ids=["16 bits", "colour", "palette", "transparent white for unknown"],
)
def test_a_map_s_picture_may_come_from_an_editor(tmp_path, picture):
    picture(room_picture()).save(tmp_path / "map.png")
    (tmp_path / "map.yaml").write_text(MAP.replace(".pgm", ".png"))
    assert load_plan(tmp_path / "map.yaml").floor.bounds == pytest.approx(FLOOR, abs=0.01)


def test_a_folder_is_found_by_its_accents_but_never_by_another_letter_case(tmp_path):
    as_a_mac_has_it = tmp_path / unicodedata.normalize("NFD", "clés")
    as_a_mac_has_it.mkdir()
    (tmp_path / "r0").mkdir()
    assert beside(tmp_path / "r.toml", r"clés\new") == as_a_mac_has_it / "new"
    assert beside(tmp_path / "r.toml", "R0") == tmp_path / "R0"  # another robot's state


def test_nothing_depends_on_the_locale(tmp_path):
    Image.new("RGB", (64, 64), "red").save(tmp_path / "théière.png")
    config = 'name = "r0"\nbody.port = 9\ngoals = [{find = "théière.png"}]'
    (tmp_path / "r0.toml").write_text(config, "utf-8")
    script = """
import json, pathlib, sys
from covey.agent.config import save_settings
from covey.agent.loading import load_config
config, [goal] = load_config(pathlib.Path("r0.toml"))
save_settings(config.model_copy(update={"state": sys.argv[1]}), pathlib.Path("saved.toml"))
print(json.dumps([goal.kind, goal.text]))
"""
    ascii_only = os.environ | {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
    command = [sys.executable, "-c", script, "état"]
    printed = subprocess.check_output(command, cwd=tmp_path, env=ascii_only)
    assert json.loads(printed) == ["photo", "théière.png"]
    assert load_config(tmp_path / "saved.toml")[0].state == "état"


def test_a_tum_folder_that_has_been_through_windows(tmp_path):
    folder = write_tum(tmp_path / "walk")
    (folder / "rgb").rename(folder / "Colour images")
    edit(folder / "rgb.txt", lambda text: text.replace("rgb/", "colour images\\"))
    for path in folder.glob("*.txt"):
        path.with_name(path.name.upper()).write_text(path.read_text(), "utf-16")
        path.unlink()
    assert_shows_the_walk(open_recording(folder, PINHOLE))


def test_a_utf_16_list_still_names_its_camera(tmp_path):
    path = write_tum(tmp_path / "walk") / "rgb.txt"
    path.write_text("# file: 'rgbd_dataset_freiburg2_xyz.bag'\n" + path.read_text(), "utf-16")
    assert open_recording(path.parent).intrinsics.fx == pytest.approx(520.9 / 4)


def test_qw_first_is_obeyed_under_other_names_for_the_other_columns(tmp_path):
    def reorder(text):
        rows = re.sub(r"(?m)((?: \S+){3})( \S+)$", r"\2\1", text).splitlines()[1:]
        return "\n".join(["Time [s], X, Y, Z, q_w, q_x, q_y, q_z", *rows])

    edit(write_tum(tmp_path) / "groundtruth.txt", reorder)
    assert_shows_the_walk(open_recording(tmp_path, PINHOLE))


def with_extra(line, cell, separator=" ", heading=None):
    """For `edit`. `line` places the row and the extra cell."""

    def change(text):
        rows = [row for row in text.splitlines() if row[0] != "#"]
        rows = [line.format(row=row, cell=cell).replace(" ", separator) for row in rows]
        return "\n".join([heading or "", *rows])

    return change


@pytest.mark.parametrize(
    ("name", "change"),
    [
        ("rgb.txt", with_extra("{row} {cell}", "0.033")),
        ("depth.txt", with_extra("{row} {cell}", "ok", ",")),
        ("depth.txt", with_extra("{cell} {row}", "7", ",", ",timestamp,filename")),  # as pandas
        ("rgb.txt", with_extra("{cell} {row}", "7", " ", "# id timestamp filename")),
        ("rgb.txt", lambda text: "# the filename follows the timestamp\n" + text),
        ("groundtruth.txt", with_extra("{row} {cell}", "1 0.5 good")),
        (
            "groundtruth.txt",
            lambda text: with_extra("{row} {cell}", "1", ";")(text).replace(".", ","),
        ),
        (
            "groundtruth.txt",
            with_extra("{cell} {row}", "7", ",", "n,timestamp,tx,ty,tz,qx,qy,qz,qw"),
        ),
    ],
)
def test_a_tum_list_may_have_other_columns(tmp_path, name, change):
    edit(write_tum(tmp_path) / name, change)
    assert_shows_the_walk(open_recording(tmp_path, PINHOLE))


@pytest.mark.parametrize("note", ["", " good"])
def test_qw_first_is_obeyed_beside_another_column(tmp_path, note):
    def reorder(text):
        rows = re.sub(r"(?m)((?: \S+){3})( \S+)$", rf"\2\1{note}", text).splitlines()[1:]
        return "\n".join(["t x y z qw qx qy qz note", *rows])

    edit(write_tum(tmp_path) / "groundtruth.txt", reorder)
    assert_shows_the_walk(open_recording(tmp_path, PINHOLE))


@pytest.mark.parametrize(
    ("name", "change", "message"),
    [
        ("rgb.txt", with_extra("{row} {cell}", "5 depth/0.png"), "4 values, not 2.*heading"),
        ("rgb.txt", with_extra("{cell} {row}", "7"), "3 values, not 2.*heading"),
        ("groundtruth.txt", with_extra("{cell} {row}", "7"), "quaternion has length"),
        ("groundtruth.txt", lambda text: text + "9 0 0 0 0 0 0 1 5", "9 values, not 8"),
    ],
)
def test_other_columns_that_leave_doubt_are_refused(tmp_path, name, change, message):
    edit(write_tum(tmp_path) / name, change)
    with pytest.raises(InputError, match=message):
        open_recording(tmp_path, PINHOLE)


def test_files_are_known_by_suffixes_in_capitals(tmp_path):
    for name in "B.JSON.GZ", "A.Json", "._A.Json", "RECORDS.SQLITE":
        (tmp_path / name).touch()
    assert [each.name for each in files_in(tmp_path, ".json", ".json.gz")] == [
        "A.Json",
        "B.JSON.GZ",
    ]
    assert states_in(tmp_path / "RECORDS.SQLITE") == [tmp_path / "RECORDS.SQLITE"]


@pytest.mark.parametrize("name", ["yolov8s-worldv2.pt", "yoloe-26s-seg.pt"])
def test_weights_may_be_named_in_capitals(tmp_path, name):
    assert yolo_files(Path(name.upper()), False)[0] == yolo_files(Path(name), False)[0]
    (tmp_path / "YOLO11N.PT").touch()
    with pytest.raises(InputError, match="does not take words"):
        choose_detector(str(tmp_path / "YOLO11N.PT"))


def test_7_scenes_files_in_capitals(tmp_path):
    for path in list(write_frames(tmp_path / "SEQ-01").iterdir()):
        path.rename(path.with_name(path.name.upper()))
    assert_shows_the_walk(open_recording(tmp_path, PINHOLE), (0, 1, 2))


def test_an_open_quote_does_not_swallow_the_rest_of_a_truth_file(tmp_path):
    path = tmp_path / "truth.csv"
    path.write_text('goal,x,y,note\nchair,1,2,"by the door\nchair,5,6,\n')
    with pytest.raises(InputError, match=r"line 2 has a . that is never closed"):
        read_truth(path)
    path.write_text('goal,x,y,note\nchair,1,2,"by the\ndoor"\nchair,5,6,')
    assert [row.at for row in read_truth(path)] == [(1, 2), (5, 6)]
