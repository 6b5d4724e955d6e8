"""Reading episode files as the benchmarks ship them, and finding the buildings that they name."""

import gzip
import json
import os
import re
import zlib
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from covey.core.errors import InputError
from covey.core.files import MB
from covey.core.paths import files_in
from covey.sim.gltf import SUFFIXES
from covey.sim.habitat.goat import GoatFile
from covey.sim.habitat.hm3d_m3 import Hm3dM3File
from covey.sim.habitat.tasks import Task

_MAX_BYTES = 512 * MB
_REMEDY = "Give an episode file of HM3D-M3 or GOAT-Bench, as .json or .json.gz."


def read_tasks(path: Path) -> list[Task]:
    """From a file or a folder. GOAT-Bench's top file is empty, and stands for content/."""
    if not (tasks := _tasks_in(path) or _tasks_in(_content_folder(path))):
        raise InputError(f"--episode-file {path} holds no episodes. {_REMEDY}")
    return tasks


def building_name(scene_id: str) -> str:
    """The "abc" of "hm3d/val//00800-abc/abc.basis.glb"."""
    name = re.split(r"[/\\]", scene_id)[-1]
    return re.sub(r"(\.basis)?\.gl(b|tf)$", "", name, flags=re.IGNORECASE)


def find_buildings(folder: Path, scene_ids: Iterable[str]) -> dict[str, Path]:
    """By scene id, those that are anywhere under `folder`: each release lays them out anew."""
    if not folder.exists():
        raise InputError(f"--scenes {folder} does not exist. Check the path.")
    walk = os.walk(folder, followlinks=True)
    paths = [folder, *(Path(parent, name) for parent, _, names in walk for name in names)]
    meshes = sorted(path for path in paths if path.suffix.lower() in SUFFIXES)
    # A plain file overrules its Basis twin, which is kept so that reading it gives the remedy.
    meshes.sort(key=lambda path: ".basis." not in path.name.lower())
    by_name = {building_name(path.name): path.absolute() for path in meshes}
    return {each: path for each in scene_ids if (path := by_name.get(building_name(each)))}


def _content_folder(path: Path) -> Path | None:
    folder = (path if path.is_dir() else path.parent) / "content"
    return folder if folder.is_dir() else None


def _tasks_in(path: Path | None) -> list[Task]:
    if path is None:
        return []
    if path.is_dir():
        files = files_in(path, ".json", ".json.gz")
        return [task for file in files for task in _tasks_in(file)]
    content = _read_json(path)
    episodes = content.get("episodes") if isinstance(content, dict) else None
    if episodes == []:
        return []
    first = episodes[0] if isinstance(episodes, list) else None
    if not isinstance(first, dict) or not first.keys() & {"goals_set", "agents", "tasks"}:
        raise InputError(
            f'The episode file {path} has no "episodes" with a "goals_set" or "tasks". {_REMEDY} '
            "For one that covey saved, leave out --scenes."
        )
    try:
        file = (GoatFile if "tasks" in first else Hm3dM3File).model_validate(content)
        return file.tasks()
    except ValidationError as error:
        fault = error.errors()[0]
        cause = f"{'.'.join(map(str, fault['loc']))}: {fault['msg']}"
    except ValueError as error:
        cause = str(error)
    raise InputError(f"The episode file {path} is malformed ({cause}). {_REMEDY}")


def _read_json(path: Path) -> Any:
    try:
        with path.open("rb") as file:
            unpacked = gzip.GzipFile(fileobj=file) if file.peek(2)[:2] == b"\x1f\x8b" else file
            content = unpacked.read(_MAX_BYTES + 1)
        if len(content) > _MAX_BYTES:
            raise InputError(f"The episode file {path} holds over 512 MB. Split it by scene.")
        return json.loads(content)
    except FileNotFoundError:
        raise InputError(f"The episode file {path} does not exist. Check the path.") from None
    except (OSError, EOFError, ValueError, RecursionError, zlib.error) as error:
        raise InputError(f"The episode file {path} cannot be read ({error}). {_REMEDY}") from None
