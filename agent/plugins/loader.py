"""Reading the properties files into a registry."""

from collections.abc import Iterable, Iterator
from pathlib import Path

from agent.errors import PluginError
from agent.plugins.admission import ADMISSIONS
from agent.plugins.lists import LISTS, RECOGNIZERS, SPLIT_COUNTERS, classes_in, list_in, shipped
from agent.plugins.path import PluginPath
from agent.plugins.registry import Registry

_REPLACED_AS_A_PAIR = [RECOGNIZERS, SPLIT_COUNTERS]


def load_registry(
    path: Iterable[str | Path] | str | Path = (),
    config: str | Path | None = None,
    current: Path | None = None,
    gathered: list[str] | None = None,
) -> Registry:
    """The built-ins (or the lists in `config`), then the lists in `current` and in each `path` entry.

    Any class that cannot be loaded raises, unless there is a list `gathered` to take the problems.
    """
    if config and not any((Path(config) / name).is_file() for name in LISTS):
        raise PluginError(f"--config {config}: the folder holds none of {', '.join(LISTS)}.")
    registry = Registry(PluginPath([path] if isinstance(path, str | Path) else path))
    registry.warnings = registry.path.clashes()
    further = [*([current.resolve()] if current else []), *registry.path.entries]
    problems: list[str] = []
    for name in LISTS:
        # In a checkout, the current folder may be that of the shipped lists, which `config` has replaced.
        places = [_first_place(name, config), *(each for each in further if each != shipped(name).parent)]
        for place in dict.fromkeys(places):
            problems += _load_list(place, name, registry)
    if gathered is not None:
        gathered += problems
    elif problems:
        registry.path.close()
        raise PluginError(*problems)
    return registry


def _first_place(name: str, config: str | Path | None) -> Path:
    """Where the built-ins are listed. A folder `config` need not repeat the lists that it does not change."""
    replaced_together = _REPLACED_AS_A_PAIR if name in _REPLACED_AS_A_PAIR else [name]
    if config and any((Path(config) / each).is_file() for each in replaced_together):
        return Path(config).resolve()
    return shipped(name).parent


def _load_list(place: Path, name: str, registry: Registry) -> Iterator[str]:
    """Add the classes that one properties file names, and yield what is wrong with the others."""
    try:
        if (data := list_in(place, name)) is None:
            return
        registry.files.append(str(place / name))
        listed = list(classes_in(data))
    except (OSError, ValueError) as error:
        yield f"{place / name}: cannot be read as a UTF-8 properties file: {error}."
        return
    base, admit = ADMISSIONS[name]
    for line, dotted in listed:
        origin = f"{place / name}, line {line}"
        try:
            kind: type = registry.path.load(dotted, base, installed_too=True)
            admit(kind, registry)
        except PluginError as error:
            yield f"{origin}: {error}"
        else:
            registry.origins[kind] = origin
