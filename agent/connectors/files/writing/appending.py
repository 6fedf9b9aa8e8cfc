"""A file that is added to, one whole batch at a time. A hidden note beside it says which batches it has."""

import errno
import gzip
import io
import os
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import IO, BinaryIO, NamedTuple

from agent.connectors.files.places import OnDisk, note_beside
from agent.connectors.files.writing.drafts import lock, sync, whole_file
from agent.connectors.files.writing.suffixes import is_gzipped
from agent.connectors.files.writing.whole import GZIP_LEVEL
from agent.engine.outputs import BatchId
from agent.errors import Unavailable
from agent.values.text.printable import writer_to

# Errors after which the file is written with no note, as the file itself may still be writable.
_NO_PLACE_FOR_A_NOTE = (errno.EACCES, errno.EPERM, errno.EROFS, errno.ENOENT)
_MOST_SENDERS = 60  # so that the note stays within one block of the disk


@contextmanager
def on_disk(path: Path) -> Iterator[None]:
    """Turns the disk's errors into `Unavailable`: a full disk can be mended, like a database that is down."""
    try:
        yield
    except OSError as error:
        raise Unavailable(f"{path} cannot be written: {error.strerror or error}.") from None


class _Adding(NamedTuple):
    inode: int
    start: int
    end: int
    batch: BatchId | None


class _Note:
    """A line `INODE START END SENDER NUMBER` while a batch is being added, and `SENDER NUMBER` for each last one."""

    def __init__(self, file: BinaryIO) -> None:
        self.file = file
        self.adding: _Adding | None = None
        self.taken: dict[str, int] = {}
        for line in file.read().decode(errors="replace").partition("\n\n")[0].splitlines():
            with suppress(ValueError):
                self._read(line.split())

    def _read(self, words: list[str]) -> None:
        if len(words) == 2:
            self.taken[words[0]] = int(words[1])
        else:
            inode, start, end, *batch = words
            self.adding = _Adding(
                int(inode), int(start), int(end), BatchId(batch[0], int(batch[1])) if batch else None
            )

    def take(self, batch: BatchId) -> None:
        self.taken.pop(batch.sender, None)
        self.taken[batch.sender] = batch.number

    def write(self) -> None:
        """Rewrite the note in place, in one call. A blank line ends it, as the rest of a longer note may follow."""
        lines = [f"{sender} {number}" for sender, number in self.taken.items()][-_MOST_SENDERS:]
        if self.adding:
            *place, batch = self.adding
            lines.append(" ".join(map(str, [*place, *(batch or ())])))
        self.file.seek(0)
        self.file.write(("\n".join(lines) + "\n\n").encode())
        self.file.truncate()


class GrowingFile:
    """The file is opened anew for each batch, so it may be moved away at any time, and several feeds may share it."""

    def __init__(self, path: Path, mode: int = 0o666, is_guarded: bool = False) -> None:
        """A guarded file keeps its note for good, which stops a later command from replacing the file."""
        self.path, self._mode, self._is_guarded = path, mode, is_guarded
        self._is_packed, self._note = is_gzipped(str(path)), note_beside(path)
        self._pipe: BinaryIO | None = None

    def close(self) -> None:
        if self._pipe:
            self._pipe.close()

    @property
    def is_a_pipe(self) -> bool:
        return self._pipe is not None or OnDisk(str(self.path)).is_special()

    def create(self) -> None:
        self.add(lambda: b"", None)

    def add(self, make: Callable[[], bytes], batch: BatchId | None) -> None:
        """`make` is called once no other process can add to the file."""
        if self.is_a_pipe:
            with on_disk(self.path):
                self._pipe = self._pipe or writer_to(io.FileIO(self.path, "a"))
                self._pipe.write(make())
                self._pipe.flush()
            return
        with self._locked() as (file, note):
            if data := make():
                data = (
                    gzip.compress(data, GZIP_LEVEL) if self._is_packed else _missing_line_break(file) + data
                )
                self._append(file, data, note, batch)

    def rewrite(self, change: Callable[[bytes], bytes]) -> None:
        """Pass each line through `change`, and replace the file at once. Whoever adds a batch meanwhile waits."""
        with self._locked(), self.path.open("rb") as lines, whole_file(self.path) as draft:
            draft.writelines(map(change, lines))

    def last_batch(self, sender: str) -> int:
        if self.is_a_pipe:
            return 0
        with self._locked() as (_, note):
            return note.taken.get(sender, 0)

    def forget(self, sender: str) -> None:
        if not self.is_a_pipe:
            with self._locked() as (_, note):
                note.taken.pop(sender, None)
                note.write()

    def open_text(self) -> IO[str]:
        opener = gzip.open if self._is_packed else open
        return opener(self.path, "rt", encoding="utf-8-sig", errors="replace", newline="")

    @contextmanager
    def _locked(self) -> Iterator[tuple[BinaryIO, _Note]]:
        """Lock the file and its note, and take off any batch that a kill has torn."""
        with on_disk(self.path), ExitStack() as stack:
            self.path.parent.mkdir(parents=True, exist_ok=True)
            note = _Note(stack.enter_context(self._locked_note()))
            file = stack.enter_context(open(self.path, "a+b", 0, opener=self._open))
            lock(file, waits=True)
            if note.adding:
                self._recover(note, note.adding)
            yield file, note
            if not (note.taken or self._is_guarded):
                with suppress(OSError):
                    self._note.unlink()

    def _open(self, path: str, flags: int) -> int:
        return os.open(path, flags | os.O_CREAT, self._mode)

    def _locked_note(self) -> BinaryIO:
        """The note's lock also holds while the file is moved away and made anew."""
        while True:
            try:
                note = open(self._note, "r+b", 0, opener=self._open)  # noqa: SIM115
            except OSError as error:
                if error.errno not in _NO_PLACE_FOR_A_NOTE:
                    raise
                return io.BytesIO()
            lock(note, waits=True)
            if os.fstat(note.fileno()).st_nlink:  # or it was removed while we waited
                return note
            note.close()

    def _recover(self, note: _Note, adding: _Adding) -> None:
        """Keep a batch that a kill left whole, or cut off a torn one. The file may have been renamed since."""
        with os.scandir(self.path.resolve().parent) as entries:
            found = [Path(each) for each in entries if each.inode() == adding.inode and each.is_file()]
        size = found[0].stat().st_size if found else 0
        if size >= adding.end and adding.batch:
            sync(found[0])
            note.take(adding.batch)
        elif adding.start < size < adding.end:
            os.truncate(found[0], adding.start)
        note.adding = None
        note.write()

    def _append(self, file: BinaryIO, data: bytes, note: _Note, batch: BatchId | None) -> None:
        status = os.fstat(file.fileno())
        note.adding = _Adding(status.st_ino, status.st_size, status.st_size + len(data), batch)
        note.write()
        if not isinstance(note.file, io.BytesIO):
            os.fsync(note.file.fileno())
        try:
            rest = memoryview(data)
            while rest:
                rest = rest[file.write(rest) :]
            os.fsync(file.fileno())
            if not status.st_size:
                with suppress(OSError):
                    sync(self.path.parent)
        except OSError:
            file.truncate(status.st_size)
            raise
        note.adding = None
        if batch:
            note.take(batch)
        note.write()


def _missing_line_break(file: BinaryIO) -> bytes:
    file.seek(max(0, file.seek(0, os.SEEK_END) - 1))
    return b"" if file.read(1) in (b"", b"\n") else b"\n"
