"""Giving freed memory back to the system.

A building's grids and tables grow a little at a time. Each no longer fits in the hole that the last
one left, and glibc keeps such holes resident until it is asked for them.
"""

import ctypes
import sys

_trim = getattr(ctypes.CDLL(None), "malloc_trim", None) if sys.platform == "linux" else None


def release_free_memory() -> None:
    if _trim:
        _trim(0)
