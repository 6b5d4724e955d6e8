"""From a table that a person wrote to its model, or to a message that says what is wrong."""

from pathlib import Path
from typing import TypeVar

from pydantic import BaseModel, ValidationError
from pydantic_core import ErrorDetails

from covey.core.documents import errors_in, refuse_newer
from covey.core.errors import InputError, suggest
from covey.core.respelling import as_written, keys_of, respelt

_Model = TypeVar("_Model", bound=BaseModel)


def checked(kind: type[_Model], table: object, path: Path) -> _Model:
    """What the file at `path` holds, in whatever letter case."""
    try:
        with errors_in(path):
            return kind.model_validate(respelt(kind, table))
    except ValidationError as error:
        refuse_if_newer(path, error)
        raise InputError(f"{path}: {explained(kind, error)}") from None


def refuse_if_newer(path: Path, error: ValidationError) -> None:
    """For a model with a `format`. Whatever else is wrong may follow from that."""
    for problem in error.errors():
        if problem["loc"] == ("format",) and problem["type"] == "literal_error":
            refuse_newer(path, problem["input"], int(problem["ctx"]["expected"].split()[-1]))


def explained(kind: type[BaseModel], error: ValidationError) -> str:
    problems = error.errors()
    # A list whose only item is wrong is also reported as too short.
    within = {each["loc"][:depth] for each in problems for depth in range(len(each["loc"]))}
    causes = [each for each in problems if each["type"] != "too_short" or each["loc"] not in within]
    return " ".join(_explain(kind, problem) for problem in causes[:5])


def _explain(root: type[BaseModel], problem: ErrorDetails) -> str:
    path = list(as_written(root, problem["loc"]))
    key, given = ".".join(map(str, path)) or "The whole", problem["input"]
    match problem["type"]:
        case "extra_forbidden":
            return f"The key {key!r} is unknown. {suggest(str(path[-1]), keys_of(root, path[:-1]))}"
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
