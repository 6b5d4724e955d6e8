"""The models' halves as torch modules. A GPU runs these, and a CPU runs their ONNX exports."""

from pathlib import Path
from typing import Any

import torch
from torch import Tensor, nn
from transformers import OwlViTForObjectDetection, SiglipTextModel, SiglipVisionModel
from transformers.utils import logging
from transformers.utils.constants import OPENAI_CLIP_MEAN, OPENAI_CLIP_STD

from covey.models.catalogue import DETECTOR, PATCH_PX, Model


def image_tower(model: Model, weights: Path) -> nn.Module:
    """Takes one uint8 RGB image of the model's input size: (rows, columns, 3)."""
    if model == DETECTOR:
        return _DetectorImage(_load(OwlViTForObjectDetection, weights)).eval()
    return _CheckerImage(_load(SiglipVisionModel, weights)).eval()


def text_tower(model: Model, weights: Path) -> nn.Module:
    """Takes padded token ids: (1, tokens)."""
    if model == DETECTOR:
        owlvit = _load(OwlViTForObjectDetection, weights).owlvit
        return _Text(owlvit.text_model, owlvit.text_projection).eval()
    return _Text(_load(SiglipTextModel, weights), nn.Identity()).eval()


def _load(architecture: Any, weights: Path) -> Any:
    logging.set_verbosity_error()  # loading half of a model reports the other half as unused
    logging.disable_progress_bar()
    return architecture.from_pretrained(weights, attn_implementation="eager")


class _DetectorImage(nn.Module):
    """Stops short of the text, so that a box can be scored against any word later."""

    def __init__(self, owlvit: Any) -> None:
        super().__init__()
        self.owlvit = owlvit
        self.mean = nn.Buffer(torch.tensor(OPENAI_CLIP_MEAN) * 255)
        self.spread = nn.Buffer(torch.tensor(OPENAI_CLIP_STD) * 255)
        columns, rows = (side // PATCH_PX for side in DETECTOR.input_px)
        self.box_bias = nn.Buffer(owlvit.compute_box_bias(rows, columns))

    def forward(self, image: Tensor, kept: Tensor) -> tuple[Tensor, Tensor, Tensor, Tensor]:
        """Looks only at the patches numbered in `kept`, and costs in proportion to them."""
        vision = self.owlvit.owlvit.vision_model
        pixels = ((image.float() - self.mean) / self.spread).permute(2, 0, 1)[None]
        tokens = vision.embeddings(pixels, interpolate_pos_encoding=True)
        tokens = torch.cat([tokens[:, :1], tokens[:, kept + 1]], dim=1)
        tokens = vision.encoder(inputs_embeds=vision.pre_layernorm(tokens)).last_hidden_state
        tokens = vision.post_layernorm(tokens)
        patches = self.owlvit.layer_norm(tokens[:, 1:] * tokens[:, :1])
        boxes = torch.sigmoid(self.owlvit.box_head(patches) + self.box_bias[kept])
        head = self.owlvit.class_head
        embeddings = nn.functional.normalize(head.dense0(patches), dim=-1)
        gain = head.elu(head.logit_scale(patches)) + 1
        bias = head.logit_shift(patches) * gain
        return boxes[0], embeddings[0], gain[0, :, 0], bias[0, :, 0]


class _CheckerImage(nn.Module):
    def __init__(self, siglip: Any) -> None:
        super().__init__()
        self.siglip = siglip

    def forward(self, image: Tensor) -> tuple[Tensor]:
        pixels = (image.float() / 127.5 - 1).permute(2, 0, 1)[None]
        pooled = self.siglip(pixels, interpolate_pos_encoding=True).pooler_output
        return (nn.functional.normalize(pooled, dim=-1)[0],)


class _Text(nn.Module):
    def __init__(self, encoder: Any, projection: nn.Module) -> None:
        super().__init__()
        self.encoder = encoder
        self.projection = projection
        for module in list(encoder.modules()):
            if hasattr(module, "token_embedding"):
                module.token_embedding = _Int8Table(module.token_embedding.weight.detach())

    def forward(self, tokens: Tensor) -> tuple[Tensor]:
        pooled = self.projection(self.encoder(input_ids=tokens).pooler_output)
        return (nn.functional.normalize(pooled, dim=-1)[0],)


class _Int8Table(nn.Module):
    """SigLIP2's table of 256,000 tokens is 786 MB as floats."""

    def __init__(self, table: Tensor) -> None:
        super().__init__()
        self.step = nn.Buffer(table.abs().amax(dim=1, keepdim=True).clamp(min=1e-12) / 127)
        self.levels = nn.Buffer((table / self.step).round_().to(torch.int8))

    def forward(self, tokens: Tensor) -> Tensor:
        return self.levels[tokens].float() * self.step[tokens]
