"""Ways to reach someone: post, telephone and email."""

import re
from functools import cache

from agent.sdk import Column, ColumnExample, Recognizer, Verdict


@cache
def _street_words() -> frozenset[str]:
    from faker.providers.address.en_US import Provider

    short = (
        "st",
        "ave",
        "av",
        "rd",
        "dr",
        "blvd",
        "ln",
        "ct",
        "pl",
        "hwy",
        "pkwy",
        "cir",
        "ter",
        "trl",
        "sq",
        "box",
    )
    return frozenset(word.lower() for word in (*Provider.street_suffixes, *short, "broadway"))


class PostalCode(Recognizer):
    short_name = "postal_code"
    long_name = "Postal code"
    text_true = "has the shape of a postal code"
    header_words = ("zip", "zipcode", "postal", "postcode", "postalcode", "código postal", "plz", "cep")
    veto_words = ("count", "population", "total", "id", "codes")
    keeps_text = True
    examples = ("02139", "60602-1234", "T5J 2R7", "SW1A 1AA")
    near_misses = ("12", "1234567", "ABCDE")
    column_examples = (
        ColumnExample("zip", ["02139", "10027"]),
        ColumnExample("homezip", ["10027"]),
        ColumnExample("zip_population", ["10027", "94110"], means=False),
    )
    _shape = re.compile(
        r"\d{4,6}|\d{5}[- ]?\d{4}|\d{5}-(\d{3})?|\d{2,4}[- ]\d{2,4}|\d{4} ?[A-Z]{2}"
        r"|[A-Z]\d[A-Z] ?\d[A-Z]\d|[A-Z]{1,2}\d[A-Z\d]? ?\d[A-Z]{2}"
    )

    def test(self, cell: str) -> bool:
        return self._shape.fullmatch(cell.upper()) is not None


class StreetAddress(Recognizer):
    short_name = "street_address"
    long_name = "Street address"
    text_true = "is a street address"
    header_words = ("address", "addr", "street", "dirección", "adresse", "domicilio", "po box")
    veto_words = ("email", "ip", "web", "mac", "full", "cross")
    distinctive = True
    min_share = 0.7
    min_share_with_header = 0.35
    personal = True
    clue = r"\d"
    examples = ("528 N. Grand Street", "PO BOX 7796", "Calle 45 # 12-30")
    near_misses = ("3 large boxes", "Grand")
    column_examples = (
        ColumnExample("x", ["12 Mill Road", "7 High Street"]),
        ColumnExample("address_2", ["12 Mill Road"], means=False),
    )
    _numbered = re.compile(r"\d{1,6}(-\d+|[A-Za-z])? +\S+")
    _other = re.compile(
        r"(?i)(p\.? ?o\.? ?box|calle|carrera|cra|kr|cl|avenida|rue)\b\D{0,30}\d|[^\d]{3,40}(stra(ss|ß)e|str\.|weg) \d"
    )

    def test(self, cell: str) -> bool:
        if len(cell) > 80:
            return False
        if self._numbered.match(cell):
            return not _street_words().isdisjoint(re.findall(r"[a-z]+", cell.lower()))
        return self._other.match(cell) is not None

    def judge(self, column: Column) -> Verdict | None:
        with_town = sum(
            bool(re.search(r"\n|[A-Z]{2},? +\d{5}(-\d{4})?\b", cell[8:])) for cell in column.cells
        )
        if with_town > len(column.cells) / 2 or (column.words[-1:] == ("2",)):
            return None  # a whole address, or its second line
        return super().judge(column)


class Phone(Recognizer):
    short_name = "phone"
    long_name = "Telephone number"
    text_true = "is a possible telephone number"
    header_words = (
        "phone",
        "telephone",
        "tel",
        "fax",
        "mobile",
        "cell",
        "teléfono",
        "móvil",
        "celular",
        "telefon",
        "phones",
        "teléfonos",
        "telefone",
        "telefonnummer",
    )
    veto_words = ("id", "count", "ext", "extension")
    min_share_with_header = 0.6
    keeps_text = True
    personal = True
    clue = r"[\d(][\d ().\-/]{5}"
    examples = ("(212) 555-0142", "+44 20 7946 0958", "2125550142")
    near_misses = ("12345", "2024-05-14", "+1 23")
    column_examples = (
        ColumnExample("tel_fono", ["2125550142"]),
        ColumnExample("x", ["(212) 555-0142"]),
        ColumnExample("order", ["2125550142"], means=False),
    )
    _shape = re.compile(r"(?i)(\+?[\d(][\d ().\-/]{5,19}\d)( ?(x|ext[.:]?) ?\d{1,5})?")
    _not_phone = re.compile(
        r"\d+\.\d+|(\d{4}[-/.]\d\d[-/.]\d\d|\d\d?[-/.]\d\d?[-/.]\d{4})( .*)?|(\d{1,3}\.){3}\d{1,3}"
    )
    _dialled = re.compile(r"\+\d|\(\d{3}\) ?\d{3}[- ]\d{4}|\d{3}([-.])\d{3}\1\d{4}")

    def test(self, cell: str) -> bool:
        match = self._shape.fullmatch(cell)
        if not match or self._not_phone.fullmatch(cell):
            return False
        if cell[0] != "+":  # with no country to go by, only the length can be checked
            return 7 <= sum(map(str.isdigit, match[1])) <= 13
        import phonenumbers

        return phonenumbers.is_possible_number_string(cell, "ZZ")

    def is_unmistakable(self, cell: str) -> bool:
        return self._dialled.match(cell) is not None

    def judge(self, column: Column) -> Verdict | None:
        if verdict := super().judge(column):
            return verdict
        if column.says(self.veto_words):
            return None
        if sum(bool(self._dialled.match(cell)) for cell in column.cells) >= 0.8 * len(column.cells):
            return Verdict("the values are written as telephone numbers are")
        return None


class Email(Recognizer):
    short_name = "email"
    long_name = "Email address"
    text_true = "is an email address"
    header_words = ("email", "mail", "correo")
    distinctive = True
    min_share = 0.8
    min_share_with_header = 0.5
    personal = True
    clue, is_one_word = r"@", True
    examples = ("desk@example.org",)
    near_misses = ("desk@example", "@example.org")
    column_examples = (
        ColumnExample("x", ["desk@example.org", "NULL"]),
        ColumnExample("note", ["desk@example.org", "called", "left word"], means=False),
    )
    _shape = re.compile(r"[\w.!#$%&'*+/^-]{1,64}+@(?>(?:[\w-]++\.)+)[^\W\d_]{2,}")

    def test(self, cell: str) -> bool:
        return self._shape.fullmatch(cell) is not None
