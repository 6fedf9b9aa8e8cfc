"""A folder of saved pipelines."""

import hashlib
import re
from pathlib import Path

from agent.connectors.files.writing.drafts import move, whole_file
from agent.errors import AgentError, PipelineError
from agent.pipeline import Pipeline
from agent.pipeline.step import Environment

NAME = re.compile(r"[A-Za-z0-9_][A-Za-z0-9_.-]{0,99}")
SUFFIXES = (".yaml", ".yml", ".json", ".dfs")


def check_name(name: str) -> None:
    if not NAME.fullmatch(name):
        raise AgentError(
            "A pipeline's name is up to 100 letters, digits, dots, hyphens and underscores, "
            "and starts with neither a dot nor a hyphen."
        )


def saved_files(folder: Path) -> dict[str, list[Path]]:
    """Gives the files under each pipeline's name. There should be one."""
    found: dict[str, list[Path]] = {}
    for file in sorted(folder.glob("*")):
        if file.suffix in SUFFIXES and NAME.fullmatch(file.stem) and file.is_file():
            found.setdefault(file.stem, []).append(file)
    return found


def read_saved(files: list[Path]) -> bytes:
    if len(files) > 1:
        raise PipelineError(f"{' and '.join(file.name for file in files)} have the same name. Remove one.")
    try:
        return files[0].read_bytes()
    except OSError as error:
        raise PipelineError(f"{files[0].name} cannot be read: {error.strerror}.") from None


def entity_tag(text: bytes) -> str:
    return f'"{hashlib.sha256(text).hexdigest()[:32]}"'


def check_saved(text: bytes, environment: Environment) -> Pipeline:
    pipeline = Pipeline(text, environment, only_check=True)
    if pipeline.document.written.get("source") is not None and not pipeline.document.source:
        raise PipelineError(
            "source: a saved pipeline never guesses at its data, so its source must give a format."
        )
    return pipeline


def save(folder: Path, name: str, text: bytes, suffix: str) -> Path:
    """Writes a pipeline so that its name always has one whole file, old or new. Any suffix can hold any syntax."""
    folder.mkdir(parents=True, exist_ok=True)
    wanted = folder / f"{name}{suffix}"
    present, *others = saved_files(folder).get(name, [wanted])
    with whole_file(present) as file:
        file.write(text)
    for other in others:
        other.unlink()
    if (present.suffix, suffix) == (".yml", ".yaml"):
        wanted = present
    move(present, wanted)
    return wanted
