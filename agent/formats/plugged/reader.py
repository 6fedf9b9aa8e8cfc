"""The reader of a user's format."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any, cast

from agent.errors import Misfit
from agent.formats.plugged.blocks import Block, Cutter, Kind
from agent.formats.reader import LineReader, Records
from agent.formats.text import Decoder
from agent.limits import Limits
from agent.plugins import Registry
from agent.plugins.blame import FAULTS, as_misfit, class_name, in_this_process
from agent.sdk import LineFormat, RecordFormat
from agent.values import jsontext
from agent.values.jsontext import Event
from agent.values.plain import plain

_NO_HEADER = Misfit.without_values("the record stands under no header")
_NO_FOOTER = Misfit.without_values("the header has no footer, so some of its records may be missing")
_FAULTS = {
    Kind.CUT_SHORT: "starts a record that has no end",
    Kind.STRAY: "starts no record, and is part of none",
    Kind.FOOTER: "starts a footer, and no header has come",
}


@dataclass
class _Section:
    """A header and its records so far."""

    fields: Event | Misfit
    text: str = ""
    line: int | None = None
    records: list[Any] = field(default_factory=list)
    """The records are kept only for a footer's check."""
    size: int = 0
    is_sound: bool = True


def misfit_opening(name: str) -> str:
    """The words in the reason for each record that the format's own code has failed."""
    return f"it does not fit the format {name}"


class PluggedReader(LineReader):
    """A record's raw text and that of its header are all that it takes to read the record again."""

    def __init__(
        self, plugin: LineFormat | RecordFormat, registry: Registry, decoder: Decoder, limits: Limits
    ) -> None:
        super().__init__(decoder, limits)
        self._plugin, self._registry, self._cutter = plugin, registry, Cutter(plugin)
        self.line_end = plugin.line_end
        self._has_headers = getattr(plugin, "header_start", None) is not None
        check = getattr(type(plugin), "check_footer", RecordFormat.check_footer)
        self.checks_footers = check is not RecordFormat.check_footer
        """Whether the format defines `check_footer`. It is turned off for records that are read again alone."""
        self._section, self._awaits_a_header = self._no_section(), self._has_headers

    def take(self, lines: list[str], ends: list[str], out: Records, final: bool) -> int:
        self._registry.announce(f"the format {class_name(type(self._plugin))}")
        for block in self._blocks(lines, final):
            self._take_block(block, out)
        if final:
            self._fail_if_footer_is_missing(out)
        self._registry.announce("")
        if held := self._cutter.open:
            self.limits.check("max_body", held.size, f"The record at line {held.number}")
        return len(lines)

    def release(self, out: Records) -> None:
        """A pause ends no record: further lines may belong to it, and would change its event."""

    def _blocks(self, lines: list[str], final: bool) -> Iterator[Block]:
        for number, line in enumerate(lines, start=self.number):
            yield from self._cutter.take(line, number)
        if final:
            yield from self._cutter.finish()

    def _take_block(self, block: Block, out: Records) -> None:
        text = (self.line_end or "\n").join(block.lines)
        if block.kind is Kind.RECORD:
            self._take_record(block, text, out)
        elif block.kind is Kind.HEADER:
            self._take_header(block, text, out)
        elif block.kind is Kind.FOOTER and not self._awaits_a_header:
            self._take_footer(block, text, out)
        elif block.kind in _FAULTS:
            out.fail_at_line(block.number, text, _FAULTS[block.kind])
            self._section.is_sound = False
            if block.kind is Kind.STRAY and self._has_headers:  # the lines may be a damaged header
                self._end_section(out)
        else:
            out.put_aside(block.number, text, block.kind.value)

    def _no_section(self) -> _Section:
        return _Section(_NO_HEADER if self._has_headers else {})

    def _end_section(self, out: Records) -> None:
        self._section = self._no_section()
        if self.header:
            self.declare("", out)

    def _fail_if_footer_is_missing(self, out: Records) -> None:
        section = self._section
        if self.checks_footers and section.line and not isinstance(section.fields, Misfit):
            self._end_section(out)  # or a replay would take the failure for its own header, and drop it
            out.fail(section.text, _NO_FOOTER, line=section.line)

    def _take_header(self, block: Block, text: str, out: Records) -> None:
        assert isinstance(self._plugin, RecordFormat)
        self._fail_if_footer_is_missing(out)
        garbled = self.decoder.fault(text)
        fields = garbled or self._called(self._plugin.read_header, block.lines)
        if isinstance(fields, Misfit):
            fields = fields.after("the header cannot be read: ")
        self._section, self._awaits_a_header = _Section(fields, text, block.number), False
        self.declare("" if garbled else text, out)
        if isinstance(fields, Misfit):
            out.fail(text, fields, line=block.number)

    def _take_footer(self, block: Block, text: str, out: Records) -> None:
        """A footer is not checked if a record above it has failed, as its totals are then bound to differ."""
        plugin, section, verdict = self._plugin, self._section, None
        if self.checks_footers and section.is_sound and not isinstance(header := section.fields, Misfit):

            def check(lines: list[str]) -> Event | None:
                answer = cast(RecordFormat, plugin).check_footer(lines, dict(header), section.records)
                return None if answer is False else {}

            verdict = self._called(check, block.lines)
        if isinstance(verdict, Misfit):
            out.fail(text, verdict.after("the footer is at fault: "), line=block.number)
        else:
            out.put_aside(block.number, text, Kind.FOOTER.value)
        self._end_section(out)

    def _take_record(self, block: Block, text: str, out: Records) -> None:
        section = self._section
        fields = self._fields_of(block, text)
        event = fields if isinstance(fields, Misfit) else self._as_event(fields)
        if isinstance(event, Misfit):
            out.fail(text, event, line=block.number)
            section.is_sound = False
            return
        out.add(text, event, block.number)
        if self.checks_footers:
            section.records.append(fields)
            section.size += block.size
            self.limits.check(
                "max_body", section.size, f"What stands above line {block.number} with no footer"
            )

    def _fields_of(self, block: Block, text: str) -> Event | Misfit:
        plugin, header = self._plugin, self._section.fields
        if isinstance(header, Misfit):
            return header
        if self.skimming and not self.checks_footers:
            return {}
        if isinstance(plugin, LineFormat):
            return self._called(plugin.read, text)
        return self._called(lambda lines: plugin.read(lines, dict(header)), block.lines)

    def _called(self, read: Callable[[Any], Any], given: Any) -> Event | Misfit:
        opening = misfit_opening(self._plugin.name)
        try:
            fields = in_this_process(read, given)
        except FAULTS as error:
            return as_misfit(error, type(self._plugin).__module__).after(f"{opening}: ")
        if isinstance(fields, Mapping):
            return dict(fields)
        if fields is None:
            return Misfit.without_values(opening)
        return Misfit.without_values(f"{opening}: its code gave a {type(fields).__name__}, and not a dict")

    def _as_event(self, fields: Event) -> Event | Misfit:
        """Pass the fields through JSON, so that their numbers have the types that any other reader's have."""
        try:
            event: Event = jsontext.decode(jsontext.encode(plain(fields)))
        except (*jsontext.ENCODE_ERRORS, Misfit) as error:
            return as_misfit(error, "agent.").after(f"{misfit_opening(self._plugin.name)}: ")
        if jsontext.depth_of(event) > self.limits.max_depth:
            return Misfit.without_values(
                f"the record is nested too deeply. {self.limits.describe('max_depth')}"
            )
        return event
