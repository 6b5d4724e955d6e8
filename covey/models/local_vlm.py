"""A `transformers` vision-language model that runs in this process."""

import json
import sys
import time
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from pathlib import Path
from typing import Any

from PIL import Image as Pillow

from covey.core.errors import CoveyError, InputError
from covey.core.files import read_text
from covey.models.chat import ChatError, LateError, Message
from covey.models.hub import download_snapshot, hub_file, kept_snapshot
from covey.models.runtime import choose_device

_FILES = ("*.json", "*.txt", "*.jinja", "*.model", "*.safetensors")
_EXAMPLE = "such as HuggingFaceTB/SmolVLM-256M-Instruct"


class LocalVlm:
    """It takes the same calls as a `Chat`. Those of one name share the weights, and take turns."""

    def __init__(self, name: str, timeout_s: float) -> None:
        self._name, self._timeout_s = name, timeout_s
        self._processor, self._model, self._thread = _loaded(name)

    def reply(self, messages: Sequence[Message], max_tokens: int) -> str:
        # Nothing can interrupt the reading of the pictures, so it is done on another thread.
        deadline_s = time.monotonic() + self._timeout_s
        work = self._thread.submit(self._generate, messages, max_tokens, deadline_s)
        try:
            return work.result(self._timeout_s)
        except TimeoutError:
            work.cancel()
            raise LateError(
                f"The VLM {self._name} gave no whole reply in {self._timeout_s:g} s. Allow longer, "
                "or use a faster model."
            ) from None
        except Exception as error:  # such as a want of memory
            raise ChatError(f"The VLM {self._name} failed ({_cause(error)}).") from None

    def _generate(self, messages: Sequence[Message], max_tokens: int, deadline_s: float) -> str:
        processor, model = self._processor, self._model
        turns = [
            {
                "role": each.role,
                "content": [{"type": "image"} for _ in each.images]
                + [{"type": "text", "text": each.text}],
            }
            for each in messages
        ]
        prompt = processor.apply_chat_template(turns, add_generation_prompt=True)
        pictures = [Pillow.fromarray(image) for each in messages for image in each.images]
        inputs = processor(text=prompt, images=pictures or None, return_tensors="pt")
        tokens = model.generate(
            **inputs.to(model.device, model.dtype),
            max_new_tokens=max_tokens,
            do_sample=False,
            max_time=max(deadline_s - time.monotonic(), 0.0),
        )
        if time.monotonic() >= deadline_s:  # so the reply was cut short
            raise TimeoutError
        reply = tokens[0, inputs["input_ids"].shape[1] :]
        return str(processor.decode(reply, skip_special_tokens=True)).strip()


def fetched(name: str) -> Path:
    """The model's folder. One that is not on this computer is downloaded."""
    folder = Path(name).expanduser()
    if folder.is_dir():
        _check_config(folder / "config.json", name)
        return folder
    if name.startswith(("/", ".", "~")) or name.count("/") != 1:
        raise InputError(
            f"The VLM {name!r} is not a folder, nor a name on Hugging Face {_EXAMPLE}. For a "
            "server, give a URL like http://127.0.0.1:8080/v1."
        )
    if kept := kept_snapshot(name, _FILES):
        _check_config(kept / "config.json", name)
        return kept
    if (config := hub_file(name, "config.json")) is None:
        raise InputError(f"Hugging Face has no model {name}. Check the name.")
    _check_config(config, name)  # before the weights, which would be a long download for nothing
    print(f"Downloading {name}, once.", file=sys.stderr)
    return download_snapshot(name, _FILES)


def _check_config(path: Path, name: str) -> None:
    try:
        sees = "vision_config" in json.loads(read_text(path, "VLM's config"))
    except (ValueError, TypeError):
        raise InputError(f"{path} is not a transformers config. Check the VLM's folder.") from None
    if not sees:
        raise InputError(f"The model {name} takes no pictures. Give a VLM, {_EXAMPLE}.")


@cache
def _loaded(name: str) -> tuple[Any, Any, ThreadPoolExecutor]:
    folder, device = fetched(name), choose_device("auto")
    from transformers import AutoModelForImageTextToText, AutoProcessor
    from transformers.utils import logging

    logging.set_verbosity_error()
    logging.disable_progress_bar()
    try:
        processor = AutoProcessor.from_pretrained(folder, trust_remote_code=False)
        model = AutoModelForImageTextToText.from_pretrained(
            folder, dtype="float32" if device == "cpu" else "auto", trust_remote_code=False
        ).to(device)
    except Exception as error:  # each damaged file and missing library has an error of its own
        raise CoveyError(
            f"The VLM {name} cannot be loaded ({_cause(error)}). Check its files, or serve it "
            "and give the URL."
        ) from None
    # A camera's picture would be enlarged and cut into 13 tiles, with nothing more to see in them.
    if getattr(processor.image_processor, "do_image_splitting", False):
        processor.image_processor.do_image_splitting = False
    return processor, model, ThreadPoolExecutor(1, "vlm")


def _cause(error: Exception) -> str:
    return " ".join(str(error).split())[:200] or type(error).__name__
