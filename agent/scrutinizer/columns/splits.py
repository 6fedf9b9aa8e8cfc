"""The splits that a column's cells allow."""

import re
from collections import Counter

from agent.plugins.blame import is_built_in
from agent.scrutinizer.columns.meanings import Faults
from agent.scrutinizer.columns.study import Study
from agent.scrutinizer.report import SplitReport
from agent.sdk import BaseSplitCounter, SplitCounter

BY_BLANKS = ("space", "whitespace")

_STEADY = 0.8  # the share of cells that must have the same number of parts
_FEWEST_CELLS = 3  # fewer may split alike by chance
# The share of the parts that must be typed or have a meaning. Cells with blanks may be prose or addresses.
_UNDERSTOOD, _UNDERSTOOD_WITH_BLANKS = 0.5, 0.7
_MAX_PARTS = 16
# As in 12,5kg
_QUANTITY = re.compile(r"(?=.*[^\d.,])[^\d,;|:]{0,8}\d[\d. ]*+(?>(?:,\d+(?:\.\d+)?)+)[^\d,;|:]{0,12}")
_VERSION = re.compile(r"\d{1,2}(\.\d{1,2})?")


def find_splits(study: Study, faults: Faults) -> None:
    cells, everything = study.view.cells, "".join(study.view.cells)
    splits = []
    for counter in faults.registry.split_counters.values() if cells else ():
        if is_built_in(type(counter)) and getattr(counter, "separator", " ") not in everything:
            continue
        with faults.guarding(counter, study):
            [(count, seen)] = Counter(map(counter.count, cells)).most_common(1)
            if count > 1 and seen >= _STEADY * len(cells):
                splits.append(_split(counter, study.report.name, count, seen / len(cells)))
    study.report.splits = splits


def _split(counter: SplitCounter, name: str, count: int, share: float) -> SplitReport:
    split = SplitReport(name=counter.short_name, type=counter.type, count=count, share=round(share, 2))
    if isinstance(counter, BaseSplitCounter):
        split.separator_sql = counter.separator_sql
        split.quote_sql, split.escape_sql = counter.quote_sql, counter.escape_sql
        column = name.replace('"', '""')
        marks = f"{split.separator_sql}, {split.escape_sql}, {split.quote_sql}"
        split.sql = f'VARIABLE_COLUMN_LOG_PARSE("{column}", {count}, {marks})'
    return split


def worth_trying(study: Study, faults: Faults) -> SplitReport | None:
    """The steadiest split of a column that is not understood as it is. Users' counters go first."""
    clocks = all(re.fullmatch(r"[\d:.]+", cell) and cell.count(".") < 2 for cell in study.view.cells)
    if study.meaning or study.reading or study.report.type != "text" or clocks:
        return None
    counters = faults.registry.split_counters

    def merit(split: SplitReport) -> tuple[bool, bool, float]:
        is_a_users = not is_built_in(type(counters[split.name]))
        return is_a_users, split.name not in BY_BLANKS, split.share

    return max((split for split in study.report.splits if split.count <= _MAX_PARTS), key=merit, default=None)


def is_better_in_parts(whole: Study, parts: list[Study]) -> bool:
    leaves_questions = any(part.ambiguity for part in parts)
    if leaves_questions or whole.report.count < _FEWEST_CELLS or _would_change_a_value(whole, parts):
        return False
    understood = sum(part.meaning is not None or part.report.type not in ("text", "empty") for part in parts)
    if any(" " in cell for cell in whole.view.cells):
        return understood > _UNDERSTOOD_WITH_BLANKS * len(parts)
    return understood >= _UNDERSTOOD * len(parts)


def _would_change_a_value(whole: Study, parts: list[Study]) -> bool:
    """Cutting at a decimal comma changes a value, and so does making a number of the version in nginx:1.20."""
    cells = whole.view.cells
    are_two_numbers = len(parts) == 2 and all(part.view.numbers for part in parts)
    cuts_a_number = are_two_numbers and any(re.search(r"\d,\d", cell) for cell in cells)
    decimals = (part.view.cells for part in parts if part.report.type == "decimal")
    has_versions = any(all(map(_VERSION.fullmatch, texts)) for texts in decimals)
    return cuts_a_number or has_versions or any(map(_QUANTITY.fullmatch, cells))
