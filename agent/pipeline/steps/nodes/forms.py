"""Telling which of FAXE's APIs a node was written for. A node does not say, so its code has to show it."""

import ast
import inspect
import sys
from collections.abc import Iterable, Iterator
from contextlib import suppress
from weakref import WeakKeyDictionary

from agent.pipeline.steps.nodes.points import DataPoints, FieldPoints
from agent.sdk import Faxe

_HELPERS = ("Point", "Batch")
_SHOWN: WeakKeyDictionary[type, bool] = WeakKeyDictionary()


def points_for(kind: type[Faxe]) -> DataPoints:
    if kind.point_key is None and kind not in _SHOWN:
        _SHOWN[kind] = _reads_fields(list(_code_of(kind)))
    return FieldPoints() if kind.point_key == "fields" or _SHOWN.get(kind) else DataPoints()


def persists(kind: type[Faxe]) -> bool:
    """Whether a node says itself when its state is to be kept."""
    methods = [
        each for owner in _own_classes(kind) for each in vars(owner).values() if inspect.isfunction(each)
    ]
    calls_it = any("persist_state" in method.__code__.co_names for method in methods)
    return kind.state_mode is not Faxe.state_mode or (calls_it and kind.persist_state is Faxe.persist_state)


def _own_classes(kind: type[Faxe]) -> list[type]:
    return [each for each in kind.__mro__ if each not in (Faxe, object)]


def _code_of(kind: type[Faxe]) -> Iterator[ast.AST]:
    for module in {each.__module__ for each in _own_classes(kind)}:
        with suppress(OSError, TypeError, SyntaxError, KeyError):
            yield from ast.walk(ast.parse(inspect.getsource(sys.modules[module])))


def _reads_fields(code: list[ast.AST]) -> bool:
    """Whether a node's code expects points with `fields`. The evidence goes from the surest to the least sure."""
    functions = [node for node in code if isinstance(node, ast.FunctionDef)]
    handlers = [function for function in functions if function.name in ("handle_point", "handle_batch")]
    of_handlers = _keys_read_of_arguments(handlers)
    if "data" in of_handlers:
        return False
    if "fields" in of_handlers or "points" in of_handlers or _uses_helpers(code):
        return True
    mentions_data = any(isinstance(node, ast.Constant) and node.value in ("data", b"data") for node in code)
    others = (function for function in functions if function.name != "init")
    return not mentions_data and "fields" in _keys_read_of_arguments(others)


def _keys_read_of_arguments(functions: Iterable[ast.FunctionDef]) -> set[object]:
    keys: set[object] = set()
    for function in functions:
        arguments = {argument.arg for argument in function.args.args}
        for node in ast.walk(function):
            match node:
                case ast.Subscript(ast.Name(name), ast.Constant(key), ast.Load()) if name in arguments:
                    keys.add(key)
                case ast.Call(ast.Attribute(ast.Name(name), "get"), [ast.Constant(key), *_]) if (
                    name in arguments
                ):
                    keys.add(key)
    return keys


def _uses_helpers(code: list[ast.AST]) -> bool:
    """A node may have a class `Point` of its own, so it counts only where it comes from the SDK."""
    imports = [
        node for node in code if isinstance(node, ast.ImportFrom) and node.module in ("faxe", "agent.sdk")
    ]
    imported = {alias.name for node in imports for alias in node.names}
    own = {node.name for node in code if isinstance(node, ast.ClassDef)}
    for node in code:
        match node:
            case ast.Attribute(ast.Name("faxe"), name) if name in _HELPERS:
                return True
            case ast.Attribute(ast.Name(name)) if name in _HELPERS and name not in own and "*" in imported:
                return True
    return not imported.isdisjoint(_HELPERS)
