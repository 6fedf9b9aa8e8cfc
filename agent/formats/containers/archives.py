"""Zip and tar. An archive is read as the folder of its files would be."""

import io
import tarfile
import tempfile
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from itertools import chain
from pathlib import PurePath
from typing import IO, NamedTuple, Self
from zipfile import BadZipFile, ZipFile, ZipInfo

from agent.errors import LimitError, SourceError, naming
from agent.formats.containers.compression import DAMAGE, PiecesFile, decompressed, expand, joined, pieces_in
from agent.formats.containers.folders import is_hidden, refuse_versioned_table
from agent.formats.format import Format
from agent.formats.known import JSON_EVENTS
from agent.formats.reader import PIECE, FromFile, Records
from agent.formats.text import readable
from agent.formats.workbooks.book import ZIP
from agent.limits import Limits

_ZIPS = (ZIP, b"PK\5\6")  # the second starts an empty archive
_TAR_AT, _TAR = 257, (b"ustar\0", b"ustar  \0")
_OF_AN_OFFICE_FILE = {"[Content_Types].xml", "mimetype", "xl/workbook.xml", "xl/workbook.bin"}
_MOST_HELD = 1000  # files of an archive that is unpacked in memory
_ZIP_FAULTS = (*DAMAGE, BadZipFile, RuntimeError, ValueError)  # a password, or an unknown method


class Member(NamedTuple):
    """A file of an archive. Its pieces must be read before the next file is asked for."""

    path: str
    pieces: Iterator[bytes]


class Opened(NamedTuple):
    pieces: Iterator[bytes]
    """The bytes of an input that is no archive."""
    members: Iterator[Member] | None = None


Read = tuple[Format, Iterator[Records]]


def may_be_an_archive(start: bytes) -> bool:
    return start.startswith(_ZIPS) or start.startswith(_TAR, _TAR_AT)


def opened(pieces: Iterator[bytes]) -> Opened:
    """Open an archive as its members, and any other input as its bytes. A workbook is a zip file, but stays whole."""
    first = next(pieces, b"")
    pieces = chain([first] if first else [], pieces)
    if not may_be_an_archive(first):
        return Opened(pieces)
    if not first.startswith(_ZIPS):
        return Opened(iter(()), _visible(_in_tar(pieces)))
    file = tempfile.TemporaryFile()  # noqa: SIM115
    try:
        file.writelines(pieces)  # a zip file's index is at its end
        is_office = _is_an_office_file(file)
    except BaseException:
        file.close()
        raise
    return Opened(_all_of(file)) if is_office else Opened(iter(()), _visible(_in_zip(file)))


def unpacked_files(
    name: str | None, data: bytes, limits: Limits, *, is_sample: bool = False
) -> list[tuple[str | None, bytes]]:
    """The name and the uncompressed bytes of each file of an archive, or of the data itself if it is no archive."""
    data = expand(data, limits, is_sample=is_sample)
    if not may_be_an_archive(data) or _is_an_office_file(io.BytesIO(data)):
        return [(name, data)]
    files: list[tuple[str | None, bytes]] = []
    size = 0
    members = _in_zip(io.BytesIO(data)) if data.startswith(_ZIPS) else _in_tar(iter([data]))
    for path, pieces in _visible(members):
        if len(files) == _MOST_HELD:
            raise LimitError(
                f"The archive has more than {_MOST_HELD:,} files. Send fewer, or give it to agent enrich."
            )
        content = joined(pieces, limits, is_sample=False, earlier=size)
        files.append((name_inside(name, path), content))
        size += len(content)
    return files


def name_inside(archive: str | None, path: str) -> str:
    return f"{archive}/{path}" if archive else path


def as_one_input(files: Iterable[tuple[str, Callable[[], Read]]]) -> Read:
    """The source of the first records, and all the batches. Each file is given as its name and what reads it."""
    return with_first_source(_numbered_through(files))


def with_first_source(batches: Iterator[Records]) -> Read:
    """The first batch's source, and all the batches, for an input in which each batch names its own source."""
    first = next(batches, Records())
    return first.file.source if first.file else JSON_EVENTS, chain([first], batches)


def _numbered_through(files: Iterable[tuple[str, Callable[[], Read]]]) -> Iterator[Records]:
    count = 0
    for name, read in files:
        with naming(name):
            source, batches = read()
            for records in batches:
                records.first, records.file = count, FromFile(name, source)
                records.set_aside = [entry | {"file": name} for entry in records.set_aside]
                count = records.end
                yield records


def _visible(members: Iterator[Member]) -> Iterator[Member]:
    seen = set()
    for path, pieces in members:
        refuse_versioned_table(PurePath(path))
        if not is_hidden(PurePath(path)):
            if (name := readable(PurePath(path).as_posix())) in seen:
                raise SourceError(f"The archive holds {name} twice. Unpack it, and send the folder.")
            seen.add(name)
            yield Member(name, decompressed(pieces))
    if not seen:
        raise SourceError("The archive has no files.")


def _is_an_office_file(file: IO[bytes]) -> bool:
    file.seek(0)
    with _reporting_damage("workbook or zip", _ZIP_FAULTS):
        return file.read(len(ZIP)) == ZIP and not _OF_AN_OFFICE_FILE.isdisjoint(ZipFile(file).namelist())


def _all_of(file: IO[bytes]) -> Iterator[bytes]:
    with file:
        file.seek(0)
        yield from pieces_in(file)


def _in_zip(file: IO[bytes]) -> Iterator[Member]:
    """The files in order of name, as a folder is read."""

    def pieces_of(entry: ZipInfo) -> Iterator[bytes]:
        with _reporting_damage("zip", _ZIP_FAULTS), archive.open(entry) as member:
            yield from pieces_in(member)

    with file, ZipFile(file) as archive:
        entries = [entry for entry in archive.infolist() if not entry.is_dir()]
        entries.sort(key=lambda entry: entry.filename)
        for entry in entries:  # before any of the table's rows has come out
            refuse_versioned_table(PurePath(entry.filename))
        yield from (Member(entry.filename, pieces_of(entry)) for entry in entries)


class _CheckedHeader(tarfile.TarInfo):
    """The library takes a damaged or missing header for the archive's end, and so would drop the files after it."""

    @classmethod
    def fromtarfile(cls, archive: tarfile.TarFile) -> Self:
        try:
            return super().fromtarfile(archive)
        except tarfile.HeaderError as error:
            if str(error) == "end of file header":
                raise
            raise _damaged("tar", error) from None


def _in_tar(pieces: Iterator[bytes]) -> Iterator[Member]:
    def pieces_of(member: IO[bytes]) -> Iterator[bytes]:
        with _reporting_damage("tar", (tarfile.TarError,)):
            yield from pieces_in(member)

    with (
        _reporting_damage("tar", (tarfile.TarError,)),
        tarfile.open(fileobj=PiecesFile(pieces), mode="r|", tarinfo=_CheckedHeader) as archive,
    ):
        for entry in archive:
            if entry.islnk():  # the stream has passed the linked file's bytes
                name = readable(entry.name)
                raise SourceError(f"{name} is a hard link. Pack it with tar --hard-dereference.")
            if entry.isfile() and (member := archive.extractfile(entry)):
                yield Member(entry.name, pieces_of(member))
        rest = iter(lambda: archive.fileobj.read(PIECE), b"")
        if any(piece.strip(b"\0") for piece in rest):
            raise SourceError("Data follows the end of the tar archive. Send each archive by itself.")


@contextmanager
def _reporting_damage(kind: str, faults: tuple[type[Exception], ...]) -> Iterator[None]:
    try:
        yield
    except faults as error:
        raise _damaged(kind, error) from None


def _damaged(kind: str, error: Exception) -> SourceError:
    return SourceError(
        f"The {kind} file is damaged, cut short or locked ({error}). Send it whole, with no password."
    )
