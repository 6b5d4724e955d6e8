"""Answers a mind's questions: from a cache, a server or a local model, and with a log."""

import hashlib
import json
import logging
import re
import secrets
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Protocol

from covey.core.arrays import Image
from covey.core.errors import CoveyError, InputError
from covey.core.goals import encode_jpeg
from covey.core.text import shown
from covey.core.vlm import Answer, Outcome, Question, Vlm
from covey.models.chat import Chat, LateError, Message

_log = logging.getLogger(__name__)

LOG_FILE = "questions.jsonl"
_FORMAT = 1
_QUOTED_CHARS = 80
_SERVED_TOKENS = 2048  # a server counts the model's reasoning against the limit
_KEY_IN_QUERY = re.compile(r"[?&][^=&]*(key|token|secret|password)[^=&]*=", re.IGNORECASE)


class _Model(Protocol):
    def reply(self, messages: Sequence[Message], max_tokens: int) -> str: ...


class Answerer:
    """One robot's. `folder` is for the log, unless the settings name another."""

    def __init__(self, settings: Vlm, folder: Path | None = None) -> None:
        self._settings = settings
        self._folder = folder = Path(settings.log) if settings.log else folder
        self._cache = Path(settings.cache) if settings.cache else folder and folder / "cache"
        self._could_write = True
        self._model: _Model | CoveyError
        try:
            self._model = model_for(settings)
        except CoveyError as error:  # the robot can search without it
            self._model = error

    def answer(self, question: Question) -> Answer:
        """It takes no longer than the timeout, and whatever the model does, it does not raise."""
        began_s, key = time.monotonic(), self._key(question)
        reply = cached = self._recall(key)
        try:
            reply = cached or self._ask(question)
            answer = Answer(question.id, "answered", question.read(reply), bool(cached))
        except CoveyError as error:
            outcome: Outcome = "late" if isinstance(error, LateError) else "failed"
            answer = Answer(question.id, outcome, trouble=str(error))
        except (ValueError, LookupError, TypeError, ArithmeticError) as error:
            answer = Answer(question.id, "nonsense", trouble=_nonsense(question, reply, error))
        if answer.outcome == "answered" and not cached:
            self._remember(key, reply)
        self._note(question, reply, answer, time.monotonic() - began_s)
        return answer

    def _ask(self, question: Question) -> str:
        if isinstance(self._model, CoveyError):
            raise CoveyError(str(self._model))
        message = Message("user", question.text, question.pictures)
        max_tokens = _SERVED_TOKENS if self._settings.url else question.max_tokens
        return self._model.reply([message], max_tokens)

    def _key(self, question: Question) -> str:
        model = self._settings.url, self._settings.model
        said = question.text, question.max_tokens, *map(_digest, question.pictures)
        return hashlib.sha256(json.dumps([_FORMAT, *model, *said]).encode()).hexdigest()

    def _recall(self, key: str) -> str | None:
        try:
            return (self._cache / f"{key}.txt").read_text("utf-8") if self._cache else None
        except (OSError, ValueError):
            return None

    def _remember(self, key: str, reply: str | None) -> None:
        if self._cache and reply:
            with self._writing_in(self._cache):
                self._cache.mkdir(parents=True, exist_ok=True)
                partial = self._cache / f".{secrets.token_hex(8)}"  # robots may share the folder
                partial.write_text(reply, "utf-8")
                partial.replace(self._cache / f"{key}.txt")

    def _note(self, question: Question, reply: str | None, answer: Answer, took_s: float) -> None:
        if self._folder is None:
            return
        names = [f"pictures/{_digest(picture)}.jpg" for picture in question.pictures]
        entry = {
            "format": _FORMAT,
            "time_s": question.time_s,
            "purpose": question.purpose,
            "prompt": question.text,
            "pictures": names,
            "reply": reply,
            "outcome": answer.outcome,
            "cached": answer.is_cached,
            "trouble": answer.trouble,
            "took_s": round(took_s, 3),
        }
        with self._writing_in(self._folder):
            (self._folder / "pictures").mkdir(parents=True, exist_ok=True)
            for name, picture in zip(names, question.pictures, strict=True):
                if not (path := self._folder / name).exists():
                    path.write_bytes(encode_jpeg(picture, max(picture.shape)))
            with (self._folder / LOG_FILE).open("a") as log:
                log.write(json.dumps(entry) + "\n")

    @contextmanager
    def _writing_in(self, folder: Path) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            if self._could_write:
                _log.warning("The VLM's replies cannot be kept in %s: %s.", folder, error.strerror)
            self._could_write = False


def model_for(settings: Vlm) -> _Model:
    """It opens no connection. A local model is fetched if need be, and loaded."""
    if settings.url:
        if _KEY_IN_QUERY.search(settings.url):  # configs and run folders keep the URL
            raise InputError("The VLM's URL holds a key. Put the key in COVEY_VLM_KEY instead.")
        return Chat(settings.url, settings.model, timeout_s=settings.timeout_s, kind="VLM")
    from covey.models.local_vlm import LocalVlm  # here, so that only its users load torch

    return LocalVlm(settings.model or "", settings.timeout_s)


def _digest(picture: Image) -> str:
    return hashlib.sha256(repr(picture.shape).encode() + picture.tobytes()).hexdigest()[:20]


def _nonsense(question: Question, reply: str | None, error: Exception) -> str:
    said, why = (" ".join(str(each).split())[:_QUOTED_CHARS] for each in (reply, error))
    return shown(
        f'The VLM\'s reply on "{question.purpose}" made no sense ({why}): "{said}". '
        "Use an abler model."
    )
