"""ROS's tree of frames, in which each child has one parent."""

from collections import defaultdict
from collections.abc import Iterable
from typing import NamedTuple, Self

import numpy as np

from covey.core.arrays import Floats
from covey.deploy.ros.messages import Message, frame_name, frame_of, stamp_s
from covey.deploy.track import Track

_USUALLY_FIXED = ("map", "odom")  # REP 105


class Sample(NamedTuple):
    parent: str
    child: str
    is_static: bool
    row: tuple[float, ...]  # of a Track

    @classmethod
    def of_transform(cls, stamped: Message, is_static: bool) -> Self:
        transform = stamped.transform
        return cls._of(stamped, transform.translation, transform.rotation, is_static)

    @classmethod
    def of_odometry(cls, odometry: Message) -> Self:
        pose = odometry.pose.pose
        return cls._of(odometry, pose.position, pose.orientation, False)

    @classmethod
    def _of(cls, message: Message, at: Message, turn: Message, is_static: bool) -> Self:
        row = stamp_s(message), at.x, at.y, at.z, turn.x, turn.y, turn.z, turn.w
        return cls(frame_of(message), frame_name(message.child_frame_id), is_static, row)


class _Link(NamedTuple):
    parent: str
    is_static: bool
    track: Track

    def parent_from_child(self, time_s: float) -> Floats | None:
        return self.track.pose_at(self.track.times_s[-1] if self.is_static else time_s)


class Tree:
    """A faulty branch is refused only when it is used, with a ValueError that names it."""

    def __init__(self, samples: Iterable[Sample]) -> None:
        rows = defaultdict(list)
        for parent, child, is_static, row in samples:
            rows[parent, child, is_static].append(row)
        self._links: defaultdict[str, dict[str, _Link]] = defaultdict(dict)  # by child and parent
        for (parent, child, is_static), table in sorted(rows.items(), reverse=True):
            if track := Track(np.array(table)):  # a moving link comes later, and replaces a static
                self._links[child][parent] = _Link(parent, is_static, track)

    @property
    def frames(self) -> set[str]:
        return {name for child, links in self._links.items() for name in (child, *links)}

    def ancestry(self, frame: str) -> list[str]:
        """From the frame itself up to its root."""
        chain = [frame]
        while link := self._link(chain[-1]):
            if link.parent in chain:
                raise ValueError(f"its frames form a loop, {' to '.join([*chain, link.parent])}")
            chain.append(link.parent)
        return chain

    def fixed_frames(self, frame: str) -> list[str]:
        """Those in which the frame moves, and which may be taken to stand still."""
        chain, found, moves = self.ancestry(frame), [], False
        for link in filter(None, map(self._link, chain)):
            moves |= not link.is_static
            is_usual = link.parent.rpartition("/")[2] in _USUALLY_FIXED
            if moves and (is_usual or link.parent == chain[-1]):
                found.append(link.parent)
        return found

    def pose_at(self, target: str, source: str, time_s: float) -> Floats | None:
        """`target_from_source`, or None if a link has no pose near that time."""
        from_source, from_target = self.ancestry(source), self.ancestry(target)
        common = next((frame for frame in from_source if frame in from_target), None)
        if common is None:
            raise ValueError(
                f"no transform joins {source} to {target}. A link is missing between "
                f"{from_source[-1]} and {from_target[-1]}"
            )
        up, down = (self._climb(c[: c.index(common)], time_s) for c in (from_source, from_target))
        return None if up is None or down is None else np.linalg.inv(down) @ up

    def _climb(self, chain: list[str], time_s: float) -> Floats | None:
        pose: Floats = np.eye(4)
        for link in filter(None, map(self._link, chain)):
            if (step := link.parent_from_child(time_s)) is None:
                return None
            pose = step @ pose
        return pose

    def _link(self, child: str) -> _Link | None:
        links = self._links.get(child, {})
        if len(links) > 1:
            raise ValueError(f"the frame {child} has several parents, {', '.join(sorted(links))}")
        return next(iter(links.values()), None)
