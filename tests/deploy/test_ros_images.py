"""ROS's own nodes encode and distort with OpenCV, so that is the reference here."""

import struct

import cv2
import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from covey.core.camera import Intrinsics
from covey.deploy.ros.images import pixels_of
from covey.deploy.ros.lenses import Lens
from covey.deploy.ros.rectifier import Rectifier
from tests.deploy.room import LENS, render, walk
from tests.deploy.ros import compressed, image, info, matrix_of, millimetres

FRAME = render(walk(0))
RGB, DEPTH_MM = FRAME.rgb, millimetres(FRAME.depth_m)
BGR = cv2.cvtColor(RGB, cv2.COLOR_RGB2BGR)
SIZE = LENS.width, LENS.height
BARREL = (-0.2, 0.05, 0.004, -0.003, 0.01)


def encoded(suffix, pixels):
    return cv2.imencode(suffix, pixels)[1].tobytes()


@pytest.mark.parametrize("padding", [0, 7])
@pytest.mark.parametrize(
    ("encoding", "sent", "meant"),
    [
        ("rgb8", RGB, RGB),
        ("bgr8", BGR, RGB),
        ("rgba8", cv2.cvtColor(RGB, cv2.COLOR_RGB2RGBA), RGB),
        ("bgra8", cv2.cvtColor(RGB, cv2.COLOR_RGB2BGRA), RGB),
        ("mono8", RGB[..., 1], RGB[..., [1, 1, 1]]),
        ("16UC1", DEPTH_MM, DEPTH_MM),
        ("mono16", DEPTH_MM.astype(">u2"), DEPTH_MM),
        ("32FC1", FRAME.depth_m, FRAME.depth_m),
        ("32FC1", FRAME.depth_m.astype(">f4"), FRAME.depth_m),
    ],
)
def test_raw_images_decode_in_any_stride_and_byte_order(encoding, sent, meant, padding):
    pixels = pixels_of(image(sent, encoding, padding=padding))
    np.testing.assert_array_equal(pixels, meant, strict=True)


@pytest.mark.parametrize(
    ("encoding", "code"),
    [("yuv422", cv2.COLOR_YUV2RGB_UYVY), ("yuv422_yuy2", cv2.COLOR_YUV2RGB_YUY2)],
)
def test_a_webcams_yuv_decodes(encoding, code):
    pairs = np.random.default_rng(0).integers(16, 236, (6, 8, 2), np.uint8)
    np.testing.assert_allclose(
        pixels_of(image(pairs, encoding)), 1.0 * cv2.cvtColor(pairs, code), atol=1
    )


@pytest.mark.parametrize(
    ("how", "sent"),
    [("jpeg", BGR), ("rgb8; jpeg compressed bgr8", BGR), ("rgb8; jpeg compressed rgb8", RGB)],
)
def test_compressed_colour_keeps_red_red(how, sent):
    assert abs(pixels_of(compressed(encoded(".jpg", sent), how)) - 1.0 * RGB).mean() < 2


@pytest.mark.parametrize("how", ["16UC1; compressedDepth", "16UC1; compressedDepth png"])
def test_compressed_depth_is_a_png_behind_a_12_byte_header(how):
    pixels = pixels_of(compressed(bytes(12) + encoded(".png", DEPTH_MM), how))
    np.testing.assert_array_equal(pixels, DEPTH_MM, strict=True)


def test_compressed_float_depth_is_inverse_depth():
    scale, offset = 100 * 101, 1 - 100 * 101 / 10  # the publisher's defaults, for up to 10 m
    inverse = np.rint(scale / FRAME.depth_m + offset).astype(np.uint16)
    inverse[0] = 0
    data = struct.pack("<iff", 0, scale, offset) + encoded(".png", inverse)
    depth_m = pixels_of(compressed(data, "32FC1; compressedDepth png"))
    assert np.isnan(depth_m[0]).all()
    np.testing.assert_allclose(depth_m[1:], FRAME.depth_m[1:], atol=0.002)


@pytest.mark.parametrize(
    ("message", "cause"),
    [
        (image(RGB[..., 0], "bayer_rggb8"), "Publish it as one of rgb8"),
        (image(RGB[..., 0], "rgb8"), "are not 160x120 pixels of rgb8"),
        (compressed(encoded(".jpg", BGR)[:700], "jpeg"), "no whole JPEG"),
        (compressed(b"", "16UC1; compressedDepth"), "no whole JPEG, PNG"),
        (compressed(bytes(40), "16UC1; compressedDepth rvl"), "format to png"),
    ],
)
def test_what_cannot_be_decoded_is_explained(message, cause):
    with pytest.raises(ValueError, match=cause):
        pixels_of(message)


@pytest.mark.parametrize(
    ("model", "d"),
    [
        ("plumb_bob", BARREL),
        ("rational_polynomial", (0.5, -2.6, 0.001, -0.002, 1.5, 0.4, -2.4, 1.4)),
        ("equidistant", (-0.01, 0.04, -0.04, 0.007)),
    ],
)
def test_lenses_bend_rays_as_opencvs_do(model, d):
    rays, still = LENS.rays(9).reshape(1, -1, 3), np.zeros(3)
    project = cv2.fisheye.projectPoints if model == "equidistant" else cv2.projectPoints
    expected, _ = project(rays, still, still, matrix_of(LENS), np.array(d))
    rows, columns = Lens.of(info(model=model, d=d), SIZE, is_rectified=False).pixels_of(rays[0])
    np.testing.assert_allclose(np.column_stack([columns, rows]), expected.reshape(-1, 2), atol=1e-6)
    assert Lens.of(info(model=model, d=d), SIZE, is_rectified=True) == Lens(LENS)


def test_distorted_images_are_straightened():
    grid = np.indices((LENS.width, LENS.height), np.float32).T.reshape(-1, 1, 2)
    k = matrix_of(LENS)
    shown = cv2.undistortPoints(grid, k, np.array(BARREL), P=k).reshape(*RGB.shape[:2], 2)
    rgb, depth_m = (cv2.remap(each, shown, None, cv2.INTER_LINEAR) for each in (RGB, FRAME.depth_m))
    lens = Lens.of(info(d=BARREL), SIZE, is_rectified=False)
    rectifier, inner = Rectifier(lens, lens, np.eye(4)), np.s_[3:-3, 3:-3]
    assert np.quantile(abs(depth_m - FRAME.depth_m)[inner], 0.9) > 0.05
    assert np.quantile(abs(rectifier.depth_m(depth_m) - FRAME.depth_m)[inner], 0.9) < 0.02
    assert abs(rectifier.colour(rgb) - 1.0 * RGB)[inner].mean() < 1


@pytest.mark.parametrize("width", [80, 240])
def test_depth_from_a_second_lens_is_moved_into_the_colour_cameras_view(width):
    wide = Intrinsics.from_fov(width, width * 3 // 4, np.radians(87))
    colour_from_depth = np.eye(4)
    colour_from_depth[:3, :3] = Rotation.from_rotvec([0.02, -0.03, 0.01]).as_matrix()
    colour_from_depth[:3, 3] = 0.06, 0.01, -0.04
    seen = render(walk(0) @ colour_from_depth, lens=wide).depth_m
    rectifier = Rectifier(Lens(LENS), Lens(wide), colour_from_depth)
    assert np.mean(abs(rectifier.depth_m(seen) / FRAME.depth_m - 1) < 3 / width) > 0.97
    assert np.isposinf(rectifier.depth_m(np.full_like(seen, np.inf))).all()
    assert np.isnan(rectifier.depth_m(np.full_like(seen, np.nan))).all()
