"""What container runtimes write: each line of a program's output in an envelope, and a long line in several."""

import re
from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from agent.errors import Misfit, attempt
from agent.formats.abilities import Envelope
from agent.formats.format import CouldWin, Reading
from agent.formats.reader import LineReader, Records
from agent.formats.sample import Sample
from agent.limits import Limits
from agent.values import jsontext
from agent.values.jsontext import Event
from agent.values.messages.continuation import RECORD, is_surely_of_a_trace
from agent.values.names.words import spread
from agent.values.text.linepattern import without_colours
from agent.values.text.syntax import ISO_CLOCK, ISO_DATE, ISO_OFFSET

_CRI = re.compile(rf"({ISO_DATE}T{ISO_CLOCK}(?:{ISO_OFFSET})) (stdout|stderr) ([PF])(?::\S*)?(?: (.*))?")
_LINES_SEEN, _SHARE = 24, 0.7
_DOCKERS_PART = 16_000  # bytes; Docker cuts longer lines at 16 KiB
_LINES_WAITED = 1000  # lines of the other stream, after which a record is taken to be over
_CUT_OFF = (
    "is part of a longer one, whose end did not come. "
    "If the next input has the end, its event will lack this part"
)


class _Line(NamedTuple):
    event: Event
    text: str
    """The program's text, with its line break if this is the last part of a line."""


class Cri(Envelope):
    """[Kubernetes' container logs](logs.md#envelopes), as `timestamp`, `stream` and `message`."""

    names = ("cri",)
    title = "A container's log"
    announces_itself = True
    message_field = "message"

    @classmethod
    def propose(cls, sample: Sample, could_win: CouldWin) -> Iterator[Reading]:
        lines = spread(sample.filled, _LINES_SEEN)
        parts = [attempt(cls.unwrapped, line) for line in lines]
        texts = [each.text for each in parts if each is not Misfit]
        ends_a_line = any(text.endswith("\n") for text in texts)
        if sample.insisted or (ends_a_line and len(texts) >= _SHARE * len(lines)):
            yield Reading(cls.around(sample), cells=lambda event: [event], refines=("jsonl", "json", "lines"))

    @staticmethod
    def unwrapped(line: str) -> _Line:
        if not (match := _CRI.fullmatch(line)):
            raise Misfit.without_values("it has no time, stream and tag as CRI writes them")
        return _Line({"timestamp": match[1], "stream": match[2]}, (match[4] or "") + "\n" * (match[3] == "F"))

    def is_cut_off(self, last_part: str) -> bool:
        return not last_part.endswith("\n")

    def with_text(self, event: Event, text: str) -> Event:
        return event | {"message": text.rstrip("\n")}

    def reader(self, limits: Limits) -> LineReader:
        return _Reader(self, limits)


class Docker(Cri):
    """Docker's JSON log files, with their own keys. Parts and traces are joined in `log`."""

    names = ("docker",)
    typed = True
    message_field = "log"

    @staticmethod
    def unwrapped(line: str) -> _Line:
        event: Any = attempt(jsontext.decode_whole, line) if line.startswith("{") else None
        has_its_keys = isinstance(event, dict) and event.keys() - {"attrs"} == {"log", "stream", "time"}
        if not (has_its_keys and isinstance(event["log"], str) and event["stream"] in ("stdout", "stderr")):
            raise Misfit.without_values(
                "it is not a JSON object of log, stream and time, as Docker writes them"
            )
        return _Line(event, event["log"])

    def is_cut_off(self, last_part: str) -> bool:
        """A program's last words need no line break."""
        return super().is_cut_off(last_part) and len(last_part.encode()) >= _DOCKERS_PART

    def with_text(self, event: Event, text: str) -> Event:
        return event | {"log": text}


@dataclass(eq=False)
class _Record:
    event: Event
    """The envelope's fields on the record's first line."""
    first: int
    last: int
    """`first` and `last` are the numbers of the record's first line and its last."""
    inputs: list[str] = field(default_factory=list)
    texts: list[str] = field(default_factory=list)
    fault: Misfit | None = None

    def is_continued_by(self, other: "_Record") -> bool:
        line = without_colours(other.texts[0]).rstrip("\r\n")
        return is_surely_of_a_trace(line, self.texts[-1]) and not RECORD.match(line.lstrip())


class _Reader(LineReader):
    """Records come out in the order in which they began."""

    def __init__(self, source: Cri, limits: Limits) -> None:
        super().__init__(source.decoder(), limits)
        self._source, self._size = source, 0
        self._waiting: deque[_Record] = deque()
        self._unfinished: dict[str, _Record] = {}
        """Each stream's line whose end has not come."""
        self._broken: set[str] = set()
        """The streams whose next line will lack its start."""
        self._latest: dict[str, _Record] = {}
        """Each stream's record that a trace would join."""

    def take(self, lines: list[str], ends: list[str], out: Records, final: bool) -> int:
        for number, line in enumerate(lines, start=self.number):
            if line.strip():
                self._add(number, line)
                self._let_go(out, number - _LINES_WAITED)
        if final:
            self._let_go(out, self.number + len(lines))
        self.limits.check("max_body", self._size, f"The records up to line {self.number + len(lines)}")
        return len(lines)

    def release(self, out: Records) -> None:
        """A line's last part is still waited for: alone, it would pass for a whole line."""
        self._latest.clear()
        self._let_go(out, self.number - _LINES_WAITED)

    def _add(self, number: int, line: str) -> None:
        self._size += len(line)
        try:
            event, text = self._source.unwrapped(line)
        except Misfit as misfit:
            unread = Misfit.of_line(number, f"cannot be read: {misfit}")
            self._waiting.append(_Record({}, number, number, [line], fault=unread))
            return
        stream = event["stream"]
        if stream not in self._unfinished:
            is_an_end = stream in self._broken
            fault = Misfit.of_line(number, "is the end of one that was given up") if is_an_end else None
            self._unfinished[stream] = _Record(event, number, number, fault=fault)
            self._waiting.append(self._unfinished[stream])
        record = self._unfinished[stream]
        record.last = number
        record.inputs.append(line)
        record.texts.append(text)
        if text.endswith("\n"):
            self._complete(stream, self._unfinished.pop(stream))

    def _complete(self, stream: str, line: _Record) -> None:
        line.texts, above = ["".join(line.texts)], self._latest.get(stream)
        self._broken.discard(stream)
        if above and not line.fault and above.is_continued_by(line):
            above.last = line.last
            above.inputs += line.inputs
            above.texts += line.texts
            line.inputs = []
        else:
            self._latest[stream] = line

    def _let_go(self, out: Records, before: int) -> None:
        """Give out the records that are over, or that have had no line since the line `before`."""
        while self._waiting:
            record = self._waiting[0]
            stream = record.event.get("stream", "")
            is_unfinished, is_latest = (
                self._unfinished.get(stream) is record,
                self._latest.get(stream) is record,
            )
            if (is_unfinished or is_latest) and record.last >= before:
                return
            if is_unfinished:
                del self._unfinished[stream]
                self._broken.add(stream)
            elif is_latest:
                del self._latest[stream]
            self._emit(self._waiting.popleft(), out)

    def _emit(self, record: _Record, out: Records) -> None:
        self._size -= sum(map(len, record.inputs))
        if not (given := "\n".join(record.inputs)):
            return  # its lines have joined the record above
        if record.fault or self._source.is_cut_off(record.texts[-1]):
            out.fail(given, record.fault or Misfit.of_line(record.last, _CUT_OFF), line=record.first)
        else:
            out.add(given, self._source.with_text(record.event, "".join(record.texts)), record.first)
