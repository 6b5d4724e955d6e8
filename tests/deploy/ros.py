"""ROS 2 messages and bags of the box room, as drivers and the recorder would write them."""

import numpy as np
from rosbags.rosbag2 import StoragePlugin, Writer
from rosbags.typesys import Stores, get_typestore
from scipy.spatial.transform import Rotation

from covey.core.camera import base_from_camera
from tests.deploy.room import LENS, START_S, render, walk

TYPES = get_typestore(Stores.ROS2_HUMBLE)
OPTICAL = "camera_optical"
BASE_FROM_MAST = np.eye(4) + np.eye(4, k=3) * 0.2
BASE_FROM_CAMERA = base_from_camera(1.3, np.radians(20))


def make(kind, *values, **fields):
    package, name = kind.split("/")
    return TYPES.types[f"{package}/msg/{name}"](*values, **fields)


def header(frame, time_s=0.0):
    stamp = make("builtin_interfaces/Time", *divmod(stamp_ns(time_s), 10**9))
    return make("std_msgs/Header", stamp, frame)


def stamp_ns(time_s):
    return int(START_S) * 10**9 + round(time_s * 1e9)


def image(pixels, encoding, time_s=0.0, frame=OPTICAL, padding=0):
    height, width = pixels.shape[:2]
    rows = np.pad(
        np.frombuffer(pixels.tobytes(), np.uint8).reshape(height, -1), [(0, 0), (0, padding)]
    )
    is_big, step = pixels.dtype.byteorder == ">", rows.shape[1]
    head = header(frame, time_s)
    return make("sensor_msgs/Image", head, height, width, encoding, is_big, step, rows.ravel())


def compressed(data, how):
    return make("sensor_msgs/CompressedImage", header(OPTICAL), how, np.frombuffer(data, np.uint8))


def matrix_of(lens):
    return np.array([[lens.fx, 0, lens.cx], [0, lens.fy, lens.cy], [0, 0, 1]])


def info(lens=LENS, frame=OPTICAL, model="plumb_bob", d=(0.0,) * 5):
    k, roi = matrix_of(lens), make("sensor_msgs/RegionOfInterest", 0, 0, 0, 0, False)
    matrices = np.array(d, float), k.ravel(), np.eye(3).ravel(), np.pad(k, [(0, 0), (0, 1)]).ravel()
    size = lens.height, lens.width
    return make("sensor_msgs/CameraInfo", header(frame), *size, model, *matrices, 0, 0, roi)


def quaternion(pose):
    return make("geometry_msgs/Quaternion", *Rotation.from_matrix(pose[:3, :3]).as_quat())


def tf(parent, child, pose, time_s=0.0):
    shift = make("geometry_msgs/Vector3", *pose[:3, 3])
    transform = make("geometry_msgs/Transform", shift, quaternion(pose))
    stamped = make("geometry_msgs/TransformStamped", header(parent, time_s), child, transform)
    return make("tf2_msgs/TFMessage", [stamped])


def odometry(parent, child, pose, time_s):
    at = make("geometry_msgs/Pose", make("geometry_msgs/Point", *pose[:3, 3]), quaternion(pose))
    still = make("geometry_msgs/Twist", *[make("geometry_msgs/Vector3", 0, 0, 0)] * 2)
    where = make("geometry_msgs/PoseWithCovariance", at, np.zeros(36))
    motion = make("geometry_msgs/TwistWithCovariance", still, np.zeros(36))
    return make("nav_msgs/Odometry", header(parent, time_s), child, where, motion)


def millimetres(depth_m):
    return np.rint(depth_m * 1000).astype(np.uint16)


def base_poses(link=tf):
    """At 20 Hz, and never at an image's stamp."""
    times_s = np.arange(-0.12, 2.2, 0.05)
    return [
        (t, link("odom", "base_link", walk(t) @ np.linalg.inv(BASE_FROM_CAMERA), t))
        for t in times_s
    ]


def robot_topics():
    """The frames of `write_tum`, by topic, each with the time at which it is recorded."""
    frames = {time_s: render(walk(time_s)) for time_s in (0.0, 0.5, 1.0, 1.5, 2.0)}
    mast_from_camera = np.linalg.inv(BASE_FROM_MAST) @ BASE_FROM_CAMERA
    return {
        "/camera/color/image_raw": [
            (t + 0.1, image(frame.rgb, "rgb8", t + 0.012)) for t, frame in frames.items()
        ],
        "/camera/depth/image_raw": [
            (t + 0.2, image(millimetres(frame.depth_m), "16UC1", t)) for t, frame in frames.items()
        ],
        "/camera/color/camera_info": [(0, info())],
        "/tf": base_poses(),
        "/tf_static": [
            (0, tf("/base_link", "mast", BASE_FROM_MAST, -900)),
            (2, tf("mast", OPTICAL, mast_from_camera, -900)),
        ],
    }


def in_order(topics):
    """Each message's time, topic, type and bytes."""
    return sorted(
        (stamp_ns(t), topic, each.__msgtype__, bytes(TYPES.serialize_cdr(each, each.__msgtype__)))
        for topic, messages in topics.items()
        for t, each in messages
    )


def write_bag(folder, topics, storage=StoragePlugin.MCAP):
    with Writer(folder, version=9, storage_plugin=storage) as writer:
        connections = {
            topic: writer.add_connection(topic, messages[0][1].__msgtype__, typestore=TYPES)
            for topic, messages in topics.items()
        }
        for time_ns, topic, _, cdr in in_order(topics):
            writer.write(connections[topic], time_ns, cdr)
    return folder
