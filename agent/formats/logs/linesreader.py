"""Reading a log: a record is a line, with any lines that continue it."""

import re
from itertools import pairwise
from typing import Literal

from agent.formats.reader import LineReader, Records
from agent.formats.text import Decoder
from agent.limits import Limits
from agent.values.levels import LEVEL_WORD
from agent.values.linepattern import compile_pattern, without_colours
from agent.values.syntax import IPV4, TIME

FIELD = "line"

Joins = Literal["traces", "text", "all"]

_DATED = rf"(?=.{{0,20}}\d[-/ ]\w)(?:{TIME})"
_TRACE = re.compile(
    r"\s|$|[\]})]|\.\.\. \d|--- ?[>\w]|#\d+ "
    r"|(?>(?:[\w$]++[.\\]|\w++::)*)[\w$]*(?:Exception|Error|Throwable|Warning|Interrupt|Exit)\b"
    r"|(?>(?:[a-z_]\w*+\.)+)[A-Z][\w$]*+(?::|$)"  # a class by its full name
    r"|[\w./-]++(?:\(\*?\w++\)[\w.]++)?\(.*\)$"  # a call
    r"|(?:Caused by|Suppressed|Traceback|During handling|The above exception|Stack ?trace|goroutine|created by|at)\b"
)
# How the records of other programs open.
_RECORD = re.compile(
    rf"(?:\S+ ){{0,3}}\[?{_DATED}|[DIWEF]\d{{4}} \d\d:|\[?\d\d:\d\d:\d\d|\[ *\d+\.\d{{3,}}\]|1\d{{9}}(?:\d{{3}})?\b"
    rf'|{IPV4} |\{{ ?".*\}},?\s*$|<\d{{1,3}}>|CEF:\d|\w+=\S* \w+='
    rf"|(?:\[|(?=[A-Z]{{3}})){LEVEL_WORD.pattern}[\] :|]"
)
_DATED_RECORD = re.compile(rf"(?:[A-Za-z]{{2,7}} +)?\[?{_DATED}")
_EXCEPTION = re.compile(r"[\w.]++(?:: |$)")  # any name, where a Python traceback ends


class LinesReader(LineReader):
    def __init__(
        self,
        decoder: Decoder,
        skip_rows: int,
        titled: bool,
        record_start: str | None,
        joins: Joins,
        limits: Limits,
    ) -> None:
        super().__init__(decoder, limits)
        self._skip_rows, self._titled, self._joins = skip_rows, titled, joins
        self._start = compile_pattern(record_start) if record_start else None

    def take(self, lines: list[str], ends: list[str], out: Records, final: bool) -> int:
        title = min(len(lines), max(0, self._skip_rows + 1 - self.number))
        if self._titled and (
            found := [at for at, line in enumerate(lines[:title]) if self.is_a_record(line)]
        ):
            title, self._skip_rows = found[0], 0
        for number, line in enumerate(lines[:title], start=self.number):
            if line.strip():
                out.put_aside(number, line, "title")
        texts, held = self._records(lines[title:], final)
        out.inputs += texts
        out.events += [{FIELD: text} for text in texts]
        return len(lines) - held

    def is_a_record(self, line: str) -> bool:
        return bool((self._start and self._start.starts(line)) or _RECORD.match(line))

    def _records(self, lines: list[str], final: bool) -> tuple[list[str], int]:
        """The text of each, and how many lines are held back as the last record may yet be continued."""
        start = self._start
        starts = (
            [
                at
                for at, line in enumerate(lines)
                if start.starts(line) or self._is_foreign(line, lines[at - 1] if at else "")
            ]
            if start
            else []
        )
        if not starts:
            return list(filter(str.strip, lines)), 0
        used = len(lines) if final else starts.pop()
        texts = list(filter(str.strip, lines[: starts[0] if starts else used]))
        texts += [
            lines[first] if end == first + 1 else _joined(lines[first:end])
            for first, end in pairwise([*starts, used])
        ]
        return texts, len(lines) - used

    def _is_foreign(self, line: str, above: str) -> bool:
        """Whether a line that does not start a record is no part of the one above either. It must fail, not vanish."""
        if self._joins == "all":
            return False
        line = without_colours(line)
        if line.startswith("\0"):  # what a writer leaves when its file is truncated
            return True
        if line[:1].isspace():
            return bool(
                self._start and self._start.starts(line.lstrip()) and _DATED_RECORD.match(line.lstrip())
            )
        is_trace = _TRACE.match(line) or (above.startswith("  ") and _EXCEPTION.match(line))
        if is_trace:
            return _DATED_RECORD.match(line) is not None
        if _RECORD.match(line):
            return True
        self.shown["joins"] = "text"
        return self._joins == "traces"


def _joined(lines: list[str]) -> str:
    """Blank lines after a record are no part of it."""
    while len(lines) > 1 and not lines[-1].strip():
        lines.pop()
    return "\n".join(lines)
