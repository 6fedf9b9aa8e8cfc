"""The plug-ins that one agent has loaded."""

import importlib
import inspect
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Self

from agent.errors import PluginError, did_you_mean
from agent.plugins.blame import FAULTS, class_name, is_built_in
from agent.plugins.path import PluginPath
from agent.sdk import (
    BaseSplitCounter,
    Faxe,
    FieldTokenizer,
    Input,
    LineFormat,
    Output,
    Recognizer,
    RecordFormat,
    SplitCounter,
)
from agent.sdk.recognizer import TokenizerName


def node_class_name(name: str) -> str:
    """The node `less_than` is the class `Less_than` in the module `less_than`."""
    last = name.rpartition(".")[2]
    return f"{name}.{last[:1].upper()}{last[1:]}"


def _ignore(activity: str) -> None:
    pass


def roles_of(connector: Any) -> list[str]:
    if is_built_in(connector):
        return [role for role in ("input", "output") if getattr(connector, role)]
    return [role for role, base in (("input", Input), ("output", Output)) if issubclass(connector, base)]


def _described(connector: Any) -> dict[str, str]:
    roles, options = ", ".join(roles_of(connector)), ", ".join(connector.options)
    return {"name": connector.scheme, "roles": roles, "options": options}


@dataclass
class Inventory:
    """Each plug-in, and where it came from."""

    files: list[str] = field(default_factory=list)
    recognizers: list[dict[str, str]] = field(default_factory=list)
    split_counters: list[dict[str, str]] = field(default_factory=list)
    tokenizers: list[dict[str, str]] = field(default_factory=list)
    nodes: list[dict[str, str]] = field(default_factory=list)
    formats: list[dict[str, str]] = field(default_factory=list)
    connectors: list[dict[str, str]] = field(default_factory=list)
    unreadable: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)

    @property
    def format_names(self) -> tuple[str, ...]:
        return tuple(entry["name"] for entry in self.formats)

    def names(self) -> dict[str, list[str]]:
        """The names of the plug-ins of each kind."""
        kinds = {
            "recognizers": self.recognizers,
            "split counters": self.split_counters,
            "tokenizers": self.tokenizers,
            "nodes": self.nodes,
            "formats": self.formats,
            "connectors": self.connectors,
        }
        return {kind: [entry["name"] for entry in entries] for kind, entries in kinds.items()}


@dataclass(eq=False)
class Registry:
    path: PluginPath
    recognizers: dict[str, Recognizer] = field(default_factory=dict)
    split_counters: dict[str, SplitCounter] = field(default_factory=dict)
    formats: dict[str, LineFormat | RecordFormat] = field(default_factory=dict)
    built_in_formats: list[Any] = field(default_factory=list)
    """Classes with the fuller contract of `agent.formats`, which has keys and several readings."""
    connectors: list[Any] = field(default_factory=list)
    """The connectors' classes. If several have the same scheme, the last one is used."""
    origins: dict[type, str] = field(default_factory=dict)
    """The file and line that named each class."""
    files: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    announce: Callable[[str], None] = _ignore
    """Is called with what is about to run, so that a supervisor can name code that never returns."""

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.path.close()

    @property
    def format_names(self) -> tuple[str, ...]:
        return (*(name for kind in self.built_in_formats for name in kind.names), *self.formats)

    @property
    def separators(self) -> list[str]:
        counters = self.split_counters.values()
        return [counter.separator for counter in counters if isinstance(counter, BaseSplitCounter)]

    def announce_plugin(self, plugin: Recognizer | SplitCounter) -> None:
        kind = "recognizer" if isinstance(plugin, Recognizer) else "split counter"
        self.announce("" if is_built_in(type(plugin)) else f"the {kind} {class_name(type(plugin))}")

    def passes(self, recognizer: Recognizer, cell: str) -> bool:
        self.announce_plugin(recognizer)
        try:
            return bool(recognizer.test(cell))
        except FAULTS:
            return False  # the scrutinizer meets the same fault when it matches the column, and reports it
        finally:
            self.announce("")

    def known_layout(self, line: str) -> Recognizer | None:
        """The recognizer whose tokenizer takes this record of a log apart. Users' recognizers go first."""
        first = line.strip().partition("\n")[0].strip()
        return next((each for each in self.layouts if first and self.passes(each, first)), None)

    @cached_property
    def layouts(self) -> list[Recognizer]:
        layouts = [
            each
            for each in self.recognizers.values()
            if each.tokenizer and (each.whole_lines or each.in_logs)
        ]
        return sorted(layouts, key=lambda each: is_built_in(type(each)))

    def tokenizer(self, named: TokenizerName) -> type[FieldTokenizer]:
        name = named if isinstance(named, str) else class_name(named)
        try:
            return self.path.load(name, FieldTokenizer)
        except PluginError as error:
            known = [known for known, _ in self._tokenizers() if known != name]
            namesakes = [other for other in known if other.rpartition(".")[2] == name.rpartition(".")[2]]
            if namesakes:
                without_its_hint = str(error).partition(" Did you")[0]
                raise PluginError(f"{without_its_hint} Did you mean {namesakes[0]}?") from None
            raise

    def node(self, name: str) -> type[Faxe]:
        return self.path.load(node_class_name(name), Faxe)

    def split_counter(self, name: str) -> SplitCounter:
        if name not in self.split_counters:
            hint = did_you_mean(name, self.split_counters) or f" There are: {', '.join(self.split_counters)}."
            raise PluginError(f"There is no split counter {name!r}.{hint}")
        return self.split_counters[name]

    def inventory(self) -> Inventory:
        return Inventory(
            files=self.files,
            recognizers=[self._entry(plugin) for plugin in self.recognizers.values()],
            split_counters=[self._entry(plugin) for plugin in self.split_counters.values()],
            tokenizers=[{"name": name, "class": name, "file": file} for name, file in self._tokenizers()],
            nodes=[
                {"name": name.rpartition(".")[0], "class": name, "file": file}
                for name, file in self.path.declared("Faxe")
            ],
            formats=list(self._format_entries()),
            connectors=[_described(kind) | self._whereabouts(kind) for kind in self.connectors],
            unreadable=self.path.unreadable(),
            warnings=self.warnings,
        )

    def _entry(self, plugin: Recognizer | SplitCounter) -> dict[str, str]:
        return {"name": plugin.short_name, "long_name": plugin.long_name} | self._whereabouts(type(plugin))

    def _format_entries(self) -> Iterator[dict[str, str]]:
        for kind in self.built_in_formats:
            yield from ({"name": name} | self._whereabouts(kind) for name in kind.names)
        for name, plugin in self.formats.items():
            yield {"name": name, "suffix": plugin.suffix or ""} | self._whereabouts(type(plugin))

    def _whereabouts(self, kind: type) -> dict[str, str]:
        return {"class": class_name(kind), "file": inspect.getfile(kind), "named_in": self.origins[kind]}

    def _tokenizers(self) -> list[tuple[str, str]]:
        shipped = importlib.import_module("agent.tokenizers")
        classes = [getattr(shipped, name) for name in shipped.__all__]
        classes += [type(each) for each in self.recognizers.values() if isinstance(each, FieldTokenizer)]
        listed = [(class_name(kind), inspect.getfile(kind)) for kind in classes]
        return list(dict(listed + self.path.declared("FieldTokenizer")).items())
