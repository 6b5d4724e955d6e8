"""Keeping a long-lived agent's heap small, and its pauses few."""

import ctypes
import gc
import sys

_FULL_COLLECTION_EVERY = 200  # younger ones. Python's 10 is for programs that make many cycles
_trim = getattr(ctypes.CDLL(None), "malloc_trim", None) if sys.platform == "linux" else None


def settle_heap() -> None:
    """Once all is loaded. A full collection takes 0.1 s or more, over libraries or a building."""
    gc.freeze()
    gc.set_threshold(*gc.get_threshold()[:2], _FULL_COLLECTION_EVERY)


def release_free_memory() -> None:
    """Growing grids no longer fit the holes that they leave, and glibc keeps those until asked."""
    if _trim:
        _trim(0)
