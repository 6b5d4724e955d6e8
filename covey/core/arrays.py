"""Names for array types, and the one way that hot loops are compiled."""

import logging
from collections.abc import Callable
from functools import cache, partial
from typing import Any, TypeVar, cast

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.floating[Any]]
Ints = NDArray[np.integer[Any]]
Mask = NDArray[np.bool_]
Image = NDArray[np.uint8]

_Function = TypeVar("_Function", bound=Callable[..., Any])


def compiled(function: _Function) -> _Function:
    """Compile with numba, cached on disk and without the GIL so that other threads run on.

    Division by zero gives inf, as in numpy. Checking for it would slow the inner loops severalfold.
    """
    import numba  # slow to import, and most users of this module want only the type names

    njit = partial(numba.njit, function, nogil=True, error_model="numpy")
    try:
        return cast(_Function, njit(cache=True))
    except RuntimeError:  # neither covey's folder nor the user's cache is writable
        _warn_of_no_cache()
        return cast(_Function, njit())


@cache
def _warn_of_no_cache() -> None:
    logging.getLogger(__name__).warning(
        "No folder can hold compiled code, so each start compiles it anew. Set NUMBA_CACHE_DIR to "
        "a writable one."
    )


def inlined(function: _Function) -> _Function:
    """Compile into each caller. A call counts references to its arrays, which a hot loop feels."""
    import numba

    return cast(_Function, numba.njit(inline="always", error_model="numpy")(function))
