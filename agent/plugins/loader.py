"""Reading the two properties files into a registry."""

import zipfile
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import javaproperties

from agent.errors import PluginError
from agent.plugins.blame import FAULTS, blame
from agent.plugins.path import PluginPath
from agent.plugins.registry import Registry
from agent.sdk import BaseSplitCounter, Recognizer, SplitCounter

RECOGNIZERS, SPLIT_COUNTERS = "recognizer.properties", "splitcounters.properties"


def shipped(name: str) -> Path:
    """A file from the repository's root: inside the package in a wheel, beside it in a checkout."""
    package = Path(__file__).resolve().parent.parent
    return package / name if (package / name).exists() else package.parent / name


def load_registry(
    path: Iterable[str | Path] = (),
    config: str | Path | None = None,
    current: Path | None = None,
    gathered: list[str] | None = None,
) -> Registry:
    """The built-ins (or the lists in `config`), then the lists in `current` and in each `path` entry.

    Any class that cannot be loaded raises, unless there is a list `gathered` to take the problems.
    """
    if config and not any((Path(config) / name).is_file() for name in (RECOGNIZERS, SPLIT_COUNTERS)):
        raise PluginError(f"--config {config}: the folder holds neither {RECOGNIZERS} nor {SPLIT_COUNTERS}.")
    registry = Registry(PluginPath(path))
    registry.warnings = registry.path.clashes()
    built_ins = shipped(RECOGNIZERS).parent
    places = [Path(config).resolve() if config else built_ins]
    if current and current.resolve() != built_ins:
        places.append(current.resolve())
    problems = [
        problem
        for place in dict.fromkeys([*places, *registry.path.entries])
        for problem in (
            *_load_list(place, RECOGNIZERS, Recognizer, registry.recognizers, registry),
            *_load_list(place, SPLIT_COUNTERS, SplitCounter, registry.split_counters, registry),
        )
    ]
    if gathered is not None:
        gathered += problems
    elif problems:
        registry.path.close()
        raise PluginError(*problems)
    return registry


def _load_list(
    place: Path, name: str, base: type, loaded: dict[str, Any], registry: Registry
) -> Iterator[str]:
    """Add the classes that one properties file names to `loaded`, and yield what is wrong with the others."""
    try:
        listed = list(_listed(place, name, registry))
    except (OSError, ValueError) as error:
        yield f"{place / name}: cannot be read as a UTF-8 properties file: {error}."
        return
    for origin, dotted in listed:
        try:
            plugin = _instance(dotted, base, registry)
        except PluginError as error:
            yield f"{origin}: {error}"
        else:
            loaded[plugin.short_name] = plugin
            registry.origins[type(plugin)] = origin


def _listed(place: Path, name: str, registry: Registry) -> Iterator[tuple[str, str]]:
    """Each class name in one properties file, with its file and line."""
    if place.is_dir():
        if not (place / name).is_file():
            return
        data = (place / name).read_bytes()
    else:
        with zipfile.ZipFile(place) as archive:
            if name not in archive.namelist():
                return
            data = archive.read(name)
    registry.files.append(str(place / name))
    line = 1
    for element in javaproperties.parse(data.decode("utf-8-sig")):
        if isinstance(element, javaproperties.KeyValue):
            yield f"{place / name}, line {line}", (element.value or element.key).strip()
        line += len(element.source.splitlines())


def _instance(name: str, base: type, registry: Registry) -> Any:
    kind: Any = registry.path.load(name, base, installed_too=True)
    try:
        plugin = kind()
    except FAULTS as error:
        raise PluginError(f"{name} cannot be created: {blame(error, kind.__module__)}.") from None
    required = ["short_name", "long_name", "text_true"] + ["separator"] * isinstance(plugin, BaseSplitCounter)
    if missing := [
        key for key in required if not (getattr(plugin, key, "") and isinstance(getattr(plugin, key), str))
    ]:
        raise PluginError(f"{name} must set {', '.join(missing)} to some text.")
    if isinstance(plugin, Recognizer):
        for key in ("header_words", "veto_words", "examples", "near_misses"):
            if isinstance(getattr(plugin, key), str):
                raise PluginError(f"{name}.{key} must be a list of texts, not one text.")
        if plugin.tokenizer:
            registry.tokenizer(plugin.tokenizer)
    return plugin
