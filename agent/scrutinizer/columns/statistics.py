"""A column's statistics."""

import math
import operator
from bisect import bisect_left, bisect_right
from collections import Counter
from collections.abc import Callable, Iterable
from datetime import UTC, date, datetime
from itertools import pairwise, starmap
from typing import Any

from agent.scrutinizer.report import Statistics

_BINS = 10
TOP = 5
_SHOWN_LENGTH = 200


def clipped(value: Any) -> Any:
    return value[:_SHOWN_LENGTH] + "…" if isinstance(value, str) and len(value) > _SHOWN_LENGTH else value


def statistics(
    texts: Iterable[str], counts: Counter[str], values: dict[str, Any] | None, kind: str, rows: int
) -> Statistics:
    """`texts` is the column in order; `values` holds what each text that fits becomes, unless all stay text."""
    count = counts.total()
    if not counts:
        return Statistics(nulls=rows)
    lengths = set(map(len, counts))
    found = Statistics(
        count=count,
        nulls=max(0, rows - count),
        distinct=len(counts),
        top=[
            {"value": clipped((values or {}).get(text, text)), "count": seen}
            for text, seen in counts.most_common(TOP)
        ],
        min_length=min(lengths),
        max_length=max(lengths),
    )
    if values is None:
        found.min, found.max = clipped(min(counts)), clipped(max(counts))
        found.rising = len(counts) > 1 and _rises(filter(counts.__contains__, texts))
    elif values:
        key = sort_key(values.values(), kind)
        ordered = sorted(values.values(), key=key)
        found.min, found.max = ordered[0], ordered[-1]
        in_turn = map(values.__getitem__, filter(values.__contains__, texts))
        found.rising = len(ordered) > 1 and _rises(map(key, in_turn) if key else in_turn)
        again = ((values[text], seen - 1) for text, seen in counts.items() if seen > 1 and text in values)
        found.histogram = histogram(ordered, key, again) if kind != "boolean" else []
    return found


def sort_key(values: Iterable[Any], kind: str) -> Callable[[Any], Any] | None:
    """A key that puts times with offsets in order. None for values that sort as they are."""
    has_offsets = kind == "timestamp" and not {"+", "-"}.isdisjoint(map(operator.itemgetter(-6), values))
    return _instant if has_offsets else None


def _itself(value: Any) -> Any:
    return value


def _rises(sequence: Iterable[Any]) -> bool:
    return all(starmap(operator.le, pairwise(sequence)))


def _instant(iso: str) -> str:
    """Text that sorts in order of time, whatever the offset."""
    try:
        moment = datetime.fromisoformat(iso)
        return moment.astimezone(UTC).isoformat() if moment.tzinfo else iso
    except (ValueError, OverflowError):
        return iso


def _position(value: Any) -> float:
    if not isinstance(value, str):
        return float(value) if -1e300 < value < 1e300 else math.inf
    day, _, clock = (f"2000-01-01T{value}" if value[2] == ":" else value).partition("T")
    # By hand, as Python has neither 24:00 nor leap seconds.
    seconds = sum(int(clock[at : at + 2] or 0) * size for at, size in ((0, 3600), (3, 60), (6, 1)))
    return date.fromisoformat(f"{day}-01"[:10]).toordinal() * 86_400 + seconds


def histogram(
    ordered: list[Any], key: Callable[[Any], Any] | None, again: Iterable[tuple[Any, int]] = ()
) -> list[dict[str, Any]]:
    """Bins of equal width, each with its least and greatest value.

    `again` has the values that occur more often than in `ordered`, each with how many more times.
    """
    key = key or _itself
    low, high = _position(key(ordered[0])), _position(key(ordered[-1]))
    if not low < high or math.isinf(high - low):
        return []
    edges = [low + (high - low) * step / _BINS for step in range(1, _BINS)]
    cuts = [bisect_left(ordered, edge, key=lambda value: _position(key(value))) for edge in edges]
    bins: list[dict[str, Any]] = [
        {
            "from": ordered[start] if end > start else None,
            "to": ordered[end - 1] if end > start else None,
            "count": end - start,
        }
        for start, end in pairwise([0, *cuts, len(ordered)])
    ]
    firsts = [key(ordered[cut]) for cut in cuts if cut < len(ordered)]
    for value, times in again:
        bins[bisect_right(firsts, key(value))]["count"] += times
    return bins
