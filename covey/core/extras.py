"""Parts of covey that a plain install leaves out."""

from importlib.util import find_spec

from covey.core.errors import InputError

_MODULES = {"learn": ("torchrl", "vmas")}


def require_extra(extra: str, user: str) -> None:
    """`user` is what needs it, such as a command."""
    if missing := [module for module in _MODULES[extra] if find_spec(module) is None]:
        raise InputError(
            f"{user} needs {' and '.join(missing)}, which a plain install leaves out. "
            f"Run `pip install '.[{extra}]'` in covey's folder."
        )
