"""What only some formats can do. Other code asks whether a source has an ability, and never which format it is."""

from abc import abstractmethod
from collections.abc import Callable, Iterable
from typing import Any, ClassVar, Self

from agent.formats.format import Format
from agent.formats.reader import Records
from agent.limits import Limits
from agent.validation import DayZero


class Uncuttable(Format):
    """A format whose reader cannot be copied in mid-file, so that a cluster cannot share a file out."""


class Binary(Uncuttable):
    """A format whose files are only ever read whole."""

    signatures: ClassVar[tuple[bytes, ...]]
    """The bytes that a file may start with."""

    @classmethod
    def shortened(cls, pieces: Iterable[bytes], size: int) -> tuple[bytes, bool] | None:
        """A smaller file of the first records, and whether those are all. None if the format cannot be shortened."""
        return None

    def in_charset(self, charset: str | None) -> Self:
        return self


class Unmistakable(Format):
    """A format of text that shows in its first characters, so that no other need be tried."""

    @classmethod
    @abstractmethod
    def opens(cls, text: str) -> bool:
        """Whether the text starts as a file of this format does."""


class HandMade(Format):
    """A format that people write by hand, with numbers and dates in their own country's notation."""

    @property
    def day_zero(self) -> DayZero:
        """The year from which the serial days in the data count."""
        return 1900


class HasTitle(Format):
    """A format whose files may have lines above their records."""

    @abstractmethod
    def without_title(self) -> Self:
        """This source, for an input that is known to start with its header or its records."""

    def read_again(self, header: str | None, texts: list[str], limits: Limits) -> Iterable[Records]:
        return Format.read_again(self.without_title(), header, texts, limits)


class ImpliedByKeys(Format):
    """A format that the user can choose by giving one of its keys, as `delimiter` chooses `delimited`."""

    implied_by: ClassVar[tuple[str, ...]]


class Revisable(Format):
    """A format with keys that drift may change, if the latest records can only be read that way."""

    revisable: ClassVar[tuple[str, ...]]


class Mendable(Format):
    """A format whose code may have been mended since it failed a record, although its keys are the same."""

    @abstractmethod
    def is_fault_of_its_code(self, message: str) -> bool:
        """Whether a failure with this message came from the format's own code."""


class JoinsKeys(Format):
    """A format with keys of which one value can suit all the files of a series."""

    gathered: ClassVar[dict[str, Callable[[Any, Any], Any]]]
    """For each such key, the function that merges two files' values."""


class WholeLines(Format):
    """A format that leaves it to the steps to take each record apart."""

    line_field: ClassVar[str]
    """The field that holds the whole record."""


class Envelope(Format):
    """A format that wraps a program's own lines, and writes a long one as several."""

    message_field: ClassVar[str]
    """The field that holds the program's line."""


class ReadsMessages(Format):
    """A format that can read many messages at once, which is far quicker than a reader for each."""

    @abstractmethod
    def is_plain_record(self, text: str) -> bool:
        """Whether this message can be given to `read_each`."""

    @abstractmethod
    def read_each(self, texts: list[str], limits: Limits) -> Records:
        """Read each text as one record."""


def union(one: list[Any], other: list[Any]) -> list[Any]:
    return [*one, *(item for item in other if item not in one)]
