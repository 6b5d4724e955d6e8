"""Turns a recording of English speech into text, with Whisper, on this computer."""

import io
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

from covey.core.arrays import Floats
from covey.core.errors import CoveyError, InputError
from covey.core.paths import on_disk
from covey.models.sources import pinned

SOURCE = pinned(
    "openai/whisper-base",
    "e37978b90ca9030d5170a5c07aadb050351a65bb",
    (
        *("config.json", "generation_config.json", "preprocessor_config.json"),
        *("tokenizer.json", "tokenizer_config.json", "model.safetensors"),
    ),
    download_mb=293,
)
SUFFIXES = (
    *(".wav", ".flac", ".ogg", ".oga", ".opus", ".mp3", ".m4a", ".aac", ".mp4"),
    *(".webm", ".aif", ".aiff", ".caf", ".amr", ".3gp", ".wma"),
)
# FFmpeg's names for them. It would otherwise follow a playlist to other files and to servers.
_CONTAINERS = "wav,flac,ogg,mp3,mov,aac,matroska,aiff,caf,amr,asf"
_RATE_HZ = 16_000
_MAX_S = 30  # what Whisper hears at once
_MAX_TOKENS = 160  # more than the fastest speaker fits into that
_FRAME = _RATE_HZ // 50
_SILENT_RMS = 3e-4  # -70 dB of full scale
_MIN_SWING = 1.5  # of loud frames over quiet ones. Hum and hiss are steady, and speech is not.
_MAX_NO_SPEECH = 0.6


def is_audio(path: str | Path) -> bool:
    """Whether an argument names a recording. It goes by the suffix, so a sentence is safe."""
    return str(path).lower().endswith(SUFFIXES)


def transcribe(path: str | Path, content: bytes | None = None) -> str:
    """What is said in the file, or in its `content`. The first call loads the model, to keep."""
    sound = _read(on_disk(Path(path).expanduser()) if content is None else Path(path), content)
    _check_not_blank(sound, path)
    text = _recognise(sound / np.abs(sound).max())
    if not any(map(str.isalnum, text)):
        raise _no_speech(path)
    return text


def _read(path: Path, content: bytes | None) -> Floats:
    """Mono, at Whisper's rate."""
    import av

    try:
        if content is None and path.is_file() and not path.stat().st_size:
            content = b""  # PyAV prints a traceback when it seeks in an empty file
        with (
            path.open("rb") if content is None else io.BytesIO(content) as file,
            av.open(file, "r", options={"format_whitelist": _CONTAINERS}) as container,
        ):
            if not container.streams.audio:
                raise InputError(f"{path} has no sound track. Give a recording of speech.")
            resampler = av.AudioResampler("fltp", "mono", _RATE_HZ)
            pieces, samples = [], 0
            for frame in container.decode(audio=0):
                pieces += resampler.resample(frame)
                samples += frame.samples
                if samples > _MAX_S * frame.sample_rate:
                    raise InputError(
                        f"The recording {path} is over {_MAX_S} s long. Trim it to one command."
                    )
            pieces += resampler.resample(None)
    except FileNotFoundError:
        raise InputError(f"The recording {path} does not exist. Check the path.") from None
    except (PermissionError, IsADirectoryError, NotADirectoryError) as error:
        raise InputError(
            f"The recording {path} cannot be read ({error.strerror}). Give a readable file."
        ) from None
    except (av.FFmpegError, OSError, ValueError):
        raise InputError(
            f"{path} is not audio, or is damaged. Give a WAV, FLAC, Ogg, MP3 or M4A recording."
        ) from None
    sound: Floats = np.concatenate([np.zeros(0), *(piece.to_ndarray()[0] for piece in pieces)])
    return np.where(np.isfinite(sound), sound, 0)


def _check_not_blank(sound: Floats, path: str | Path) -> None:
    """Whisper makes up words for a recording that has none."""
    frames = sound[: len(sound) // _FRAME * _FRAME].reshape(-1, _FRAME)
    loudness = frames.std(axis=1)
    if loudness.max(initial=0) < _SILENT_RMS:
        raise InputError(
            f"The recording {path} is silent. Check the microphone, and record it again."
        )
    if loudness.max() < _MIN_SWING * np.percentile(loudness, 10):
        raise _no_speech(path)


def _no_speech(path: str | Path) -> InputError:
    return InputError(f"No speech was heard in {path}. Record it again, nearer the microphone.")


def _recognise(sound: Floats) -> str:
    """Empty where Whisper hears no speech."""
    import torch

    processor, model = _whisper()
    features = processor(sound, sampling_rate=_RATE_HZ, return_tensors="pt").input_features
    with torch.inference_mode():
        heard = model.get_encoder()(features)
        start = torch.tensor([[model.config.decoder_start_token_id]])
        first = model(encoder_outputs=heard, decoder_input_ids=start).logits[0, 0].softmax(-1)
        no_speech = model.generation_config.no_timestamps_token_id - 1
        if first[no_speech] > _MAX_NO_SPEECH:
            return ""
        tokens = model.generate(
            encoder_outputs=heard, language="en", task="transcribe", max_new_tokens=_MAX_TOKENS
        )
    return str(processor.batch_decode(tokens, skip_special_tokens=True)[0]).strip()


@cache
def _whisper() -> tuple[Any, Any]:
    folder = SOURCE.fetched()
    from transformers import WhisperForConditionalGeneration, WhisperProcessor
    from transformers.utils import logging

    logging.set_verbosity_error()
    logging.disable_progress_bar()
    try:
        return (
            WhisperProcessor.from_pretrained(folder),
            WhisperForConditionalGeneration.from_pretrained(folder),
        )
    except Exception as error:  # each damaged file has an error of its own
        raise CoveyError(
            f"The model {folder} cannot be loaded ({error}). Delete it and run again."
        ) from None
