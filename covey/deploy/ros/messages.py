"""The standard messages, which have the same layout in every ROS 2 distribution."""

from functools import cache
from typing import Any

from rosbags.serde import SerdeError
from rosbags.typesys import Stores, get_typestore
from rosbags.typesys.store import Typestore

IMAGE = "sensor_msgs/msg/Image"
COMPRESSED_IMAGE = "sensor_msgs/msg/CompressedImage"
CAMERA_INFO = "sensor_msgs/msg/CameraInfo"
ODOMETRY = "nav_msgs/msg/Odometry"
TRANSFORMS = "tf2_msgs/msg/TFMessage"

Message = Any  # rosbags makes their classes as it runs


def decode(kind: str, cdr: bytes) -> Message:
    """Raises ValueError if it is malformed."""
    try:
        return _types().deserialize_cdr(cdr, kind)
    except SerdeError as error:
        raise ValueError(f"it is no {kind}: {error}") from None


def stamp_s(message: Message) -> float:
    return float(message.header.stamp.sec + message.header.stamp.nanosec * 1e-9)


def frame_of(message: Message) -> str:
    return frame_name(message.header.frame_id)


def frame_name(frame_id: str) -> str:
    """Drivers that came from ROS 1 may still write a leading slash."""
    return frame_id.lstrip("/")


@cache
def _types() -> Typestore:
    return get_typestore(Stores.ROS2_JAZZY)
