import re

import av
import numpy as np
import pytest
from scipy.io import wavfile

from covey.core.errors import InputError
from covey.models.speech import is_audio, transcribe
from tests.voice import speak

SAID = "go to the table next to the window"
RATE_HZ = 22_050  # espeak's


@pytest.fixture(scope="module")
def voice(tmp_path_factory):
    path = speak(SAID, tmp_path_factory.mktemp("speech") / "said.wav")
    return wavfile.read(path)[1] / 2**15


def record(path, channels, codec="pcm_s16le", rate_hz=RATE_HZ):
    channels = np.atleast_2d(channels).astype(np.float32)
    layout = "mono" if len(channels) == 1 else "stereo"
    frame = av.AudioFrame.from_ndarray(channels, "fltp", layout)
    frame.sample_rate = RATE_HZ
    with av.open(str(path), "w") as container:
        stream = container.add_stream(codec, rate_hz, layout=layout)
        container.mux([*stream.encode(frame), *stream.encode(None)])
    return path


def words(text):
    return " ".join(re.findall(r"\w+", text.lower()))


@pytest.mark.models
@pytest.mark.parametrize(
    ("name", "codec", "rate_hz", "gains"),
    [
        ("quiet.WAV", "pcm_s24le", 96_000, [0.01]),
        ("one side.flac", "flac", 44_100, [0, 1]),
        ("note.opus", "libopus", 48_000, [1]),
        ("memo.m4a", "aac", 44_100, [1, 1]),
        ("call.mp3", "libmp3lame", 16_000, [1]),
    ],
)
def test_speech_is_heard_as_devices_save_it(voice, tmp_path, name, codec, rate_hz, gains):
    path = record(tmp_path / name, np.outer(gains, voice), codec, rate_hz)
    assert is_audio(path)
    assert words(transcribe(path)) == SAID


@pytest.mark.models
def test_knocking_is_not_made_into_words(tmp_path):
    knock = np.random.default_rng(0).normal(0, 0.2, RATE_HZ // 2)
    knock *= np.exp(-np.linspace(0, 20, len(knock)))
    with pytest.raises(InputError, match="No speech"):
        transcribe(record(tmp_path / "knocks.wav", np.tile(knock, 6)))


@pytest.mark.parametrize(
    ("sound", "cause"),
    [
        (np.zeros(RATE_HZ), "is silent"),
        (np.ones(10), "is silent"),
        (np.random.default_rng(0).normal(0, 0.1, 3 * RATE_HZ), "No speech"),
        (0.3 * np.sin(np.arange(RATE_HZ) / 10), "No speech"),
        (np.zeros(31 * RATE_HZ), "over 30 s"),
    ],
    ids=["silence", "a click", "hiss", "hum", "overlong"],
)
def test_a_recording_without_a_command_is_refused(tmp_path, sound, cause):
    with pytest.raises(InputError, match=cause):
        transcribe(record(tmp_path / "a.wav", sound))


@pytest.mark.parametrize("content", [b"", b"go to the chair\n", b"RIFF\0\0\0\0WAVE"])
@pytest.mark.parametrize("suffix", [".wav", ".mp3", ".m4a"])
def test_a_file_that_is_not_audio_is_refused(tmp_path, capfd, content, suffix):
    path = (tmp_path / "a").with_suffix(suffix)
    path.write_bytes(content)
    with pytest.raises(InputError, match="not audio"):
        transcribe(path)
    assert not capfd.readouterr().err


def test_a_playlist_is_not_followed(tmp_path):
    record(tmp_path / "other.wav", np.zeros(RATE_HZ))
    (tmp_path / "list.wav").write_text("ffconcat version 1.0\nfile other.wav\n")
    with pytest.raises(InputError, match="not audio"):
        transcribe(tmp_path / "list.wav")


def test_a_wrong_path_is_named(tmp_path):
    with pytest.raises(InputError, match=r"gone\.wav does not exist"):
        transcribe(tmp_path / "gone.wav")
    with pytest.raises(InputError, match="cannot be read"):
        transcribe(tmp_path)


@pytest.mark.parametrize("text", ["go to the mp3 player", "photo.jpg", "", "far " * 2000])
def test_a_sentence_is_not_audio(text):
    assert not is_audio(text)
