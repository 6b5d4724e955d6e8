import shutil
import subprocess

import pytest


def speak(words, path):
    """Writes a WAV of a synthetic voice, or skips the test."""
    if not shutil.which("espeak-ng"):
        pytest.skip("espeak-ng is not installed")
    subprocess.run(["espeak-ng", "-v", "en-us", "-s", "140", "-w", path, words], check=True)
    return path
