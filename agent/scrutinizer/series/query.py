"""The parameters for a series. One that ends in `@FILE` is for that file alone."""

from collections import Counter
from collections.abc import Sequence
from typing import Any

from agent.errors import AgentError, did_you_mean
from agent.formats.keys import every_key
from agent.formats.variants import is_named
from agent.plugins import Registry
from agent.scrutinizer.options import Options, read_options

Query = Sequence[tuple[str, Any]]

_FOR_ONE_FILE = ("order", "decimal")


def distinct_names(names: list[str | None]) -> list[str]:
    counts = Counter(names)
    return [
        name if name and counts[name] == 1 else f"{name or 'file'} ({at})"
        for at, name in enumerate(names, start=1)
    ]


def for_files(parameter: str, names: list[str]) -> list[str]:
    return [f"{parameter}@{name}" for name in names]


def options_by_file(query: Query, names: list[str], registry: Registry) -> tuple[Options, dict[str, Options]]:
    """The options that are for all the files; and for each file, those together with its own."""
    common: list[tuple[str, Any]] = []
    own: dict[str, list[tuple[str, Any]]] = {name: [] for name in names}
    for written, value in query:
        parameter, files = _parted(written, names)
        if not files:
            common.append((written, value))
        for name in files:
            own[name].append((parameter, value))
    shared = read_options(common, registry)
    by_file = {
        name: read_options([*common, *more], registry) if more else shared for name, more in own.items()
    }
    return shared, by_file


def _parted(written: str, names: list[str]) -> tuple[str, list[str]]:
    """The parameter, and the files that it is for. A column's name may hold an @ too, and so may a file's."""
    for at in (place for place, sign in enumerate(written) if sign == "@"):
        parameter, pattern = written[:at], written[at + 1 :]
        files = [pattern] if pattern in names else [name for name in names if is_named(name, pattern)]
        if files:
            if parameter not in every_key() and parameter.partition(".")[0] not in _FOR_ONE_FILE:
                raise AgentError(
                    f"{written}: only a key of the source, order or decimal can be given for one file."
                )
            return parameter, files
        if parameter in every_key():
            raise AgentError(f"{written}: there is no such file.{did_you_mean(pattern, names)}")
    return written, []
