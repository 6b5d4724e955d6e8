"""Runs the models: images on a GPU through torch where there is one, all else through ONNX."""

import ctypes
import platform
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import Any

import numpy as np
import onnxruntime
from numpy.typing import NDArray
from sentencepiece import SentencePieceProcessor
from tokenizers import Tokenizer

from covey.core.arrays import Floats
from covey.core.errors import CoveyError, InputError, suggest
from covey.models.catalogue import DETECTOR, IMAGE_TOWER, PIECES, TEXT_TOWER, TOKENIZER, Model
from covey.models.hub import download

Tower = Callable[..., list[Floats]]

DEVICES = ("auto", "cpu", "cuda", "mps", "torch-cpu")


def check_device(device: str) -> str:
    if device not in DEVICES:
        raise InputError(f"There is no device called {device!r}. {suggest(device, DEVICES)}")
    return device


def choose_device(device: str) -> str:
    if check_device(device) == "auto":
        return "cuda" if _has_cuda() else "mps" if _has_mps() else "cpu"
    if device == "cuda" and not _has_cuda():
        raise InputError(
            "The device is 'cuda', but torch finds no GPU. Install a CUDA build of torch and "
            "NVIDIA's driver, or set the device to 'auto'."
        )
    if device == "mps" and not _has_mps():
        raise InputError(
            "The device is 'mps', but torch finds no Apple GPU. Set the device to 'auto'."
        )
    return device


def load_image_tower(model: Model, device: str, threads: int) -> Tower:
    if device == "cpu":
        return onnx_tower(model.folder / IMAGE_TOWER, threads, runs_often=True)
    return _torch_tower(model, device.removeprefix("torch-"), threads)


def embed_texts(model: Model, texts: Iterable[str], threads: int) -> Iterator[Floats]:
    """A unit embedding of each noun phrase.

    Goals are rare, so the tower is loaded for the call and not kept. It runs on the CPU on every
    robot, so that all of them read a goal alike.
    """
    tower = onnx_tower(model.folder / TEXT_TOWER, threads, runs_often=False)
    tokens_of = _load_tokenizer(model)
    for text in texts:
        yield tower(np.array([tokens_of(model.prompt.format(text.lower()))], np.int64))[0]
    del tower, tokens_of
    _release_freed_memory()


def _load_tokenizer(model: Model) -> Callable[[str], list[int]]:
    if model == DETECTOR:
        tokenizer = Tokenizer.from_file(str(model.folder / TOKENIZER))
        return lambda text: tokenizer.encode(text).ids
    # `tokenizers` would hold the GIL, and so the control loop, for a second to load this one.
    pieces, length = SentencePieceProcessor(str(model.folder / PIECES)), model.text_tokens

    def tokens_of(text: str) -> list[int]:
        tokens = [*pieces.encode(text)[: length - 1], pieces.eos_id()]
        return tokens + [pieces.pad_id()] * (length - len(tokens))

    return tokens_of


def _release_freed_memory() -> None:
    """Loading leaves hundreds of megabytes free in the heap, which glibc keeps unless told."""
    if platform.libc_ver()[0] == "glibc":
        ctypes.CDLL(None).malloc_trim(0)


def _has_cuda() -> bool:
    try:
        ctypes.CDLL("libcuda.so.1")  # asking torch costs seconds and hundreds of megabytes
    except OSError:
        return False
    import torch

    return torch.cuda.is_available()


def _has_mps() -> bool:
    if platform.system() != "Darwin":
        return False
    import torch

    return torch.backends.mps.is_available()


def onnx_tower(path: Path, threads: int, runs_often: bool) -> Tower:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads
    options.log_severity_level = 3
    # A spinning thread takes its core from the control loop and from other robots' processes.
    options.add_session_config_entry("session.intra_op.allow_spinning", "0")
    options.add_session_config_entry("session.disable_prepacking", "0" if runs_often else "1")
    try:
        session = onnxruntime.InferenceSession(path, options, providers=["CPUExecutionProvider"])
    except Exception as error:  # onnxruntime's errors share no narrower base
        raise CoveyError(
            f"The model {path} cannot be loaded ({error}). Delete {path.parent} and run again."
        ) from None
    _release_freed_memory()
    names = [given.name for given in session.get_inputs()]
    return lambda *inputs: list(session.run(None, dict(zip(names, inputs, strict=False))))


def _torch_tower(model: Model, device: str, threads: int) -> Tower:
    import torch

    from covey.models.towers import image_tower

    torch.set_num_threads(threads)
    module = image_tower(model, download(model)).to(device)

    def run(*inputs: NDArray[Any]) -> list[Floats]:
        with torch.inference_mode():
            outputs = module(*(torch.tensor(values, device=device) for values in inputs))
        return [output.cpu().numpy() for output in outputs]

    return run
