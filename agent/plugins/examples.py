"""Running the examples that plug-ins carry."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

from agent.errors import PluginError
from agent.plugins.blame import FAULTS, blame, class_name
from agent.plugins.registry import Registry


def check_examples(registry: Registry) -> tuple[int, list[str]]:
    """How many examples ran, and what went wrong. Every tokenizer and node is loaded on the way."""
    problems: list[str] = []
    cases = list(_cases(registry, problems))
    for kind, call, given, expected in cases:
        try:
            found = call(given)
        except FAULTS as error:
            problems.append(f"{class_name(kind)}: {given!r} raised {blame(error, kind.__module__)}")
        else:
            if found != expected:
                problems.append(f"{class_name(kind)}: {given!r} gave {found!r}, not {expected!r}")
    return len(cases), problems


def _cases(registry: Registry, problems: list[str]) -> Iterator[tuple[type, Callable[[str], Any], str, Any]]:
    """Each example: its class, the function to call, the value to give it, and the expected result."""
    for recognizer in registry.recognizers.values():
        passes = partial(lambda test, cell: bool(test(cell)), recognizer.test)
        yield from ((type(recognizer), passes, cell, True) for cell in recognizer.examples)
        yield from ((type(recognizer), passes, cell, False) for cell in recognizer.near_misses)
    for counter in registry.split_counters.values():
        yield from ((type(counter), counter.split, *case) for case in counter.examples.items())
    inventory = registry.inventory()
    for entry in inventory.nodes + inventory.tokenizers:
        try:
            if entry in inventory.nodes:
                registry.node(entry["name"])
            else:
                kind = registry.tokenizer(entry["name"])
                decode = partial(lambda kind, value: kind().decode(value), kind)
                yield from ((kind, decode, *case) for case in kind.examples.items())
        except PluginError as error:
            problems.append(f"{entry['file']}: {error}")
