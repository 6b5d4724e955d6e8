import numpy as np
import pytest
from PIL import Image

from covey.core.goals import decode_jpeg, read_goal


@pytest.mark.parametrize(
    ("text", "kind"),
    [
        ("chair", "category"),
        ("the dining table", "category"),
        ("orange", "category"),
        ("wine glass", "category"),
        ("light switch", "category"),
        ("chest of drawers", "category"),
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
