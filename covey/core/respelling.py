"""A table's keys and words in whatever letter case, as its model spells them."""

from collections.abc import Iterator, Sequence
from difflib import get_close_matches
from functools import cache, lru_cache
from typing import Any, Literal, get_args, get_origin

from pydantic import BaseModel, Tag

from covey.core.documents import spelt_as, with_keys_as
from covey.core.errors import InputError

_Choice = str | type[BaseModel] | Tag  # a word or a table that a value may be, or a table's tag
_Choices = tuple[_Choice, ...]


def respelt(kind: type[BaseModel], table: object) -> Any:
    """With the model's own spelling of its keys and of the words that they choose among."""
    return _respelt((kind,), table)


def refuse_misspelt(table: dict[str, Any], known: frozenset[str]) -> None:
    """Where other keys are a user's own, a misspelt one would silently leave a default in force."""
    for key in sorted(table.keys() - known):
        if (meant := _nearest(key, known)) and meant not in table:
            raise InputError(f'It has the key "{key}". Did you mean "{meant}"? If not, rename it.')


def keys_of(root: type[BaseModel], tables: list[int | str]) -> list[str]:
    choices: _Choices = (root,)
    for step in tables:
        choices = _within(choices, step)
    return list(_fields(choices))


def as_written(root: type[BaseModel], place: Sequence[int | str]) -> Iterator[int | str]:
    """The place of an error, without the tags that pydantic adds for a union's members."""
    choices: _Choices = (root,)
    for step in place:
        if isinstance(step, str) and Tag(step) in choices:
            choices = tuple(each for each in choices if not isinstance(each, Tag))
        else:
            yield step
            choices = _within(choices, step)


def _within(choices: _Choices, step: int | str) -> _Choices:
    return _fields(choices).get(step, ()) if isinstance(step, str) else choices


def _respelt(choices: _Choices, value: Any) -> Any:
    if choices and isinstance(value, list):
        return [_respelt(choices, each) for each in value]
    if choices and isinstance(value, str):
        return spelt_as(value, [each for each in choices if isinstance(each, str)])
    if not (isinstance(value, dict) and (fields := _fields(choices))):
        return value
    table = with_keys_as(value, fields)
    kinds = (each for each in choices if not isinstance(each, Tag))
    if all(isinstance(each, type) and "extra" not in each.model_config for each in kinds):
        refuse_misspelt(table, frozenset(fields))
    return {key: _respelt(fields.get(key, ()), each) for key, each in table.items()}


@cache
def _fields(choices: _Choices) -> dict[str, _Choices]:
    fields: dict[str, _Choices] = {}
    for model in choices:
        for key, field in model.model_fields.items() if isinstance(model, type) else ():
            fields[key] = (*fields.get(key, ()), *_choices_in(field.annotation))
    return fields


def _choices_in(annotation: Any) -> Iterator[_Choice]:
    origin = get_origin(annotation)
    if isinstance(annotation, Tag):
        yield annotation
    elif origin is Literal:
        yield from (each for each in get_args(annotation) if isinstance(each, str))
    elif origin is None and isinstance(annotation, type) and issubclass(annotation, BaseModel):
        yield annotation
    elif origin is not dict:  # whose keys are the user's own
        for each in get_args(annotation):
            yield from _choices_in(each)


@lru_cache(maxsize=256)  # a long list has the same keys in each entry
def _nearest(key: str, known: frozenset[str]) -> str | None:
    return next(iter(get_close_matches(key.lower(), known, n=1, cutoff=0.85)), None)
