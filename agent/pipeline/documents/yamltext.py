"""YAML in and out, without YAML 1.1's surprises: `NO`, `on`, `010`, `12:30` and dates all stay text."""

import re
import sys
from decimal import Decimal
from typing import Any

import yaml

from agent.errors import Misfit, PipelineError
from agent.limits import Limits
from agent.values import jsontext
from agent.values.numeric.numbers import exact

WIDTH = 100

_TAG = "tag:yaml.org,2002:"
_SCALARS = {
    "null": "~|null|Null|NULL|",
    "bool": "true|True|TRUE|false|False|FALSE",
    "int": "-?(?:0|[1-9][0-9]{0,99})",
    "float": r"-?(?:0|[1-9][0-9]*)\.[0-9]+(?:[eE][-+]?[0-9]{1,3})?",
    "merge": "<<",
}


def is_a_template(value: Any) -> bool:
    """Whether a value is a message's template or a pattern, which is easier to review on a line of its own."""
    return isinstance(value, str) and "%{" in value


class _Loader(yaml.SafeLoader):
    yaml_implicit_resolvers = {
        None: [(_TAG + name, re.compile(f"(?:{pattern})$")) for name, pattern in _SCALARS.items()]
    }
    yaml_constructors = {
        tag: construct
        for tag, construct in yaml.SafeLoader.yaml_constructors.items()
        if tag is None or tag.removeprefix(_TAG) in ("null", "bool", "int", "str", "seq", "map")
    } | {_TAG + "float": lambda loader, node: exact(node.value)}


class _Dumper(yaml.SafeDumper):
    # Text is quoted if either our reader or one of YAML 1.1 would take it for something else.
    yaml_implicit_resolvers = yaml.SafeDumper.yaml_implicit_resolvers | _Loader.yaml_implicit_resolvers

    def ignore_aliases(self, data: Any) -> bool:
        return True

    def represent_text(self, text: str) -> yaml.ScalarNode:
        return self.represent_scalar(_TAG + "str", text, style=None if text.isprintable() else '"')

    def process_scalar(self) -> None:
        self.best_width = sys.maxsize if is_a_template(getattr(self.event, "value", None)) else WIDTH
        super().process_scalar()
        self.best_width = WIDTH

    yaml_representers = yaml.SafeDumper.yaml_representers | {
        str: represent_text,
        list: lambda dumper, items: dumper.represent_sequence(
            _TAG + "seq", items, False if any(map(is_a_template, items)) else None
        ),
        Decimal: lambda dumper, value: dumper.represent_scalar(_TAG + "float", str(value)),
    }


def read_json_or_yaml(text: str, limits: Limits) -> Any:
    try:
        return jsontext.decode_whole(text)
    except Misfit:
        return read_yaml(text, limits)


def read_yaml(text: str, limits: Limits) -> Any:
    try:
        loader = _Loader(text)
        root = loader.get_single_node()
        if root is None:
            return None
        _check(root, limits)
        return loader.construct_document(root)
    except yaml.MarkedYAMLError as error:
        mark = error.problem_mark
        where = f" line {mark.line + 1}, column {mark.column + 1}" if mark else ""
        line = "".join(text.splitlines()[mark.line : mark.line + 1]) if mark else ""
        advice = " Put an expression in single quotes." if re.search(r"\b(?:to|when|where): ", line) else ""
        raise PipelineError(f"YAML{where}: {error.problem}.{advice}") from None
    except (yaml.YAMLError, ValueError, KeyError, TypeError, ArithmeticError) as error:
        raise PipelineError(f"The pipeline is not YAML, JSON or DFS: {error}") from None


def _check(root: yaml.Node, limits: Limits) -> None:
    """Walk the document as its aliases would expand it, before anything is built."""
    waiting, seen = [(root, 1)], 0
    while waiting:
        node, depth = waiting.pop()
        seen += 1
        limits.check("max_pipeline_values", seen + len(waiting), "The pipeline")
        limits.check("max_depth", depth, "The pipeline's nesting")
        if isinstance(node, yaml.MappingNode):
            names = set()
            for key, value in node.value:
                if not isinstance(key, yaml.ScalarNode) or key.value in names:
                    raise PipelineError(
                        f"YAML line {key.start_mark.line + 1}: this key is repeated, or is not text."
                    )
                names.add(key.value)
                key.tag = key.tag if key.value == "<<" else _TAG + "str"  # a column may be called 2024
                waiting.append((value, depth + 1))
        elif isinstance(node, yaml.SequenceNode):
            waiting += [(item, depth + 1) for item in node.value]


def to_yaml(document: Any) -> str:
    return yaml.dump(
        document, Dumper=_Dumper, sort_keys=False, allow_unicode=True, default_flow_style=None, width=WIDTH
    )
