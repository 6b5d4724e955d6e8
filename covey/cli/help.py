"""Commands whose help is plain text in sections. Typer's boxes would double the time it takes."""

import re
from collections.abc import Callable, Iterable
from typing import Any

import typer
from typer.core import TyperArgument, TyperCommand, TyperGroup
from typer.models import CommandFunctionType

_Row = tuple[str, str, str]  # a section's title, a term, and what it means
_BOUNDS = re.compile(r"(?P<low>[\d.]+)<=x<=(?P<high>[\d.]+)|x>=(?P<least>[\d.]+)")
_OUT_OF_REACH = 10**9  # a bound that only keeps a number within its type


class Command(TyperCommand):
    def collect_usage_pieces(self, ctx: Any) -> list[str]:
        """An argument's metavar, such as `[CONFIG] GOAL`, goes in the usage line as it is."""
        arguments = [_usage(each) for each in self.params if isinstance(each, TyperArgument)]
        return ["[OPTIONS]", *arguments]

    def format_options(self, ctx: Any, formatter: Any) -> None:
        rows = [_row(parameter, ctx) for parameter in self.get_params(ctx)]
        _write_sections(formatter, filter(None, rows))


class Group(TyperGroup):
    def format_options(self, ctx: Any, formatter: Any) -> None:
        names = self.list_commands(ctx)
        width = max(map(len, names))
        commands: dict[str, Any] = {name: self.get_command(ctx, name) for name in names}
        rows = [
            (_section(command, "Commands"), name.ljust(width), command.help.partition("\n\n")[0])
            for name, command in commands.items()
        ]
        options = [_row(parameter, ctx) for parameter in self.get_params(ctx)]
        _write_sections(formatter, [*rows, *filter(None, options)])


class Commands(typer.Typer):
    """A group of commands with that help."""

    def __init__(self, summary: str, cls: type[Group] = Group) -> None:
        super().__init__(
            cls=cls,
            help=summary,
            no_args_is_help=True,
            add_completion=False,
            rich_markup_mode=None,
            pretty_exceptions_enable=False,
            context_settings={"max_content_width": 100},
        )

    def command(
        self, name: str | None = None, **settings: Any
    ) -> Callable[[CommandFunctionType], CommandFunctionType]:
        return super().command(name, cls=Command, **settings)


def _row(parameter: Any, ctx: Any) -> _Row | None:
    if (record := parameter.get_help_record(ctx)) is None:  # it is hidden
        return None
    term, meaning = record
    if isinstance(parameter, TyperArgument):
        return "Arguments", _usage(parameter), meaning
    return _section(parameter, "Options"), term, _BOUNDS.sub(_in_words, meaning)


def _in_words(bounds: re.Match[str]) -> str:
    """Typer writes them as `1<=x<=32`, whatever the value is called."""
    if bounds["high"] and float(bounds["high"]) < _OUT_OF_REACH:
        return f"{bounds['low']} to {bounds['high']}"
    return f"{bounds['low'] or bounds['least']} or more"


def _usage(argument: TyperArgument) -> str:
    return argument.metavar or str(argument.name).upper()


def _section(entry: Any, default: str) -> str:
    title = getattr(entry, "rich_help_panel", None)
    return title if isinstance(title, str) else default


def _write_sections(formatter: Any, rows: Iterable[_Row]) -> None:
    sections: dict[str, list[tuple[str, str]]] = {"Arguments": []}
    for title, term, meaning in rows:
        sections.setdefault(title, []).append((term, meaning))
    for title, entries in sections.items():
        if entries:
            with formatter.section(typer.style(title, bold=True)):
                formatter.write_dl(entries)
