"""A client for any OpenAI-compatible chat endpoint, with text and images."""

import asyncio
import base64
import io
import json
import re
import threading
from collections.abc import Sequence
from concurrent.futures import Future
from dataclasses import dataclass, field
from http import HTTPStatus
from typing import Any, Literal

import httpx
from PIL import Image as Pillow

from covey.core.arrays import Image
from covey.core.errors import CoveyError, InputError
from covey.core.text import shown
from covey.models.secret import Secret

KEY_VARIABLE = "COVEY_LLM_KEY"
MAX_REPLY_BYTES = 2**20

_PASSING_STATUSES = {408, 429, 500, 502, 503, 504}
_CHECK_URL = "Check that the URL is that of an OpenAI-compatible API. Most end in /v1."


class ChatError(CoveyError):
    """The endpoint gave no usable reply."""


class LateError(ChatError):
    """The time for a reply ran out."""


class _PassingError(ChatError):
    """Another try may succeed."""

    def __init__(self, message: str, wait_s: float = 0.0) -> None:
        super().__init__(message)
        self.wait_s = wait_s


@dataclass(frozen=True)
class Message:
    role: Literal["system", "user", "assistant"]
    text: str
    images: tuple[Image, ...] = field(default=(), repr=False)  # RGB


class Chat:
    """`url` is the API's base, such as http://127.0.0.1:8080/v1. A server with one model may need
    no `model`. `timeout_s` bounds a whole call, with its retries and the waits between them.
    `kind` names the model in errors, and the variable that holds its key.
    """

    def __init__(
        self,
        url: str,
        model: str | None = None,
        *,
        timeout_s: float = 60.0,
        retries: int = 2,
        backoff_s: float = 0.5,
        kind: Literal["LLM", "VLM"] = "LLM",
    ) -> None:
        if not 0 < timeout_s <= threading.TIMEOUT_MAX:
            raise InputError(f"The {kind}'s timeout must be a time over 0 s, not {timeout_s}.")
        self.model, self.timeout_s = model, timeout_s
        self._retries, self._backoff_s = retries, backoff_s
        self._kind = kind
        self._secret = Secret(f"COVEY_{kind}_KEY")
        self._url = _endpoint(url, kind)
        self._place = self._secret.hidden_in(str(self._url.copy_with(query=None)))

    def __repr__(self) -> str:
        return f"Chat({self._place!r}, {self.model!r})"

    def reply(self, messages: Sequence[Message], max_tokens: int = 1024) -> str:
        """The model's text, without its reasoning. Blocks, and raises only `ChatError`."""
        body: dict[str, Any] = {
            "messages": [_encoded(message) for message in messages],
            "max_tokens": max_tokens,
            "temperature": 0,
            "stream": False,
        }
        if self.model:
            body["model"] = self.model
        outcome: Future[str] = Future()

        async def settle() -> None:
            try:
                outcome.set_result(await self._within_timeout(body))
            except Exception as error:
                outcome.set_exception(error)

        # httpx's timeouts are for each read, so only cancelling ends a reply that trickles.
        # That takes an event loop, and the caller's thread may have one running already.
        threading.Thread(target=lambda: asyncio.run(settle()), name="chat", daemon=True).start()
        try:
            return self._secret.hidden_in_reply(outcome.result())
        except ChatError as error:
            failure = type(error)(f"The {self._kind} at {self._place} {error}")
        raise failure  # out here it has no cause attached, which could hold the key

    async def _within_timeout(self, body: dict[str, Any]) -> str:
        headers = {"Accept-Encoding": "identity", "Content-Type": "application/json"}
        is_local = self._url.host in ("localhost", "127.0.0.1", "::1")  # never through a proxy
        try:
            client = httpx.AsyncClient(
                headers=headers | self._secret.headers, timeout=None, trust_env=not is_local
            )
        except (ImportError, OSError, ValueError, httpx.InvalidURL) as error:
            raise ChatError(
                f"cannot be asked ({type(error).__name__}). "
                "Check the environment's proxy and certificate variables."
            ) from None
        try:
            async with client, asyncio.timeout(self.timeout_s):
                return await self._with_retries(client, body)
        except TimeoutError:
            raise LateError(
                f"gave no whole reply in {self.timeout_s:g} s. Allow longer, or use a faster model."
            ) from None

    async def _with_retries(self, client: httpx.AsyncClient, body: dict[str, Any]) -> str:
        clock = asyncio.get_running_loop().time
        deadline = clock() + self.timeout_s
        for retry in range(self._retries):
            try:
                return await self._try(client, body)
            except _PassingError as error:
                wait_s = max(error.wait_s, self._backoff_s * 2**retry)
                if clock() + wait_s >= deadline:
                    raise
                await asyncio.sleep(wait_s)
        return await self._try(client, body)

    async def _try(self, client: httpx.AsyncClient, body: dict[str, Any]) -> str:
        content = b""
        try:
            async with client.stream("POST", self._url, content=json.dumps(body)) as response:
                async for chunk in response.aiter_raw():
                    content += chunk
                    if len(content) > MAX_REPLY_BYTES:
                        raise ChatError(f"sent over {MAX_REPLY_BYTES // 2**20} MiB. {_CHECK_URL}")
        except httpx.HTTPError as error:
            cause = self._quoted(str(error) or type(error).__name__)
            raise _PassingError(
                f"could not be reached ({cause}). Check the URL, and that the server is running."
            ) from None
        if response.is_success:
            return self._text_of(content)
        if response.status_code == HTTPStatus.BAD_REQUEST and _drop_refused_option(body, content):
            return await self._try(client, body)
        raise self._refusal(response, content)

    def _text_of(self, content: bytes) -> str:
        match _json(content):
            case {"choices": [{"message": dict(message)}, *_]}:
                text = message.get("content") or ""
            case _:
                raise ChatError(f"sent no chat reply ({self._complaint(content)}). {_CHECK_URL}")
        if isinstance(text, list):
            text = "".join(str(part.get("text", "")) for part in text if isinstance(part, dict))
        text = str(text).rpartition("</think>")[2].partition("<think>")[0].strip()
        if not text:
            raise ChatError("sent an empty reply. If the model reasons first, turn that off.")
        return text.encode(errors="replace").decode()  # JSON can hold half a surrogate pair

    def _refusal(self, response: httpx.Response, content: bytes) -> ChatError:
        status = response.status_code
        said = f"answered {status} ({self._complaint(content)})."
        if status in _PASSING_STATUSES:
            wait = response.headers.get("Retry-After", "")
            wait_s = float(wait) if re.fullmatch(r"[0-9]+(\.[0-9]+)?", wait) else 0.0
            return _PassingError(f"{said} Try again later.", wait_s)
        if status in (HTTPStatus.UNAUTHORIZED, HTTPStatus.FORBIDDEN):
            return ChatError(f"{said} Set {self._secret.variable} to a key that it accepts.")
        if response.is_redirect:  # following it would send the request to a host that nobody chose
            return ChatError(f"{said} It redirects: give the URL that it redirects to.")
        return ChatError(f"{said} Check the model's name, and the URL: most end in /v1.")

    def _complaint(self, content: bytes) -> str:
        match _json(content):
            case {"error": {"message": said}} | {"error": said} | {"detail": said}:
                return self._quoted(str(said))
            case None:
                return self._quoted(content.decode(errors="replace"))
            case other:
                return self._quoted(json.dumps(other))

    def _quoted(self, text: str) -> str:
        """The key is hidden before the text is cut, or its first half could stay."""
        return shown(" ".join(self._secret.hidden_in(text).split())[:200]) or "no reason given"


def fenced(reply: str) -> str:
    """What stands in a reply's last Markdown code block, or all of a reply that has none."""
    parts = re.split(r"^[ \t]*```[^`\n]*$", reply.replace("\r\n", "\n"), flags=re.MULTILINE)
    blocks = [block for block in parts[1::2] if block.strip()]
    return (blocks[-1] if blocks else parts[0]).strip("\n").rstrip()


def _endpoint(base: str, kind: str) -> httpx.URL:
    """Its errors do not repeat the URL, since a wrong one may hold a key."""
    try:
        url = httpx.URL(base.strip())
        is_valid = url.scheme in ("http", "https") and url.host and 0 < (url.port or 80) < 2**16
    except (httpx.InvalidURL, UnicodeError):
        is_valid = False
    if not is_valid:
        raise InputError(f"The {kind}'s URL is not valid. Give one like http://127.0.0.1:8080/v1.")
    if url.userinfo:
        raise InputError(
            f"The {kind}'s URL holds a login. Put the key in COVEY_{kind}_KEY instead."
        )
    base_path = url.path.rstrip("/").removesuffix("/chat/completions")
    return url.copy_with(path=f"{base_path}/chat/completions", fragment=None)


def _encoded(message: Message) -> dict[str, Any]:
    if not message.images:  # text-only servers may refuse a list
        return {"role": message.role, "content": message.text}
    pictures = [{"type": "image_url", "image_url": {"url": _data_url(i)}} for i in message.images]
    return {"role": message.role, "content": [*pictures, {"type": "text", "text": message.text}]}


def _data_url(image: Image) -> str:
    jpeg = io.BytesIO()
    Pillow.fromarray(image).convert("RGB").save(jpeg, "JPEG", quality=90)
    return f"data:image/jpeg;base64,{base64.b64encode(jpeg.getvalue()).decode()}"


def _json(content: bytes) -> Any:
    try:
        return json.loads(content)
    except (ValueError, RecursionError):
        return None


def _drop_refused_option(body: dict[str, Any], complaint: bytes) -> bool:
    """OpenAI's reasoning models take no temperature, and have their own name for `max_tokens`."""
    match _json(complaint):
        case {"error": {"param": "temperature"}} if "temperature" in body:
            del body["temperature"]
        case {"error": {"param": "max_tokens"}} if "max_tokens" in body:
            body["max_completion_tokens"] = body.pop("max_tokens")
        case _:
            return False
    return True
