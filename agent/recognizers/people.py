"""Names, gender and age.

No list holds every name. A header that is clear needs only values that look like names;
a vague one, such as `name`, needs many of them to be on the lists.
"""

import re
from functools import cache
from importlib import import_module

from agent.sdk import Column, ColumnExample, Number, NumberRecognizer, Recognizer, Verdict, fold

_NAME = re.compile(r"[^\W\d_][^\d_@:;=|/]{0,59}")
_FIRST = (
    "first name",
    "given name",
    "fname",
    "forename",
    "first nm",
    "name first",
    "primer nombre",
    "vorname",
    "prénom",
)
_LAST = (
    "last name",
    "surname",
    "surnames",
    "family name",
    "lname",
    "last nm",
    "name last",
    "apellido",
    "apellidos",
    "nachname",
)
_VAGUE = ("name", "nombre", "nombres")
_NOT_PEOPLE = (
    "city", "county", "street", "town", "school", "business", "company", "facility", "agency", "station", "park",
    "site", "middle", "municipio", "departamento", "state", "country", "file", "host",
)  # fmt: skip


@cache
def _known(kind: str) -> frozenset[str]:
    providers = [
        import_module(f"faker.providers.person.{place}").Provider
        for place in ("en_US", "en_GB", "es_CO", "es_MX")
    ]
    if kind == "first_names":
        providers.append(import_module("faker.providers.person.en").Provider)
    return frozenset(fold(name) for provider in providers for name in getattr(provider, kind))


def _look_like_names(column: Column, fewest: int, most: int) -> bool:
    fitting = sum(
        bool(_NAME.fullmatch(cell))
        and len(cell) > 1
        and fewest <= len(cell.replace(",", " ").split()) <= most
        for cell in column.cells
    )
    return column.type == "text" and fitting >= 0.75 * len(column.cells)


class _Words(Recognizer):
    """Places, firms and things are called by the same words as people."""

    personal = True

    def is_unmistakable(self, cell: str) -> bool:
        return False


class _NamePart(_Words):
    min_share = 0.6
    min_share_with_header = 0.0
    known: str
    clear: tuple[str, ...]
    alone: str

    def test(self, cell: str) -> bool:
        return _NAME.fullmatch(cell) is not None and all(
            word in _known(self.known) for word in fold(cell).split()[:2]
        )

    def judge(self, column: Column) -> Verdict | None:
        if not _look_like_names(column, 1, 5) or (column.says((*_FIRST, "nombres")) and column.says(_LAST)):
            return None
        share = column.shares[self.short_name]
        alone = self.alone if column.words == (self.alone,) and share > 0.1 else None
        if word := column.says(self.clear) or alone:
            return Verdict(f"the values look like names and the header says '{word}'", 2.5)
        if column.says(_NOT_PEOPLE) or len(column.cells) < 5:
            return None
        if (word := column.says(self.header_words)) and share >= 0.5:
            return Verdict(f"most values are known names and the header says '{word}'", 1 + share)
        return None


class FirstName(_NamePart):
    short_name = "first_name"
    long_name = "Given name"
    text_true = "is a common given name"
    header_words = (*_FIRST, "first", *_VAGUE)
    known, clear, alone = "first_names", _FIRST, "first"
    examples = ("Maria", "JOHN")
    near_misses = ("Warehouse", "J0hn")
    column_examples = (
        ColumnExample("first_name", ["Maria", "Xiomara"]),
        ColumnExample("name", ["Maria", "John", "Ana", "Peter", "Laura"]),
        ColumnExample("station_name", ["Maria", "John", "Ana", "Peter", "Laura"], means=False),
    )


class LastName(_NamePart):
    short_name = "last_name"
    long_name = "Family name"
    text_true = "is a common family name"
    header_words = (*_LAST, "last")
    known, clear, alone = "last_names", _LAST, "last"
    examples = ("Smith", "GARCÍA")
    near_misses = ("Warehouse",)
    column_examples = (
        ColumnExample("surname", ["Smith", "Okonkwo"]),
        ColumnExample("last", ["Smith", "Brown"]),
        ColumnExample("last_status", ["open", "closed"], means=False),
    )


class FullName(_Words):
    short_name = "full_name"
    long_name = "Person's name"
    text_true = "is a common given name with a family name"
    header_words = ("full name", *_VAGUE, "author", "contact", "owner", "person", "employee", "customer")
    veto_words = _NOT_PEOPLE
    min_share = 0.7
    min_share_with_header = 0.4
    examples = ("Jane Doe", "DOE, JOHN Q.")
    near_misses = ("Jane", "Jane Doe Holdings LLC", "Rubber washer")
    column_examples = (
        ColumnExample("customer", ["Jane Smith", "John Brown"]),
        ColumnExample("school", ["Jane Smith", "John Brown"], means=False),
    )
    _firm = re.compile(
        r"\b(llc|inc|ltd|corp|co|company|school|park|center|library|street|st|ave|sas|ltda|of|the|and)\b"
    )

    def test(self, cell: str) -> bool:
        if not (_NAME.fullmatch(cell) and (" " in cell or "," in cell)) or self._firm.search(cell.lower()):
            return False
        family, comma, rest = fold(cell).partition(",")
        words = (rest.split() + family.split()) if comma else family.split()
        if not 2 <= len(words) <= 5:
            return False
        given = _known("first_names")
        return words[0] in given or (words[0] in _known("last_names") and not given.isdisjoint(words[1:]))

    def judge(self, column: Column) -> Verdict | None:
        if column.says(self.veto_words) or not _look_like_names(column, 2, 6):
            return None
        if column.says(("full name", "nombres y apellidos", "nombre completo")):
            return Verdict("the values look like names and the header speaks of a whole name", 2.5)
        words = [word for cell in column.cells for word in fold(cell).replace(",", " ").split()]
        surnames = sum(word in _known("last_names") for word in words) / len(column.cells)
        if surnames >= 0.3 and (len(column.cells) >= 4 or column.says(self.header_words)):
            return Verdict(
                "the values join known given and family names", 1.2 + column.shares[self.short_name]
            )
        return None


class Gender(_Words):
    short_name = "gender"
    long_name = "Gender"
    text_true = "is a word or letter for a gender"
    header_words = ("gender", "sex", "sexo", "género", "geschlecht", "sexe")
    min_share_with_header = 0.4
    examples = ("F", "Male", "FEMENINO")
    near_misses = ("Mr", "1")
    column_examples = (
        ColumnExample("sex", ["F", "M"]),
        ColumnExample("x", ["female", "male"]),
        ColumnExample("size", ["F", "M"], means=False),
    )
    _words = frozenset({
        "m", "f", "male", "female", "males", "females", "man", "woman", "men", "women", "non-binary",
        "masculino", "femenino", "hombre", "mujer",
    })  # fmt: skip

    def test(self, cell: str) -> bool:
        return cell.lower() in self._words

    def judge(self, column: Column) -> Verdict | None:
        spelt_out = {cell.lower() for cell in column.cells if len(cell) > 1} & self._words
        return super().judge(column) or (Verdict("the values name genders") if len(spelt_out) > 1 else None)


class Age(NumberRecognizer):
    short_name = "age"
    long_name = "Age"
    text_true = "could be a person's age in years"
    header_words = ("age", "edad", "alter")
    veto_words = (
        "group", "range", "band", "days", "months", "seconds", "ms", "building", "vehicle", "file", "cache", "count",
        "percent", "pct", "rate", "median", "mean", "average", "avg", "under", "over", "to", "unit",
        "medida", "max", "min",
    )  # fmt: skip
    examples = ("0", "41")
    near_misses = ("-3", "140", "20-29")
    column_examples = (
        ColumnExample("age", ["12", "40"]),
        ColumnExample("age_65", ["12", "40"], means=False),
        ColumnExample("cache_age", ["12", "40"], means=False),
    )

    def test_number(self, value: Number) -> bool:
        return 0 <= value <= 120 and value == int(value)

    def judge(self, column: Column) -> Verdict | None:
        is_band = any(word.isdigit() for word in column.words)  # age_65 counts people
        return None if is_band else super().judge(column)
