"""Export one model to ONNX: `python -m covey.models.export NAME WEIGHTS OUT`.

It is a process of its own so that torch's memory goes back to the system afterwards. It prints a
line as each of its steps ends.
"""

import logging
import shutil
import sys
import warnings
from pathlib import Path

import onnx
import torch
from onnxruntime.quantization import QuantType, quantize_dynamic
from transformers import CLIPTokenizer

from covey.models import towers
from covey.models.catalogue import (
    DETECTOR,
    IMAGE_TOWER,
    MODELS,
    PIECES,
    TEXT_TOWER,
    TOKENIZER,
    Model,
)


def export(model: Model, weights: Path, out: Path) -> None:
    traced = out / "traced.onnx"
    width, height = model.input_px
    inputs = {"image": torch.zeros(height, width, 3, dtype=torch.uint8)}
    if model == DETECTOR:
        inputs["kept"] = torch.arange(100)
    _trace(towers.image_tower(model, weights), inputs, traced)
    print("traced the image tower", flush=True)
    _quantise(traced, out / IMAGE_TOWER)
    print("quantised it", flush=True)

    tokens = torch.arange(model.text_tokens)[None]
    _trace(towers.text_tower(model, weights), {"tokens": tokens}, traced)
    # Weights in a file of their own are mapped, not read, so a tower that runs once loads at once.
    onnx.save(onnx.load(traced), out / TEXT_TOWER, save_as_external_data=True, location="text.bin")
    traced.unlink()
    _keep_tokenizer(model, weights, out)
    print("traced the text tower", flush=True)


def _trace(tower: torch.nn.Module, inputs: dict[str, torch.Tensor], path: Path) -> None:
    with torch.no_grad():
        torch.onnx.export(
            tower,
            tuple(inputs.values()),
            path,
            input_names=list(inputs),
            dynamic_axes={"kept": {0: "patches"}} if "kept" in inputs else None,
            dynamo=False,
        )


def _quantise(source: Path, target: Path) -> None:
    # The inputs of fc2 have outliers that 8 bits cannot hold, and the heads cost little.
    layers = [
        node.name
        for node in onnx.load(source).graph.node
        if node.op_type == "MatMul" and "/layers." in node.name and "/fc2/" not in node.name
    ]
    quantize_dynamic(
        source,
        target,
        op_types_to_quantize=["MatMul"],
        nodes_to_quantize=layers,
        weight_type=QuantType.QInt8,
        per_channel=True,
        reduce_range=True,  # or sums saturate on x86 processors without VNNI
    )


def _keep_tokenizer(model: Model, weights: Path, out: Path) -> None:
    if model != DETECTOR:
        shutil.copyfile(weights / PIECES, out / PIECES)
        return
    tokenizer = CLIPTokenizer.from_pretrained(weights).backend_tokenizer
    tokenizer.enable_truncation(model.text_tokens)
    tokenizer.enable_padding(length=model.text_tokens, pad_id=0)
    tokenizer.save(str(out / TOKENIZER), pretty=False)


if __name__ == "__main__":
    warnings.simplefilter("ignore")  # tracing warns of every shape that it fixes
    logging.disable(logging.WARNING)
    name, weights_folder, out_folder = sys.argv[1:]
    chosen = next(model for model in MODELS if model.name == name)
    export(chosen, Path(weights_folder), Path(out_folder))
