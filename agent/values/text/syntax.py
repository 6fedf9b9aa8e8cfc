"""How numbers, times and addresses are written, as pieces of regular expressions.

Whatever looks for such a value, or converts one, is built from these pieces.
"""

import re
from functools import lru_cache

from agent.values.text.lazy import compile_lazily
from agent.values.times.zones import ZONE

# Numbers

SIGN = "[-+−]"
GROUP_MARKS = {",": ",", ".": ".", " ": " \xa0\u202f\u2009", "'": "'’"}
UNIT = r"[A-Z]{0,2}\$|[%¢£¤¥\u20a0-\u20bf]|EUR|USD|GBP|CHF|JPY|CAD|AUD|SEK|NOK|DKK|PLN|CZK|INR|BRL|MXN|kr\.?|zł|Kč"
RESCALED = r"[mµn]?s|min|sec|h|hrs?|[kKMGT]i?B"
"""Units that a program changes with the size of the figure."""
MEASURE = (
    r"[kmµ]g|lbs?|oz|[kcmµn]m|ft|mi|[mk]?m[²³]|ha|m[lL]|km/h|m/s|mph|kts?|°[CF]?|[kMG]?Wh|[kMG]W|[hkM]Pa|m?bar|psi"
    rf"|[kMG]?Hz|[kMG]bps|dBm?|m[AV]|mAh|kV|rpm|ppm|kcal|pcs|(?=\w\w)(?:{RESCALED})"
    r"|(?<=\s)[gmslht]"  # with no blank, 1990s is a decade; and 12 A is a seat
)
SIDE = "DR|CR|Dr|Cr|dr|cr"
"""Debit or credit, which follows an amount in place of its sign."""


def grouped_digits(marks: str) -> str:
    """Thousands between any of these marks. A comma may also part lakhs."""
    lakhs = r"|[1-9][0-9]?(?:,[0-9]{2})+,[0-9]{3}" if "," in marks else ""
    return rf"[1-9][0-9]{{0,2}}(?:[{marks}][0-9]{{3}})+{lakhs}"


def number(whole: str, decimal: str, unit: str) -> str:
    """A number with whatever may stand around it. Which signs may go together is for its reader to say."""
    return (
        rf"(?P<lead>\(?{SIGN}?)(?:(?P<before>{unit})\s?)?(?P<inner>{SIGN}|\(|)"
        rf"(?=[{decimal}]?[0-9])(?P<whole>{whole})?(?:[{decimal}](?P<fraction>[0-9]+))?"
        rf"(?P<exponent>[eE][-+]?0?[0-3]?[0-9]{{1,2}})?(?:\s?(?P<after>{unit}))?(?P<trail>-?\)?)"
    )


_ANY_DIGITS = f"{grouped_digits(''.join(GROUP_MARKS.values()))}|[0-9]++"
NUMBER = number(_ANY_DIGITS, ".,", UNIT)
"""A number in any notation."""
QUANTITY = number(_ANY_DIGITS, ".,", f"{UNIT}|{MEASURE}") + rf"(?:\s?(?P<side>{SIDE}))?"
"""A number with any unit of measure, DR or CR. Only a whole column can show that those are part of it."""

# Times

HALF_DAY = r"[AaPp]\.?\s?[Mm]\.?|[上下]午|午[前後]|오[전후]"
ORDINAL = "st|nd|rd|th|er|º|°"
HOUR = "[01][0-9]|2[0-3]"
MINUTE = "[0-5][0-9]"
ISO_DATE = r"\d{4}-\d\d-\d\d"
ISO_CLOCK = r"\d\d:\d\d:\d\d(?:\.\d+)?"
ISO_OFFSET = r"Z|[-+]\d\d:?\d\d"
YEAR_AND_MONTH = r"(?:19|20)\d\d(?:0[1-9]|1[0-2])"

_MONTH = r"(?i:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]{0,6}\.?"
_WEEKDAY = r"(?:Mon|Tue|Wed|Thu|Fri|Sat|Sun)[a-z]{0,6},? "
_MMDD = r"(?:0[1-9]|1[0-2])[0-3]\d"
_FRACTION = r"(?:[.,]\d{1,9})?"

DATE = (
    r"\d{4}[-/.]\d\d?[-/.]\d\d?|\d\d?[-/.]\d\d?[-/.](?:\d{4}|\d\d)"
    r"|\d\d?\.?[-/ ][^\W\d]{3,9}\.?[-/ ]\d{4}"
    rf"|\d\d?[-/ ]?{_MONTH}[-/ ]?(?:\d{{4}}|\d\d)|(?:19|20)\d\d[-/ ]{_MONTH}[-/ ] ?\d\d?"
    rf"|{_MONTH}[-/ ] ?\d\d?,?[-/ ]\d{{4}}|(?:19|20)?\d\d{_MMDD}"
)
MONTH_AND_DAY = rf"{_MONTH} {{1,2}}\d\d?"
_SECONDS = r":\d\d?(?:\.\d{1,9}|,\d{1,9}+(?!\.\d)|:\d{1,3})?"
_AM_OR_PM = r"(?:[ \xa0\u202f\u2009]?[AaPp](?:[Mm]\b|\.\s?[Mm]\.))?"
CLOCK = rf"\d\d?:\d\d(?:{_SECONDS})?{_AM_OR_PM}"
_UNPADDED_CLOCK = rf"\d\d?:\d{_SECONDS}{_AM_OR_PM}"  # only after a date, as 1:2:5 alone may be anything
_YEARLESS = rf"{MONTH_AND_DAY}|\d\d?[-/ ]{_MONTH}|\d\d[-/.]\d\d|(?<=[DIWEF]){_MMDD}"
_ANY_ZONE = rf"(?: ?(?!{SIGN}\d\d\.\d)(?:{ZONE}))?"


def moment(zone: str) -> str:
    return (
        rf"(?:{_WEEKDAY})?(?:(?:{DATE})(?:[T:_-]|,? {{1,2}}| [-@] )"
        rf"(?:{CLOCK}|{_UNPADDED_CLOCK}|\d\d[.-]\d\d[.-]\d\d{_FRACTION}|[0-2]\d[0-5]\d[0-5]\d{_FRACTION}){zone}"
        rf"|(?:{_YEARLESS}) {{1,2}}(?:{CLOCK}|{_UNPADDED_CLOCK}){zone}(?: (?:19|20)\d\d(?![\w.:/-]))?)(?!\d)"
        rf"|(?=\d\d?:\d\d:\d\d){CLOCK}(?![\d:])"
        rf"|20\d\d{_MMDD}\d{{6}}(?:\.\d{{1,9}})?(?!\d)|1\d{{9}}(?:\.\d{{1,9}}|\d{{3}}|\d{{6}})?(?!\w)"
    )


TIME = moment(_ANY_ZONE)
"""A moment, as logs write one. Saved pipelines rely on it as `%{:time}`."""
TIME_BEFORE_A_NUMBER = moment(rf"(?:(?! {SIGN}){_ANY_ZONE})?")
"""A moment after which ` -10` is a number, and no offset."""

# Addresses

IPV4 = r"\d{1,3}(?:\.\d{1,3}){3}"
_WEB = r"https?://"
_MAILBOX = r"[\w.+-]++@[\w-]++\."

_LONGEST_FIGURE = 80
_HINT_OF_A_TIME = re.compile(r"\d[-/.:_ ,年月時时시h]+\w|[^\W\d][-/., ']*\d|\d\s?[^\W\d]{2}|\d{6}")
_DIGIT = re.compile(r"\d")
_TYPED = compile_lazily(rf"{NUMBER}|{TIME}|{DATE}|{CLOCK}{_ANY_ZONE}|{IPV4}")
# With a unit or a flag.
_MEASURED = re.compile(rf"{SIGN}?\d[\d.,]*+(?: ?(?:{MEASURE})| [a-z]{{1,2}}| ?\*{{1,3}})")
_DIGITS_AND_SIGNS = re.compile(r"[-+(]?\d[\d.,:/' \xa0-]*+\)?")
_OTHER_FIGURE = re.compile(rf"(?i:true|false)|(?:{_WEB}|{_MAILBOX})\S++")
# In `09:00:01,120,north` the second comma shows that the first is a delimiter.
_FRACTION_OF_A_SECOND = r"\.\d++|,\d{3}(?=[ \t\]|])"
_UNCUTTABLE = re.compile(
    rf"(?<![\w.])(?:\d\d?:\d\d:\d\d(?:{_FRACTION_OF_A_SECOND})?|{ISO_DATE}|{IPV4}|{_WEB}\w"
    rf"|{MONTH_AND_DAY}(?= {CLOCK})|\d++\.\d++(?!\.)|(?<![^\s=(\[,;])-\d)"
)


def is_time_like(text: str) -> bool:
    """A cheap screen that every date and time passes, in any language."""
    return len(text) <= _LONGEST_FIGURE and _HINT_OF_A_TIME.search(text) is not None


def is_typed(text: str) -> bool:
    """Whether the text is one number, date, time or IPv4 address."""
    return len(text) <= _LONGEST_FIGURE and _is_typed(text)


@lru_cache(maxsize=4096)  # each reading of a sample asks about much the same cells
def _is_typed(text: str) -> bool:
    return bool(_DIGIT.search(text) and _TYPED.fullmatch(text))


def has_a_digit(text: str) -> bool:
    return _DIGIT.search(text) is not None


def is_measured(text: str) -> bool:
    return len(text) <= _LONGEST_FIGURE and _MEASURED.fullmatch(text) is not None


def is_figure(text: str) -> bool:
    """A typed value, a code of digits, a link or the like: something that is seldom a name."""
    text = text.strip()
    return bool(
        _DIGITS_AND_SIGNS.fullmatch(text)
        or is_typed(text)
        or is_measured(text)
        or _OTHER_FIGURE.fullmatch(text)
    )


def uncuttable_spans(text: str) -> list[tuple[int, int]]:
    """Where the text has a value that would become another if it were cut in two."""
    return [match.span() for match in _UNCUTTABLE.finditer(text)]
