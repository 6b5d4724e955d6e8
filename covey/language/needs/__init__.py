"""Which of the things at hand meets a need, such as "my hands are filthy"."""

from covey.language.needs.suiting import Needs

__all__ = ["Needs"]
