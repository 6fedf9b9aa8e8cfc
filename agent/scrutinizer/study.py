"""One column: its type, its profile, and what is known of it so far."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from dataclasses import field as attribute
from decimal import Decimal
from itertools import islice
from typing import Any

from agent.errors import AgentError, Misfit
from agent.pipeline.fields import Key, path_text
from agent.scrutinizer.numeric import read_booleans, read_numbers
from agent.scrutinizer.options import Answers
from agent.scrutinizer.profile import clipped, statistics
from agent.scrutinizer.reading import PROBE, Reading
from agent.scrutinizer.report import ColumnReport, Suggestion
from agent.scrutinizer.temporal import read_times
from agent.sdk import Column, Recognizer
from agent.values.booleans import read_boolean
from agent.values.calendars import LANGUAGES
from agent.values.jsontext import as_text, type_name
from agent.values.nulls import is_null_marker
from agent.values.numbers import is_number
from agent.values.words import spread

TIMES = ("date", "time", "timestamp")
NUMBERS = ("integer", "decimal")

_SAMPLE = 60  # distinct values that recognizers see
_MISFITS_SHOWN = 20


@dataclass(eq=False)
class Study:
    keys: tuple[Key, ...]
    view: Column
    answers: Answers
    textual: bool
    """Whether text here may stand for numbers, as it does in a CSV file and does not in JSON."""
    report: ColumnReport = attribute(init=False)
    reading: Reading | None = None
    """How its values could be converted, without the values themselves."""
    weights: list[int] = attribute(default_factory=list)
    """How often each of `view.cells` occurs."""
    numbers: dict[str, Any] = attribute(default_factory=dict)
    shape: dict[str, Any] = attribute(default_factory=dict)
    meaning: Recognizer | None = None
    parts: list["Study"] = attribute(default_factory=list)
    unpacking: Suggestion | None = None
    unpacked_from: list["Study"] = attribute(default_factory=list)
    lone_point: bool = False
    """Whether the only doubt is if the point in values like 1.250 is a decimal point."""

    @property
    def field(self) -> str:
        return path_text(self.keys)

    def examine(self, rows: Sequence[int], values: list[Any], total: int, as_written: bool = False) -> None:
        """`values` leaves out nulls; `total` is how many there would be with them."""
        kinds = Counter({type_name(kind): 0 for kind in set(map(type, values))})
        if len(kinds) > 1:
            kinds = Counter(map(type_name, map(type, values)))
        held = (
            "decimal"
            if set(kinds) == set(NUMBERS)
            else next(iter(kinds), "empty")
            if len(kinds) < 2
            else "mixed"
        )
        texts = values if held == "text" else list(map(as_text, values))
        counts = Counter(texts)
        for blank in ["", *filter(str.isspace, counts)]:
            del counts[blank]
        probe = [text for text in spread(list(counts), PROBE) if not is_null_marker(text)]
        try:
            reading = Reading("text") if as_written else self._read(counts, probe, held, values, texts)
        except Misfit as misfit:
            raise AgentError(f"column {self.field}: {misfit}.") from None
        self._describe(reading, rows, texts, counts, total)
        nulls = round(1 - len(values) / total, 2) if total else 0
        self.shape = (
            {"type": held}
            | ({"nulls": nulls} if nulls else {})
            | ({"long": True} if _is_long(reading) else {})
        )
        if not self.textual and reading.type not in TIMES and held == "text" and not self.answers.type:
            self.report.type = self.view.type = "text"  # a quoted number stays text
        reading.values = {}
        self.reading = (
            reading
            if reading.type not in ("text", "empty", "object", "list")
            and (held in ("text", "mixed") or reading.type in TIMES)
            else None
        )
        if self.answers.type and self.reading is None and self.answers.type != held:
            self.reading = Reading(self.answers.type)

    def _read(
        self, counts: Counter[str], probe: list[str], held: str, values: list[Any], texts: list[str]
    ) -> Reading:
        answers, wanted = self.answers, self.answers.type
        if answers.language and answers.language not in LANGUAGES:
            raise Misfit(f"language must be one of {', '.join(LANGUAGES)}")
        if not counts:
            return Reading(wanted if wanted and wanted not in TIMES else "empty")
        if wanted == "text" or not probe:
            return Reading("text")
        if wanted == "boolean":
            return Reading(wanted).take(
                counts, lambda text: text == "1" if text in ("0", "1") else read_boolean(text)
            )
        told_time = wanted in TIMES or answers.format
        if told_time or (wanted is None and held not in ("object", "list", "boolean")):
            times = read_times(counts, probe, self.view, answers)
            if times and (told_time or times.holds_for(counts)):
                return times
            if told_time:
                raise Misfit(
                    f"no date or time format can be seen; give one, as in format.{self.field}=%d/%m/%Y"
                )
        if (
            held == "mixed"
            and self.textual
            and (typed_in := _with_typed_in(values, texts, self.view, answers))
        ):
            return typed_in if typed_in.holds_for(counts) else Reading("text")
        if held != "text" and not wanted:
            return _as_typed(values, texts, counts)
        numbers = read_numbers(counts, probe, self.view, answers)
        if numbers and wanted:
            numbers.type = wanted
            return numbers
        booleans = None if numbers else read_booleans(counts, probe)
        return next(
            (each for each in (numbers, booleans) if each and each.holds_for(counts)), Reading("text")
        )

    def _describe(
        self, reading: Reading, rows: Sequence[int], texts: list[str], counts: Counter[str], total: int
    ) -> None:
        for marker in reading.nulls:
            del counts[marker]
        settled = reading.type != "text" and reading.doubt is None
        profile = statistics(texts, counts, reading.values if settled else None, reading.type, total)
        misfits = set(reading.misfits)
        found = (
            {"row": row, "value": clipped(text)}
            for row, text in zip(rows, texts, strict=True)
            if text in misfits
        )
        self.report = ColumnReport.model_construct(
            **dict(profile),
            name=str(self.keys[-1] if self.keys[-1] is not None else "[*]"),
            field=self.field,
            header=self.view.header,
            type=reading.type,
            format=reading.format,
            assumption=reading.assumption,
            misfit_count=reading.misfit_count(counts),
            misfits=list(islice(found, _MISFITS_SHOWN)) if misfits else [],
        )
        sample = spread(list(counts), _SAMPLE) if reading.type not in ("object", "list") else []
        self.view.type, self.view.cells = reading.type, [text.strip() for text in sample]
        self.weights = [counts[text] for text in sample]
        if reading.type in NUMBERS or (reading.type == "text" and not self.textual):
            self.numbers = {text.strip(): reading.values[text] for text in sample if text in reading.values}
            self.view.numbers = list(self.numbers.values())
        self.lone_point = (
            bool(reading.doubt)
            and reading.type == "decimal"
            and not reading.options.keys() & {"decimal", "group"}
        )


def _as_typed(values: list[Any], texts: list[str], counts: Counter[str]) -> Reading:
    """Values that came with a type keep it. The column's type is what nearly all of them are."""
    kinds = Counter(map(type, values))
    names: Counter[str] = Counter()
    for kind, seen in kinds.items():
        names["integer" if type_name(kind) == "decimal" else type_name(kind)] += seen
    usual = names.most_common(1)[0][0]
    reading = Reading("decimal" if usual == "integer" and kinds.keys() & {float, Decimal} else usual)
    fitting = {kind for kind in kinds if type_name(kind) in (usual, reading.type)}
    for value, text in zip(values, texts, strict=True):
        if type(value) in fitting:
            reading.values[text] = value
    for text in counts.keys() - reading.values.keys():
        reading.reject(text)
    if usual in ("object", "list"):
        reading.values = {}
        return reading if names[usual] >= len(values) / 2 else Reading("text")
    return reading if usual != "text" and reading.holds_for(counts) else Reading("text")


def _with_typed_in(values: list[Any], texts: list[str], view: Column, answers: Answers) -> Reading | None:
    """A spreadsheet's column of numbers, some of which were typed in as text."""
    numbers = {text: value for value, text in zip(values, texts, strict=True) if is_number(value)}
    written = Counter(text for text in texts if text not in numbers)
    probe = spread(list(written), PROBE)
    reading = read_numbers(written, probe, view, answers) if numbers else None
    if reading:
        reading.values |= numbers
        if set(map(type, numbers.values())) != {int}:
            reading.type = "decimal"
    return reading


def _is_long(reading: Reading) -> bool:
    values = reading.values.values()
    if reading.type in NUMBERS and values:
        largest = 2**63 if reading.type == "integer" else 2**53
        kinds = set(map(type, values))
        return Decimal in kinds or (
            int in kinds and any(type(v) is int and abs(v) >= largest for v in (min(values), max(values)))
        )
    return reading.type in TIMES and any(
        "." in iso and iso.partition(".")[2][:7].isdigit() and len(iso.partition(".")[2]) > 6
        for iso in spread(list(values), PROBE)
    )
