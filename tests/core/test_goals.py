import numpy as np
import pytest
from PIL import Image

from covey.core.errors import InputError
from covey.core.goals import decode_jpeg, read_goal, text_goal, thing_asked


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
    assert read_goal("g0", text).kind == kind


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
    "given", ["[red]mug[/red]", "<b>mug</b>", "mug/**/$*#+?", "washer / dryer", "notes", "میز"]
)
def test_words_stay_words_whatever_they_mean_elsewhere(tmp_path, given):
    (tmp_path / "notes").write_text("not a picture")
    goal = read_goal("g0", given, tmp_path)
    assert (goal.text, goal.photo) == (given, None)


def test_a_text_goal_reads_no_file(tmp_path):
    Image.new("RGB", (8, 8)).save(tmp_path / "mug.png")
    assert text_goal("g0", str(tmp_path / "mug.png")).photo is None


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
    ],
)
def test_what_is_no_goal_is_refused_with_its_cause(given, cause):
    with pytest.raises(InputError, match=cause):
        read_goal("g0", given)


def test_accents_are_the_same_however_they_were_typed():
    assert read_goal("g0", "caf\u00e9 table") == read_goal("g0", "cafe\u0301 table")
