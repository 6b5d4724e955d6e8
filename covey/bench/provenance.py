"""What a figure was measured on."""

import hashlib
import os
import platform
import re
from functools import cache
from importlib.metadata import version
from pathlib import Path

import covey


def json_header() -> dict[str, object]:
    """How the summary of what this process measured begins."""
    return {"format": 1, "hardware": hardware(), "code": code_version()}


def measured_on() -> str:
    return f"{hardware()}; covey {code_version()}"


@cache
def hardware() -> str:
    listing = Path("/proc/cpuinfo")
    named = listing.exists() and re.search(r"model name\s*: (.+)", listing.read_text())
    processor = named[1] if named else platform.processor() or platform.machine()
    return f"{processor}, {cores()} cores, {memory_gb():.0f} GB"


@cache
def code_version() -> str:
    """The release and a digest of its files, which tells apart runs from before and after edits."""
    digest = hashlib.sha256()
    for path in sorted(Path(covey.__file__).parent.rglob("*")):
        if path.is_file() and "__pycache__" not in path.parts:
            digest.update(path.read_bytes())
    return f"{version('covey')}+{digest.hexdigest()[:8]}"


def cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def memory_gb() -> float:
    return os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE") / 1e9
