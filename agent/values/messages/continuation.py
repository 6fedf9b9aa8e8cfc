"""Telling a log's records from the lines that continue them."""

import re

from agent.values.levels import LEVEL_WORD
from agent.values.syntax import IPV4, TIME

_DATED = rf"(?=.{{0,20}}\d[-/ ]\w)(?:{TIME})"
_OF_A_STACK = (
    r"\.\.\. \d|--- ?[>\w]|#\d+ |\[(?:stacktrace|previous exception)\]"
    r"|(?>(?:[\w$]++[.\\]|\w++::)*)[\w$]*(?:Exception|Error|Throwable|Warning|Interrupt|Exit)\b"
    r"|(?>(?:[a-z_]\w*+\.)+)[A-Z][\w$]*+(?::|$)"  # a class by its full name
    r"|[\w./-]++(?:\(\*?\w++\)[\w.]++)?\(.*\)$"  # a call
    r"|(?:Caused by|Suppressed|Traceback|During handling|The above exception|Stack ?trace|goroutine|created by|at)\b"
)
TRACE = re.compile(rf"\s|$|\"?[\]}})]|{_OF_A_STACK}")
RECORD = re.compile(
    rf"(?:\S+ ){{0,3}}\[?{_DATED}|[DIWEF]\d{{4}} \d\d:|\[?\d\d:\d\d:\d\d|\[ *\d+\.\d{{3,}}\]|1\d{{9}}(?:\d{{3}})?\b"
    rf'|{IPV4} |\{{ ?".*\}},?\s*$|<\d{{1,3}}>|CEF: ?\d|\w+=\S* \w+='
    rf"|(?:\[|(?=[A-Z]{{3}})){LEVEL_WORD.pattern}[\] :|]"
)
"""How the records of any program open."""
DATED_RECORD = re.compile(rf"(?:[A-Za-z]{{2,7}} +)?\[?{_DATED}")

_STACK = re.compile(rf'\s*+(?:{_OF_A_STACK}|File "|[\w./*()-]++(?<=\w)(?<!\d)$|\[0x)')
_EXCEPTION = re.compile(r"[\w.]++(?:: |$)")  # any name, where a Python traceback ends
_OPEN_END = tuple(":,([{\\=+|>")
_OPENS_A_SENTENCE = re.compile(r"[A-Z][a-z]++(?![\w:])")
_MESSAGE_LINES = 12


def is_of_a_trace(line: str, above: str) -> bool:
    """Indented lines are too."""
    return bool(TRACE.match(line) or (above.startswith("  ") and _EXCEPTION.match(line)))


def is_plain_text(line: str) -> bool:
    return not (TRACE.match(line) or RECORD.match(line))


def goes_on_from(line: str, above: str) -> bool:
    """Whether a line of plain text reads as more of the line above, and not as something that was printed alone."""
    above = above.rstrip()
    if (
        above.endswith(_OPEN_END)
        or above.count('"') % 2
        or any(above.count(left) > above.count(right) for left, right in ("()", "[]", "{}"))
    ):
        return True
    first_word = _OPENS_A_SENTENCE.match(line)
    return first_word is None or f"{first_word[0]} " in above


def message_lines(message: str) -> list[str]:
    """The first few lines of a message, up to any stack trace."""
    first, *further = message.strip().split("\n", _MESSAGE_LINES)[:_MESSAGE_LINES]
    lines = [first.rstrip()]
    for line in further:
        if _STACK.match(line):
            break
        lines += filter(None, [line.strip()])
    return lines
