import numpy as np
import pytest
from PIL import Image

from covey.core.errors import InputError
from covey.core.goals import decode_jpeg, read_goal, thing_asked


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


def test_a_16_bit_photo_keeps_its_brightness(tmp_path):
    Image.fromarray(np.full((32, 32), 0x4000, np.uint16)).save(tmp_path / "grey.png")
    assert decode_jpeg(read_goal("g0", "grey.png", tmp_path).photo).mean() == pytest.approx(
        64, abs=1
    )


@pytest.mark.parametrize("given", ["mug.jfif", "photos/mug", "~nobody-here/mug.png", "photos/"])
def test_what_looks_like_a_path_is_never_taken_for_words(tmp_path, given):
    with pytest.raises(InputError, match="photo"):
        read_goal("g0", given, tmp_path)


def test_accents_are_the_same_however_they_were_typed():
    assert read_goal("g0", "caf\u00e9 table") == read_goal("g0", "cafe\u0301 table")
