"""A photo as it comes from a phone, made into the small upright JPEG that goes on the radio."""

import io
import threading
import warnings
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import numpy as np
from PIL import ExifTags, Image, ImageOps, UnidentifiedImageError

from covey.core.errors import InputError
from covey.core.paths import on_disk
from covey.core.text import shown

MAX_PHOTO_BYTES = 256 * 2**20
_MAX_PIXELS = 260_000_000  # phones take 200 million, which is over Pillow's own limit
_SIDE_PX = 512
# Not all that Pillow knows, since it reads some by running other programs.
_FORMATS = ("JPEG", "PNG", "WEBP", "AVIF", "HEIF", "GIF", "TIFF", "BMP", "PPM", "JPEG2000", "TGA")
_REMEDY = "Give a JPEG, PNG, HEIC, WebP or AVIF."

_one_at_a_time = threading.Lock()  # a photo can take a gigabyte, and Pillow's limit is global


def read_photo(path: Path) -> bytes:
    try:
        with on_disk(path).open("rb") as file:
            content = file.read(MAX_PHOTO_BYTES + 1)
    except (FileNotFoundError, NotADirectoryError, ValueError):
        raise InputError(f"The photo {shown(path)} does not exist. Check the path.") from None
    except OSError as error:
        raise InputError(
            f"The photo {shown(path)} cannot be read ({error.strerror}). Give a readable file."
        ) from None
    return prepare_photo(content, str(path))


def prepare_photo(content: bytes, name: str) -> bytes:
    """Only pixels are kept, so no location goes with it. `name` is for errors."""
    photo = f"The photo {shown(name)}"
    if len(content) > MAX_PHOTO_BYTES:
        raise InputError(f"{photo} is over {MAX_PHOTO_BYTES >> 20} MB. Save a smaller copy.")
    try:
        with _opened(io.BytesIO(content)) as opened:
            picture = _small_and_upright(opened)
    except UnidentifiedImageError:
        cause = "it is no picture, or a damaged one" if content else "it is empty"
        raise InputError(f"{photo} cannot be read as a picture: {cause}. {_REMEDY}") from None
    except (Image.DecompressionBombError, MemoryError):
        raise InputError(f"{photo} has too many pixels to read. Save a smaller copy.") from None
    except Exception as error:  # each decoder has its own kinds
        raise InputError(
            f"{photo} is cut short or damaged ({shown(str(error).strip())}). Copy it again, or "
            "save it as JPEG."
        ) from None
    encoded = io.BytesIO()
    picture.save(encoded, "JPEG", quality=90)
    return encoded.getvalue()


def is_picture(path: Path) -> bool:
    """By how the file begins, whatever its name."""
    with suppress(Exception), _opened(path):
        return True
    return False


@contextmanager
def _opened(source: Path | io.BytesIO) -> Iterator[Image.Image]:
    from pi_heif import register_heif_opener  # here, so that `covey stop` is quick

    with _one_at_a_time, warnings.catch_warnings():
        warnings.filterwarnings("ignore", module="PIL")  # of size, and of damaged metadata
        register_heif_opener()
        Image.init()
        usual, Image.MAX_IMAGE_PIXELS = Image.MAX_IMAGE_PIXELS, _MAX_PIXELS // 2  # it allows twice
        try:
            with Image.open(source, formats=[f for f in _FORMATS if f in Image.OPEN]) as opened:
                yield opened
        finally:
            Image.MAX_IMAGE_PIXELS = usual


def _small_and_upright(opened: Image.Image) -> Image.Image:
    """Of an animation, the first frame. What was transparent is white."""
    opened.draft(None, (2 * _SIDE_PX, 2 * _SIDE_PX))  # a large JPEG is decoded at up to an eighth
    opened.load()
    small = _in_plain_mode(opened)
    small.thumbnail((_SIDE_PX, _SIDE_PX))
    alpha = small.getchannel("A") if small.mode == "RGBA" else None
    picture = Image.new("RGB", small.size, "white")
    picture.paste(_in_srgb(small, opened.info.get("icc_profile")), mask=alpha)
    with suppress(Exception):  # damaged metadata does not spoil the pixels
        turn = ExifTags.Base.Orientation
        picture.getexif()[turn] = opened.getexif()[turn]
        ImageOps.exif_transpose(picture, in_place=True)
    return picture


def _in_plain_mode(picture: Image.Image) -> Image.Image:
    """One with 8 bits a channel, which can be shrunk smoothly."""
    if picture.mode.startswith(("I", "F")):  # deep grey, which converting would clip
        values = np.asarray(picture)
        white = next(top for top in (1, 255, 65535, np.inf) if np.nanmax(values) <= top)
        levels = np.nan_to_num(values * np.float32(255 / white))
        return Image.fromarray(levels.clip(0, 255).round().astype(np.uint8))
    mode = "RGBA" if picture.has_transparency_data else picture.mode
    mode = mode if mode in ("RGBA", "CMYK", "L") else "RGB"
    return picture if mode == picture.mode else picture.convert(mode)


def _in_srgb(picture: Image.Image, profile: bytes | None) -> Image.Image:
    """Phones save in wider colours than a robot's camera gives."""
    from PIL import ImageCms

    if profile:
        with suppress(ImageCms.PyCMSError):
            srgb, own = ImageCms.createProfile("sRGB"), io.BytesIO(profile)
            picture = ImageCms.profileToProfile(picture, own, srgb, outputMode="RGB") or picture
    return picture.convert("RGB")
