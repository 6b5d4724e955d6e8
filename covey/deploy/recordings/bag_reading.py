"""The messages of a ROS 2 bag, in MCAP or SQLite."""

import weakref
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from rosbags.rosbag2 import Reader

from covey.core.errors import InputError
from covey.deploy.ros.messages import Message, decode

_SUFFIXES = ".mcap", ".db3"
_METADATA = "metadata.yaml"


def is_bag(path: Path) -> bool:
    if not path.is_dir():
        return path.suffix.lower() in _SUFFIXES or path.name == _METADATA
    return (path / _METADATA).exists() or bool(_storage_in(path))


class _AnyCaseReader(Reader):
    """rosbags knows a lone file by its suffix, and that only in lower case."""

    def __init__(self, path: Path) -> None:
        if plugin := self.STORAGE_PLUGINS.get(path.suffix.lower()):
            self.STORAGE_PLUGINS = {**self.STORAGE_PLUGINS, path.suffix: plugin}
        super().__init__(path)


class Bag:
    """It stays open until it is dropped. The bag's own message definitions are not needed."""

    def __init__(self, path: Path) -> None:
        self.path = path
        with self._reading():
            self._reader = _AnyCaseReader(_readable(path))
            self._reader.open()
        weakref.finalize(self, self._reader.close)

    def topics(self, *kinds: str) -> list[str]:
        """Those that have messages of these kinds, or of any."""
        used = (each for each in self._reader.connections if each.msgcount)
        return sorted({each.topic for each in used if not kinds or each.msgtype in kinds})

    def messages(self, topic: str, at_ns: int | None = None) -> Iterator[tuple[int, Message]]:
        """Each with the time at which it was recorded, which `at_ns` selects."""
        connections = [each for each in self._reader.connections if each.topic == topic]
        until_ns = None if at_ns is None else at_ns + 1
        with self._reading():
            for connection, recorded_ns, cdr in self._reader.messages(connections, at_ns, until_ns):
                with self.blaming(topic):
                    message = decode(connection.msgtype, cdr)
                yield recorded_ns, message

    def first(self, topic: str) -> Message:
        for _, message in self.messages(topic):
            return message
        raise InputError(f"{self.path} lists {topic}, but has none of it. Run `ros2 bag reindex`.")

    @contextmanager
    def blaming(self, topic: str) -> Iterator[None]:
        try:
            yield
        except ValueError as error:
            raise InputError(f"{topic} in {self.path} cannot be used: {error}.") from None

    @contextmanager
    def _reading(self) -> Iterator[None]:
        try:
            yield
        except InputError:
            raise
        except Exception as error:  # damage makes the reader raise almost anything
            raise InputError(
                f"The bag {self.path} cannot be read ({error}). If its recorder was killed, mend "
                "it with `mcap recover` or `ros2 bag reindex`. Otherwise copy it again."
            ) from None


def _readable(path: Path) -> Path:
    if not path.is_dir():
        return path.parent if path.name == _METADATA else path
    if (path / _METADATA).exists():
        return path
    first, *others = _storage_in(path)
    if others:
        raise InputError(
            f"{path} has several bag files and no {_METADATA}. Give one of them, such as {first}, "
            "or join them with `ros2 bag reindex`."
        )
    return first


def _storage_in(folder: Path) -> list[Path]:
    return sorted(each for each in folder.iterdir() if each.suffix.lower() in _SUFFIXES)
