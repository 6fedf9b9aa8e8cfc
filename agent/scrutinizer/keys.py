"""The columns that tell a sample's records apart, and so could be the key of an upsert."""

import re
from collections.abc import Iterable, Iterator
from itertools import combinations, islice
from typing import Any

from agent.scrutinizer.columns.store import ColumnStore
from agent.scrutinizer.columns.study import Study

_KEY_TYPES = ("integer", "text", "date", "time", "timestamp")  # an amount is unique only by chance
_MOST_KEYS, _MOST_PAIRED = 5, 10
_FEWEST_RECORDS = 2
_LONGEST = 200  # characters; longer text is a message
_BLOCK = 1000
_NAMED_AS_A_KEY = re.compile(r"(?i:(?:^|[\W_])(?:id|key|uuid|guid|code|ref|no|nr|number)$)|[a-z]I[dD]$")


def keys_among(studies: list[Study], store: ColumnStore) -> list[list[str]]:
    """Single columns or, if there is none, pairs. Those that are named as keys come first."""
    filled = [each for each in studies if _may_be_in_a_key(each, store)]
    names = sorted((str(each.keys[0]) for each in filled), key=lambda name: not _NAMED_AS_A_KEY.search(name))

    def unique(size: int, among: list[str]) -> list[list[str]]:
        keys = (list(key) for key in combinations(among, size) if _all_differ(map(store.values, key)))
        return list(islice(keys, _MOST_KEYS))

    return unique(1, names) or unique(2, names[:_MOST_PAIRED])


def _may_be_in_a_key(study: Study, store: ColumnStore) -> bool:
    report = study.report
    is_short = (report.max_length or 0) <= _LONGEST
    is_filled = store.size >= _FEWEST_RECORDS and not (report.nulls or report.misfit_count)
    return report.type in _KEY_TYPES and is_filled and is_short


def _all_differ(columns: Iterable[Iterator[Any]]) -> bool:
    """It stops at the first block with a repeat. It keeps hashes alone, as a sample may have millions of records."""
    hashes, seen, count = map(hash, zip(*columns, strict=True)), set[int](), 0
    try:
        while block := list(islice(hashes, _BLOCK)):
            seen.update(block)
            if len(seen) < (count := count + len(block)):
                return False
    except TypeError:  # a list or an object among texts
        return False
    return True
