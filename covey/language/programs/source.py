"""Reads and prepares a program's text. It is only parsed here, never compiled or run.

LLMs like to call the API from `key=`, `map` and `filter`, but Monty cannot pause for the host
inside one of its built-ins. It can inside a function written in Python, so those built-ins are
replaced by such functions, and `x.sort(...)` by a call to one.

Each call to the API also gives new copies, so `is` between two of its objects becomes `==`.
"""

import ast
import warnings
from contextlib import suppress

from covey.language.programs import arguments

_ORDERINGS = frozenset({"min", "max", "sorted", "sort", "left_to_right", "distance"})

# Run in the sandbox, one after the other, before the program.
PRELUDES = (
    "_sorted, _min, _max = sorted, min, max",
    """
def sorted(values, key=None, reverse=False):
    values = list(values)
    keys = values if key is None else [key(value) for value in values]
    return [values[i] for i in _sorted(range(len(keys)), key=lambda i: keys[i], reverse=reverse)]

def _sort(values, key=None, reverse=False):
    values[:] = sorted(values, key, reverse)

def _extreme(choose, values, key, options):
    values = list(values[0] if len(values) == 1 else values)
    if key is None or not values:
        return choose(values, **options)
    keys = [key(value) for value in values]
    return values[choose(range(len(keys)), key=lambda i: keys[i])]

def min(*values, key=None, **options):
    return _extreme(_min, values, key, options)

def max(*values, key=None, **options):
    return _extreme(_max, values, key, options)

def _is(one, other):
    return one is other or ((hasattr(one, "x") or hasattr(one, "left")) and one == other)

def map(function, *columns):
    return iter([function(*row) for row in zip(*columns)])

def filter(function, values):
    return iter([value for value in values if (function or bool)(value)])
""",
)


def adapted(program: str) -> str:
    """Raises `SyntaxError`."""
    try:
        tree = _parsed(program)
        for node in ast.walk(tree):
            match node:
                case ast.Call(func=ast.Attribute(value=values, attr="sort")):
                    node.func, node.args = ast.Name("_sort"), [values, *node.args]
                case ast.Compare(ops=[ast.Is() | ast.IsNot()], comparators=[other]):
                    node.left = ast.Call(ast.Name("_is"), [node.left, other], [])
                    node.comparators = [ast.Constant(True)]
        return ast.unparse(tree)
    except (RecursionError, MemoryError):
        raise SyntaxError("it is nested too deeply") from None
    except ValueError as error:
        raise SyntaxError(str(error)) from None


def docstring(program: str, function: str) -> str | None:
    """Of a program that is known to parse."""
    for node in _parsed(program).body:
        if isinstance(node, ast.FunctionDef) and node.name == function:
            return ast.get_docstring(node)
    return None


def names_sought(program: str) -> list[str]:
    """The words that stand in its calls to `find` and `exists`, whether or not a run gets there."""
    names = []
    for node in _nodes(program):
        match node:
            case ast.Call(
                func=ast.Name("find") | ast.Attribute(attr="find" | "exists"),
                args=[ast.Constant(str(name)), *_],
            ):
                with suppress(TypeError):  # its run will say so
                    names.append(arguments.noun(name))
    return list(dict.fromkeys(names))


def compares(program: str) -> bool:
    """Whether it may put things in order, so that one more thing could change its answer."""
    used = (getattr(node, "id", None) or getattr(node, "attr", None) for node in _nodes(program))
    return not _ORDERINGS.isdisjoint(used)


def _nodes(program: str) -> list[ast.AST]:
    try:
        return list(ast.walk(_parsed(program)))
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return []  # its run will say what is wrong


def _parsed(program: str) -> ast.Module:
    with warnings.catch_warnings(action="ignore"):
        return ast.parse(program)
