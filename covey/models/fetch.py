"""Gets the models ready on first use: download, export to ONNX, embed the vocabulary."""

import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
from rich.console import Console
from rich.progress import Progress

from covey.core.errors import CoveyError
from covey.core.files import building, cache_folder
from covey.models.catalogue import MODELS, Model
from covey.models.hub import download
from covey.models.runtime import embed_texts
from covey.models.vocabulary import PHRASES, vocabulary_folder

_EXPORT_STEPS = 3
_EXPORTED_MB = 1150
_ALL_CORES = 0


def prepare_models() -> None:
    """Make whatever the cache lacks. With nothing lacking, this only looks at three folders."""
    missing = [model for model in MODELS if not model.folder.is_dir()]
    if not missing and vocabulary_folder().is_dir():
        return
    weights = {model: download(model) for model in missing}
    console = Console(stderr=True)
    console.print(
        f"Preparing the models, once ({_EXPORTED_MB} MB in {cache_folder()}).", highlight=False
    )
    try:
        with Progress(console=console) as progress:
            for model in missing:
                with building(model.folder) as scratch:
                    if scratch:
                        _export(model, weights[model], scratch, progress)
            with building(vocabulary_folder()) as scratch:
                if scratch:
                    _embed_vocabulary(scratch, progress)
    except OSError as error:
        raise CoveyError(
            f"The models cannot be written to {cache_folder()} ({error.strerror}). They need "
            f"{_EXPORTED_MB} MB there. Make room, or set XDG_CACHE_HOME to another folder."
        ) from None


def _export(model: Model, weights: Path, out: Path, progress: Progress) -> None:
    command = [sys.executable, "-m", "covey.models.export", model.name, str(weights), str(out)]
    task = progress.add_task(f"Exporting {model.name}", total=_EXPORT_STEPS)
    with (
        tempfile.TemporaryFile("w+") as log,
        subprocess.Popen(command, stdout=subprocess.PIPE, stderr=log) as exporter,
    ):
        try:
            for _ in exporter.stdout or ():
                progress.advance(task)
            status = exporter.wait()
        finally:
            exporter.kill()
        if status != 0:
            log.seek(0)
            cause = log.read().strip().rpartition("\n")[2] or f"exit status {status}"
            raise CoveyError(
                f"Exporting {model.repository} failed ({cause}). It needs 4 GB of free memory and "
                f"2 GB of free disk. If it had those, delete {weights.parents[1]} and run again."
            )


def _embed_vocabulary(out: Path, progress: Progress) -> None:
    for model in MODELS:
        embeddings = progress.track(
            embed_texts(model, PHRASES, _ALL_CORES),
            total=len(PHRASES),
            description=f"Reading words with {model.name}",
        )
        np.save(out / f"{model.name}.npy", np.stack(list(embeddings)))
