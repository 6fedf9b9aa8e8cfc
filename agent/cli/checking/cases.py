"""A pipeline's test cases: each an input, with the events and errors that are expected of it in files beside it."""

from contextvars import copy_context
from pathlib import Path
from typing import Any, NamedTuple

from agent.cli.checking.clock import Clock
from agent.connectors.files.following.relatives import PACKED
from agent.connectors.files.places import OnDisk
from agent.connectors.files.reading import files_among, pieces_of
from agent.engine import Engine
from agent.engine.inputs import Finite
from agent.errors import AgentError, Misfit
from agent.pipeline import Environment, Pipeline
from agent.runtime.reading.inputs import input_file
from agent.scrutinizer.scrutinize import Files
from agent.values import jsontext
from agent.values.names.words import counted

EVENTS, ERRORS, CLOCK = ".events.jsonl", ".errors.jsonl", ".clock.yaml"


class Result(NamedTuple):
    events: list[Any]
    errors: list[Any]


def inputs_in(folder: Path) -> list[Path]:
    """The input of each case, even one that is gone and has left its expectations behind."""
    names = files_among([str(folder)])
    inputs = (name.removesuffix(EVENTS).removesuffix(ERRORS).removesuffix(CLOCK) for name in names)
    return list(dict.fromkeys(map(Path, inputs)))


def result_of(given: Any, path: Path, environment: Environment) -> Result:
    """Each case has a new pipeline, and knows its file by the name alone. Errors hold no value that is masked."""
    return copy_context().run(_result_of, Pipeline(given, environment), path)


def _result_of(pipeline: Pipeline, path: Path) -> Result:
    result, clock = Result([], []), Path(f"{path}{CLOCK}")
    with path.open("rb") as file:
        read = input_file(pipeline, pieces_of(file), path.name)
        if clock.exists():
            read = read._replace(batches=Clock(clock, pipeline).paced(read.batches))
        for outcome in Engine(pipeline, Finite([read])).run():
            errors = (outcome.without_values() if pipeline.masks else outcome).errors
            result.events.extend(outcome.events)
            result.errors.extend(
                {key: error[key] for key in ("index", "step", "message")} for error in errors
            )
    return result


def expected_of(path: Path) -> Result | None:
    files = [Path(f"{path}{suffix}") for suffix in (EVENTS, ERRORS)]
    return Result(*map(_lines_of, files)) if any(file.exists() for file in files) else None


def _lines_of(file: Path) -> list[Any]:
    values = []
    for number, line in enumerate(file.read_bytes().splitlines() if file.exists() else (), start=1):
        try:
            values += [jsontext.decode_whole(line.decode("utf-8-sig"))] if line.strip() else []
        except (Misfit, UnicodeDecodeError) as error:
            raise AgentError(f"{file}, line {number}: {error}.") from None
    return values


def write_expected(result: Result, path: Path) -> None:
    with OnDisk(f"{path}{EVENTS}").writing() as out:
        out.write(jsontext.encode_lines(result.events))
    if result.errors:
        with OnDisk(f"{path}{ERRORS}").writing() as out:
            out.write(jsontext.encode_lines(result.errors))
    else:
        Path(f"{path}{ERRORS}").unlink(missing_ok=True)


def add_cases(given: Any, samples: Files, folder: Path, environment: Environment) -> str:
    """Make a case of each sample. Returns a sentence on what was done."""
    if Pipeline(given, environment, only_check=True).masks:
        return "No case was written, as the sample holds values that the pipeline masks. Write one with made-up values."
    paths = [folder / _plain_name(name or "sample") for name, _ in samples]
    for path, (_, data) in zip(paths, samples, strict=True):
        if paths.count(path) > 1 or (path.exists() and path.read_bytes() != data):
            raise AgentError(f"--cases would replace {path}. Choose another folder, or rename the sample.")
    folder.mkdir(parents=True, exist_ok=True)
    for path, (_, data) in zip(paths, samples, strict=True):
        path.write_bytes(data)
        write_expected(result_of(given, path, environment), path)
    return f"Wrote {counted(len(paths), 'case')} to {folder}."


def _plain_name(name: str) -> str:
    """A case is stored without its compression, and is not hidden."""
    path = Path(name)
    return (path.stem if path.suffix in PACKED else path.name).lstrip(".")
