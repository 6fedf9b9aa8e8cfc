"""What a listed class must declare, before it enters the registry."""

import re
from collections.abc import Callable
from difflib import get_close_matches
from typing import Any

from agent.errors import PluginError
from agent.plugins.blame import FAULTS, blame, class_name, is_built_in
from agent.plugins.lists import CONNECTORS, FORMATS, RECOGNIZERS, SPLIT_COUNTERS
from agent.plugins.registry import Registry
from agent.sdk import (
    BaseSplitCounter,
    Connector,
    FileFormat,
    Input,
    LineFormat,
    Output,
    Recognizer,
    RecordFormat,
    SplitCounter,
)
from agent.sdk.formats import TextFormat
from agent.values.addresses import names_files

_DESCRIBED = ("short_name", "long_name", "text_true")
_PATTERNS = ("signature", "comment", "record_start", "record_end", "header_start", "footer_start")
_NEARLY_THE_SAME = 0.88
_TAKEN_SUFFIXES = (".jsonl", ".csv", ".tsv", ".parquet", ".sqlite", ".sqlite3", ".gz")


def _admit_recognizer(kind: type[Recognizer], registry: Registry) -> None:
    plugin = _created(kind)
    _require_texts(plugin, kind, *_DESCRIBED)
    _require_lists(plugin, kind, "header_words", "veto_words", "examples", "near_misses")
    if plugin.tokenizer:
        registry.tokenizer(plugin.tokenizer)
    registry.recognizers[plugin.short_name] = plugin


def _admit_split_counter(kind: type[SplitCounter], registry: Registry) -> None:
    plugin = _created(kind)
    _require_texts(plugin, kind, *_DESCRIBED, *["separator"] * isinstance(plugin, BaseSplitCounter))
    registry.split_counters[plugin.short_name] = plugin


def _admit_format(kind: Any, registry: Registry) -> None:
    if is_built_in(kind):
        _add_once(kind, registry.built_in_formats)
        return
    if not issubclass(kind, LineFormat | RecordFormat):
        raise PluginError(f"{class_name(kind)} must derive from agent.sdk.LineFormat or RecordFormat.")
    plugin = _created(kind)
    _require_texts(plugin, kind, "name", "title", "signature")
    _require_lists(plugin, kind, "text_fields", "near_misses")
    for check in (_check_patterns, _check_cuts, _check_writer):
        if problem := check(plugin):
            raise PluginError(f"{class_name(kind)}: {problem}.")
    if any(plugin.name in each.names for each in registry.built_in_formats):
        raise PluginError(
            f"{class_name(kind)}: a built-in format has the name {plugin.name}. Choose another."
        )
    registry.warnings += _misspelt_in(kind)
    registry.formats[plugin.name] = plugin


def _check_patterns(plugin: TextFormat) -> str | None:
    for key in _PATTERNS:
        if not isinstance(pattern := getattr(plugin, key, None), str | None):
            return f"{key} must be the text of a regular expression"
        try:
            re.compile(pattern or "")
        except re.error as error:
            return f"{key} is no regular expression: {error}"
    return None


def _check_cuts(plugin: TextFormat) -> str | None:
    if not isinstance(plugin, RecordFormat):
        unused = [key for key in (*_PATTERNS[2:], "record_lines") if hasattr(plugin, key)]
        return f"{unused[0]} is for a RecordFormat" if unused else None
    if plugin.record_lines is not None and not (type(plugin.record_lines) is int and plugin.record_lines > 0):
        return "record_lines must be a whole number above 0"
    if {plugin.record_start, plugin.record_end, plugin.record_lines} == {None}:
        return "it must set record_start, record_end or record_lines"
    return None


def _check_writer(plugin: TextFormat) -> str | None:
    if (type(plugin).write is TextFormat.write) != (plugin.suffix is None):
        return "suffix and write go together"
    if plugin.suffix is not None and not re.fullmatch(r"\.[a-z0-9]+", str(plugin.suffix)):
        return "suffix must be a dot and some small letters or digits"
    return f"the agent writes {plugin.suffix} itself" if plugin.suffix in _TAKEN_SUFFIXES else None


def _admit_connector(kind: Any, registry: Registry) -> None:
    """A connector is created only for a URL, in the process that uses it."""
    if is_built_in(kind):
        _add_once(kind, registry.connectors)
        return
    name = class_name(kind)
    if not issubclass(kind, Input | Output):
        raise PluginError(f"{name} must derive from agent.sdk.Input or Output.")
    _require_texts(kind, kind, "scheme")
    _require_lists(kind, kind, "options", "examples", "near_misses")
    if not re.fullmatch(r"[a-z][a-z0-9+]+", kind.scheme):
        raise PluginError(f"{name}.scheme must be two or more small letters or digits, with no ://.")
    built_in = [each for each in registry.connectors if is_built_in(each)]
    if names_files(kind.scheme) or any(kind.scheme in each.schemes for each in built_in):
        raise PluginError(
            f"{name}: {kind.scheme}:// has a meaning already. Choose another, such as my{kind.scheme}."
        )
    registry.warnings += _misspelt_in(kind)
    _add_once(kind, registry.connectors)


def _add_once(kind: type, listed: list[Any]) -> None:
    """Two properties files may list one class. Its last place counts."""
    listed[:] = [*(each for each in listed if each is not kind), kind]


def _misspelt_in(kind: type) -> list[str]:
    """An optional attribute or method under a wrong name would simply have no effect."""
    known = {name for base in kind.__mro__ if is_built_in(base) for name in vars(base)}
    unused = known - {name for base in kind.__mro__ if not is_built_in(base) for name in vars(base)}
    return [
        f"{class_name(kind)}.{name} means nothing to the agent. Did you mean {close}?"
        for name in vars(kind).keys() - known
        for close in get_close_matches(name, unused, n=1, cutoff=_NEARLY_THE_SAME)
        if not name.startswith("_")
    ]


def _created(kind: type) -> Any:
    try:
        return kind()
    except FAULTS as error:
        raise PluginError(f"{class_name(kind)} cannot be created: {blame(error, kind.__module__)}.") from None


def _require_texts(plugin: object, kind: type, *keys: str) -> None:
    if missing := [key for key in keys if not (isinstance(text := getattr(plugin, key, ""), str) and text)]:
        raise PluginError(f"{class_name(kind)} must set {', '.join(missing)} to some text.")


def _require_lists(plugin: object, kind: type, *keys: str) -> None:
    for key in keys:
        if isinstance(getattr(plugin, key), str):
            raise PluginError(f"{class_name(kind)}.{key} must be a list of texts, not one text.")


ADMISSIONS: dict[str, tuple[type, Callable[[Any, Registry], None]]] = {
    RECOGNIZERS: (Recognizer, _admit_recognizer),
    SPLIT_COUNTERS: (SplitCounter, _admit_split_counter),
    FORMATS: (FileFormat, _admit_format),
    CONNECTORS: (Connector, _admit_connector),
}
"""For each properties file, the base of its classes, and the function that checks and registers a class."""
