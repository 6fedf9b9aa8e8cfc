"""How much a cell looks like one whole value, from 0 to 1."""

import re
from typing import Any

from agent.formats.sample import Sample
from agent.values.levels import LEVEL_WORD
from agent.values.text.lazy import compile_lazily
from agent.values.text.syntax import TIME, is_measured, is_typed

WHOLE = 1.0
TEXT = 0.9
_SEVERAL_VALUES = 0.5
_SCRAP = 0.3

_TOKEN = re.compile(r"[\w.+/@$%&*-]+")
_DEBRIS = re.compile(r"""\t|^["']|["']$|\\$|\\"|^[|:~^#]|[|~^]$|^\d++:$""")
_SIGNS_OF_SEVERAL = compile_lazily(
    r"[;|\x01\x1f]|,(?! )|([#~^]).+\1|[^\W\d]:\w[^:]*:\w[^:]*:\S"  # another delimiter
    r"|\S {2,}\S.* {2,}\S"  # aligned columns
    r"|^(?:[^\s\d]*+\d\S*+ ){3}(?:\S++ ){3}"  # a log's positional values
    r"|^\w+=\S"  # a key with its value
    rf"|^\[?(?:{TIME}|(?=[A-Z]{{4}}){LEVEL_WORD.pattern})\W+\w"  # a log's header with its message
)
_MOST_ASKED = 60  # cells that the recognizers are asked about, as they are slow beside the rest
_LONGEST = 400


class CellMarks:
    def __init__(self, sample: Sample) -> None:
        self._sample = sample
        self._recognised: dict[str, bool] = {}

    def of(self, cell: Any, record: str) -> float:
        if not isinstance(cell, str):
            return WHOLE
        cell = cell.strip(" ")
        if (
            cell in ("", "''")
            or _TOKEN.fullmatch(cell)
            or is_typed(cell)
            or is_measured(cell)
            or is_enclosed(cell, record)
        ):
            return WHOLE
        if _is_unbalanced(cell) or _DEBRIS.search(cell):
            return _SCRAP
        several = _SIGNS_OF_SEVERAL.search(cell[:_LONGEST]) is not None
        if (several or ":" in cell) and self._is_recognised(cell):
            return WHOLE
        return _SEVERAL_VALUES if several else TEXT

    def _is_recognised(self, cell: str) -> bool:
        if cell not in self._recognised and len(self._recognised) < _MOST_ASKED:
            self._recognised[cell] = self._sample.are_of_one_kind([cell])
        return self._recognised.get(cell, False)


def is_enclosed(cell: str, record: str) -> bool:
    """Whether quotes or brackets were taken off the cell. A cell that is not in the record's text had escapes."""
    if not cell or cell[0] in "\"'":
        return False
    return cell not in record or any(f"{left}{cell}{right}" in record for left, right in ('""', "''", "[]"))


def _is_unbalanced(cell: str) -> bool:
    return any(cell.count(left) != cell.count(right) for left, right in ("()", "[]", "{}"))
