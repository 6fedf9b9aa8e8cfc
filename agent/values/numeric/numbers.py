"""Text to numbers, exactly."""

import re
import struct
from collections.abc import Collection
from dataclasses import dataclass
from decimal import Decimal
from functools import cached_property

import msgspec

from agent.errors import Misfit, shown
from agent.values.text import syntax

Number = int | float | Decimal
NUMBERS = ("integer", "decimal")
"""The names of the types that are numbers."""

FLOAT_DIGITS = 15  # a float always prints this many digits back unchanged
_LONGEST = 400
_LARGEST_SINGLE = 3.4028235e38
_SIGNS = {"": "", "+": "", "-": "-", "−": "-", "()": "-"}  # all the marks around a number, and what they mean
_PADDED = re.compile(r"\s*-?0\d+(?:[.,]\d+)?\s*")
_SIDE = re.compile(rf"(.*\S)\s?({syntax.SIDE})\s*")
_FULL_WIDTH = str.maketrans("０１２３４５６７８９．，－＋％", "0123456789.,-+%")
_AS_JSON = bytes.maketrans(b",\n", b".,")
# By decimal mark: each sign of a bare number becomes 9, and any other but the line feed a question mark.
_OUTLINES = {
    mark: re.sub(f"[0-9{mark}-]".encode(), b"9", re.sub(f"[^0-9{mark}\n-]".encode(), b"?", bytes(range(256))))
    for mark in ".,"
}


def exact(text: str) -> float | Decimal:
    """A float wherever that prints back as the same value, and a Decimal beyond."""
    if len(text) <= FLOAT_DIGITS and "e" not in text and "E" not in text:
        return float(text)
    near = float(text)
    printed = repr(near)
    if printed == text:
        return near
    precise = Decimal(text)
    return near if Decimal(printed) == precise else precise


def shortest_single(number: float) -> float:
    """The shortest number with the same 32 bits, which is how such a float is shown. Raises `OverflowError`."""
    bits = struct.pack("f", number)
    [single] = struct.unpack("f", bits)
    shorter = (float(f"{single:.{digits}g}") for digits in range(1, 10))
    return next(
        (each for each in shorter if abs(each) <= _LARGEST_SINGLE and struct.pack("f", each) == bits), number
    )


def narrow(text: str) -> str:
    """The text with plain digits and signs in place of the full-width ones of East Asian keyboards."""
    return text if text.isascii() else text.translate(_FULL_WIDTH)


def is_padded(text: str) -> bool:
    return _PADDED.fullmatch(text) is not None


def is_number(value: object) -> bool:
    return type(value) in (int, float, Decimal)


@dataclass(frozen=True)
class Notation:
    """How one column writes its numbers."""

    decimal: str = "."
    group: str | None = None
    unit: str | None = None
    negative: str | None = None
    """DR or CR, whichever stands for a minus."""
    padded: bool = False
    """Whether zeros may lead. Unless that is known, they mark a code, and a number would lose them."""

    def read(self, text: str) -> Number:
        """The value of `text`: an int if it has neither a fraction nor an exponent."""
        if bare := self._bare.fullmatch(text):
            return exact(text.replace(",", ".")) if bare.lastindex else int(text)
        if self.negative and len(text) < _LONGEST and (sided := _SIDE.fullmatch(text)):
            return self._on_its_side(*sided.groups())
        return self._with_marks(text)

    def _with_marks(self, text: str) -> Number:
        match = self._written.fullmatch(narrow(text).strip()) if len(text) < _LONGEST else None
        sign = match and _SIGNS.get("".join(match.group("lead", "inner", "trail")))
        if match is None or sign is None or (match["before"] and match["after"]):
            raise Misfit.of_value(text, f"is not a number written like {self.example}")
        value = _value(sign, *match.group("whole", "fraction", "exponent"))
        if self._needs_its_unit and value and not (match["before"] or match["after"]):
            raise Misfit.of_value(text, f"has no {self.unit} sign, so its scale is unknown")
        return value

    def _on_its_side(self, amount: str, side: str) -> Number:
        value = self._with_marks(amount)
        if value < 0:
            raise Misfit(
                f"{shown(amount)} has both a sign and {side}", "the value has both a sign and DR or CR"
            )
        if side.upper() != self.negative or not value:
            return value
        return value.copy_negate() if isinstance(value, Decimal) else -value

    def read_together(self, texts: Collection[str]) -> list[Number] | None:
        """What `read` gives for each text, or None unless all are bare and short. Such numbers are read as JSON."""
        joined = "\n".join(texts).encode(errors="replace")
        outline = joined.translate(_OUTLINES[self.decimal])
        if self._needs_its_unit or b"?" in outline or b"9" * (FLOAT_DIGITS + 1) in outline:
            return None
        try:
            values: list[Number] = msgspec.json.decode(b"[%s]" % joined.translate(_AS_JSON))
        except msgspec.DecodeError:
            return None
        return values if len(values) == len(texts) else None

    @property
    def example(self) -> str:
        number = f"1{self.group or ''}234{self.decimal}5"
        return f"{number} {self.unit}" if self.unit else number

    @cached_property
    def _needs_its_unit(self) -> bool:
        """Beside 5% a bare number may be a fraction, and beside 2kg it may be grams."""
        return self.unit == "%" or re.fullmatch(f" (?:{syntax.MEASURE})", f" {self.unit}") is not None

    @cached_property
    def _bare(self) -> re.Pattern[str]:
        """The common case, which Python's own int and float can read as it stands."""
        if self._needs_its_unit:
            return re.compile("0")
        return re.compile(rf"-?(?:0|[1-9][0-9]{{0,99}})([{self.decimal}][0-9]+)?")

    @cached_property
    def _written(self) -> re.Pattern[str]:
        whole = "[0-9]+" if self.padded else "0|[1-9][0-9]*"
        if self.group:
            whole = f"{syntax.grouped_digits(syntax.GROUP_MARKS[self.group])}|{whole}"
        return re.compile(syntax.number(whole, self.decimal, re.escape(self.unit) if self.unit else "(?!)"))


PLAIN = Notation(padded=True)
"""The notation of text that a user has declared a number: a decimal point, no groups, and any leading zeros."""


def _value(sign: str, whole: str | None, fraction: str | None, exponent: str | None) -> Number:
    digits = sign + re.sub(r"\D", "", whole or "0")
    if fraction is None and exponent is None:
        return int(digits)
    return exact(f"{digits}.{fraction or 0}{exponent or ''}")
