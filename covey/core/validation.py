"""From a table that a person wrote to its model, or to a message that says what is wrong."""

from collections.abc import Iterator
from difflib import get_close_matches
from functools import cache, lru_cache
from pathlib import Path
from typing import Any, Literal, TypeVar, get_args, get_origin

from pydantic import BaseModel, ValidationError
from pydantic_core import ErrorDetails

from covey.core.documents import errors_in, refuse_newer, spelt_as, with_keys_as
from covey.core.errors import InputError, suggest

_Model = TypeVar("_Model", bound=BaseModel)
_Choices = tuple[str | type[BaseModel], ...]  # the words and the tables that a value may be

_TAGS = ("link", "hardware")  # of the two kinds of [body], which pydantic puts in an error's place


def checked(kind: type[_Model], table: object, path: Path) -> _Model:
    """What the file at `path` holds, in whatever letter case."""
    try:
        with errors_in(path):
            return kind.model_validate(respelt(kind, table))
    except ValidationError as error:
        refuse_if_newer(path, error)
        raise InputError(f"{path}: {explained(kind, error)}") from None


def respelt(kind: type[BaseModel], table: object) -> Any:
    """With the model's own spelling of its keys and of the words that they choose among."""
    return _respelt((kind,), table)


def refuse_if_newer(path: Path, error: ValidationError) -> None:
    """For a model with a `format`. Whatever else is wrong may follow from that."""
    for problem in error.errors():
        if problem["loc"] == ("format",) and problem["type"] == "literal_error":
            refuse_newer(path, problem["input"], int(problem["ctx"]["expected"].split()[-1]))


def refuse_misspelt(table: dict[str, Any], known: frozenset[str]) -> None:
    """Where other keys are a user's own, a misspelt one would silently leave a default in force."""
    for key in table.keys() - known:
        if (meant := _nearest(key, known)) and meant not in table:
            raise InputError(f'It has the key "{key}". Did you mean "{meant}"? If not, rename it.')


def explained(kind: type[BaseModel], error: ValidationError) -> str:
    problems = error.errors()
    # A list whose only item is wrong is also reported as too short.
    within = {each["loc"][:depth] for each in problems for depth in range(len(each["loc"]))}
    causes = [each for each in problems if each["type"] != "too_short" or each["loc"] not in within]
    return " ".join(_explain(kind, problem) for problem in causes[:5])


def _respelt(choices: _Choices, value: Any) -> Any:
    if choices and isinstance(value, list):
        return [_respelt(choices, each) for each in value]
    if choices and isinstance(value, str):
        return spelt_as(value, [each for each in choices if isinstance(each, str)])
    if not (isinstance(value, dict) and (fields := _fields(choices))):
        return value
    table = with_keys_as(value, fields)
    if all(isinstance(each, type) and "extra" not in each.model_config for each in choices):
        refuse_misspelt(table, frozenset(fields))
    return {key: _respelt(fields.get(key, ()), each) for key, each in table.items()}


@cache
def _fields(choices: _Choices) -> dict[str, _Choices]:
    fields: dict[str, _Choices] = {}
    for model in choices:
        for key, field in model.model_fields.items() if isinstance(model, type) else ():
            fields[key] = (*fields.get(key, ()), *_choices_in(field.annotation))
    return fields


def _choices_in(annotation: Any) -> Iterator[str | type[BaseModel]]:
    origin = get_origin(annotation)
    if origin is Literal:
        yield from (each for each in get_args(annotation) if isinstance(each, str))
    elif origin is None and isinstance(annotation, type) and issubclass(annotation, BaseModel):
        yield annotation
    elif origin is not dict:  # whose keys are the user's own
        for each in get_args(annotation):
            yield from _choices_in(each)


@lru_cache(maxsize=256)  # a long list has the same keys in each entry
def _nearest(key: str, known: frozenset[str]) -> str | None:
    return next(iter(get_close_matches(key.lower(), known, n=1, cutoff=0.85)), None)


def _explain(root: type[BaseModel], problem: ErrorDetails) -> str:
    path = [step for step in problem["loc"] if step not in _TAGS]
    key, given = ".".join(map(str, path)) or "The whole", problem["input"]
    match problem["type"]:
        case "extra_forbidden":
            return (
                f"The key {key!r} is unknown. {suggest(str(path[-1]), _keys_of(root, path[:-1]))}"
            )
        case "missing":
            return f"The key {key!r} is missing. Add it."
        case "too_long":
            return f"{key} has over {problem['ctx']['max_length']:,} entries. Give no more."
        case "string_pattern_mismatch":
            need = "Use up to 32 letters, digits, '_', '.' and '-'"
        case "tuple_type":
            need = "It should be a list in square brackets"
        case "value_error":
            need = str(problem["ctx"]["error"]).rstrip(".")
            if isinstance(given, dict):  # it is about the whole table
                return f"{key}: {need}."
        case "model_type":
            need = "It should be a table"
        case "float_type" if isinstance(given, str):
            need = "It should be a number, with a decimal point and no quotes or unit"
        case _:
            need = problem["msg"].replace("Input", "It")
    return f"{key} cannot be {repr(given)[:200]}. {need}."


def _keys_of(root: type[BaseModel], tables: list[int | str]) -> list[str]:
    choices: _Choices = (root,)
    for step in tables:
        choices = _fields(choices).get(step, ()) if isinstance(step, str) else choices
    return list(_fields(choices))
