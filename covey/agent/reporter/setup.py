"""What a robot runs with, less whatever might be a secret."""

import platform
import re
from contextlib import suppress
from functools import cache
from importlib.metadata import PackageNotFoundError, version
from typing import Any

import tomli_w

from covey.agent.config import RobotConfig
from covey.coordination.reports import Setup

_PACKAGES = "covey", "numpy", "eclipse-zenoh", "torch", "transformers", "onnxruntime", "ultralytics"
_WITHHELD = "WITHHELD"
# A body from another package has settings of its own, and a Zenoh endpoint can hold a private key.
_SECRET = r"pass|pwd|secret|token|credential|auth|key|psk|cookie"
_SECRET_NAME = re.compile(_SECRET, re.IGNORECASE)
_SECRET_OPTION = re.compile(rf"((?:{_SECRET})[\w-]*=)[^;&\s]+", re.IGNORECASE)
_LOGIN = re.compile(r"(?<=://)[^/\s]+(?=@)|^[^/\s:]+:[^/\s]+(?=@)")


def setup_of(config: RobotConfig) -> Setup:
    toml = tomli_w.dumps(_without_secrets(config.model_dump(exclude_none=True)))
    return Setup(config=toml.encode(errors="replace").decode(), versions=_versions())


def _without_secrets(value: Any) -> Any:
    match value:
        case dict():
            return {
                name: _WITHHELD if _SECRET_NAME.search(name) else _without_secrets(each)
                for name, each in value.items()
            }
        case list() | tuple():
            return [_without_secrets(each) for each in value]
        case str():
            return _SECRET_OPTION.sub(rf"\1{_WITHHELD}", _LOGIN.sub(_WITHHELD, value))
    return value


@cache
def _versions() -> dict[str, str]:
    versions = {"python": platform.python_version()}
    for package in _PACKAGES:
        with suppress(PackageNotFoundError):
            versions[package] = version(package)
    return versions
