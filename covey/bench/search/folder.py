"""A benchmark's folder. Each run is a file that is written whole, so it can always be resumed."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from urllib.parse import quote

from pydantic import JsonValue

from covey.bench.resuming import SETTINGS, resumed
from covey.bench.search.results import Failure, RunResult, Tape
from covey.bench.search.saved import SavedEpisode
from covey.core.files import write_bytes
from covey.core.vlm import Vlm
from covey.team.archive import SUFFIX

_CONTENTS = (SETTINGS, "episodes", "runs", "failures", "vlm", "report.md", "goals.csv")
_REDO = "Delete it, and it will be made again."


class Folder:
    def __init__(self, path: Path) -> None:
        self.path = path

    def episode(self, name: str) -> SavedEpisode | None:
        path = self._episode_path(name)
        return SavedEpisode.read(path, "episode file", _REDO) if path.exists() else None

    def run(self, episode: str, strategy: str) -> RunResult | None:
        path = self._run_path("runs", episode, strategy)
        return RunResult.read(path, "result", _REDO) if path.exists() else None

    def keep(self, piece: SavedEpisode | Tape | RunResult | Failure) -> None:
        if isinstance(piece, SavedEpisode):
            piece.write(self._episode_path(piece.name))
        elif isinstance(piece, Tape):
            path = self.tape_path(piece.episode, piece.strategy)
            path.parent.mkdir(parents=True, exist_ok=True)
            write_bytes(path, piece.packed)
        elif isinstance(piece, Failure):
            piece.write(self._run_path("failures", piece.episode, piece.strategy))
        else:
            piece.write(self._run_path("runs", piece.episode, piece.strategy))
            self._run_path("failures", piece.episode, piece.strategy).unlink(missing_ok=True)

    def tape_path(self, episode: str, strategy: str) -> Path:
        return self._run_path("runs", episode, strategy).with_suffix(SUFFIX)

    def keeping(self, vlm: Vlm, strategy: str) -> Vlm:
        """With its log in here, and its cache too unless it has one."""
        folder = self.path.absolute() / "vlm"
        log, cache = folder / _subfolder(strategy), vlm.cache or folder / "cache"
        return vlm.model_copy(update={"log": str(log), "cache": str(cache)})

    def _episode_path(self, name: str) -> Path:
        return self.path / "episodes" / f"{name}.json"

    def _run_path(self, outcome: str, episode: str, strategy: str) -> Path:
        return self.path / outcome / _subfolder(strategy) / f"{episode}.json"


def _subfolder(strategy: str) -> str:
    return quote(strategy.replace(":", "+"), safe="+=@,")


def is_benchmark(path: Path) -> bool:
    return (path / SETTINGS).is_file()


def needs_place(folder: Path, path: Path) -> bool:
    """Whether a file at `path` would be in the way of a benchmark in `folder`."""
    folder, path = folder.resolve(), path.resolve()
    return folder.is_relative_to(path) or any(path.is_relative_to(folder / n) for n in _CONTENTS)


@contextmanager
def opened(path: Path | None, options: Mapping[str, JsonValue]) -> Iterator[Folder]:
    """A new folder, or one that was begun with the same `options`, for this process alone."""
    with resumed(path, options, "benchmark", "bench", work=("episodes", "runs")) as folder:
        yield Folder(folder)
