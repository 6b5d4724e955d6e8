import base64
import io
import unicodedata

import numpy as np
import pytest
from PIL import ExifTags, Image, ImageCms

from covey.core.errors import InputError
from covey.core.goals import decode_jpeg, photo_goal
from covey.language.given import read_goal

Turn = Image.Transpose
QUARTERS = [(255, 0, 0), (0, 255, 0), (0, 0, 255), (255, 255, 255)]
# card() on its side and marked so, saved by pillow-heif, since covey's own library cannot encode.
HEIC = base64.b64decode(
    "AAAAHGZ0eXBoZWljAAAAAG1pZjFoZWljbWlhZgAAAaFtZXRhAAAAAAAAACFoZGxyAAAAAAAAAABwaWN0AAAAAAAAAAAA"
    "AAAAAAAAADRpbG9jAAAAAERAAAIAAQAAAAABxQABAAAAAAAAAE4AAgAAAAACEwABAAAAAAAAACQAAAA4aWluZgAAAAAA"
    "AgAAABVpbmZlAgAAAAABAABodmMxAAAAABVpbmZlAgAAAQACAABFeGlmAAAAAA5waXRtAAAAAAABAAAA4GlwcnAAAADA"
    "aXBjbwAAAHhodmNDAQNwAAAAkAAAAAAAHvAA/P34+AAADwNgAAEAGEABDAH//wNwAAADAJAAAAMAAAMAHroCQGEAAQAr"
    "QgEBA3AAAAMAkAAAAwAAAwAeoCCAgWW6kkprm4CGgwIAAAMAMgAAAwACEGIAAQAHRAHBcrAiQAAAABNjb2xybmNseAAB"
    "AA0ABoAAAAAUaXNwZQAAAAAAAABAAAAAgAAAABBwaXhpAAAAAAMICAgAAAAJaXJvdAMAAAAYaXBtYQAAAAAAAAABAAEF"
    "gQIDBIUAAAAaaXJlZgAAAAAAAAAOY2RzYwACAAEAAQAAAHptZGF0AAAASigBrwngITl1X1/5lX//+mbX//ycx1nnn8/v"
    "jnf0+RN/7mvI9V/T//Ajyjy//357Vj6Fi1v7GpGys//hyxx/dTAX95EJTb6f9v/8AAAABkV4aWYAAE1NACoAAAAIAAEB"
    "EgADAAAAAQAGAAAAAAAA"
)


def card(width=128, height=64):
    """Each quarter has its own colour, so any turn or mirroring shows."""
    quarters = Image.fromarray(np.array(QUARTERS, np.uint8).reshape(2, 2, 3))
    return quarters.resize((width, height), Image.Resampling.NEAREST)


def saved(picture, kind, **options):
    content = io.BytesIO()
    picture.save(content, kind, **options)
    return content.getvalue()


def exif(orientation):
    tags = Image.Exif()
    tags[ExifTags.Base.Orientation] = orientation
    return tags


def sent(content):
    return decode_jpeg(photo_goal("g0", content).photo)


def assert_is_card(image, colours=QUARTERS):
    height, width, _ = image.shape
    assert width == 2 * height
    found = [image[height * y // 4, width * x // 4] for y in (1, 3) for x in (1, 3)]
    np.testing.assert_allclose(np.array(found, int), colours, atol=12)


@pytest.mark.parametrize("kind", ["JPEG", "PNG", "WEBP", "AVIF", "TIFF"])
@pytest.mark.parametrize(
    ("orientation", "as_stored"),
    [
        (2, Turn.FLIP_LEFT_RIGHT),
        (3, Turn.ROTATE_180),
        (4, Turn.FLIP_TOP_BOTTOM),
        (5, Turn.TRANSPOSE),
        (6, Turn.ROTATE_90),
        (7, Turn.TRANSVERSE),
        (8, Turn.ROTATE_270),
    ],
)
def test_a_photo_comes_out_upright(kind, orientation, as_stored):
    assert_is_card(sent(saved(card().transpose(as_stored), kind, exif=exif(orientation))))


def test_a_heic_is_turned_once_only():
    assert_is_card(sent(HEIC))


@pytest.mark.parametrize(
    ("mode", "kind"),
    [("CMYK", "JPEG"), ("CMYK", "TIFF"), ("P", "PNG"), ("P", "GIF"), ("RGB", "BMP")],
)
def test_colours_are_kept_however_they_are_stored(mode, kind):
    assert_is_card(sent(saved(card().convert(mode), kind)))


@pytest.mark.parametrize(
    ("quarter_grey", "kind"),
    [
        (np.uint8(64), "JPEG"),
        (np.uint16(0x4040), "PNG"),
        (np.uint16(0x4040), "PPM"),
        (np.int32(0x4040), "TIFF"),
        (np.float32(0.25), "TIFF"),
    ],
)
def test_grey_of_any_depth_keeps_its_brightness(quarter_grey, kind):
    picture = Image.fromarray(np.full((32, 32), quarter_grey))
    assert sent(saved(picture, kind)).mean() == pytest.approx(64, abs=1)


@pytest.mark.parametrize(
    ("mode", "kind"), [("RGBA", "WEBP"), ("RGBA", "AVIF"), ("LA", "PNG"), ("P", "PNG")]
)
def test_what_is_transparent_comes_out_white(mode, kind):
    picture = Image.new("RGBA", (128, 64), (0, 0, 0, 0))
    picture.paste((0, 0, 0, 255), (0, 0, 64, 64))
    image = sent(saved(picture.convert(mode), kind))
    assert_is_card(image, [(0, 0, 0), (255, 255, 255)] * 2)


@pytest.mark.parametrize("kind", ["GIF", "PNG", "WEBP", "MPO"])
def test_an_animation_gives_its_first_frame(kind):
    later = [Image.new("RGB", (128, 64))]
    assert_is_card(sent(saved(card(), kind, save_all=True, append_images=later)))


def test_a_colour_profile_is_applied():
    srgb = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
    swapped = srgb.replace(b"rXYZ", b"____").replace(b"bXYZ", b"rXYZ").replace(b"____", b"bXYZ")
    red, green, blue, white = QUARTERS
    assert_is_card(sent(saved(card(), "PNG", icc_profile=swapped)), [blue, green, red, white])


@pytest.mark.parametrize("damaged", [{"exif": b"Exif\0\0MM\0*\xff\xff"}, {"icc_profile": b"?"}])
def test_damaged_metadata_does_not_spoil_a_photo(damaged):
    assert_is_card(sent(saved(card(), "JPEG", **damaged)))


@pytest.mark.filterwarnings("error")
def test_200_megapixels_are_read_and_pillow_keeps_its_own_limit():
    limit = Image.MAX_IMAGE_PIXELS
    content = saved(Image.new("L", (16320, 12240), 90), "JPEG", exif=exif(6))
    image = sent(content)
    assert image.shape == (512, 384, 3)
    assert image.mean() == pytest.approx(90, abs=1)
    assert limit == Image.MAX_IMAGE_PIXELS


def test_nothing_but_pixels_goes_on_the_radio():
    tags = exif(6)
    tags.get_ifd(ExifTags.IFD.GPSInfo)[ExifTags.GPS.GPSAreaInformation] = "my home"
    content = saved(card(), "JPEG", exif=tags, comment="my home", xmp=b"my home")
    assert content.count(b"my home") == 3
    photo = photo_goal("g0", content).photo
    assert b"my home" not in photo
    assert [name for name, _ in Image.open(io.BytesIO(photo)).applist] == ["APP0"]


@pytest.mark.parametrize(
    "name", ["IMG_1.HEIC", "IMG_1", "mug.png", "mug.txt", "ma tasse à thé.JPG"]
)
def test_a_photo_is_known_by_its_content(tmp_path, name):
    (tmp_path / unicodedata.normalize("NFD", name)).write_bytes(HEIC)
    goal = read_goal("g0", name, tmp_path)
    assert (goal.kind, goal.text) == ("photo", name)
    assert_is_card(decode_jpeg(goal.photo))


@pytest.mark.parametrize("kind", ["JPEG", "PNG", "WEBP", "AVIF", "HEIC"])
def test_a_photo_that_is_cut_short_is_refused(kind):
    noise = np.random.default_rng(0).integers(256, size=(64, 64, 3), dtype=np.uint8)
    content = HEIC if kind == "HEIC" else saved(Image.fromarray(noise), kind)
    with pytest.raises(InputError, match=r"The photo mug .*damaged"):
        photo_goal("g0", content[: len(content) * 9 // 10], "mug")


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "it is empty"),
        (b"a shopping list", "no picture"),
        (b"%!PS-Adobe-3.0 EPSF-3.0\n%%BoundingBox: 0 0 9 9\n", "no picture"),
        (b"P5 30000 30000 255\n", "too many pixels"),
    ],
)
def test_what_is_no_photo_is_refused_with_its_cause(tmp_path, content, cause):
    (tmp_path / "mug.jpg").write_bytes(content)
    with pytest.raises(InputError, match=rf"mug\.jpg .*{cause}"):
        read_goal("g0", "mug.jpg", tmp_path)
