"""The properties files, which list plug-ins by their classes."""

import zipfile
from collections.abc import Iterator
from pathlib import Path

import javaproperties

RECOGNIZERS, SPLIT_COUNTERS = "recognizer.properties", "splitcounters.properties"
FORMATS, CONNECTORS = "formats.properties", "connectors.properties"
LISTS = (RECOGNIZERS, SPLIT_COUNTERS, FORMATS, CONNECTORS)


def shipped(name: str) -> Path:
    """A file from the repository's root: inside the package in a wheel, beside it in a checkout."""
    package = Path(__file__).resolve().parent.parent
    return package / name if (package / name).exists() else package.parent / name


def shipped_classes(name: str) -> list[str]:
    return [dotted for _, dotted in classes_in(shipped(name).read_bytes())]


def list_in(place: Path, name: str) -> bytes | None:
    """The file of this name in a folder or an archive, or None if there is none."""
    if place.is_dir():
        return (place / name).read_bytes() if (place / name).is_file() else None
    with zipfile.ZipFile(place) as archive:
        return archive.read(name) if name in archive.namelist() else None


def classes_in(data: bytes) -> Iterator[tuple[int, str]]:
    """The line and the name of each class in a properties file."""
    line = 1
    for element in javaproperties.parse(data.decode("utf-8-sig")):
        if isinstance(element, javaproperties.KeyValue):
            yield line, (element.value or element.key).strip()
        line += len(element.source.splitlines())
