"""A column's statistics."""

import math
import operator
from bisect import bisect_left
from collections import Counter
from collections.abc import Iterable
from datetime import UTC, date, datetime
from itertools import accumulate, islice, pairwise, starmap
from typing import Any

from agent.scrutinizer.report import Statistics

_BINS = 10
_TOP = 5
_SHOWN_LENGTH = 200


def clipped(value: Any) -> Any:
    return value[:_SHOWN_LENGTH] + "…" if isinstance(value, str) and len(value) > _SHOWN_LENGTH else value


def statistics(
    texts: list[str], counts: Counter[str], values: dict[str, Any] | None, kind: str, rows: int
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
            for text, seen in _commonest(counts)
        ],
        min_length=min(lengths),
        max_length=max(lengths),
    )
    if values is None:
        found.min, found.max = clipped(min(counts)), clipped(max(counts))
        found.rising = len(counts) > 1 and _rises(filter(counts.__contains__, texts))
    elif values:
        keys = _sort_keys(values, kind)
        ordered = sorted(keys, key=keys.__getitem__)
        found.min, found.max = values[ordered[0]], values[ordered[-1]]
        found.rising = len(ordered) > 1 and _rises(keys[text] for text in texts if text in keys)
        found.histogram = _histogram(ordered, counts, keys, values) if kind != "boolean" else []
    return found


def _sort_keys(values: dict[str, Any], kind: str) -> dict[str, Any]:
    has_offsets = kind == "timestamp" and any(iso[-6] in "+-" for iso in values.values())
    return {text: _instant(iso) for text, iso in values.items()} if has_offsets else values


def _commonest(counts: Counter[str]) -> list[tuple[str, int]]:
    all_differ = counts.total() == len(counts)
    return list(islice(counts.items(), _TOP)) if all_differ else counts.most_common(_TOP)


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
        return float(value) if abs(value) < 1e300 else math.inf
    day, _, clock = (f"2000-01-01T{value}" if value[2] == ":" else value).partition("T")
    # By hand, as Python has neither 24:00 nor leap seconds.
    seconds = sum(int(clock[at : at + 2] or 0) * size for at, size in ((0, 3600), (3, 60), (6, 1)))
    return date.fromisoformat(f"{day}-01"[:10]).toordinal() * 86_400 + seconds


def _histogram(
    ordered: list[str], counts: Counter[str], keys: dict[str, Any], values: dict[str, Any]
) -> list[dict[str, Any]]:
    """Bins of equal width, each with the least and the greatest value in it."""
    low, high = _position(keys[ordered[0]]), _position(keys[ordered[-1]])
    if not low < high or math.isinf(high - low):
        return []
    edges = [low + (high - low) * step / _BINS for step in range(1, _BINS)]
    cuts = [
        0,
        *(bisect_left(ordered, edge, key=lambda text: _position(keys[text])) for edge in edges),
        len(ordered),
    ]
    totals = [0, *accumulate(map(counts.__getitem__, ordered))]
    return [
        {
            "from": values[ordered[start]] if end > start else None,
            "to": values[ordered[end - 1]] if end > start else None,
            "count": totals[end] - totals[start],
        }
        for start, end in pairwise(cuts)
    ]
