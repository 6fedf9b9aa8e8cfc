"""Identifiers and standard codes."""

import re
from functools import cache

from agent.sdk import Column, ColumnExample, Recognizer, Verdict, fold


@cache
def _currencies() -> frozenset[str]:
    import pycountry

    return frozenset(currency.alpha_3 for currency in pycountry.currencies)


@cache
def _languages() -> dict[str, str]:
    """The English name of each language, by its code."""
    from babel import Locale

    return dict(Locale("en").languages)


@cache
def _language_codes() -> frozenset[str]:
    from babel.core import get_global

    return frozenset([*_languages(), *get_global("language_aliases")])


@cache
def _language_names() -> frozenset[str]:
    return frozenset(word for name in _languages().values() for word in (fold(name), fold(name).split()[0]))


class Uuid(Recognizer):
    short_name = "uuid"
    long_name = "UUID"
    text_true = "is a UUID"
    min_share = 0.7
    examples = ("9e983d4a-e07c-4858-8e97-bdb7b7a1c3f0", "{757121FA-C32C-4B44-99F3-B1E5C1D2A6F7}")
    near_misses = ("9e983d4ae07c48588e97bdb7b7a1c3f0",)
    column_examples = (
        ColumnExample("x", ["9e983d4a-e07c-4858-8e97-bdb7b7a1c3f0"]),
        ColumnExample("x", ["9e983d4a-e07c-4858-8e97-bdb7b7a1c3f0", "root"], means=False),
    )
    _shape = re.compile(r"(?i)\{?[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}\}?")

    def test(self, cell: str) -> bool:
        return self._shape.fullmatch(cell) is not None


class HexHash(Recognizer):
    short_name = "hex_hash"
    long_name = "Hexadecimal digest"
    text_true = "is 32, 40 or 64 hexadecimal digits"
    examples = ("d41d8cd98f00b204e9800998ecf8427e",)
    near_misses = ("d41d8cd9", "1" * 32)
    column_examples = (
        ColumnExample("x", ["d41d8cd98f00b204e9800998ecf8427e"]),
        ColumnExample("x", ["d41d8cd98f00b204e9800998ecf8427e", "new"], means=False),
    )

    def test(self, cell: str) -> bool:
        return len(cell) in (32, 40, 64) and not cell.isdigit() and not cell.strip("0123456789abcdefABCDEF")


class ColorHex(Recognizer):
    short_name = "color_hex"
    long_name = "RGB colour"
    text_true = "could be a colour in hexadecimal"
    header_words = ("color", "colour", "rgb", "farbe")
    keeps_text = True
    examples = ("#9bcc06", "FA4E4E", "#fff")
    near_misses = ("fff", "#12345")
    column_examples = (
        ColumnExample("colour", ["FA4E4E"]),
        ColumnExample("x", ["#9bcc06"]),
        ColumnExample("ticket", ["#123456"], means=False),
    )
    _shape = re.compile(r"(?i)#?[0-9a-f]{6}|#[0-9a-f]{3}")

    def test(self, cell: str) -> bool:
        return self._shape.fullmatch(cell) is not None

    def judge(self, column: Column) -> Verdict | None:
        marked = any(cell[0] == "#" and not cell[1:].isdigit() for cell in column.cells)
        return super().judge(column) or (Verdict("the values are written as colours") if marked else None)


class CurrencyCode(Recognizer):
    short_name = "currency_code"
    long_name = "Currency code"
    text_true = "is an ISO 4217 currency code"
    header_words = ("currency", "ccy", "curr", "moneda", "währung", "devise")
    min_share = 0.6  # withdrawn currencies are not on the list
    examples = ("EUR", "usd")
    near_misses = ("EURO", "USA")
    column_examples = (
        ColumnExample("ccy", ["CHF"]),
        ColumnExample("x", ["EUR", "CHF"]),
        ColumnExample("scope", ["ALL", "TOP"], means=False),
    )

    def test(self, cell: str) -> bool:
        return len(cell) == 3 and cell.isalpha() and cell.upper() in _currencies()

    def judge(self, column: Column) -> Verdict | None:
        has_a_major_one = not {"USD", "EUR", "GBP"}.isdisjoint(column.cells)
        is_evident = has_a_major_one or sum(map(self.test, column.cells)) >= 6
        return super().judge(column) or (Verdict("the values are currencies") if is_evident else None)


class LanguageCode(Recognizer):
    short_name = "language_code"
    long_name = "Language code"
    text_true = "is a language code or tag"
    header_words = ("language", "lang", "locale", "idioma", "sprache")
    examples = ("af", "en-US", "zh-Hant-TW")
    near_misses = ("qq", "english")
    column_examples = (
        ColumnExample("lang", ["de", "fr"]),
        ColumnExample("x", ["en-US", "de-DE"]),
        ColumnExample("x", ["de", "fr"], means=False),
    )
    _shape = re.compile(r"(?i)([a-z]{2,3})([-_][a-z]{4})?([-_]([a-z]{2}|\d{3}))?")

    def test(self, cell: str) -> bool:
        match = self._shape.fullmatch(cell)
        return match is not None and match[1].lower() in _language_codes()

    def judge(self, column: Column) -> Verdict | None:
        tagged = any(re.fullmatch("(en|es|fr|de|pt|zh)[-_][A-Z]{2}", cell) for cell in column.cells)
        return super().judge(column) or (Verdict("the values are language tags") if tagged else None)


class LanguageName(Recognizer):
    short_name = "language_name"
    long_name = "Language"
    text_true = "is the English name of a language"
    header_words = ("language", "lang", "idioma")
    veto_words = ("nationality", "cuisine", "ethnicity", "subject")
    min_share = 0.8
    min_share_with_header = 0.5
    examples = ("English", "AFRIKAANS")
    near_misses = ("England", "en")
    column_examples = (
        ColumnExample("language", ["Welsh"]),
        ColumnExample("x", ["Thai", "Greek", "French", "Korean", "Italian"]),
        ColumnExample("cuisine", ["Thai", "Greek", "French", "Korean", "Italian"], means=False),
    )

    def test(self, cell: str) -> bool:
        return 2 < len(cell) < 30 and cell[0].isalpha() and fold(cell) in _language_names()

    def judge(self, column: Column) -> Verdict | None:
        many = len(column.cells) >= 5 and not column.says(self.veto_words)
        return super().judge(column) or (Verdict("many different values are languages") if many else None)


class Iban(Recognizer):
    short_name = "iban"
    long_name = "IBAN"
    text_true = "is an international bank account number"
    personal = True
    clue = r"[^\W\d]{2}\d\d"
    examples = ("GB82 WEST 1234 5698 7654 32", "DE89370400440532013000")
    near_misses = ("GB83 WEST 1234 5698 7654 32",)
    column_examples = (
        ColumnExample("x", ["DE89370400440532013000"]),
        ColumnExample("x", ["DE89370400440532013000", "cash"], means=False),
    )

    def test(self, cell: str) -> bool:
        if not (15 <= len(cell) <= 42 and cell[:2].isalpha() and cell[2:4].isdigit()):
            return False
        from stdnum import iban

        return bool(iban.is_valid(cell))


class PaymentCard(Recognizer):
    short_name = "payment_card"
    long_name = "Payment card number"
    text_true = "is a card number with a valid check digit"
    header_words = ("card", "pan", "cc", "tarjeta")
    veto_words = ("imei",)
    keeps_text = True
    personal = True
    clue = r"[2-6](?:[ -]?[0-9]){12}"
    examples = ("4111 1111 1111 1111", "5555555555554444")
    near_misses = ("4111 1111 1111 1112", "1111111111111117")
    column_examples = (
        ColumnExample("card", ["4111111111111111"]),
        ColumnExample("order", ["4111111111111111"], means=False),
    )
    _shape = re.compile(r"[2-6](?:[ -]?[0-9]){12,18}")

    def test(self, cell: str) -> bool:
        if not self._shape.fullmatch(cell):
            return False
        from stdnum import luhn

        return bool(luhn.is_valid(re.sub("[ -]", "", cell)))

    def judge(self, column: Column) -> Verdict | None:
        """One number in ten passes the check by chance."""
        many = len(column.cells) >= 3 and not column.says(self.veto_words)
        return super().judge(column) or (Verdict("every check digit is right") if many else None)
