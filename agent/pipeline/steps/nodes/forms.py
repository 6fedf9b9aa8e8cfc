"""Telling which of FAXE's APIs a node was written for. It does not say, so its code has to show it."""

import ast
import inspect
import sys
from collections.abc import Iterator
from contextlib import suppress
from weakref import WeakKeyDictionary

from agent.pipeline.steps.nodes.points import DataPoints, FieldPoints
from agent.sdk import Batch, Faxe, Point

_USES_FIELDS: WeakKeyDictionary[type, bool] = WeakKeyDictionary()


def points_for(kind: type[Faxe]) -> DataPoints:
    if kind not in _USES_FIELDS:
        classes = _own_classes(kind)
        _USES_FIELDS[kind] = any(map(_imports_helpers, classes)) or _reads_fields(classes)
    return FieldPoints() if _USES_FIELDS[kind] else DataPoints()


def persists(kind: type[Faxe]) -> bool:
    """Whether it says itself when its state is to be kept."""
    methods = [
        each for owner in _own_classes(kind) for each in vars(owner).values() if inspect.isfunction(each)
    ]
    calls_it = any("persist_state" in method.__code__.co_names for method in methods)
    return kind.state_mode is not Faxe.state_mode or (calls_it and kind.persist_state is Faxe.persist_state)


def _own_classes(kind: type[Faxe]) -> list[type]:
    return [each for each in kind.__mro__ if each not in (Faxe, object)]


def _imports_helpers(kind: type) -> bool:
    imported = getattr(sys.modules.get(kind.__module__), "__dict__", {}).values()
    return any(each is Point or each is Batch for each in imported)


def _reads_fields(classes: list[type]) -> bool:
    """What the handlers read of their argument decides. If that says nothing, what any other code reads does."""
    functions: list[ast.FunctionDef] = []
    for kind in classes:
        with suppress(OSError, TypeError, SyntaxError, KeyError):
            tree = ast.parse(inspect.getsource(sys.modules[kind.__module__]))
            functions += [node for node in ast.walk(tree) if isinstance(node, ast.FunctionDef)]
    reads = [
        (function, *read) for function in functions if function.name != "init" for read in _reads(function)
    ]
    by_handlers = {key for function, name, key in reads if name == _point_argument(function)}
    keys = by_handlers & {"data", "fields", "points"} or {key for _, _, key in reads}
    return "data" not in keys and not keys.isdisjoint({"fields", "points"})


def _point_argument(function: ast.FunctionDef) -> str | None:
    arguments = function.args.args
    return arguments[-1].arg if function.name in ("handle_point", "handle_batch") and arguments else None


def _reads(function: ast.FunctionDef) -> Iterator[tuple[str, object]]:
    """Each variable that is read by a key, with that key."""
    for node in ast.walk(function):
        match node:
            case ast.Subscript(ast.Name(name), ast.Constant(key)):
                yield name, key
            case ast.Call(ast.Attribute(ast.Name(name), "get"), [ast.Constant(key), *_]):
                yield name, key
            case ast.Attribute(ast.Name("faxe"), "Point" | "Batch"):
                yield "faxe", "fields"
