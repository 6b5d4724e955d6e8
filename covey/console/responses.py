"""Answers over HTTP. Each tells the browser to keep the page to itself."""

from http import HTTPStatus

from websockets.datastructures import Headers
from websockets.http11 import Response

_OWN_FILES_ONLY = (
    "default-src 'self'; img-src 'self' data:; base-uri 'none'; form-action 'none'; "
    "frame-ancestors 'none'"
)


def content(
    body: bytes,
    media_type: str,
    policy: str = _OWN_FILES_ONLY,
    status: HTTPStatus = HTTPStatus.OK,
) -> Response:
    headers = {
        "Content-Type": media_type,
        "Content-Length": str(len(body)),
        "Connection": "close",
        "Cache-Control": "no-store",
        "Content-Security-Policy": policy,
        "Cross-Origin-Resource-Policy": "same-origin",
        "Referrer-Policy": "same-origin",
        "X-Content-Type-Options": "nosniff",
    }
    return Response(status, status.phrase, Headers(headers), body)


def plain(status: HTTPStatus, text: str) -> Response:
    return content(text.encode(), "text/plain; charset=utf-8", status=status)
