import numpy as np
import pytest
from PIL import Image

from covey.core.errors import InputError
from covey.core.goals import decode_jpeg, kind_of_text, thing_asked
from covey.language import understanding
from covey.language.command import command_of
from covey.language.given import Mission, read_given, read_goal, read_sentence
from covey.language.single import why_not_single
from covey.language.understanding import RefusedError, understood
from covey.sim.catalogue import labels


@pytest.fixture
def no_model(monkeypatch):
    monkeypatch.setattr(understanding, "Needs", lambda: pytest.fail("It asked for the model."))


@pytest.mark.parametrize(
    ("text", "kind"),
    [
        ("chair", "category"),
        ("the dining table", "category"),
        ("orange", "category"),
        ("wine glass", "category"),
        ("light switch", "category"),
        ("chest of drawers", "category"),
        ("Please go to the coffee table!", "category"),
        ("where is my laptop?", "category"),
        ("green chair", "description"),
        ("The Wooden Table", "description"),
        ("lamp on the desk", "description"),
    ],
)
def test_words_are_a_category_unless_they_single_one_out(text, kind):
    assert read_goal("g0", text).kind == kind_of_text(text) == kind


def test_a_photo_is_turned_upright_shrunk_and_put_on_white(tmp_path):
    photo = Image.new("RGBA", (2000, 1000), (0, 0, 0, 0))
    photo.paste((255, 0, 0, 255), (0, 0, 1000, 1000))
    exif = Image.Exif()
    exif[0x0112] = 6  # the camera was held on its side
    photo.save(tmp_path / "my mug.png", exif=exif)
    image = decode_jpeg(read_goal("g0", "my mug.png", tmp_path).photo)
    assert image.shape == (512, 256, 3)
    np.testing.assert_allclose(image[[100, 400], 128], [(255, 0, 0), (255, 255, 255)], atol=3)


@pytest.mark.parametrize(
    "text", ["Red mug", "find my red mug, please", "Can you look for a red mug?", '"the red mug"']
)
def test_a_request_is_dropped_from_the_thing_asked_for(text):
    assert thing_asked(text) == "red mug"


@pytest.mark.parametrize(
    "given",
    ["mug.jfif", "my mug.HEIC", "photos/mug", "~nobody-here/mug.png", "photos/", "./", "C:\\mug"],
)
def test_what_looks_like_a_path_is_never_taken_for_words(tmp_path, given):
    with pytest.raises(InputError, match="photo"):
        read_goal("g0", given, tmp_path)


@pytest.mark.parametrize(
    "given", ["[red]mug[/red]", "<b>mug</b>", "mug/**/$*#+?", "washer / dryer", "notes"]
)
def test_words_stay_words_whatever_they_mean_elsewhere(tmp_path, given):
    (tmp_path / "notes").write_text("not a picture")
    goal = read_goal("g0", given, tmp_path)
    assert (goal.text, goal.photo) == (given, None)


def test_a_sentence_reads_no_file(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Image.new("RGB", (8, 8)).save(tmp_path / "mug.png")
    assert read_sentence("mug.png").photo is None


def test_a_goal_is_one_line_that_can_be_sent():
    assert read_goal("g0", "\ufeff red\x1b\r\n\u202emug\0 \udce9").text == "red mug \ufffd"


@pytest.mark.parametrize(
    ("given", "cause"),
    [
        ("", "is empty"),
        (" \t\n\u00a0\u200b", "is empty"),
        ("**", "has no words"),
        ("mug " * 200, "799 characters"),
        ("m" * 5000 + ".jpg", "5004 characters"),
        ("https://example.org/mug.jpg", "web address"),
        ("rounds.json", "covey mission start"),
        ("memo.wav", "memo.wav does not exist"),
        ("tell me a joke", "No robot moves"),
        ("میز", "Only English"),
        ("don't go to the sofa", "where not to go"),
        ("find the mop, then go home", "is a mission"),
    ],
)
def test_what_is_no_goal_is_refused_with_its_cause(given, cause):
    with pytest.raises(InputError, match=cause):
        read_goal("g0", given)


def test_accents_are_the_same_however_they_were_typed():
    assert read_goal("g0", "caf\u00e9 table") == read_goal("g0", "cafe\u0301 table")


@pytest.mark.usefixtures("no_model")
@pytest.mark.parametrize(
    ("given", "name"),
    [
        ("canoe", "canoe"),
        ("Oscilloscopes", "oscilloscope"),
        ("fire extinguisher", "fire extinguisher"),
        ("go to the tracheostomy cart", "tracheostomy cart"),
        ("theremin", "theremin"),
        ("find a dewar", "dewar"),
        ("cafe table", "cafe table"),
        ("bus stop", "bus stop"),
        ('"turn table"', "turn table"),
        ("fnd the chiar", "chair"),
    ],
)
def test_a_bare_noun_is_a_category_whether_or_not_it_is_known(given, name):
    goal = read_goal("g0", given)
    assert (goal.kind, understood(goal)) == ("category", name)
    step, _ = read_given(f"{given}, then go home").plan.body.parts
    assert step.query == command_of(goal).readings[0]


@pytest.mark.usefixtures("no_model")
def test_the_words_of_drawn_goals_can_be_given_too():
    for label in labels():
        thing = f"the {label.look} {label.category}"
        assert read_goal("g0", label.category).kind == "category"
        for text in (thing, f"{thing} beside the desk"):
            (query, *_) = command_of(read_goal("g0", text)).readings
            assert query.target.name, text


@pytest.mark.models
@pytest.mark.parametrize(
    ("given", "meaning"),
    [
        ("my shirts are all dirty", 'something for: "my shirts are all dirty" (washing machine)'),
        ("I need a nap", 'something for: "I need a nap" (bed)'),
        ("I need a stethoscope", "stethoscope"),
        ("fly swatter", "fly swatter"),
    ],
)
def test_a_need_gets_no_poor_substitute(given, meaning):
    assert understood(read_goal("g0", given)) == meaning


@pytest.mark.models
def test_a_missions_needs_are_met_before_it_is_sent():
    steps = read_given("find something to sit on, then go home").plan.body.parts
    assert "chair" in [one.name for one in steps[0].query.target.suited]


def test_a_place_keeps_the_robot_that_it_is_seen_from():
    goal = read_goal("g0", "2 m to the left of the sofa", robot="r1")
    assert (goal.kind, understood(goal)) == ("place", "place: 2 m left of: sofa (as seen from r1)")


@pytest.mark.parametrize("text", ["Everyone go home!", "find the mop and then the sofa"])
def test_several_steps_or_going_home_are_a_mission(text):
    assert isinstance(read_given(text), Mission)


def test_a_step_that_is_not_understood_refuses_the_whole():
    with pytest.raises(RefusedError, match="no clock"):
        read_given("go to the sofa, then wait 5 minutes")


@pytest.mark.parametrize(
    ("text", "is_single"),
    [
        ("go to the sofa", True),
        ("go to the kitchen, then find the mug", True),
        ("go forward 2 metres and then left 1 metre", True),
        ("go to the sofa, then go home", False),
        ("go to the fridge, then find the mop", False),
        ("go to the red chair, then the blue chair", False),
        ("go to the sofa, then wait 5 minutes", False),
    ],
)
def test_one_answer_never_leaves_out_a_step(text, is_single):
    assert (why_not_single(text) is None) == is_single
