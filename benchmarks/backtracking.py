"""python -m benchmarks.backtracking: a fuzzer that looks for text on which one of our patterns is slow.

It makes text that a pattern nearly matches, repeats a stretch of it, and times the methods that the source calls.
Then it gives whole samples with such lines to the scrutinizer, as a loop around a pattern can be slow too.
"""

import ast
import importlib
import pkgutil
import random
import re
import signal
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial
from pathlib import Path
from re import _parser
from typing import Any, NamedTuple

import click

import agent
from agent.errors import AgentError
from agent.formats.tables.delimited.dialect import Dialect
from agent.plugins import Registry
from agent.values.messages.tokens import LONGEST_LINE
from agent.values.numeric.numbers import Notation
from agent.values.text.linepattern import KINDS, compile_pattern
from agent.values.times.format import TimeFormat

_METHODS = ("match", "fullmatch", "search", "finditer", "findall", "sub", "split")
_SIGNS = "aZ09 \t\n.,:;-_/\\\"'=@()[]{}<>|&%+#é"
_SHORT, _LONG = 3000, 30_000  # characters; only what is slow on the first is tried on the second
_SLOW, _BOUND = 0.002, 0.25  # seconds for each
_GIVEN_AT_MOST = {
    "agent.values.messages.tokens _TOKEN": LONGEST_LINE,
    "agent.formats.logs.parts _KEYED": 200,
    "agent.formats.detection.structure _SIGNS": 300,
}
_BOUND_FOR_A_SAMPLE = 2.0
_PIECES = [
    *_SIGNS.replace("\n", ""),
    *'"\\,  ',
    "12:00:01",
    "2024-01-02",
    "1.2.",
    "a=",
    "INFO",
    "http://",
    "Ab ",
    "%2",
    "\x1b[",
]
_FRAMES = [
    "%s",
    'id,7,"%s",x',
    "7,desk@example.org,%s",
    '{"id": 7, "email": "desk@example.org", "message": "%s"}',
    "<row><a>1</a><b>%s</b></row>",
    "2024-01-02 10:00:01 INFO [main] %s",
    "Jan  2 10:00:01 gate app[7]: %s",
    "level=info id=7 msg=%s",
    '192.0.2.5 - - [19/Sep/2023:10:00:01 +0200] "GET /%s HTTP/1.1" 200 512',
]


class _TooSlow(BaseException):
    """No guard around a plug-in catches it."""


class Use(NamedTuple):
    place: str
    pattern: re.Pattern[str]
    method: str


def uses() -> set[Use]:
    names = (
        each.name for each in pkgutil.walk_packages(agent.__path__, "agent.") if "__main__" not in each.name
    )
    modules = list(map(importlib.import_module, names))
    sources = {module: Path(module.__file__).read_text() for module in modules}
    found = {use for module, source in sources.items() for use in _written_in_calls(module.__name__, source)}
    for module, source in sources.items():
        classes = [
            each for each in vars(module).values() if getattr(each, "__module__", "") == module.__name__
        ]
        holders = [module, *(each for each in classes if isinstance(each, type))]
        for name, pattern in (pair for holder in holders for pair in _patterns_of(holder)):
            if re.search(rf"(?m)^[\w, ]*\b{name}\b[\w, :\[\].]* = ", source):
                called = source if name.startswith("_") else "".join(sources.values())
                found |= _uses_of(name, pattern, module.__name__, called)
    for each in _made_for_a_sample():
        source = sources[sys.modules[type(each).__module__]]
        found |= {use for pair in _patterns_of(each) for use in _uses_of(*pair, type(each).__name__, source)}
    return found


def _made_for_a_sample() -> list[object]:
    notations = [Notation(), Notation(",", " ", "€", padded=True)]
    for notation in notations:
        notation.read("1e1")  # which compiles its patterns
    return [
        *(
            Dialect(mark, '"', escape, False, mark == ";")
            for mark in (",", " ", ";", "||")
            for escape in (None, "\\")
        ),
        *notations,
        *map(TimeFormat, ("%a %d %b %Y %I:%M:%S %p %z", "%Y%m%d%H%M%S")),
        *(compile_pattern(f"%{{a:{kind}}} %{{b:{kind}}}: %{{c}}") for kind in KINDS),
    ]


def _patterns_of(holder: object) -> Iterator[tuple[str, Any]]:
    for name, value in list(vars(holder).items()):
        for each in (
            value.values() if isinstance(value, dict) else value if isinstance(value, list) else [value]
        ):
            if isinstance(getattr(each, "__self__", None), re.Pattern):
                yield name, each
            elif type(each).__name__ in ("Pattern", "_Uncompiled") and isinstance(each.pattern, str):
                yield name, each.match.__self__


def _uses_of(name: str, pattern: Any, place: str, source: str) -> set[Use]:
    if callable(pattern):
        return {Use(f"{place} {name}", pattern.__self__, pattern.__name__)}
    methods = re.findall(rf"\b{name}(?:\[[^\]]*\])?\.({'|'.join(_METHODS)})\b", source) or ["match"]
    return {Use(f"{place} {name}", pattern, method) for method in methods}


def _written_in_calls(module: str, source: str) -> Iterator[Use]:
    for call in (node for node in ast.walk(ast.parse(source)) if isinstance(node, ast.Call)):
        owner, _, method = ast.unparse(call.func).partition(".")
        text = getattr(call.args[0], "value", None) if call.args else None
        if owner == "re" and method in _METHODS and isinstance(text, str):
            yield Use(f"{module}:{call.lineno}", re.compile(text), method)


def _nearly_matching(parts: Any, chance: random.Random) -> str:
    text = ""
    for kind, value in parts:
        match kind.name:
            case "LITERAL":
                text += chr(value)
            case "RANGE":
                text += chr(chance.randint(*value)).encode(errors="replace").decode()
            case "CATEGORY":
                text += {"DIGIT": "1", "SPACE": " "}.get(value.name.removeprefix("CATEGORY_"), "a")
            case "IN" if value[0][0].name != "NEGATE":
                text += _nearly_matching([chance.choice(value)], chance)
            case "BRANCH":
                text += _nearly_matching(chance.choice(value[1]), chance)
            case "MAX_REPEAT" | "MIN_REPEAT" | "POSSESSIVE_REPEAT":
                count = min(value[0] + chance.randrange(3), value[1])
                text += "".join(_nearly_matching(value[2], chance) for _ in range(count))
            case "SUBPATTERN" | "ATOMIC_GROUP":
                text += _nearly_matching(value[-1] if kind.name == "SUBPATTERN" else value, chance)
            case name:
                text += chance.choice(_SIGNS) * (name in ("ANY", "IN", "NOT_LITERAL"))
    return text


def _seconds_for(work: Callable[[], object], bound: float) -> float:
    started = time.process_time()
    signal.setitimer(signal.ITIMER_PROF, bound)
    try:
        work()
    except _TooSlow:
        return float("inf")
    finally:
        signal.setitimer(signal.ITIMER_PROF, 0)
    return time.process_time() - started


def _seconds(use: Use, text: str) -> float:
    method = use.method if use.method.endswith(("match", "search")) else "findall"
    return _seconds_for(partial(getattr(use.pattern, method), text[: _GIVEN_AT_MOST.get(use.place)]), _BOUND)


def slow_text(use: Use, tries: int) -> str | None:
    chance, parts = random.Random(1), _parser.parse(use.pattern.pattern, use.pattern.flags)
    for _ in range(tries):
        text = _nearly_matching(parts, chance) + chance.choice(_SIGNS)
        start = chance.randrange(len(text))
        lead, stretch = text[:start], text[start : start + chance.choice([1, 1, 2, 3, 6, 99])]
        end = chance.choice(["", "\1", "!\n!"])
        short, long = (lead + stretch * (size // len(stretch)) + end for size in (_SHORT, _LONG))
        if _seconds(use, short) > _SLOW and _seconds(use, long) > _BOUND:
            return f"{lead!r} + {stretch!r} * n + {end!r}"
    return None


def slow_sample(seed: int, registry: Registry) -> str | None:
    chance = random.Random(seed)
    frame = chance.choice(_FRAMES)
    lead, stretch = ("".join(chance.choices(_PIECES, k=chance.randint(least, 4))) for least in (0, 1))
    line = frame % (lead + stretch * (chance.choice([2000, 19_000, 100_000]) // len(stretch)))
    sample = "\n".join([*[frame % "pump late"] * chance.choice([0, 3]), line, line[:-1]])
    query = {"apply": "mask:email"} if "example.org" in frame else {}

    def scrutinize() -> None:
        with suppress(AgentError):
            agent.scrutinize(sample, registry, query=query)

    is_slow = _seconds_for(scrutinize, _BOUND_FOR_A_SAMPLE) > _BOUND_FOR_A_SAMPLE
    return f"{frame!r} with {lead!r} + {stretch!r} * n (seed {seed})" if is_slow else None


def _interrupt(*_: object) -> None:
    raise _TooSlow


@click.command()
@click.option("--tries", default=150, show_default=True, help="For each use of each pattern.")
@click.option("--samples", default=300, show_default=True)
def main(tries: int, samples: int) -> None:
    signal.signal(signal.SIGPROF, _interrupt)
    every = sorted(uses(), key=lambda use: (use.place, use.method))
    slow = [f"{use.place}.{use.method}: {text}" for use in every if (text := slow_text(use, tries))]
    print(
        *slow,
        f"{len(every)} uses of patterns; {len(slow)} took over {_BOUND} s on {_LONG:,} characters.",
        sep="\n",
    )
    registry = agent.load_registry()
    slow_samples = [found for seed in range(samples) if (found := slow_sample(seed, registry))]
    print(
        *slow_samples, f"{samples} samples; {len(slow_samples)} took over {_BOUND_FOR_A_SAMPLE} s.", sep="\n"
    )
    sys.exit(bool(slow or slow_samples))


if __name__ == "__main__":
    main()
