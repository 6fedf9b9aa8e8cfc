"""The contract that every format keeps. An instance of a format is a pipeline's `source`."""

import codecs
from abc import abstractmethod
from codecs import BOM_UTF8
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import Annotated, Any, ClassVar, Literal, NamedTuple, Self

from pydantic import BaseModel, ConfigDict, field_validator
from pydantic import Field as Option

from agent.formats.reader import Reader, Records
from agent.formats.sample import Sample
from agent.formats.text import Decoder, is_text_encoding
from agent.limits import Limits
from agent.sdk import FileFormat
from agent.validation import one_or_more
from agent.values.jsontext import Event

CouldWin = Callable[[float], bool]
"""Whether a reading that scores this at best could still come close to the best so far, and so is worth working out."""


class SourceQuestion(NamedTuple):
    """A question to the user about how the sample is to be read."""

    text: str
    choices: list[tuple[str, dict[str, Any]]]
    """Each answer's label, with the source keys that the answer sets. The first answer is the one in use."""


@dataclass(frozen=True)
class Choices:
    """The values that one file allows for a source key, such as the names of a workbook's sheets."""

    values: list[str]
    chosen: str


@dataclass(frozen=True)
class Reading:
    """One way to read a sample."""

    source: "Format"
    simplicity: float = 1.0
    """How far the data names its own fields, so that nothing need be assumed, from 0 to 1."""
    separation: float = 1.0
    """How plainly the data sets its values apart, from 0 to 1."""
    cells: Callable[[Event], Iterable[Any]] = dict.values
    """The values that a pipeline would make of an event. Raises `Misfit` if the pipeline would fail it."""
    warnings: tuple[str, ...] = ()
    questions: tuple[SourceQuestion, ...] = ()
    as_text: tuple[str, ...] = ()
    """The columns whose type the file declares, so that their text is not read as numbers, nor numbers as times."""
    refines: tuple[str, ...] = ()
    """The formats whose records this reading also reads. If it beats one of them, there is nothing to ask."""
    zone: str | None = None
    """The zone that the format gives to a record's date and time."""
    choices: Mapping[str, Choices] = field(default_factory=dict)
    """The values to choose from, by source key."""
    is_declared: bool = False
    """Whether a user's format has cut the records, so that only failed records count against the reading."""


class Format(BaseModel, FileFormat):
    """A format's fields are its keys. A key that was given, even as null, is fixed; the others are detected.

    A format that can do more than the others also derives from a class in `abilities.py`.
    """

    model_config = ConfigDict(extra="forbid", frozen=True, defer_build=True)

    names: ClassVar[tuple[str, ...]]
    """The values of the key `format` that choose this class."""
    title: ClassVar[str]
    """How a report's summary starts."""
    typed: ClassVar[bool] = False
    """Whether values come with types of their own, so that text is meant as text."""
    announces_itself: ClassVar[bool] = False
    """Whether the format's syntax is unmistakable, so that a key meant for another format does not rule it out."""

    format: str = Option(title="Format", description="The kind of file.")
    encoding: str = Option(default="utf-8", title="Encoding", description="A Python codec name.")
    check_encoding: bool = Option(
        default=True, description="Whether a record fails if it is clearly in another legacy encoding."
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
    partitions: list[str] = Option(
        default=[], description="Fields whose values are in the file's path, as in `country=DE/`."
    )
    skip_files: Annotated[list[str], one_or_more(str)] = Option(
        default=[], description="Patterns for the names of files that hold no records, such as `README*`."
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
        """Take the closer look that only the winning reading gets, such as for which of several tables is meant."""
        return Reading(self)

    @classmethod
    def around(cls, sample: Sample, **detected: Any) -> Self:
        """A source with the keys that the user gave for the sample, and the detected values for the other keys."""
        found: dict[str, Any] = {"format": cls.names[0]}
        found |= {"encoding": sample.encoding} if sample.encoding else {}  # a binary sample has none
        given = {key: value for key, value in sample.given.items() if key in cls.model_fields}
        return cls.model_construct(**(found | detected | given))

    def filled(self, **detected: Any) -> Self:
        """This source, with detected values for the keys that it does not have yet."""
        return self.model_construct(**(detected | self.keys))

    @property
    def keys(self) -> dict[str, Any]:
        """The keys that are set, as a pipeline writes them."""
        return self.model_dump(exclude_unset=True)

    @property
    def field_names(self) -> list[str] | None:
        """The fields of every record, if the source declares them."""
        return None

    def in_charset(self, charset: str | None) -> Self:
        """This source, for data that is known to be in that encoding."""
        is_own = charset is None or codecs.lookup(self.encoding).name == charset
        return self if is_own else self.model_copy(update={"encoding": charset})

    def decoder(self) -> Decoder:
        return Decoder(self.encoding, self.check_encoding)

    def describe(self) -> str:
        return f"{self.title} in {self.encoding}"

    def read(self, data: bytes, limits: Limits) -> Iterator[Records]:
        return self.reader(limits).feed(data, final=True)

    def shown(self, given: Any) -> Any:
        """The `input` that an error gives back for a record that was read, but failed in a step."""
        return given

    def read_again(self, header: str | None, texts: list[str], limits: Limits) -> Iterable[Records]:
        """Read records from the `input` of their errors, under the header that they stood under."""
        data = "\n".join([header, *texts] if header else texts).encode(errors="surrogateescape")
        # These bytes are part of a record here, and a reader would take them off the start of a file.
        if data.startswith((BOM_UTF8, b"\0")):
            data = BOM_UTF8 + data
        return self.in_charset("utf-8").read(data, limits)
