"""Downloads a model's published weights into the Hugging Face cache."""

import shutil
import sys
from collections.abc import Sequence
from http import HTTPStatus
from pathlib import Path

from covey.core.errors import CoveyError
from covey.models.catalogue import Model

_REMEDY = (
    "Check the connection to huggingface.co and the free disk space, or carry the models over "
    "from another computer with `covey models fetch --to` and `--from`."
)


def download(model: Model) -> Path:
    """The folder of the model's files. Only those that are missing touch the network."""
    if all((model.weights_folder / file).exists() for file in model.files):
        return model.weights_folder
    paths = download_files(model.repository, model.revision, model.files, model.download_mb)
    return paths[0].parent


def download_files(repository: str, revision: str, files: Sequence[str], mb: int) -> list[Path]:
    from huggingface_hub import hf_hub_download, try_to_load_from_cache

    def cached(file: str) -> str | None:
        path = try_to_load_from_cache(repository, file, revision=revision)
        return path if isinstance(path, str) else None

    if not all(map(cached, files)):
        print(f"Downloading {repository} ({mb} MB), once.", file=sys.stderr)
    try:
        return [
            Path(cached(file) or hf_hub_download(repository, file, revision=revision))
            for file in files
        ]
    except Exception as error:  # the hub lets through those of whichever transport it used
        raise _failure(f"{repository} ({mb} MB)", error) from None


def hub_file(repository: str, file: str) -> Path | None:
    """None if the repository has no such file."""
    from huggingface_hub import hf_hub_download

    try:
        return Path(hf_hub_download(repository, file))
    except Exception as error:
        # By the status, since a mirror's plain 404 comes wrapped as a failure to connect.
        responses = (getattr(each, "response", None) for each in (error, error.__cause__))
        if any(getattr(each, "status_code", None) == HTTPStatus.NOT_FOUND for each in responses):
            return None
        raise _failure(repository, error) from None


def download_snapshot(repository: str, patterns: Sequence[str]) -> Path:
    from huggingface_hub import snapshot_download

    try:
        return Path(snapshot_download(repository, allow_patterns=list(patterns)))
    except Exception as error:
        raise _failure(repository, error) from None


def kept_snapshot(repository: str, patterns: Sequence[str]) -> Path | None:
    """One that has its weights already. It does not touch the network."""
    from huggingface_hub import snapshot_download

    try:
        folder = snapshot_download(repository, allow_patterns=list(patterns), local_files_only=True)
    except (OSError, ValueError):
        return None
    return Path(folder) if any(Path(folder).glob("*.safetensors")) else None


def link(source: Path, target: Path) -> None:
    """A copy, which takes no room if both are on one disk."""
    try:
        target.hardlink_to(source.resolve())
    except OSError:
        shutil.copyfile(source, target)


def _failure(model: str, error: Exception) -> CoveyError:
    cause = str(error).strip().partition("\n")[0] or type(error).__name__
    return CoveyError(f"The model {model} could not be downloaded: {cause}\n{_REMEDY}")
