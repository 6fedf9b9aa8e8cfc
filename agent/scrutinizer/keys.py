"""The columns that tell a sample's records apart, and so could be the key of an upsert."""

import re
from array import array
from collections.abc import Iterable, Iterator
from itertools import combinations, islice
from typing import Any

from agent.schema import Field
from agent.scrutinizer.columns.store import ColumnStore
from agent.scrutinizer.columns.study import Study
from agent.values.columns import Events, values_of

_KEY_TYPES = ("integer", "text", "date", "time", "timestamp")  # an amount is unique only by chance
_MOST_SINGLE, _MOST_PAIRS = 3, 2  # each costs a pass over the sample
_MOST_PAIRED = 10  # columns
_FEWEST_RECORDS = 2
_LONGEST = 200  # characters; longer text is a message
_BLOCK, _GROWTH = 1000, 7
_BUCKETS = 61
_NO_KEYS = frozenset({type(None), dict, list})
_NAMED_AS_A_KEY = re.compile(r"(?i:(?:^|[\W_])(?:id|key|uuid|guid|code|ref|no|nr|number)$)|[a-z]I[dD]$")


def keys_among(studies: list[Study], store: ColumnStore) -> list[list[str]]:
    """The keys of one column or, if there is none, of two. Columns that are named as keys come first."""
    filled = [each for each in studies if _may_be_in_a_key(each, store)]
    names = sorted((str(each.keys[0]) for each in filled), key=lambda name: not _NAMED_AS_A_KEY.search(name))

    def unique(size: int, among: list[str], most: int) -> list[list[str]]:
        keys = (
            list(key) for key in combinations(among, size) if _all_differ(map(store.values, key), store.size)
        )
        return list(islice(keys, most))

    return unique(1, names, _MOST_SINGLE) or unique(2, names[:_MOST_PAIRED], _MOST_PAIRS)


def _may_be_in_a_key(study: Study, store: ColumnStore) -> bool:
    report = study.report
    is_short = (report.max_length or 0) <= _LONGEST
    is_filled = store.size >= _FEWEST_RECORDS and not (report.nulls or report.misfit_count)
    return report.type in _KEY_TYPES and is_filled and is_short


class _Hashes:
    """The hashes of some rows. A sample may have millions, and one set of them all would take ten times the memory."""

    def __init__(self) -> None:
        self._buckets = [array("q") for _ in range(_BUCKETS)]

    def add(self, rows: Iterable[tuple[Any, ...]]) -> None:
        buckets = self._buckets
        for number in map(hash, rows):
            buckets[number % _BUCKETS].append(number)

    def all_differ(self) -> bool:
        return all(len(set(bucket)) == len(bucket) for bucket in self._buckets)


def _all_differ(columns: Iterable[Iterator[Any]], size: int) -> bool:
    """Whether no row repeats. Most columns repeat early, so ever longer starts of the sample are tried."""
    rows, hashes, count = zip(*columns, strict=True), _Hashes(), 0
    try:
        while count < size:
            more = max(_BLOCK, count * _GROWTH)
            hashes.add(islice(rows, more))
            if not hashes.all_differ():
                return False
            count += more
    except TypeError:  # a list or an object among texts
        return False
    return True


def after_renames(keys: list[list[str]], steps: list[dict[str, Any]]) -> list[list[str]]:
    """The keys under the names that these steps give their columns."""
    for step in steps:
        names = step.get("rename all", {}).get("names", {})
        if rename := step.get("rename"):
            names = {str(Field(rename["field"]).keys[0]): str(Field(rename["as"]).keys[0])}
        if mapping := step.get("map"):
            names = _moved_to_the_top(mapping["fields"])
            keys = [key for key in keys if names.keys() >= set(key)]
        keys = [[names.get(name, name) for name in key] for key in keys]
    return keys


def _moved_to_the_top(rules: dict[str, Any]) -> dict[str, str]:
    """The new name of each column that alone fills a field at the top of the target."""
    moved = (
        (Field(rule["from"]).name, Field(new).name)
        for new, rule in rules.items()
        if type(rule.get("from")) is str
    )
    return {old: new for old, new in moved if old and new}


class KeyProof:
    """Checks keys on the pipeline's events, as two texts such as `2` and `+2` may be converted to one value."""

    def __init__(self, keys: list[list[str]]) -> None:
        self._hashes = {tuple(key): _Hashes() for key in keys}

    def note(self, events: Events) -> None:
        for key in list(self._hashes):
            columns = [values_of(field, events) for field in key]
            if not all(_NO_KEYS.isdisjoint(map(type, values)) for values in columns):
                del self._hashes[key]
            else:
                self._hashes[key].add(zip(*columns, strict=True))

    @property
    def keys(self) -> list[list[str]]:
        return [list(key) for key, hashes in self._hashes.items() if hashes.all_differ()]
