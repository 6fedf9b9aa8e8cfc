"""A finished file on its way through the engine, and what becomes of it."""

import re
from abc import ABC, abstractmethod
from bisect import bisect_left
from dataclasses import dataclass, field
from decimal import Decimal
from typing import Literal, NamedTuple, Self

from msgspec import Struct

from agent.errors import AgentError
from agent.formats import Records
from agent.formats.containers.folders import without_partition_values
from agent.pipeline import Outcome
from agent.pipeline.running.tally import Tally

_REASONS_SHOWN = 3


class SourceFile(Struct):
    """What an output may need to know of a file."""

    shown: str
    """The file's name in messages."""
    path: str
    """The absolute path."""
    name: str
    """The path inside the folder that was given, or else the path's last part."""
    digest: str = ""
    """A digest of the file's bytes. It is empty if no output wants it."""
    partition: str = ""
    """A digest of the fields that the file's folders give: the same bytes under `country=FR/` are other records."""
    size: int = 0
    is_masked: bool = False

    # What a command says, if a step holds records past the end of their file.
    ends_the_input: bool = False
    """Whether what the steps hold at the file's end is committed with the file."""
    members: list["SourceFile"] = []
    """The files that this one stands for, if any. They are loaded together or not at all."""

    # What a followed folder remembers.
    same_as: str | None = None
    """The name of a file with the same content, which has been read."""
    previous: str = ""
    """The digest of other content that has been read under this name."""
    predates_ledger: bool = False
    """Whether a table may have rows of that content and not know: from an old release, or from a replay."""
    is_partial: bool = False
    """Whether the file's first records are left out, as they came before."""
    has_grown: bool = False
    """Whether the file starts with all the content of `previous`, which may have had another name."""

    # What shows as it is loaded.
    known_records: int = 0
    """How many of the file's first records are passed over, as the table has them."""
    records: int = 0
    last_record: str = ""
    """A digest of the last record."""
    sketch: list[int] = []
    """Short checksums of the first records, by which another version of the file is known."""
    is_void: bool = False
    """Whether the file has no records, or all of them fail."""
    failed: int = 0
    received: int = 0
    """How many of the file's records the feed's own pipeline received. A route judges its failures by that."""
    drops_repeats: bool = False
    remembers_repeats: bool = False
    """Whether `dedupe` drops records, and whether it knows those of earlier runs."""
    is_held_by_steps: bool = False
    """Whether a step such as `window` holds records, so that the rows do not match the file's records."""

    @property
    def has_changed(self) -> bool:
        return bool(self.previous) and not self.has_grown


class Extent(NamedTuple):
    """How far an earlier version of a file went."""

    digest: str
    size: int
    records: int
    last_record: str


class Original(ABC):
    """Reads the file itself, for the rare question that needs it read again."""

    @abstractmethod
    def has_grown_from(self, earlier: Extent) -> bool: ...

    @abstractmethod
    def sketch(self) -> list[int]: ...


class Verdict(NamedTuple):
    fate: Literal["loaded", "skipped", "held", "empty"]
    why: str = ""
    replaces: bool = False
    """Whether the rows of an earlier version are removed."""
    detail: str = ""
    """More about `why`. It may quote the file."""


LOADED = Verdict("loaded")


class FileReport(NamedTuple):
    file: str
    fate: str
    why: str
    counts: dict[str, int]
    detail: str = ""
    route: str | None = None

    def __str__(self) -> str:
        return self.sentence(self.why, self.detail)

    def sentence(self, *remarks: str) -> str:
        said = {"loaded": "is loaded", "skipped": "is skipped", "held": "is held back", "empty": "is empty"}
        start = f"{self.file} {said[self.fate]}{f' for {self.route}' if self.route else ''}"
        return f"{': '.join(filter(None, [start, *remarks]))}."


class MaxFailed(NamedTuple):
    amount: Decimal
    is_percent: bool

    @classmethod
    def of(cls, given: str) -> Self:
        found = re.fullmatch(r"([0-9]+)|([0-9]+(?:\.[0-9]+)?) ?%", given)
        if not found or Decimal(found[2] or 0) > 100:
            raise AgentError(f"max_failed is a number of records, or a share such as 5%, not {given!r}.")
        return cls(Decimal(found[1] or found[2]), bool(found[2]))

    def allows(self, failed: int, received: int) -> bool:
        return failed <= (self.amount * received / 100 if self.is_percent else self.amount)

    def __str__(self) -> str:
        return f"{self.amount}{'%' * self.is_percent}"


@dataclass
class Load:
    """The loading of one file. The engine sets the verdict, and the input looks at it at each of its turns."""

    file: SourceFile
    original: Original | None = None
    verdict: Verdict = LOADED
    is_whole: bool = False
    """Whether nothing is committed until the file has ended."""
    tally: Tally = field(default_factory=Tally)
    members: list["Load"] = field(default_factory=list)
    """A load for each of the file's members."""
    reasons: dict[str, int | None] = field(default_factory=dict)
    """Why the first records failed, without their values, each with its first line."""

    @property
    def is_wanted(self) -> bool:
        return self.verdict.fate in ("loaded", "empty")

    def known_among(self, records: Records) -> int:
        """Counts the records among these that the table has from an earlier version of the file."""
        return bisect_left(range(len(records.inputs)), self.file.known_records, key=records.number_of)

    def hold(self, why: str) -> None:
        self.verdict = Verdict("held", why)

    def hold_as_damaged(self, damage: Exception) -> None:
        why = str(damage).removeprefix(f"{self.file.shown}: ").rstrip(".")
        self.verdict = Verdict(
            "held", "it cannot be read to its end", detail="" if self.file.is_masked else why
        )

    def count(self, outcome: Outcome, times: int = 1) -> None:
        self.tally.count(outcome, times)
        for each in outcome.failed:
            if len(self.reasons) < _REASONS_SHOWN:
                self.reasons.setdefault(each.failure.redacted, each.line)

    def judge(self, limit: MaxFailed | None) -> None:
        """Gives the file its final verdict, once all its records have been through the steps."""
        counts, file = self.tally.counts, self.file
        file.records = sum(each.records for each in file.members) or file.records
        file.is_void |= not file.records or self._has_only_failures
        file.failed, file.received = file.failed + counts["failed"], file.received or counts["received"]
        if self.is_whole and limit and not limit.allows(file.failed, file.received):
            self.hold(f"{self._failures}, and max_failed is {limit}")
        elif self.verdict.replaces and file.is_void:
            lack = self._failures if counts["failed"] else "it gives no rows"
            self.hold(f"{lack}, so the rows of its earlier version stay")
        elif not (file.records or counts["failed"]):
            self.verdict = Verdict("empty", "it has no records")

    @property
    def _has_only_failures(self) -> bool:
        counts = self.tally.counts
        return bool(counts["failed"]) and not (counts["emitted"] or counts.get("windowed"))

    @property
    def _failures(self) -> str:
        reasons = "; ".join(f"line {line}: {why}" if line else why for why, line in self.reasons.items())
        return f"{self.file.failed:,} of its {self.file.received:,} records fail ({reasons})"

    @property
    def report(self) -> FileReport:
        texts = self.file.shown, self.verdict.why
        file, why = map(without_partition_values, texts) if self.file.is_masked else texts
        return FileReport(file, self.verdict.fate, why, self.tally.counts, self.verdict.detail)


def verdict_without_ledger(file: SourceFile) -> Verdict:
    """Judges a file for an output that keeps no ledger of files."""
    if file.same_as:
        return Verdict("skipped", f"it holds the same as {file.same_as}, which has been read")
    if file.has_changed:
        return Verdict(
            "loaded", "it has changed, and the output also keeps the events of its earlier version"
        )
    return LOADED
