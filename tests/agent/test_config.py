import codecs

import pytest
from PIL import Image

from covey.agent.config import save_settings
from covey.agent.loading import load_config
from covey.core.errors import InputError

ROBOT = 'name = "r0"\nframe = "lab"\n[body]\nport = 9\n'


def load(tmp_path, text):
    (tmp_path / "robot.toml").write_text(text)
    return load_config(tmp_path / "robot.toml")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("name = ", "not valid TOML"),
        ("[body]\nport = 9", "'name' is missing"),
        (ROBOT + "[chasis]", "'chasis' is unknown. Did you mean 'chassis'"),
        (ROBOT + "[chassis]\nradius_m = 18", "chassis.radius_m cannot be 18. It should be less"),
        (ROBOT + "[camera]\nheight_m = nan", "camera.height_m cannot be nan"),
        (ROBOT + "[camera]\nheight_m = true", "camera.height_m cannot be True"),
        (ROBOT + '[team]\nconnect = "tcp/127.0.0.1:1"', "list in square brackets"),
        (ROBOT + '[[goals]]\nfnid = "sofa"', "Did you mean 'find'"),
        (ROBOT + '[[goals]]\nfind = "sofa"\n[[goals]]\nfind = "Sofa"', "listed twice"),
        (ROBOT + '[[goals]]\nfind = "sofa.jpg"', "sofa.jpg does not exist"),
        (ROBOT + '[[goals]]\nfind = "tell me a joke"', "No robot moves"),
        (ROBOT + '[[goals]]\nfind = "sofa"\ncommand = "{}"', "is damaged"),
        (ROBOT.replace("r0", "r/0"), "letters, digits"),
        ('strategy = "best"\n' + ROBOT, "Choose from: covey"),
        ("start_pose = [2, 1, 90]\n" + ROBOT, "Give it in radians"),
        ("start_pose = [2, 1]\n" + ROBOT, "three numbers, X,Y,YAW"),
        ("start_pose = [1e9, 0, 0]\n" + ROBOT, "three numbers, X,Y,YAW"),
        ("format = 2\n" + ROBOT, "has format 2.*Upgrade covey"),
    ],
)
def test_a_wrong_config_is_explained(tmp_path, text, message):
    with pytest.raises(InputError, match=message) as raised:
        load(tmp_path, text)
    assert "robot.toml" in str(raised.value)


def test_a_config_survives_saving_and_a_windows_editor(tmp_path):
    config, _ = load(tmp_path, ROBOT + "[chassis]\nradius_m = 0.3")
    save_settings(config, tmp_path / "saved.toml")
    edited = codecs.BOM_UTF8 + (tmp_path / "saved.toml").read_bytes().replace(b"\n", b"\r\n")
    (tmp_path / "saved.toml").write_bytes(edited)
    assert load_config(tmp_path / "saved.toml")[0] == config
    assert config.chassis.radius_m == 0.3


def test_goals_are_read_beside_the_config_and_named_by_their_content(tmp_path):
    Image.new("RGB", (64, 64), "red").save(tmp_path / "mug.png")
    goals = '[[goals]]\nfind = "mug.png"\n[[goals]]\nfind = "a red mug"\n'
    ours, theirs = (load(tmp_path, ROBOT.replace("r0", name) + goals)[1] for name in ("r0", "r1"))
    assert [goal.kind for goal in ours] == ["photo", "description"]
    assert ours == theirs


@pytest.mark.parametrize(("pitch_rad", "warned"), [(-1.57, True), (0.0, False), (0.5, False)])
def test_a_mount_that_points_the_optical_axis_upward_gets_a_warning(
    tmp_path, caplog, pitch_rad, warned
):
    load(tmp_path, ROBOT + f"[camera]\npitch_rad = {pitch_rad}")
    assert ("points the optical axis upward" in caplog.text) == warned


@pytest.mark.parametrize("placing", ['frame = "lab"', "start_pose = [0, 0, 0]"])
def test_zones_on_hardware_need_a_frame(tmp_path, placing):
    text = 'name = "r0"\nbody.kind = "ros2"\nsafety.zones.keep_in = [[[0, 0], [4, 0], [4, 4]]]\n'
    (path := tmp_path / "r0.toml").write_text(text)
    with pytest.raises(InputError, match=r"zones are in no frame.*add start_pose"):
        load_config(path)
    path.write_text(text + placing)
    assert load_config(path)[0].safety.zones


def test_a_goal_is_understood_unless_its_kind_is_given(tmp_path):
    goals = '[[goals]]\nfind = "1 m left of the sofa"\n[[goals]]\nfind = "stop"\nkind = "category"'
    place, literal = load(tmp_path, ROBOT + goals)[1]
    assert (place.kind, literal.kind, literal.command) == ("place", "category", None)
