"""Telling a total from a record. It is usually called one, and it usually adds up."""

import re
from collections import deque
from collections.abc import Callable, Iterable
from contextlib import suppress
from decimal import Decimal
from enum import Enum, auto
from itertools import pairwise
from typing import NamedTuple

from agent.errors import Misfit
from agent.values.nulls import is_null_marker
from agent.values.numeric.numbers import Notation
from agent.values.text.syntax import UNIT, is_figure

_LABELS = frozenset({
    "total", "totals", "subtotal", "sub-total", "grandtotal", "sum", "overall", "gesamt", "summe", "gesamtsumme",
    "zwischensumme", "insgesamt", "zusammen", "gesamtergebnis", "ergebnis", "totaal", "subtotaal", "totale", "totales",
    "subtotale", "sous-total", "totaux", "ensemble", "totalt", "summa", "suma", "soma", "razem", "ogółem", "celkem",
    "yhteensä", "toplam", "összesen", "итого", "всего",
    "合计", "合計", "总计", "総計", "總計", "小计", "小計", "합계", "소계",
})  # fmt: skip
_STEMS = ["all ", *(label for label in _LABELS if not any(other in label for other in _LABELS - {label}))]
_ASCII_STEMS = [stem.encode() for stem in _STEMS if stem.isascii()]
_IN_NO_STEM = bytes(sign for sign in range(128) if bytes([sign]).lower() not in b"\n".join(_ASCII_STEMS))
_SMALL_LETTERS = bytes(range(256)).lower()
_BESIDE_A_LABEL = frozenset({"grand", "sub", "general", "général", "geral"})
_NOTATIONS = (Notation(".", ","), Notation(",", "."))
_AROUND_AN_AMOUNT = re.compile(rf"\s|['’]|{UNIT}")
_WORD = re.compile(r"[^\s:*()]+")
_NO_AMOUNT = re.compile(r"[/:@]|\d-\d")

_ZERO = Decimal(0)
_RECENT = 2000  # records that are kept unread, in case a total comes
_LEVELS = 12  # earlier totals from which a further one may count
_DIGITS_OF_NO_CHANCE = 3  # without the zeros of a round amount
_SEEN_FIRST = 30
_MOST_MISSES = 50  # rows with no label that do not add up, after which such rows are taken for records

_GREAT_MANY = 10  # records

_CellsOf = Callable[[str], list[str]]
Amounts = dict[tuple[int, int], Decimal]
"""Amounts by their column's place, and by the place in `_NOTATIONS` of the notation that read them."""


class Looks(Enum):
    """How much a row looks like a total. The less it does, the more its figures must show."""

    PLAINLY = auto()
    """The row is called a total and nothing else, or has a label and lacks what describes a record."""
    LABELLED = auto()
    """The row has a total's word in a label, but so have `Total Oil Ltd` and `All ages`."""
    BARE = auto()
    """The row has no label."""


class _Sums(NamedTuple):
    records: int
    sums: Amounts


def may_hold_a_label(text: str) -> bool:
    """Whether any cell in this text could be a total's label. One look at many rows is quicker than one at each."""
    if not text.isascii():
        return any(map(text.lower().__contains__, _STEMS))
    letters = text.encode().translate(_SMALL_LETTERS, _IN_NO_STEM)  # most of a table's text goes
    return any(map(letters.__contains__, _ASCII_STEMS))


def label_place(cells: list[str]) -> int | None:
    """The place of a cell such as `Total`, `Total for Rent`, `North total` or `All shops`."""
    for place, cell in enumerate(cells):
        if cell[-1:].isdigit() and cell[0].isdigit():
            continue
        words = _WORD.findall(cell.lower())
        if words and (words[0] in _LABELS or words[-1] in _LABELS or (words[0] == "all" and len(words) > 1)):
            return place
    return None


def has_a_label(cells: list[str]) -> bool:
    return label_place(cells) is not None


def is_called_total(cells: list[str]) -> bool:
    """Whether some cell says `Total` or the like, and nothing else."""
    said = (set(cell.lower().rstrip(": *").split()) - _BESIDE_A_LABEL for cell in cells)
    return any(words and words <= _LABELS for words in said)


class Totals:
    """The sums of a table's columns. Unless totals are expected, nothing is added up until one seems to have come."""

    def __init__(self, are_expected: bool) -> None:
        self._unread: deque[list[str]] = deque(maxlen=None if are_expected else _RECENT)
        self._uncut: list[tuple[list[str], _CellsOf]] = []
        """The records after those in `_unread`, as lines, which cost far less to keep than cells."""
        self._now, self._are_expected = _Sums(0, {}), are_expected
        self._marks: deque[_Sums] = deque(maxlen=_LEVELS)
        self._has_gaps, self._misses = False, 0

    @property
    def tries_bare_rows(self) -> bool:
        return self._misses < _MOST_MISSES

    def add(self, cells: list[str]) -> None:
        if self._uncut:
            self._cut_into_cells()
        self._unread.append(cells)

    def add_lines(self, lines: list[str], cells_of: _CellsOf) -> None:
        only_recent = self._unread.maxlen is not None
        self._uncut.append((lines[-_RECENT:] if only_recent else lines, cells_of))
        while only_recent and sum(len(each) for each, _ in self._uncut[1:]) >= _RECENT:
            del self._uncut[0]

    def _cut_into_cells(self) -> None:
        for lines, cells_of in self._uncut:
            self._unread.extend(map(cells_of, lines))
        self._uncut = []

    def end_batch(self) -> None:
        """Where totals are expected, every record counts, so add them up before too many are held."""
        if self._are_expected:
            self._catch_up()

    def _catch_up(self) -> None:
        self._cut_into_cells()
        self._has_gaps |= len(self._unread) == self._unread.maxlen
        self._now = _Sums(self._now.records + len(self._unread), _summed(self._unread, self._now.sums))
        self._unread.clear()

    def mark(self) -> None:
        """A group ends or starts here, so the next total may count from here."""
        self._catch_up()
        if not self._marks or self._marks[-1].records != self._now.records:
            self._marks.append(self._now)

    def are_exceeded_by(self, cells: list[str]) -> bool:
        """Whether an amount reaches its column's sum. Among a few records that is chance, unless totals are due."""
        self._catch_up()
        is_telling = self._are_expected or self._now.records >= _GREAT_MANY
        return is_telling and _exceed(_amounts(cells), self._now.sums)

    def add_up_to(self, cells: list[str], looks: Looks) -> bool:
        self._catch_up()
        claimed = _claimed(cells, looks)
        for start in (_Sums(0, {}), *self._marks):
            count = self._now.records - start.records
            sums = {key: self._now.sums.get(key, _ZERO) - start.sums.get(key, _ZERO) for key in claimed}
            if _agree(claimed, sums, count, looks) or (
                looks is Looks.PLAINLY and _are_all_zero(claimed, sums, count)
            ):
                self._misses = 0
                return True
        self._misses += looks is Looks.BARE
        return looks is Looks.PLAINLY and self._has_gaps and _exceed(claimed, self._now.sums)


def leading_totals(rows: list[list[str]], is_cut_short: bool) -> list[int]:
    """The places of the labelled rows, if the first row is one, and each is the total of those below it."""
    labelled = [place for place, cells in enumerate(rows) if has_a_label(cells)]
    if labelled[:1] != [0]:
        return []
    spans = list(pairwise([*labelled, len(rows)]))
    *whole, last = ((rows[start], rows[start + 1 : end]) for start, end in spans)
    looks = Looks.PLAINLY if is_called_total(rows[0]) else Looks.LABELLED
    goes_on = is_cut_short and (bool(whole) or (looks is Looks.PLAINLY and _is_more(*last)))
    complete = whole if goes_on else [*whole, last]
    return labelled if all(is_their_sum(total, below, looks) for total, below in complete) else []


def is_their_sum(cells: list[str], others: list[list[str]], looks: Looks) -> bool:
    if len(others) < 2 or (len(others) > _SEEN_FIRST and not _is_more(cells, others[:_SEEN_FIRST])):
        return False
    claimed = _claimed(cells, looks)
    if looks is Looks.BARE and not _first_agrees(claimed, others):
        return False
    return _agree(claimed, _summed(others, {}), len(others), looks)


def _first_agrees(claimed: Amounts, others: list[list[str]]) -> bool:
    """Where every column has to add up, one is enough to show that they do not."""
    first = min((place for (place, _), value in claimed.items() if value), default=0)
    own = {(0, notation): value for (place, notation), value in claimed.items() if place == first}
    return bool(_agreeing(own, _summed((cells[first : first + 1] for cells in others), {}), 0))


def is_barer(cells: list[str], record: list[str], words: list[int]) -> bool:
    """Whether the cells lack some of what describes a record. With no label, they have one word at most, and no id."""
    described = [place for place in {0, *words} if place < min(len(cells), len(record))]
    own, usual = (sum(not is_null_marker(row[place]) for place in described) for row in (cells, record))
    return own < usual and (has_a_label(cells) or (own <= 1 and not is_figure(cells[0])))


def _claimed(cells: list[str], looks: Looks) -> Amounts:
    """Figures to the left of a label are keys, such as a year, unless the row is bare of any others."""
    label, amounts = label_place(cells), _amounts(cells)
    claimed = {key: value for key, value in amounts.items() if label is None or key[0] > label}
    return claimed or (amounts if looks is Looks.PLAINLY and "" in cells else {})


def _is_more(cells: list[str], others: list[list[str]]) -> bool:
    return _exceed(_amounts(cells), _summed(others, {}))


def _amounts(cells: list[str]) -> Amounts:
    found: Amounts = {}
    for place, cell in enumerate(cells):
        if any(map(str.isdigit, cell[:6])) and not _NO_AMOUNT.search(cell):
            bare = _AROUND_AN_AMOUNT.sub("", cell)
            for number, notation in enumerate(_NOTATIONS):
                with suppress(Misfit):
                    found[place, number] = Decimal(str(notation.read(bare)))
    return found


def _summed(records: Iterable[list[str]], before: Amounts) -> Amounts:
    sums = before.copy()
    for cells in records:
        for key, value in _amounts(cells).items():
            sums[key] = sums.get(key, _ZERO) + value
    return sums


def _agree(claimed: Amounts, sums: Amounts, count: int, looks: Looks) -> bool:
    """A rate or an average in a total row does not add up, so half of the amounts will do."""
    agreeing = _agreeing(claimed, sums, count if looks is not Looks.BARE else 0)
    stated = {place for (place, _), value in claimed.items() if value}
    digits = sum(len(value.normalize().as_tuple().digits) for value in agreeing.values())
    if looks is Looks.PLAINLY:
        is_enough = count > 1 and (2 * len(agreeing) >= len(stated) or digits > _DIGITS_OF_NO_CHANCE)
        return bool(agreeing) and (is_enough or len(agreeing) == len(stated))
    is_most = len(agreeing) == len(stated) if looks is Looks.BARE else 2 * len(agreeing) >= len(stated)
    return count > 1 and is_most and digits >= _DIGITS_OF_NO_CHANCE


def _are_all_zero(claimed: Amounts, sums: Amounts, count: int) -> bool:
    return count > 1 and bool(claimed) and not any((*claimed.values(), *sums.values()))


def _agreeing(claimed: Amounts, sums: Amounts, roundings: int) -> dict[int, Decimal]:
    """The claimed amounts that match their sums, by column. `roundings` figures may have been rounded since."""
    found = {}
    for key, value in claimed.items():
        step = Decimal(1).scaleb(int(value.as_tuple().exponent))
        if value and abs(value - sums.get(key, _ZERO)) <= min(step * roundings / 2, abs(value) / 1000):
            found[key[0]] = value
    return found


def _exceed(claimed: Amounts, sums: Amounts) -> bool:
    """No record is more than a great many others together."""
    return any(0 < sums.get(key, _ZERO) <= value for key, value in claimed.items())
