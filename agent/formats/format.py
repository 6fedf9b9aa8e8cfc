"""The contract that every format keeps. An instance of a format is a pipeline's `source`."""

import codecs
from abc import abstractmethod
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import Annotated, Any, ClassVar, Literal, NamedTuple, Self

from pydantic import BaseModel, ConfigDict, field_validator
from pydantic import Field as Option

from agent.formats.reader import Reader, Records
from agent.formats.sample import Sample
from agent.formats.text import Decoder, is_text_encoding
from agent.limits import Limits
from agent.validation import DayZero, one_or_more
from agent.values.jsontext import Event

READINGS_TO_SETTLE = 2

CouldWin = Callable[[float], bool]
"""Whether a reading of this simplicity could still come close to the best so far, and so is worth working out."""


class SourceQuestion(NamedTuple):
    text: str
    choices: list[tuple[str, dict[str, Any]]]
    """Each label, with the keys that it gives. The first is what was taken."""


@dataclass(frozen=True)
class Choices:
    values: list[str]
    """Those that this file allows for a key."""
    chosen: str


@dataclass(frozen=True)
class Reading:
    """One way to read a sample."""

    source: "Format"
    simplicity: float = 1.0
    """From 0 to 1: how little it assumes, and how usual that is."""
    cells: Callable[[Event], Iterable[Any]] = dict.values
    """The values that a pipeline would make of an event. Raises `Misfit` if the pipeline would fail it."""
    warnings: tuple[str, ...] = ()
    questions: tuple[SourceQuestion, ...] = ()
    as_text: tuple[str, ...] = ()
    """The columns whose type the file gives, so that text in them is no number, and a number no time."""
    refines: tuple[str, ...] = ()
    """The formats whose records it reads too, and more. If it beats one of them, there is nothing to ask."""
    zone: str | None = None
    """The zone that the format gives to a record's date and time."""
    choices: Mapping[str, Choices] = field(default_factory=dict)
    """By key."""


class Format(BaseModel):
    """A format's fields are its keys. One that was given, even as null, is fixed; the others are detected."""

    model_config = ConfigDict(extra="forbid", frozen=True, defer_build=True)

    names: ClassVar[tuple[str, ...]]
    """What `format` may say."""
    title: ClassVar[str]
    """How a report's summary starts."""
    typed: ClassVar[bool] = False
    """Whether values come with types of their own, so that text is meant as text."""
    hand_made: ClassVar[bool] = False
    """Whether people write it, in their own country's notation."""
    cuttable: ClassVar[bool] = True
    """Whether its reader can be copied in mid-file, so that a cluster can share a file out."""
    cuts_records_up: ClassVar[bool] = False
    """Whether it writes a long record as several lines, which may then come as several messages."""
    signatures: ClassVar[tuple[bytes, ...]] = ()
    """The first bytes of a binary format. Such a file is only ever read whole."""
    announces_itself: ClassVar[bool] = False
    """Whether its syntax is unmistakable, so that a key meant for another format does not rule it out."""
    implied_by: ClassVar[tuple[str, ...]] = ()
    """The keys that tell its readings apart. To give one of them is to choose this format."""
    revisable: ClassVar[tuple[str, ...]] = ()
    """The keys that a revision may change, if the latest records can only be read that way."""
    gathered: ClassVar[dict[str, Callable[[Any, Any], Any]]] = {}
    """The keys of which one value can suit several files, each with how two values are made one."""
    line_field: ClassVar[str | None] = None
    """The field that holds the whole record, if the steps are left to take that apart."""
    message_field: ClassVar[str | None] = None
    """The field that holds a program's own log line, if the format is an envelope."""

    format: str = Option(title="Format", description="The kind of file.")
    encoding: str = Option(default="utf-8", title="Encoding", description="A Python codec name.")
    check_encoding: bool = Option(
        default=True, description="Whether records fail if they are surely in another legacy encoding."
    )
    aliases: dict[str, Annotated[list[str], one_or_more(str)]] = Option(
        default={}, description="For a field, the other names that it may come under."
    )
    changed_fields: Literal["error", "keep"] = Option(
        default="error",
        description="What becomes of a record that lacks a field of the sample and brings an unknown one.",
    )

    variants: list[dict[str, Any]] = Option(
        default=[],
        description="[Other ways](series.md#variants) in which a file may be written, as keys that differ.",
    )
    notations: dict[str, dict[str, Any]] = Option(
        default={},
        description="In a variant: for a field, the options that its `cast` or `timestamp` takes instead.",
    )

    @field_validator("encoding")
    @classmethod
    def _is_text_encoding(cls, name: str) -> str:
        if not is_text_encoding(name):
            raise ValueError(f"{name!r} is not a text encoding; try utf-8, utf-16 or cp1252")
        return name

    @classmethod
    @abstractmethod
    def propose(cls, sample: Sample, could_win: CouldWin) -> Iterator[Reading]:
        """The ways in which the sample could be of this format, the likeliest first."""

    @abstractmethod
    def reader(self, limits: Limits) -> Reader:
        """A reader for one input."""

    def settled(self, sample: Sample) -> Reading:
        """The closer look that only the winner gets: which of the sample's tables is meant, say."""
        return Reading(self)

    @classmethod
    def declared_encoding(cls, data: bytes) -> str | None:
        """The encoding that data in this format names for itself."""
        return None

    @classmethod
    def shortened(cls, pieces: Iterable[bytes], size: int) -> tuple[bytes, bool] | None:
        """For a binary format that can: a file of its first records, and whether those are all."""
        return None

    @classmethod
    def around(cls, sample: Sample, **detected: Any) -> Self:
        """A source with the keys that were given for the sample, and these for the others."""
        found: dict[str, Any] = {"format": cls.names[0]} | (
            {} if cls.signatures else {"encoding": sample.encoding}
        )
        given = {key: value for key, value in sample.given.items() if key in cls.model_fields}
        return cls.model_construct(**(found | detected | given))

    def filled(self, **detected: Any) -> Self:
        """This source, with detected values for the keys that it does not have yet."""
        return self.model_construct(**(detected | self.keys))

    def allowing(self, shown: dict[str, Any], given: Collection[str]) -> Self:
        """This source, taking as normal what a reader found in the sample. It is itself if nothing changes."""
        changes = {
            key: value for key, value in shown.items() if key not in given and value != getattr(self, key)
        }
        fields = type(self).model_fields
        kept = {
            key: value
            for key, value in (self.keys | changes).items()
            if key not in changes or value != fields[key].default
        }
        return self.model_construct(**kept) if changes else self

    def proved_on(self, data: bytes, given: Collection[str], limits: Limits) -> Self:
        """The same, for a whole sample. What one key sets aside may change what the others need."""
        source = self
        for _ in range(READINGS_TO_SETTLE):
            reader = source.reader(limits)
            reader.skim(data, final=True)
            if (allowing := source.allowing(reader.shown, given)) is source:
                break
            source = allowing
        return source

    @property
    def keys(self) -> dict[str, Any]:
        """As a pipeline writes it."""
        return self.model_dump(exclude_unset=True)

    @property
    def field_names(self) -> list[str] | None:
        """The fields of every record, if the source says."""
        return None

    @property
    def day_zero(self) -> DayZero:
        """The year from which the serial days in its data count."""
        return 1900

    def in_charset(self, charset: str | None) -> Self:
        """This source, for data that is known to be in that encoding."""
        is_own = charset is None or self.signatures or codecs.lookup(self.encoding).name == charset
        return self if is_own else self.model_copy(update={"encoding": charset})

    def decoder(self) -> Decoder:
        return Decoder(self.encoding, self.check_encoding)

    def describe(self) -> str:
        return f"{self.title} in {self.encoding}"

    def read(self, data: bytes, limits: Limits) -> Iterator[Records]:
        return self.reader(limits).feed(data, final=True)

    def shown(self, given: Any) -> Any:
        """A record that was read but failed later, as its error gives it back."""
        return given

    def read_again(self, header: str | None, texts: list[str], limits: Limits) -> Iterable[Records]:
        """Records from the `input` of their errors, and the header that they stood under."""
        data = "\n".join([header, *texts] if header else texts).encode(errors="surrogateescape")
        return self.without_title().model_copy(update={"encoding": "utf-8"}).read(data, limits)

    def is_plain_record(self, text: str) -> bool:
        """Whether this message can be given to `read_each`, which is far quicker than a reader for each."""
        return False

    def read_each(self, texts: list[str], limits: Limits) -> Records:
        """One record of each text."""
        raise NotImplementedError

    def without_title(self) -> Self:
        """This source, for an input that is known to start with its header or its records."""
        return self


def union(one: list[Any], other: list[Any]) -> list[Any]:
    return [*one, *(item for item in other if item not in one)]
