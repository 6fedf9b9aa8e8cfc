"""The library's arguments: turning paths, open files, bytes and events into what the engine takes."""

import hashlib
import os
import re
import tempfile
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import IO, Any, Literal, TypeGuard

from agent.connectors.files.reading import STANDARD_INPUT, place_of
from agent.connectors.names import is_live, shown_name
from agent.errors import AgentError, Misfit, SourceError
from agent.formats import JSON_EVENTS
from agent.formats.reader import PIECE
from agent.limits import Limits
from agent.pipeline import Environment
from agent.plugins import Registry, load_registry
from agent.runtime.reading.finite import GivenFile, given_files
from agent.runtime.saved.folder import SUFFIXES
from agent.values import jsontext
from agent.values.addresses import is_a_path
from agent.values.plain import plain

Named = str | os.PathLike[str]
Contents = bytes | str | IO[bytes] | IO[str]
Source = Named | Contents | Iterable[Mapping[str, Any]]
Target = Named | Mapping[str, Any]
Errors = Literal["raise", "keep"]

# Files are read in pieces, so this bounds only what must be held whole, such as a workbook.
_FOR_FILES = Limits(max_body=1 << 30)
_FILE_NAME = re.compile(
    r"(?i)[^\n,;{<=]+\.(?:[ct]sv|txt|log|jsonl?|ndjson|xml|xls[xbm]?|ods|parquet|avro|gz|zip)"
)

_built_ins = cache(load_registry)


def environment_of(registry: Registry | None, lookups: Named | None, limits: Limits | None) -> Environment:
    folder = Path(lookups) if lookups else None
    return Environment(
        registry or _built_ins(), limits or _FOR_FILES, folder, os.environ.get("AGENT_MASK_KEY")
    )


def check_errors(errors: str) -> None:
    if errors not in ("raise", "keep"):
        raise AgentError(f'errors is "raise" or "keep", not {errors!r}.')


def document_of(pipeline: Any) -> Any:
    """The text of the file that `pipeline` names; or else `pipeline` itself."""
    is_a_name = isinstance(pipeline, str) and "\n" not in pipeline and pipeline.endswith(SUFFIXES)
    if is_a_name or isinstance(pipeline, os.PathLike):
        return Path(pipeline).expanduser().read_bytes()
    return pipeline


def target_of(target: Target | None, may_be_a_name: bool) -> Any:
    """With `may_be_a_name`, text of one line is a file's name or a table's URL, unless it is a schema."""
    if isinstance(target, Mapping):
        return dict(target)
    is_a_name = may_be_a_name and isinstance(target, str) and not re.search(r"\n|^\s*\{|: ", target)
    if target is None or not (is_a_name or isinstance(target, os.PathLike)):
        return target
    from agent.runtime.targets import target_in

    return target_in(os.fspath(target), "target")


def is_a_file(given: object) -> TypeGuard[IO[Any]]:
    return callable(getattr(given, "read", None))


def contents_of(given: Contents) -> bytes:
    """Text is never taken for a path, as it may be a stranger's. Nor is a path taken for data."""
    if isinstance(given, str) and _FILE_NAME.fullmatch(given):
        raise SourceError(
            f"{given!r} looks like a file's name. Give pathlib.Path({given!r}); or bytes, if it is the data."
        )
    return b"".join(_pieces_of(given))


def _pieces_of(given: Any) -> Iterator[bytes]:
    if isinstance(given, str | bytes | bytearray | memoryview):
        yield given.encode() if isinstance(given, str) else bytes(given)
    elif is_a_file(given):
        try:
            while piece := given.read(PIECE):
                yield piece.encode() if isinstance(piece, str) else piece
        except UnicodeError as error:
            raise SourceError(
                f'The file is no sound text ({error}). Open it with "rb", and the agent finds its encoding.'
            ) from None
    else:
        raise SourceError(f"The data is a {type(given).__name__}. Give a path, an open file or bytes.")


def texts_of(events: Any) -> Iterator[str]:
    """Each event as JSON, so that steps never change the caller's objects."""
    if isinstance(events, Mapping) or not isinstance(events, Iterable):
        raise SourceError(
            f"The data is a {type(events).__name__}. Give a path, an open file, bytes or a list of events."
        )
    try:
        yield from (jsontext.as_json(plain(event)) for event in events)
    except (Misfit, UnicodeError) as misfit:
        raise SourceError(f"The events must be JSON values: {misfit}.") from None


def are_events(source: Source) -> bool:
    return not (isinstance(source, os.PathLike | str | bytes | bytearray | memoryview) or is_a_file(source))


@contextmanager
def files_of(source: Source, name: str | None) -> Iterator[list[GivenFile]]:
    """The source's files. A pipe, bytes or events are copied to a file, as they may have to be read again."""
    if isinstance(source, str | os.PathLike):
        if name is not None:
            raise AgentError("name is for bytes or an open file. A path has a name of its own.")
        first, *others = _files_at(os.fspath(source))
        if not first.is_a_stream:
            yield [first, *others]
            return
        with place_of(first.location).open() as pipe, _copied(pipe, None) as copy:
            yield [copy]
    else:
        with _copied(source, name) as copy:
            yield [copy]


@contextmanager
def _copied(source: Source, name: str | None) -> Iterator[GivenFile]:
    pieces = (f"{text}\n".encode() for text in texts_of(source)) if are_events(source) else _pieces_of(source)
    with tempfile.TemporaryDirectory() as folder:
        digest = _copy(pieces, copy := Path(folder, "copy"))
        own = getattr(source, "name", None)
        name = name or (own if isinstance(own, str) and not own.startswith("<") else None)
        # A table knows a file by its name, and would take the next nameless one for a correction.
        known_as = Path(name).name if name else f"data-{digest}"
        yield GivenFile(
            str(copy), known_as, name or STANDARD_INPUT, JSON_EVENTS if are_events(source) else None
        )


def _files_at(path: str) -> list[GivenFile]:
    if not path:
        raise SourceError("The path is empty.")
    if "\n" in path:
        raise SourceError(
            "Text is taken for a path. To read the text itself, give it as bytes or in io.StringIO."
        )
    if is_live(path):
        raise SourceError(
            f"{shown_name(path)} is no file. An input that never ends needs a feed, or agent enrich."
        )
    path = os.path.expanduser(path) if is_a_path(path) else path  # noqa: PTH111
    files = given_files(["./-" if path == STANDARD_INPUT else path])
    for each in files:
        place_of(each.location).size()  # a missing file raises here
    return files


def _copy(pieces: Iterable[bytes], path: Path) -> str:
    """Write the pieces to the path. Returns their digest."""
    digest = hashlib.sha256()
    with path.open("wb") as file:
        for piece in pieces:
            digest.update(piece)
            file.write(piece)
    return digest.hexdigest()[:12]
