"""Casting rays at triangles, with the Embree library that `embreex` ships.

It is called through its C interface, since embreex's own wrapper copies a mesh one number at a time
and casts one ray at a time. The names and numbers here are those of Embree 4's headers.
"""

import ctypes
import weakref
from collections.abc import Callable
from ctypes import c_char_p, c_size_t, c_uint, c_void_p
from functools import cache
from typing import Any

import numpy as np
from embreex import rtcore

from covey.core.arrays import Floats, Ints, compiled

_PACKET = 8  # rays are cast this many at a time, which is fastest when they run close together
_GEOMETRY_TYPE_TRIANGLE = 0
_BUFFER_TYPE_INDEX, _FORMAT_UINT3 = 0, 0x5003
_BUFFER_TYPE_VERTEX, _FORMAT_FLOAT3 = 1, 0x9003
# RTCIntersectArguments: the flag COHERENT, every feature, and then null pointers.
_COHERENT = np.array([1 << 16, 0xFFFFFFFF, 0, 0, 0, 0, 0, 0, 0, 0], np.uint32)
# RTCRayHit8 has a row of 32-bit numbers for each field. We put the rays' validity after them.
_ORIGIN, _DIRECTION, _FAR, _MASK, _TRIANGLE, _GEOMETRY, _VALID, _ROWS = 0, 4, 8, 9, 17, 18, 23, 24
_ALIGNMENT = 32
_UNHIT = 1e37

_library = ctypes.CDLL(rtcore.__file__)  # which finds symbols in what that is linked to


def _function(name: str, returns: Any, *takes: Any) -> Any:
    function = getattr(_library, name)
    function.restype, function.argtypes = returns, takes
    return function


_new_device = _function("rtcNewDevice", c_void_p, c_char_p)
_device_error = _function("rtcGetDeviceError", c_uint, c_void_p)
_new_geometry = _function("rtcNewGeometry", c_void_p, c_void_p, c_uint)
_new_buffer = _function(
    "rtcSetNewGeometryBuffer", c_void_p, c_void_p, c_uint, c_uint, c_uint, c_size_t, c_size_t
)
_commit_geometry = _function("rtcCommitGeometry", None, c_void_p)
_attach_geometry = _function("rtcAttachGeometry", c_uint, c_void_p, c_void_p)
_release_geometry = _function("rtcReleaseGeometry", None, c_void_p)
_new_scene = _function("rtcNewScene", c_void_p, c_void_p)
_commit_scene = _function("rtcCommitScene", None, c_void_p)
_release_scene = _function("rtcReleaseScene", None, c_void_p)
_intersect = _function("rtcIntersect8", None, c_size_t, c_size_t, c_size_t, c_size_t)


@cache
def _device() -> int:
    """One for the process: releasing any lifts the limit on threads, and one then spins idly."""
    return int(_new_device(b"threads=1"))


class EmbreeCaster:
    def __init__(self, corners: Floats) -> None:
        device = _device()
        self._scene = _new_scene(device)
        weakref.finalize(self, _release_scene, self._scene)
        geometry = _new_geometry(device, _GEOMETRY_TYPE_TRIANGLE)
        for kind, form, triples in (
            (_BUFFER_TYPE_VERTEX, _FORMAT_FLOAT3, np.ascontiguousarray(corners, np.float32)),
            (_BUFFER_TYPE_INDEX, _FORMAT_UINT3, np.arange(3 * len(corners), dtype=np.uint32)),
        ):
            if buffer := _new_buffer(geometry, kind, 0, form, 12, triples.size // 3):
                ctypes.memmove(buffer, triples.ctypes.data, triples.nbytes)
        _commit_geometry(geometry)
        _attach_geometry(self._scene, geometry)
        _release_geometry(geometry)
        _commit_scene(self._scene)
        if error := _device_error(device):
            raise RuntimeError(f"Embree refused {len(corners)} triangles, with error {error}.")

    def cast(self, origins: Floats, directions: Floats) -> tuple[Ints, Floats]:
        shape = np.broadcast(origins, directions).shape
        origins, directions = _rows(origins, shape), _rows(directions, shape)
        triangles, lengths = _cast(_intersect, self._scene, _COHERENT, origins, directions)
        return triangles.reshape(shape[:-1]), lengths.reshape(shape[:-1])


def _rows(vectors: Floats, shape: tuple[int, ...]) -> Floats:
    """As (n, 3), or as one row if all rays share it."""
    if vectors.size > 3 and vectors.shape != shape:
        vectors = np.broadcast_to(vectors, shape)
    return np.array(vectors, np.float32, order="C").reshape(-1, 3)


@compiled
def _cast(
    intersect: Callable[..., None], scene: int, arguments: Ints, origins: Floats, directions: Floats
) -> tuple[Ints, Floats]:
    count = len(directions) if len(origins) == 1 else len(origins)
    triangles, lengths = np.empty(count, np.int32), np.empty(count, np.float32)
    memory = np.zeros(4 * _ROWS * _PACKET + _ALIGNMENT, np.uint8)
    memory = memory[_ALIGNMENT - np.int64(memory.ctypes.data) % _ALIGNMENT :][: 4 * _ROWS * _PACKET]
    floats = memory.view(np.float32).reshape(_ROWS, _PACKET)
    ints = memory.view(np.int32).reshape(_ROWS, _PACKET)
    valid_address = ints[_VALID].ctypes.data
    for first in range(0, count, _PACKET):
        size = min(_PACKET, count - first)
        for n in range(_PACKET):
            ints[_VALID, n] = -1 if n < size else 0
            floats[_FAR, n] = _UNHIT
            ints[_MASK, n] = ints[_TRIANGLE, n] = ints[_GEOMETRY, n] = -1
        for n in range(size):
            origin = np.uintp(min(first + n, len(origins) - 1))
            direction = np.uintp(min(first + n, len(directions) - 1))
            for axis in range(3):
                floats[_ORIGIN + axis, n] = origins[origin, axis]
                floats[_DIRECTION + axis, n] = directions[direction, axis]
        intersect(valid_address, scene, ints.ctypes.data, arguments.ctypes.data)
        for n in range(size):
            triangles[first + n], lengths[first + n] = ints[_TRIANGLE, n], floats[_FAR, n]
    return triangles, lengths
