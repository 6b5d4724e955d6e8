"""Which pretrained models covey runs, what they take as input, and where they are kept."""

from dataclasses import dataclass
from pathlib import Path

from covey.core.files import cache_folder

# Raise this when the exported files change, so that an older cache is not mistaken for them.
_EXPORT_VERSION = 2


@dataclass(frozen=True)
class Model:
    """An image tower and a text tower that embed into one space."""

    name: str
    repository: str
    revision: str
    files: tuple[str, ...]
    download_mb: int
    dimensions: int
    input_px: tuple[int, int]  # width, height
    text_tokens: int
    prompt: str

    @property
    def folder(self) -> Path:
        return models_folder() / f"{self.name}-v{_EXPORT_VERSION}"

    @property
    def weights_folder(self) -> Path:
        """The published weights, which only a GPU needs once they have been exported."""
        return models_folder() / f"{self.name}-{self.revision[:8]}"


def models_folder() -> Path:
    return cache_folder() / "models"


DETECTOR = Model(
    name="owlvit-b32",
    repository="google/owlvit-base-patch32",
    revision="cbc355fb364588351c5d51c7f74465e8e7ec6f72",
    files=("config.json", "tokenizer_config.json", "vocab.json", "merges.txt", "model.safetensors"),
    download_mb=615,
    dimensions=512,
    input_px=(640, 480),
    text_tokens=16,
    prompt="a photo of a {}",
)
CHECKER = Model(
    name="siglip2-b16",
    repository="google/siglip2-base-patch16-224",
    revision="75de2d55ec2d0b4efc50b3e9ad70dba96a7b2fa2",
    files=("config.json", "tokenizer.model", "model.safetensors"),
    download_mb=1535,
    dimensions=768,
    input_px=(160, 160),  # half the cost of its native 224
    text_tokens=64,
    prompt="a photo of a {}.",
)
MODELS = (DETECTOR, CHECKER)
PATCH_PX = 32  # the detector's

IMAGE_TOWER = "image.onnx"
TEXT_TOWER = "text.onnx"
TOKENIZER = "tokenizer.json"
PIECES = "tokenizer.model"  # the checker's, for SentencePiece
