"""A column's statistics."""

import math
import operator
from bisect import bisect_left
from collections import Counter
from datetime import UTC, datetime
from itertools import accumulate, islice, pairwise
from typing import Any

from agent.scrutinizer.report import Statistics

_BINS = 10
_TOP = 5
_SHOWN_LENGTH = 200


def clipped(value: Any) -> Any:
    return value[:_SHOWN_LENGTH] + "…" if isinstance(value, str) and len(value) > _SHOWN_LENGTH else value


def statistics(
    texts: list[str], counts: Counter[str], values: dict[str, Any], kind: str, rows: int
) -> Statistics:
    """`texts` is the column in order; `values` holds what each text that fits the column's type becomes."""
    count = counts.total()
    if not counts:
        return Statistics(nulls=rows)
    lengths = set(map(len, counts))
    found = Statistics(
        count=count,
        nulls=max(0, rows - count),
        distinct=len(counts),
        top=[
            {"value": clipped(values.get(text, text)), "count": seen}
            for text, seen in counts.most_common(_TOP)
        ],
        min_length=min(lengths),
        max_length=max(lengths),
    )
    if not values:
        return found
    keys = values
    if kind == "timestamp" and len({iso[-6:] for iso in values.values() if iso[-6] in "+-"} | {""}) > 1:
        keys = {text: _instant(iso) for text, iso in values.items()}
    ordered = sorted(keys, key=keys.__getitem__)
    found.min, found.max = clipped(values[ordered[0]]), clipped(values[ordered[-1]])
    sequence = (
        [keys[text] for text in texts if text in keys]
        if ordered[0] == next(iter(counts)) or len(counts) > len(keys)
        else []
    )
    found.rising = (
        len(ordered) > 1 and bool(sequence) and all(map(operator.le, sequence, islice(sequence, 1, None)))
    )
    if kind not in ("text", "boolean"):
        found.histogram = _histogram(ordered, counts, keys, values)
    return found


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
    text = f"2000-01-01T{value}" if value[2] == ":" else f"{value}-01" if len(value) == 7 else value
    return (datetime.fromisoformat(text[:19]) - datetime.min).total_seconds()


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
