"""The pixels of `Image` and `CompressedImage` messages."""

import io
import struct
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image as Pillow

from covey.core.arrays import Image
from covey.deploy.ros.messages import Message

# Colour is (rows, columns, 3) RGB. Depth is (rows, columns), as the sensor gave it.
Pixels = NDArray[Any]

_DEPTHS = {"16UC1": "u2", "mono16": "u2", "32FC1": "f4"}
_CHANNELS = {  # the bytes of a pixel, and which of them are red, green and blue
    "rgb8": (3, [0, 1, 2]),
    "bgr8": (3, [2, 1, 0]),
    "8UC3": (3, [2, 1, 0]),
    "rgba8": (4, [0, 1, 2]),
    "bgra8": (4, [2, 1, 0]),
    "8UC4": (4, [2, 1, 0]),
    "mono8": (1, [0, 0, 0]),
    "8UC1": (1, [0, 0, 0]),
}
_LUMA_BYTE = {"yuyv": 0, "yuv422_yuy2": 0, "uyvy": 1, "yuv422": 1}
_RGB_FROM_YUV = np.array(  # BT.601, with luma from 16 to 235
    [[1.164, 0.0, 1.596], [1.164, -0.392, -0.813], [1.164, 2.017, 0.0]], np.float32
)
_DEPTH_HEADER = struct.Struct("<iff")  # a format, and the two constants of inverse depth


def pixels_of(message: Message) -> Pixels:
    """Raises ValueError, with the cause and any remedy."""
    return _decompressed(message) if hasattr(message, "format") else _raw(message)


def is_depth(pixels: Pixels) -> bool:
    return pixels.ndim == 2


def _raw(message: Message) -> Pixels:
    encoding = message.encoding
    if encoding in _DEPTHS:
        kind = np.dtype(_DEPTHS[encoding])
        stored = kind.newbyteorder(">" if message.is_bigendian else "<")
        return _bytes_by_pixel(message, kind.itemsize).view(stored)[..., 0].astype(kind)
    if encoding in _CHANNELS:
        size, rgb = _CHANNELS[encoding]
        return np.ascontiguousarray(_bytes_by_pixel(message, size)[..., rgb])
    if encoding in _LUMA_BYTE and message.width % 2 == 0:
        return _from_yuv(_bytes_by_pixel(message, 2), _LUMA_BYTE[encoding])
    known = ", ".join([*_CHANNELS, *_LUMA_BYTE, *_DEPTHS])
    raise ValueError(f"its encoding is {encoding!r}. Publish it as one of {known}")


def _bytes_by_pixel(message: Message, size: int) -> Image:
    """Rows may be padded to `step` bytes."""
    rows, columns, step = message.height, message.width, message.step
    if not (rows and columns and step >= columns * size and len(message.data) >= rows * step):
        raise ValueError(
            f"its {len(message.data)} bytes, in rows of {step}, are not {columns}x{rows} pixels "
            f"of {message.encoding}"
        )
    padded: Image = message.data[: rows * step].reshape(rows, step)
    return padded[:, : columns * size].reshape(rows, columns, size)


def _from_yuv(pairs: Image, luma_byte: int) -> Image:
    chroma = pairs[..., 1 - luma_byte]
    u, v = (chroma[:, first::2].repeat(2, axis=1) for first in (0, 1))
    yuv = np.dstack([pairs[..., luma_byte], u, v]) - np.array([16, 128, 128], np.float32)
    return np.asarray(np.rint(yuv @ _RGB_FROM_YUV.T).clip(0, 255), np.uint8)


def _decompressed(message: Message) -> Pixels:
    encoding, _, how = message.format.partition(";")
    data = message.data.tobytes()
    if "compressedDepth" not in message.format:
        pixels = _picture(data)
        # OpenCV takes what it compresses for BGR, so RGB comes back reversed.
        return np.ascontiguousarray(pixels[..., ::-1]) if "compressed rgb" in how else pixels
    if "rvl" in how:
        raise ValueError("its depth is compressed as RVL. Set compressedDepth's format to png")
    depth = _picture(data[_DEPTH_HEADER.size :])
    if not is_depth(depth):
        raise ValueError("its compressedDepth is no 16-bit PNG")
    if encoding.strip() != "32FC1":
        return depth
    _, scale, offset = _DEPTH_HEADER.unpack_from(data)
    with np.errstate(divide="ignore", invalid="ignore"):
        return np.where(depth > 0, scale / (depth - offset), np.nan).astype(np.float32)


def _picture(data: bytes) -> Pixels:
    try:
        with Pillow.open(io.BytesIO(data), formats=("JPEG", "PNG", "TIFF")) as image:
            if image.mode.startswith("I"):
                return np.array(image, np.uint16)
            return np.array(image if image.mode == "F" else image.convert("RGB"))
    except (OSError, SyntaxError, Pillow.DecompressionBombError):
        raise ValueError("it holds no whole JPEG, PNG or TIFF") from None
