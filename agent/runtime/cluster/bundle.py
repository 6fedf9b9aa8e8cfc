"""The plug-ins and lookup files of a job, packed to travel to a cluster's workers."""

import tempfile
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path

from distributed import get_worker

from agent.errors import PipelineError
from agent.pipeline import Pipeline
from agent.pipeline.abilities import ReadsFiles, Remembers
from agent.settings import Setup

_IMPORTS = threading.Lock()  # Python has one table of modules, so a process runs one job's plug-ins at a time


@dataclass(frozen=True)
class Bundle:
    pipeline: bytes
    setup: Setup
    """The paths in it are relative to the folder in which the files are unpacked."""
    files: dict[str, bytes]
    mask_key: str | None

    @classmethod
    def pack(cls, text: bytes, pipeline: Pipeline, setup: Setup) -> "Bundle":
        _refuse_unfit_steps(pipeline)
        registry = pipeline.environment.registry
        files: dict[str, bytes] = {}
        entries = [f"path{number}/{entry.name}" for number, entry in enumerate(registry.path.entries)]
        for name, entry in zip(entries, registry.path.entries, strict=True):
            files |= _contents(entry, name)
        for name, folder in (("config", setup.config), ("current", setup.current)):
            lists = Path(folder).resolve().glob("*.properties") if folder else ()
            files |= {
                f"{name}/{file.name}": file.read_bytes() for file in lists if str(file) in registry.files
            }
        for name in (name for step in pipeline.steps_that(ReadsFiles) for name in step.files):
            files[f"lookups/{name}"] = Path(setup.lookups or "", name).read_bytes()
        moved = replace(setup, path=tuple(entries), config=setup.config and "config")
        return cls(text, moved, files, pipeline.environment.mask_key if pipeline.masks else None)

    @contextmanager
    def opened(self) -> Iterator[Pipeline]:
        """Unpack the files and start the pipeline. The folder is the worker's own, which Dask clears after a kill."""
        with _IMPORTS, tempfile.TemporaryDirectory(dir=get_worker().local_directory) as folder:
            for name in {"current", "lookups", *self.setup.path} - self.files.keys():
                Path(folder, name).mkdir(parents=True)
            for name, data in self.files.items():
                Path(folder, name).parent.mkdir(parents=True, exist_ok=True)
                Path(folder, name).write_bytes(data)
            path = tuple(f"{folder}/{entry}" for entry in self.setup.path)
            config = self.setup.config and f"{folder}/config"
            unpacked = Setup(path, config, f"{folder}/current", f"{folder}/lookups", self.setup.limits)
            environment = unpacked.load()
            environment.mask_key = self.mask_key
            with environment.registry:
                yield Pipeline(self.pipeline, environment)


def _refuse_unfit_steps(pipeline: Pipeline) -> None:
    problems = [step.cluster_problem(pipeline.environment) for step in pipeline.steps_that(Remembers)]
    if any(problems):
        raise PipelineError(*filter(None, problems))


def _contents(entry: Path, name: str) -> dict[str, bytes]:
    """An archive, or the files of a folder less the hidden ones."""
    if entry.is_file():
        return {name: entry.read_bytes()}
    inside = (file.relative_to(entry) for file in entry.rglob("*") if file.is_file())
    wanted = (
        file for file in inside if not any(part.startswith((".", "__pycache__")) for part in file.parts)
    )
    return {f"{name}/{file.as_posix()}": (entry / file).read_bytes() for file in wanted}
