"""Keeping a long-lived agent's heap small, and its pauses few."""

import ctypes
import gc
import sys

_FULL_COLLECTION_EVERY = 200  # younger ones. Python's 10 is for programs that make many cycles
_LARGE_BYTES = 4 << 20  # a building's grids, but no flat's
_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD = -1, -3  # from glibc's malloc.h
_libc = ctypes.CDLL(None) if sys.platform == "linux" else None
_trim, _tune = getattr(_libc, "malloc_trim", None), getattr(_libc, "mallopt", None)


def settle_heap() -> None:
    """Once all is loaded. A full collection takes 0.1 s or more, over libraries or a building."""
    gc.freeze()
    gc.set_threshold(*gc.get_threshold()[:2], _FULL_COLLECTION_EVERY)
    if _tune:  # large arrays stay off the heap, where each step's would leave holes
        _tune(_M_MMAP_THRESHOLD, _LARGE_BYTES)
        _tune(_M_TRIM_THRESHOLD, 2 * _LARGE_BYTES)


def release_free_memory() -> None:
    """Growing grids no longer fit the holes that they leave, and glibc keeps those until asked."""
    if _trim:
        _trim(0)
