"""The reader of a user's format."""

from collections.abc import Callable, Iterator, Mapping
from typing import Any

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

_FAULTS = {
    Kind.CUT_SHORT: "starts a record that has no end",
    Kind.STRAY: "starts no record, and is part of none",
}


class PluggedReader(LineReader):
    """A record's raw text and that of its header are all that it takes to read the record again."""

    def __init__(
        self, plugin: LineFormat | RecordFormat, registry: Registry, decoder: Decoder, limits: Limits
    ) -> None:
        super().__init__(decoder, limits)
        self._plugin, self._registry, self._cutter = plugin, registry, Cutter(plugin)
        self.line_end = plugin.line_end
        self._header_fields: Event | Misfit = {}
        self._leave_header()

    def take(self, lines: list[str], ends: list[str], out: Records, final: bool) -> int:
        self._registry.announce(f"the format {class_name(type(self._plugin))}")
        for block in self._blocks(lines, final):
            self._take_block(block, out)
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
            self.declare(text, out)
            self._header_fields = self._read_header(block.lines)
            if isinstance(self._header_fields, Misfit):
                out.fail(text, self._header_fields, line=block.number)
        elif block.kind in _FAULTS:
            out.fail(text, Misfit.of_line(block.number, _FAULTS[block.kind]), line=block.number)
        else:
            out.put_aside(block.number, text, block.kind.value)
            if block.kind is Kind.FOOTER and self.header:
                self.declare("", out)
                self._leave_header()

    def _leave_header(self) -> None:
        if isinstance(self._plugin, RecordFormat) and self._plugin.header_start is not None:
            self._header_fields = Misfit.without_values("the record stands under no header")

    def _read_header(self, lines: list[str]) -> Event | Misfit:
        assert isinstance(self._plugin, RecordFormat)
        fields = self._called(self._plugin.read_header, lines, dict)
        return fields.after("the header cannot be read: ") if isinstance(fields, Misfit) else fields

    def _take_record(self, block: Block, text: str, out: Records) -> None:
        plugin, header = self._plugin, self._header_fields
        if isinstance(header, Misfit) or self.skimming:
            event = header
        elif isinstance(plugin, LineFormat):
            event = self._called(plugin.read, text, self._as_event)
        else:
            event = self._called(lambda lines: plugin.read(lines, dict(header)), block.lines, self._as_event)
        if isinstance(event, Misfit):
            out.fail(text, event, line=block.number)
        else:
            out.add(text, event, block.number)

    def _called(
        self, read: Callable[[Any], Any], given: Any, convert: Callable[[Any], Event]
    ) -> Event | Misfit:
        name = self._plugin.name
        try:
            fields = in_this_process(read, given)
            if fields is None:
                return Misfit.without_values(f"it does not fit the format {name}")
            if not isinstance(fields, Mapping):
                return Misfit.without_values(
                    f"the format {name} gave a {type(fields).__name__}, and not a dict"
                )
            return convert(fields)
        except FAULTS as error:
            return as_misfit(error, type(self._plugin).__module__)

    def _as_event(self, fields: Mapping[str, Any]) -> Event:
        """By way of JSON, so that its numbers have the types that any other reader's have."""
        event: Event = jsontext.decode(jsontext.encode(plain(fields)))
        if jsontext.depth_of(event) > self.limits.max_depth:
            raise Misfit.without_values(
                f"the record is nested too deeply. {self.limits.describe('max_depth')}"
            )
        return event
