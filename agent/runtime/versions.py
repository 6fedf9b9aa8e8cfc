"""Seeing that files have changed, by their times and sizes."""

from contextlib import suppress
from pathlib import Path

from agent.plugins.path import split_entries
from agent.settings import Setup


def plugin_versions(setup: Setup) -> dict[Path, tuple[int, int]]:
    files = [
        file
        for folder in filter(None, (setup.config, setup.current))
        for file in Path(folder).glob("*.properties")
    ]
    for entry in split_entries(setup.path):
        files += [*entry.rglob("*.py"), *entry.glob("*.properties")] if entry.is_dir() else [entry]
    return versions_of(files)


def versions_of(files: list[Path]) -> dict[Path, tuple[int, int]]:
    versions = {}
    for file in files:
        with suppress(OSError):  # the file has gone since it was listed
            status = file.stat()
            versions[file] = (status.st_mtime_ns, status.st_size)
    return versions
