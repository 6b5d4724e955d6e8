"""Export the sentence encoder to ONNX: `python -m covey.models.sentences_export WEIGHTS OUT.onnx`.

It is a process of its own so that torch's memory goes back to the system afterwards.
"""

import sys
from pathlib import Path

import onnx
import torch
from onnxruntime.quantization import QuantType, quantize_dynamic
from transformers import AutoModel


class _MeanPooled(torch.nn.Module):
    def __init__(self, weights: Path) -> None:
        super().__init__()
        self.encoder = AutoModel.from_pretrained(weights, attn_implementation="eager")

    def forward(self, tokens: torch.Tensor) -> torch.Tensor:
        states = self.encoder(input_ids=tokens).last_hidden_state
        return torch.nn.functional.normalize(states.mean(dim=1))


def export(weights: Path, out: Path) -> None:
    traced = out.with_name("traced.onnx")
    with torch.no_grad():
        torch.onnx.export(
            _MeanPooled(weights).eval(),
            (torch.arange(2, 18).reshape(2, 8),),
            traced,
            input_names=["tokens"],
            dynamic_axes={"tokens": {0: "texts", 1: "length"}},
            dynamo=False,
        )
    # The inputs of each block's last layer have outliers that 8 bits cannot hold.
    layers = [
        node.name
        for node in onnx.load(traced).graph.node
        if node.op_type == "MatMul" and "/output/dense/" not in node.name
    ]
    quantize_dynamic(
        traced,
        out,
        op_types_to_quantize=["MatMul"],
        nodes_to_quantize=layers,
        weight_type=QuantType.QInt8,
        per_channel=True,
        reduce_range=True,  # or sums saturate on x86 processors without VNNI
    )
    traced.unlink()


if __name__ == "__main__":
    export(*map(Path, sys.argv[1:]))
