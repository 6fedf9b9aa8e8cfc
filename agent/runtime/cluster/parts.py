"""Where a job's pieces write: a folder of parts, or a database or a broker that all of them share."""

import uuid
from collections.abc import Callable, Iterator
from contextlib import closing, suppress
from functools import partial

from agent.connectors.files.places import Place
from agent.connectors.files.reading import CLAIM, DONE, place_of
from agent.connectors.files.writing.suffixes import FileTarget, suffix_of
from agent.connectors.files.writing.whole import CountedFile, WholeFile, write_table
from agent.connectors.known import Connectors, open_output
from agent.connectors.names import is_a_service, is_a_users, options_of
from agent.connectors.tables.options import APPEND
from agent.connectors.targets import is_sqlite
from agent.engine.outputs import Output, RemembersBatches
from agent.errors import AgentError, Unavailable
from agent.formats.containers.compression import pieces_in
from agent.schema import Schema
from agent.schema.census import Census
from agent.values import jsontext
from agent.values.addresses import path_and_options

_DRAFTS = ".*.tmp"


class Parts:
    """A database or a broker, to which each piece has a connection of its own."""

    def __init__(self, output: str, schema: Schema) -> None:
        self._output, self._schema = output, schema
        self.job = uuid.uuid4().hex

    def claim(self) -> None:
        with closing(open_output(self._output, is_endless=False)) as output:
            output.prepare(self._schema)

    def opener(self, number: int) -> Callable[[], Output]:
        return partial(open_output, self._output, is_endless=False)

    def note(self, census: Census | None) -> None:
        pass

    def last_tasks(self, count: int) -> Iterator[Callable[[], int]]:
        """Tasks to run after all the pieces. Each returns the number of cells that it escaped."""
        return iter(())

    def mark_done(self, count: int, counts: dict[str, int]) -> None:
        with closing(open_output(self._output, is_endless=False)) as output, suppress(Unavailable):
            if isinstance(output, RemembersBatches):
                output.prepare(self._schema)
                output.forget(self.job)


class _Folder(Parts):
    """A folder of parts. Tables are written in a second round, so that all parts have the same columns."""

    def __init__(self, output: str, schema: Schema) -> None:
        super().__init__(output, schema)
        self._target = FileTarget.of(output)
        self._folder, self._kind = place_of(self._target.name).absolute(), self._target.kind
        self._is_a_table = self._kind.table_writer is not None
        self._census: Census | None = None

    def claim(self) -> None:
        """Parts of two jobs must never mix, even if both start at once."""
        if self._folder.files_below() or self._folder.is_file():
            raise AgentError(f"{self._output} is not an empty folder. Give each job a new one.")
        try:
            (self._folder / CLAIM).create(self.job.encode())
        except FileExistsError:
            raise AgentError(
                f"Another job has just taken {self._output}. Give each job a new folder."
            ) from None

    def opener(self, number: int) -> Callable[[], Output]:
        if self._is_a_table:
            return partial(CountedFile, self._draft(number), self._kind)
        return partial(WholeFile, self._part(number))

    def note(self, census: Census | None) -> None:
        if self._census and census:
            self._census.add(census)
        self._census = self._census or census

    def last_tasks(self, count: int) -> Iterator[Callable[[], int]]:
        if census := self._census:
            yield from (
                partial(_write_part, self._draft(each), self._part(each), census, self._target.apostrophes)
                for each in range(count)
            )

    def mark_done(self, count: int, counts: dict[str, int]) -> None:
        for draft in (path for path in self._folder.files_below() if path.match(_DRAFTS)):
            (self._folder / str(draft)).remove()
        with (self._folder / DONE).writing() as marker:
            marker.write(jsontext.encode({"parts": count, "counts": counts}) + b"\n")

    def _part(self, number: int) -> Place:
        return self._folder / f"part-{number:08}{self._kind.ending}"

    def _draft(self, number: int) -> Place:
        return self._folder / _DRAFTS.replace("*", f"part-{number:08}")


def parts_for(output: str, schema: Schema, connectors: Connectors) -> Parts:
    """Refuses outputs that need order or whole files, as pieces run side by side and in any order."""
    if is_a_service(output):
        connectors.class_for(output, "output")
    if is_a_users(output) or suffix_of(path_and_options(output)[0]) in connectors.writers:
        raise AgentError("--cluster cannot write through a plug-in's output or format. Run without it.")
    options = options_of(output)
    is_keyed = "key" in options and output.lower().startswith("elasticsearch")
    if is_sqlite(output) or is_keyed or "partition_by" in options or options.get("mode", APPEND) != APPEND:
        raise AgentError(
            "--cluster cannot write to SQLite, or with mode, key or partition_by. Run without it."
        )
    return (Parts if is_a_service(output) else _Folder)(output, schema)


def _write_part(draft: Place, part: Place, census: Census, apostrophes: bool) -> int:
    with draft.open() as lines:
        return write_table(pieces_in(lines), census, part, apostrophes)
