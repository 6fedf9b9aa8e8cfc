"""The `source` of a pipeline: how bytes become records."""

import codecs
from typing import Annotated, Any, Literal

from pydantic import BaseModel, ConfigDict, Field, field_validator, model_validator

from agent.values.linepattern import compile_pattern

Format = Literal["delimited", "fixed", "xlsx", "json", "jsonl", "xml", "keyvalue", "w3c", "lines"]
Character = Annotated[str, Field(min_length=1, max_length=1, pattern=r"^[^\r\n]$")]
Marker = Annotated[str, Field(min_length=1, max_length=16, pattern=r"^[^\r\n]+$")]


class Source(BaseModel):
    """A key that was given, even as null, is fixed. When scrutinizing, the others are detected."""

    model_config = ConfigDict(extra="forbid", frozen=True)

    format: Format | None = Field(default=None, description="The kind of file.")
    encoding: str = Field(default="utf-8", description="A Python codec name.")
    delimiter: Marker | None = Field(default=",", description="What separates cells; null for one column.")
    quote: Character | None = Field(
        default='"', description="What encloses a cell. Doubled, it stands for itself."
    )
    escape: Character | None = Field(
        default=None, description="Makes the next quote, delimiter or escape plain text."
    )
    trim: bool = Field(default=False, description="Whether blanks around a delimiter are padding.")
    comment: Marker | None = Field(default=None, description="What starts a comment line.")
    widths: list[Annotated[int, Field(gt=0)]] | None = Field(
        default=None,
        min_length=1,
        description="Characters in each fixed column; the last runs to the end of the line.",
    )
    aligned: bool = Field(
        default=False, description="Whether blanks part the fixed columns, so that they may be measured anew."
    )
    sheet: str | None = Field(default=None, description="The worksheet; by default the first with data.")
    skip_rows: int = Field(
        default=0, ge=0, le=100_000, description="Lines above the table, blank ones included."
    )
    titled: bool = Field(
        default=False,
        description="With no header: whether `skip_rows` is a title, which is found anew in each file.",
    )
    header_rows: int = Field(default=1, ge=0, le=20, description="Rows that make up the header.")
    columns: list[str] | None = Field(
        default=None,
        min_length=1,
        description="The columns' names. With them, the header is found by name wherever it stands.",
    )
    long_rows: Literal["error", "keep"] = Field(
        default="error", description="What becomes of a row with too many cells."
    )
    record_path: list[str] | None = Field(
        default=None, description="The JSON keys or XML elements that lead to the records."
    )
    wrap: str | None = Field(default=None, description="The field for JSON records that are not objects.")
    lists: list[str] | None = Field(default=None, description="XML elements that are always lists, as `a/b`.")
    record_start: str | None = Field(
        default=None, description="The pattern that starts a log record. Other lines join the record above."
    )

    @field_validator("encoding")
    @classmethod
    def _is_text_encoding(cls, name: str) -> str:
        try:
            codec = codecs.lookup(name).name
            b"a\0\0\0".decode(codec, "surrogateescape")
        except (LookupError, ValueError):
            codec = ""
        if not codec or "escape" in codec or codec in ("idna", "punycode", "utf-7"):
            raise ValueError(f"{name!r} is not a text encoding; try utf-8, utf-16 or cp1252")
        return name

    @field_validator("record_start")
    @classmethod
    def _is_pattern(cls, text: str | None) -> str | None:
        if text is not None:
            compile_pattern(text)
        return text

    @field_validator("columns")
    @classmethod
    def _are_distinct(cls, names: list[str] | None) -> list[str] | None:
        if names and len(set(names)) < len(names):
            raise ValueError("each column needs a name of its own")
        return names

    @model_validator(mode="after")
    def _marks_differ(self) -> "Source":
        if self.delimiter and any(mark and mark in self.delimiter for mark in (self.quote, self.escape)):
            raise ValueError("the delimiter must not hold the quote or the escape")
        return self

    @property
    def given(self) -> dict[str, Any]:
        return self.model_dump(exclude_unset=True)

    @property
    def textual(self) -> bool:
        """Whether values arrive as text with no type of their own."""
        return self.format not in ("json", "jsonl", None)

    @property
    def tabular(self) -> bool:
        """Whether it is a table of rows, which may have a title and a header."""
        return self.format in ("delimited", "fixed", "xlsx")

    def filled(self, **detected: Any) -> "Source":
        """This source, with detected values for the keys that were not given."""
        return Source.model_construct(**(detected | self.given))
