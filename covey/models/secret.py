"""An API key, which is read from the environment and kept out of all that is shown or logged."""

import json
import logging
import os
import re
from urllib.parse import quote

from covey.core.errors import InputError

# These log a reply's status line and headers, in which a server may repeat the key.
_HTTP_LOGGERS = ("httpx", "httpcore.http11", "httpcore.http2")
_SHORTEST_REAL_KEY = 8


class Secret:
    def __init__(self, variable: str) -> None:
        self.variable = variable
        self._key = key = os.environ.get(variable, "").strip()
        if not re.fullmatch(r"[!-~]*", key):
            raise InputError(
                f"{variable} holds a space or a character that no key has. Set it to the key alone."
            )
        in_json = json.dumps(key)[1:-1]
        forms = {key, in_json, in_json.replace("/", r"\/"), quote(key), quote(key, safe="")}
        self._forms = sorted(filter(None, forms), key=len, reverse=True)
        if key:
            for name in _HTTP_LOGGERS:
                logging.getLogger(name).addFilter(self)

    @property
    def headers(self) -> dict[str, str]:
        return {"Authorization": f"Bearer {self._key}"} if self._key else {}

    def hidden_in(self, text: str) -> str:
        """Local servers take stand-ins such as "x". Those are hidden only as whole words."""
        edge = r"\b" if len(self._key) < _SHORTEST_REAL_KEY else ""
        for form in self._forms:
            text = re.sub(edge + re.escape(form) + edge, "[key]", text)
        return text

    def hidden_in_reply(self, text: str) -> str:
        """A stand-in is left alone here, where "x" is more likely to be a program's variable."""
        return text if len(self._key) < _SHORTEST_REAL_KEY else self.hidden_in(text)

    def filter(self, record: logging.LogRecord) -> bool:
        record.msg, record.args = self.hidden_in(record.getMessage()), ()
        return True

    def __eq__(self, other: object) -> bool:
        """So that a logger gets one filter for a key, however many clients are made."""
        return isinstance(other, Secret) and other._key == self._key
