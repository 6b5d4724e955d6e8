"""Who may open the page. Whoever can open it can drive the robots."""

import errno
import ipaddress
import logging
import secrets
import socket
from http import HTTPStatus
from pathlib import Path
from urllib.parse import parse_qs, urlsplit

from websockets.http11 import Request, Response

from covey.console.responses import plain
from covey.core.errors import InputError

_log = logging.getLogger(__name__)

DEFAULT_PORT = 8080
_SHORTEST_TOKEN = 16
_COOKIE_LIFE_S = 30 * 24 * 3600


def listen(host: str, port: int | None) -> socket.socket:
    """With no port it takes the usual one, or any other if that is in use."""
    wanted = DEFAULT_PORT if port is None else port
    try:
        family, *_, address = socket.getaddrinfo(host, wanted, type=socket.SOCK_STREAM)[0]
        return socket.create_server(address, family=family)
    except (OSError, UnicodeError) as error:
        number = getattr(error, "errno", None)
        if number == errno.EADDRINUSE and port is None:
            _log.info("Port %d is in use, so the page takes another.", wanted)
            return listen(host, 0)
        if number in (errno.EADDRINUSE, errno.EACCES):
            cause = "in use" if number == errno.EADDRINUSE else "only for the administrator"
            raise InputError(
                f"Port {wanted} is {cause}. Give another with --port, or 0 for any that is free."
            ) from None
        raise InputError(
            f"--host {host!r} is not an address of this computer. Give one that is, or 0.0.0.0 "
            "for all of them."
        ) from None


def read_token(path: Path) -> str:
    try:
        token = path.read_bytes().strip().decode("latin-1")
    except OSError as error:
        raise InputError(f"The token file {path} cannot be read: {error.strerror}.") from None
    letters = token.replace("-", "").replace("_", "")
    if len(token) < _SHORTEST_TOKEN or not (letters.isascii() and letters.isalnum()):
        raise InputError(
            f"{path} must hold one token of {_SHORTEST_TOKEN} or more letters, digits, - and _. "
            "Make one with `openssl rand -hex 16`."
        )
    return token


class Gate:
    """Beyond loopback it makes up a token if it is given none."""

    def __init__(self, listener: socket.socket, token: str | None = None) -> None:
        self._host, self._port = listener.getsockname()[:2]
        self._token = token or (None if _is_loopback(self._host) else secrets.token_urlsafe(18))
        self._cookie = f"covey-{self._port}"  # browsers share a host's cookies among its ports

    @property
    def url(self) -> str:
        host = self._host
        if ipaddress.ip_address(host).is_unspecified:
            host = socket.gethostname()
        url = f"http://{f'[{host}]' if ':' in host else host}:{self._port}/"
        return f"{url}?token={self._token}" if self._token else url

    def turn_away(self, request: Request) -> Response | None:
        """What to answer instead of serving the request, if anything."""
        host = _header(request, "Host").lower()
        # Another site can point a name of its own at this computer, but gets no cookie by it.
        if not self._token and not _is_loopback(_name_in(host)):
            return plain(HTTPStatus.FORBIDDEN, "Open this page as localhost or 127.0.0.1.")
        # Browsers let any site open a websocket, and say which site it is.
        is_ours = _header(request, "Origin").lower() in (f"http://{host}", f"https://{host}")
        if "Upgrade" in request.headers and not is_ours:
            return plain(HTTPStatus.FORBIDDEN, "Only the console's own page may connect.")
        return self._ask_for_token(request) if self._token else None

    def _ask_for_token(self, request: Request) -> Response | None:
        if self._opens(parse_qs(request.path.partition("?")[2]).get("token", [])):
            # Out of the address bar, which the whole room can read.
            response = plain(HTTPStatus.SEE_OTHER, "")
            response.headers["Location"] = "/"
            response.headers["Set-Cookie"] = (
                f"{self._cookie}={self._token}; Max-Age={_COOKIE_LIFE_S}; HttpOnly; SameSite=Lax"
            )
            return response
        cookies = (each.strip().partition("=") for each in _header(request, "Cookie").split(";"))
        if self._opens([value for name, _, value in cookies if name == self._cookie]):
            return None
        return plain(
            HTTPStatus.FORBIDDEN,
            "This page needs its token. Open the whole address that `covey view` printed.",
        )

    def _opens(self, offered: list[str]) -> bool:
        return any(
            each.isascii() and secrets.compare_digest(each, self._token or "") for each in offered
        )


def _header(request: Request, name: str) -> str:
    return "; ".join(request.headers.get_all(name))


def _name_in(host_header: str) -> str:
    """The port may be any, as through an SSH tunnel."""
    try:
        return urlsplit(f"//{host_header}").hostname or ""
    except ValueError:
        return ""


def _is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"
