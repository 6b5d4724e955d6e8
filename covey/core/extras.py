"""Parts of covey that a plain install leaves out, and the command that adds each."""

import json
import shlex
import sys
from importlib.metadata import Distribution, PackageNotFoundError, distribution
from importlib.util import find_spec
from pathlib import Path
from urllib.parse import urlsplit
from urllib.request import url2pathname

from packaging.requirements import Requirement

from covey.core.errors import InputError

MODULES = {
    "bench": ("distributed", "psutil", "pyoctomap"),
    "learn": ("tensordict", "torchrl", "vmas"),
    "yolo": ("ultralytics",),
}
_KNOWN_AS = {"distributed": "Dask", "ultralytics": "ultralytics (AGPL)"}


def require_extra(extra: str, user: str, only: str | None = None) -> None:
    """`user` is what needs the extra, such as a command. It may need `only` one module of it."""
    needed = [only] if only else MODULES[extra]
    if missing := [module for module in needed if find_spec(module) is None]:
        names = ", ".join(_KNOWN_AS.get(module, module) for module in missing)
        raise InputError(
            f"{user} needs covey's {extra} extra, for {names}. {_remedy(extra, missing)}"
        )


def _remedy(extra: str, missing: list[str]) -> str:
    """covey is on no index, where its bare name could fetch a stranger's package."""
    pip = [sys.executable, "-m", "pip", "install"]
    try:
        covey = distribution("covey")
    except PackageNotFoundError:  # a checkout on the path
        return f"Run: {shlex.join([*pip, '-e', f'{Path(__file__).parents[2]}[{extra}]'])}"
    if (covey.read_text("INSTALLER") or "").strip() == "uv":  # its environments have no pip
        pip = ["uv", "pip", "install", "--python", sys.executable]
    asked = _requirements(covey, extra)
    if wheelless := [str(each) for each, is_here in asked if each.name in missing and not is_here]:
        return (
            "The extra leaves it out on this kind of computer, for lack of a wheel. To build it "
            f"from source, run: {shlex.join([*pip, *wheelless])}"
        )
    targets = _origin(covey, extra) or [str(each) for each, is_here in asked if is_here]
    return f"Run: {shlex.join([*pip, *targets])}"


def _requirements(covey: Distribution, extra: str) -> list[tuple[Requirement, bool]]:
    """What the extra adds, each without its marker, and whether that holds on this computer."""
    added = []
    for requirement in map(Requirement, covey.requires or ()):
        marker, requirement.marker = requirement.marker, None
        if marker and f'extra == "{extra}"' in str(marker):
            added.append((requirement, marker.evaluate({"extra": extra})))
    return added


def _origin(covey: Distribution, extra: str) -> list[str] | None:
    """pip's words for where covey came from (PEP 610), unless that is unknown, gone or secret."""
    origin = json.loads(covey.read_text("direct_url.json") or "{}")
    if "url" not in origin:
        return None
    url, vcs, inner = urlsplit(origin["url"]), origin.get("vcs_info"), origin.get("subdirectory")
    path = Path(url2pathname(url.path))
    is_ssh_login = url.scheme == "ssh" and not url.password
    if url.query or ("@" in url.netloc and not is_ssh_login):  # either may hold a token
        return None
    if url.scheme == "file" and not path.exists():
        return None
    if url.scheme == "file" and "dir_info" in origin:
        editable = ["-e"] if origin["dir_info"].get("editable") else []
        return [*editable, f"{path / (inner or '')}[{extra}]"]
    if url.scheme == "file" and not vcs and not inner:
        return [f"{path}[{extra}]"]
    where = origin["url"]
    if vcs:
        # The very commit, so that covey is not upgraded too. Older pips insist on a host.
        where = f"{vcs['vcs']}+{where.replace(':///', '://localhost/')}@{vcs['commit_id']}"
    return [f"covey[{extra}] @ {where}" + (f"#subdirectory={inner}" if inner else "")]
