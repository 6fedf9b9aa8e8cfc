"""What both suites share."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any, NoReturn

from agent.connectors.known import Connectors
from agent.pipeline import Environment, Pipeline
from agent.plugins import load_registry
from agent.values.jsontext import Event

_TEXTS = (
    "plain",
    "two\nlines",
    'a "quote", a \\ and a\ttab',
    "'); DROP TABLE events; --",
    "Grüße, 世界 😀",
    " 007 ",
    "%s {0}",
)
_SHOWN = 5


class Killed(BaseException):
    """Stands for a kill, which no code can catch."""


def kill() -> NoReturn:
    raise Killed


class Contract:
    path: Sequence[str | Path] = ()
    """Where the plug-in lies, as `--path` would say."""
    patience: float = 30
    """The seconds within which what was sent must have arrived."""

    @cached_property
    def _pipeline(self) -> Pipeline:
        shape = {"n": {"type": "integer"}, "text": {"type": "text"}}
        document = {"source": {"format": "json"}, "shape": shape, "proved_on": {"records": 1}}
        return Pipeline(document, Environment(load_registry(self.path)))

    @property
    def _connectors(self) -> Connectors:
        return Connectors.of(self._pipeline.environment.registry)


def events_numbered(numbers: Iterable[int]) -> list[Event]:
    return [{"n": number, "text": _TEXTS[number % len(_TEXTS)]} for number in numbers]


def lacking(found: Iterable[Mapping[str, Any]], numbers: Iterable[int]) -> list[int]:
    return sorted(set(numbers).difference(int(each["n"]) for each in found))


def check_found(found: Sequence[Mapping[str, Any]], numbers: range, may_repeat: bool = False) -> None:
    """Assert that `found` holds just the events with those numbers, unchanged and in any order."""
    counts = Counter(int(each["n"]) for each in found)
    faults: dict[str, list[Any]] = {
        "are lost": lacking(found, numbers),
        "should not be there": sorted(counts.keys() - numbers),
        "are there twice": [] if may_repeat else sorted(number for number in counts if counts[number] > 1),
        "have changed": [
            each for each in found if each["text"] != events_numbered([int(each["n"])])[0]["text"]
        ],
    }
    for fault, which in faults.items():
        if which:
            raise AssertionError(f"{len(which)} of {len(numbers)} events {fault}, such as {which[:_SHOWN]}")
