"""The fields that an expression names, and reading them."""

import ast
from collections.abc import Iterator
from typing import Any

from agent.errors import Misfit
from agent.pipeline.expressions.source import Source
from agent.pipeline.expressions.terms import Evaluate, Term
from agent.schema import Field, FieldType, Schema
from agent.schema.paths import Path, path_text
from agent.values.jsontext import Event

WORDS = {"true": True, "false": False, "null": None}  # as YAML and JSON spell them


def path_in(node: ast.AST, source: Source) -> Path | None:
    """The path of a part that only names a field, such as `a.b[0].c`, `a["b"]` or `field("Paid Date")`."""
    key: str | int
    match node:
        case ast.Name(name):
            return None if name in WORDS else (source.name(node),)
        case ast.Call(ast.Name("field"), [ast.Constant(str(address))], []) if address:
            return Field(address).keys
        case ast.Attribute(outer):
            key = source.name(node)
        case ast.Subscript(outer, ast.Constant(str() | int() as written)) if not isinstance(written, bool):
            key = written
        case _:
            return None
    path = path_in(outer, source)
    return path and (*path, key)


def addresses_in(node: ast.AST, source: Source) -> Iterator[str]:
    if path := path_in(node, source):
        while isinstance(path[-1], int):  # it may be a character of some text
            path = path[:-1]
        yield path_text(path)
        return
    for child in node.args if isinstance(node, ast.Call) else ast.iter_child_nodes(node):
        yield from addresses_in(child, source)


def optional_in(tree: ast.AST, source: Source) -> Iterator[Path]:
    """The fields whose absence an expression provides for."""
    for node in ast.walk(tree):
        match node:
            case ast.Call(ast.Name("coalesce"), [part, _, *_]) | ast.Compare(part, _, [ast.Constant(None)]):
                if path := path_in(part, source):
                    yield path


def reference(path: Path, schema: Schema) -> Term:
    address = path_text(path)
    if not schema.may_have(address):
        raise Misfit(schema.lack_of(address))
    listed = schema.listed_path(address)
    own, item = schema.value_type(listed), schema.value_type((*listed, None))
    if None in path:
        return Term(_reader(path), FieldType("list"), own if path.count(None) == 1 else schema.unlisted)
    return Term(_reader(path), own, item, path=path)


def _reader(path: Path) -> Evaluate:
    name, address = str(path[0]), path_text(path)
    if len(path) == 1:
        return lambda event: event.get(name)

    rest = path[1:]
    inner = rest[0] if len(rest) == 1 and isinstance(rest[0], str) else None

    def read(event: Event) -> Any:
        outer = event.get(name)
        found = outer.get(inner) if inner and type(outer) is dict else _inside(outer, rest)
        return event.get(address) if found is None else found  # a column may simply be called `a.b`

    return read


def _inside(value: Any, path: Path) -> Any:
    """An item that lacks the field gives None, so that no sum is quietly short of it."""
    for place, key in enumerate(path):
        if isinstance(key, str):
            value = value.get(key) if isinstance(value, dict) else None
        elif not isinstance(value, list):
            return None
        elif key is None:
            return [_inside(item, path[place + 1 :]) for item in value]
        else:
            value = value[key] if key < len(value) else None
    return value
