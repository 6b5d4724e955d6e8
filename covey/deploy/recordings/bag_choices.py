"""Which of a bag's topics and frames to use. Where only one fits, the user need not say."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from covey.core.errors import InputError
from covey.deploy.recordings.bag_reading import Bag
from covey.deploy.ros.images import is_depth, pixels_of
from covey.deploy.ros.messages import (
    CAMERA_INFO,
    COMPRESSED_IMAGE,
    IMAGE,
    ODOMETRY,
    TRANSFORMS,
    frame_of,
)
from covey.deploy.ros.transforms import Sample, Tree

_TRANSPORTS = "/compressed", "/compressedDepth"


class Choices(NamedTuple):
    colour_topic: str | None = None
    depth_topic: str | None = None
    fixed_frame: str | None = None


def image_topics(bag: Bag, choices: Choices) -> tuple[str, str]:
    """Colour and depth."""
    colours: list[str] = []
    depths: list[str] = []
    unusable = {}
    for topic in bag.topics(IMAGE, COMPRESSED_IMAGE):
        try:
            (depths if is_depth(pixels_of(bag.first(topic))) else colours).append(topic)
        except ValueError as error:
            unusable[topic] = f" {topic} cannot be used: {error}."
    held = f" Its topics are: {', '.join(bag.topics()) or 'none'}.{''.join(unusable.values())}"

    def chosen(given: str | None, fitting: list[str], kind: str) -> str:
        if not fitting:
            raise InputError(f"{bag.path} has no {kind} images. Record them too.{held}")
        given = given and f"/{given.lstrip('/')}"
        if given in unusable:
            raise InputError(f"{bag.path}:{unusable[given]}")
        return _one_of(fitting, given, f"--{kind}-topic", bag)

    colour = chosen(choices.colour_topic, colours, "colour")
    return colour, chosen(choices.depth_topic, depths, "depth")


def info_topic(bag: Bag, image_topic: str, frame: str) -> str | None:
    """The one beside the image's topic, or else the only one of the image's frame."""
    infos = bag.topics(CAMERA_INFO)
    beside = f"{without_transport(image_topic).rpartition('/')[0]}/camera_info"
    if beside in infos:
        return beside
    of_frame = [topic for topic in infos if frame_of(bag.first(topic)) == frame]
    return of_frame[0] if len(of_frame) == 1 else None


def without_transport(topic: str) -> str:
    return topic.rpartition("/")[0] if topic.endswith(_TRANSPORTS) else topic


def tree_of(bag: Bag) -> Tree:
    """Odometry counts only for a frame that tf gives no parent, and only if nothing rivals it."""
    samples = [
        Sample.of_transform(stamped, is_static=topic.endswith("_static"))
        for topic in bag.topics(TRANSFORMS)
        for _, message in bag.messages(topic)
        for stamped in message.transforms
    ]
    return Tree([*samples, *_odometry(bag, placed={sample.child for sample in samples})])


def fixed_frame(bag: Bag, tree: Tree, camera: str, given: str | None) -> str:
    with bag.blaming("tf"):
        fitting, chain = tree.fixed_frames(camera), tree.ancestry(camera)
    if given:
        return _one_of(sorted(tree.frames | {camera}), given.lstrip("/"), "--fixed-frame", bag)
    if not fitting:
        others = ", ".join(sorted(tree.frames - set(chain))) or "none"
        raise InputError(
            f"{bag.path} does not say how the camera moves: its frames end at {chain[-1]} "
            f"({' in '.join(chain)}; others: {others}). Record /tf and /tf_static, or one Odometry "
            f"topic, with a link to {chain[-1]}. If it stood still, give --fixed-frame {chain[-1]}."
        )
    return _one_of(fitting, None, "--fixed-frame", bag)


def _odometry(bag: Bag, placed: set[str]) -> Iterator[Sample]:
    children = {topic: Sample.of_odometry(bag.first(topic)).child for topic in bag.topics(ODOMETRY)}
    for topic, child in children.items():
        if child not in placed and list(children.values()).count(child) == 1:
            yield from (Sample.of_odometry(message) for _, message in bag.messages(topic))


def _one_of(fitting: Sequence[str], given: str | None, option: str, bag: Bag) -> str:
    if given in fitting or (given is None and len(fitting) == 1):
        return given or fitting[0]
    cause = f"has nothing that fits {option} {given}" if given else f"needs {option}"
    raise InputError(f"{bag.path} {cause}. Choose from: {', '.join(fitting)}.")
