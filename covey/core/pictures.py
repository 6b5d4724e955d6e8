"""Opening a picture whose every pixel will be kept, such as a map or a depth image."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from PIL import Image

from covey.core.errors import InputError

MAX_PIXELS = 70_000_000  # which takes 8192 x 8192

# Not all that Pillow knows, since it reads some by running other programs.
_FORMATS = ("PNG", "JPEG", "PPM", "BMP", "TIFF", "GIF", "WEBP")


@contextmanager
def opened_picture(path: Path, what: str, remedy: str) -> Iterator[Image.Image]:
    """Its size is checked before it is decoded. `what` begins an error, and `remedy` ends one."""
    try:
        with warnings.catch_warnings(action="ignore", category=Image.DecompressionBombWarning):
            picture = Image.open(path, formats=_FORMATS)
        with picture:
            if picture.width * picture.height > MAX_PIXELS:
                raise Image.DecompressionBombError
            yield picture
    except Image.DecompressionBombError:
        raise InputError(
            f"{what} has over {MAX_PIXELS // 10**6} million pixels. Crop it, or save it at a "
            "coarser resolution."
        ) from None
    except (OSError, ValueError, SyntaxError, IndexError) as error:
        raise InputError(f"{what} cannot be read ({error}). {remedy}") from None
