"""Pictures travel apart from the views that show them, so that each is sent once."""

from base64 import b64encode
from hashlib import blake2b

_KEPT = 1000


class Pictures:
    def __init__(self) -> None:
        self._at: dict[str, bytes] = {}

    def path_of(self, jpeg: bytes | None) -> str | None:
        if not jpeg:
            return None
        path = f"/pictures/{blake2b(jpeg, digest_size=12).hexdigest()}"
        self._at[path] = jpeg
        if len(self._at) > _KEPT:
            del self._at[next(iter(self._at))]
        return path

    def at(self, path: str) -> bytes | None:
        return self._at.get(path)


def inline(jpeg: bytes | None) -> str | None:
    """For a picture that one browser sees once."""
    return f"data:image/jpeg;base64,{b64encode(jpeg).decode()}" if jpeg else None
