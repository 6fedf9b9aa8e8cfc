"""Telling a log's records from the lines that continue them."""

import re

from agent.values.levels import LEVEL_WORD
from agent.values.text.lazy import compile_lazily
from agent.values.text.syntax import IPV4, TIME

_DATED = rf"(?=.{{0,20}}\d[-/ ]\w)(?:{TIME})"
_ONLY_OF_A_STACK = (
    r"\.\.\. \d|--- ?[>\w]|#\d+ |\[(?:stacktrace|previous exception)\]"
    r"|(?>(?:[\w$]++[.\\]|\w++::)+)[\w$]*(?:Exception|Error|Throwable|Warning|Interrupt|Exit)\b"
    r"|(?>(?:[a-z_]\w*+\.)+)[A-Z][\w$]*+(?::|$)"  # a class by its full name
    r"|(?:Caused by|Suppressed|Traceback|During handling|The above exception|Stack ?trace|goroutine|created by|at)\b"
)
_OF_A_STACK = (
    rf"{_ONLY_OF_A_STACK}|[\w$]*(?:Exception|Error|Throwable|Warning|Interrupt|Exit)\b"
    r"|[\w./-]++(?:\(\*?\w++\)[\w.]++)?\(.*\)$"  # a call
    r"|[a-z][\w/-]*+(?>(?:\.[A-Za-z_(][\w/()*-]*+)+)$"  # a function by its full name
)
_INDENTED_OR_CLOSING = r"\s|$|\"?[\]})]"
TRACE = re.compile(f"{_INDENTED_OR_CLOSING}|{_OF_A_STACK}")
RECORD = compile_lazily(
    rf"(?:\S++ ++){{0,3}}\[?{_DATED}|[DIWEF]\d{{4}} \d\d:|\[?\d\d:\d\d:\d\d|\[ *\d+\.\d{{3,}}\]|1\d{{9}}(?:\d{{3}})?\b"
    rf'|{IPV4} |\{{ ?".*\}},?\s*$|<\d{{1,3}}>|CEF: ?\d|\w+=\S* \w+='
    rf"|(?:\[|(?=[A-Z]{{3}})){LEVEL_WORD.pattern}[\] :|]"
)
"""How the records of any program open."""
DATED_RECORD = compile_lazily(rf"(?:[A-Za-z]{{2,7}}:? +)?\[?{_DATED}")

_SURELY_A_TRACE = re.compile(f"{_INDENTED_OR_CLOSING}|{_ONLY_OF_A_STACK}")
_STACK = re.compile(rf'\s*+(?:{_OF_A_STACK}|File "|\[0x)')
_SQL = re.compile(r"\b(?:SELECT|INSERT INTO|UPDATE|DELETE FROM)\s")
_EXCEPTION = re.compile(r"[\w.]++(?:: |$)")  # any name, where a Python traceback ends
_OPEN_END = tuple(":,([{\\=+|>")
_OPENS_NO_SENTENCE = re.compile(r"[^\w\s]|[A-Za-z]++: ")
_HAS_A_TIME = compile_lazily(rf".{{0,60}}?(?<![\w.])(?=.{{0,30}}\d:\d\d:\d\d){_DATED}")
_MESSAGE_LINES = 12


def is_of_a_trace(line: str, above: str) -> bool:
    """Whether the line is part of a stack trace, or is indented."""
    return bool(TRACE.match(line) or (above.startswith("  ") and _EXCEPTION.match(line)))


def is_surely_of_a_trace(line: str, above: str) -> bool:
    """Where any text may be a record, `Error: disk full` is one unless it follows a frame."""
    follows_a_frame = above[:1].isspace() or above.rstrip().endswith(":")
    return bool(_SURELY_A_TRACE.match(line)) or (follows_a_frame and is_of_a_trace(line, above))


def is_plain_text(line: str) -> bool:
    return not (TRACE.match(line) or RECORD.match(line))


def goes_on_from(line: str, above: str) -> bool:
    """Whether a line of plain text reads as more of the line above, and not as something that was printed alone."""
    if _HAS_A_TIME.match(line):
        return False
    above = above.rstrip()
    has_open_brackets = any(above.count(left) > above.count(right) for left, right in ("()", "[]", "{}"))
    is_open = above.endswith(_OPEN_END) or has_open_brackets or above.count('"') % 2 == 1
    repeats_it = " ".join(line.split(" ", 2)[:2]) + " " in above
    return is_open or repeats_it or _OPENS_NO_SENTENCE.match(line) is not None


def message_lines(message: str) -> list[str]:
    """The first few lines of a message, up to any stack trace or SQL statement."""
    first, *further = message.strip().split("\n", _MESSAGE_LINES)[:_MESSAGE_LINES]
    lines = [first.rstrip()]
    for line in further:
        if _STACK.match(line) or _SQL.search(lines[-1]):
            break
        lines += filter(None, [line.strip()])
    return lines
