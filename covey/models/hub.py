"""Downloads a model's published weights into the Hugging Face cache."""

import sys
from pathlib import Path

from covey.core.errors import CoveyError
from covey.models.catalogue import Model


def download(model: Model) -> Path:
    """The folder of the model's files. Only those that are missing touch the network."""
    from huggingface_hub import hf_hub_download, try_to_load_from_cache

    def cached(file: str) -> str | None:
        path = try_to_load_from_cache(model.repository, file, revision=model.revision)
        return path if isinstance(path, str) else None

    if not all(map(cached, model.files)):
        print(f"Downloading {model.repository} ({model.download_mb} MB), once.", file=sys.stderr)
    try:
        paths = [
            cached(file) or hf_hub_download(model.repository, file, revision=model.revision)
            for file in model.files
        ]
    except Exception as error:  # the hub lets through those of whichever transport it used
        cause = str(error).strip().partition("\n")[0] or type(error).__name__
        raise CoveyError(
            f"The model {model.repository} ({model.download_mb} MB) could not be downloaded: "
            f"{cause}\nCheck the connection to huggingface.co and the free disk space, or copy "
            f"{model.folder.parent} from a computer that has run covey."
        ) from None
    return Path(paths[0]).parent
