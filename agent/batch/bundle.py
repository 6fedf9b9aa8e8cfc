"""The plug-ins and lookup files of a job, packed to travel to a cluster's workers."""

import tempfile
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path

from agent.pipeline import Pipeline
from agent.pipeline.steps.lookup import Lookup
from agent.settings import Setup

_IMPORTS = threading.Lock()  # Python has one table of modules, so a process runs one job's plug-ins at a time


@dataclass(frozen=True)
class Bundle:
    pipeline: bytes
    setup: Setup
    """With paths relative to where the files are unpacked."""
    files: dict[str, bytes]
    mask_key: str | None

    @classmethod
    def pack(cls, text: bytes, pipeline: Pipeline, setup: Setup) -> "Bundle":
        files, entries = {}, []
        for number, entry in enumerate(pipeline.environment.registry.path.entries):
            entries.append(f"path{number}/{entry.name}")
            for file in entry.rglob("*") if entry.is_dir() else [entry]:
                inside = file.relative_to(entry)
                if file.is_file() and not any(part.startswith((".", "__pycache__")) for part in inside.parts):
                    files[str(entries[-1] / inside)] = file.read_bytes()
        for name, folder in (("config", setup.config), ("current", setup.current)):
            if folder:
                files |= {
                    f"{name}/{file.name}": file.read_bytes()
                    for file in Path(folder).glob("*.properties")
                    if str(file.resolve()) in pipeline.environment.registry.files
                }
        for step in pipeline.steps:
            if isinstance(step, Lookup):
                files[f"lookups/{step.file}"] = Path(setup.lookups or "", step.file).read_bytes()
        moved = replace(
            setup, path=tuple(entries), config=setup.config and "config", current="current", lookups="lookups"
        )
        return cls(text, moved, files, pipeline.environment.mask_key if pipeline.masks else None)

    @contextmanager
    def opened(self) -> Iterator[Pipeline]:
        with _IMPORTS, tempfile.TemporaryDirectory() as folder:
            for name, data in self.files.items():
                Path(folder, name).parent.mkdir(parents=True, exist_ok=True)
                Path(folder, name).write_bytes(data)
            for entry in self.setup.path:
                if entry not in self.files:
                    Path(folder, entry).mkdir(parents=True, exist_ok=True)
            places = {
                key: f"{folder}/{key}" for key in ("config", "current", "lookups") if getattr(self.setup, key)
            }
            path = tuple(f"{folder}/{entry}" for entry in self.setup.path)
            environment = Setup(path, limits=self.setup.limits, **places).load()
            environment.mask_key = self.mask_key
            with environment.registry:
                yield Pipeline(self.pipeline, environment)
