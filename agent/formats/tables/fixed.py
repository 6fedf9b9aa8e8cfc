"""Fixed-width and space-aligned tables."""

import re
from collections.abc import Iterator
from itertools import accumulate, pairwise

from agent.errors import SourceError
from agent.formats.format import Source
from agent.formats.reader import Records
from agent.formats.tables.cells import Row, is_figure
from agent.formats.tables.reader import TableReader
from agent.formats.tables.table import HEAD_LINES, detect_table
from agent.limits import Limits

_MAX_LINE = 2000


class FixedReader(TableReader):
    def __init__(self, source: Source, limits: Limits) -> None:
        super().__init__(source, limits)
        if not source.widths:
            raise SourceError("A source of the format fixed needs widths, such as [5, 22, 20].")
        self._widths = source.widths

    def head_rows(self, head: list[str], ends: list[str]) -> list[Row]:
        if self.source.aligned:
            self._widths = self._measured_anew(head)
        return list(_rows(head, 1, self._widths, self.source.aligned))

    def take_rows(self, lines: list[str], ends: list[str], number: int, out: Records, final: bool) -> int:
        self.table.take(_rows(lines, number, self._widths, self.source.aligned), out)
        return len(lines)

    def _measured_anew(self, head: list[str]) -> list[int]:
        """Programs that align their output widen a column when its values grow."""
        measured = measure_widths(head) or self._widths

        def misfits(widths: list[int]) -> int:
            return sum(_straddles(line, _starts(widths)) for line in head[self.source.skip_rows :])

        return (
            measured
            if len(measured) > len(self._widths) or misfits(measured) < misfits(self._widths)
            else self._widths
        )


def _starts(widths: list[int]) -> list[int]:
    return [0, *accumulate(widths[:-1])]


def _straddles(line: str, starts: list[int]) -> bool:
    return any(
        start < len(line) and line[start - 1] not in " \xa0" and line[start] not in " \xa0"
        for start in starts[1:]
    )


def _rows(lines: list[str], number: int, widths: list[int], aligned: bool) -> Iterator[Row]:
    starts = _starts(widths)
    spans = list(pairwise([*starts, None]))
    for line_number, line in enumerate(lines, start=number):
        if not (aligned and _straddles(line, starts)):
            yield Row(line_number, line, [line[start:end].strip() for start, end in spans])
        elif len(cells := re.split(r" {2,}", line.strip())) == len(starts):
            yield Row(line_number, line, cells)
        else:
            yield Row(
                line_number, line, [line], f"line {line_number} has a value that crosses a column's edge"
            )


def measure_widths(lines: list[str]) -> list[int] | None:
    """Column widths, if nearly all lines leave the same places blank."""
    lines = [
        line.rstrip().replace("\xa0", " ") for line in lines if line.strip() and not Row(0, line, []).is_rule
    ]
    if len(lines) < 2 or any("\t" in line or len(line) > _MAX_LINE for line in lines):
        return None
    spaced = [place for place, line in enumerate(lines) if "  " in line.strip()]
    if len(spaced) < max(2, len(lines) / 2):
        return None
    # A title or a footer seldom has a wide gap, but a row whose values fill their columns has none either.
    core = _segments(lines[spaced[0] : spaced[-1] + 1])
    top = spaced[0]
    while (
        top
        and len(lines[top - 1].split()) >= len(core)
        and not _straddles(lines[top - 1], [start for start, _ in core])
    ):
        top -= 1
    table = lines[top : spaced[-1] + 1]
    segments = _merged(_segments(table), table)
    wide_gaps = sum(start - end >= 2 for (_, end), (start, _) in pairwise(segments))
    if len(segments) < 2 or not (wide_gaps or len(segments) > 2):
        return None
    starts = [0] + [start for start, _ in segments[1:]]
    return [end - start for start, end in pairwise([*starts, segments[-1][1]])]


def _segments(lines: list[str]) -> list[tuple[int, int]]:
    """Runs of places that lines use. One line in twenty may overflow, or one of a few if it bridges a wide gap."""
    segments = _used(lines, len(lines) // 20)
    bridged = any("  " in lines[0][start:end].strip() for start, end in segments)
    return _used(lines, 1) if bridged and 3 < len(lines) < 20 else segments


def _used(lines: list[str], tolerance: int) -> list[tuple[int, int]]:
    length = max(map(len, lines))
    columns = zip(*(line.ljust(length) for line in lines), strict=True)
    used = "".join(
        "x" if column[0] != " " or len(lines) - column.count(" ") > tolerance else " " for column in columns
    )
    return [match.span() for match in re.finditer("x+", used)]


def _merged(segments: list[tuple[int, int]], lines: list[str]) -> list[tuple[int, int]]:
    """Join segments that only a blank inside a value or a name parts."""
    headed = not any(map(is_figure, lines[0].split()))
    merged = segments[:1]
    for start, end in segments[1:]:
        last_start, last_end = merged[-1]
        left, right = (
            [line[a:b].strip() for line in lines] for a, b in ((last_start, last_end), (start, end))
        )
        tight = all(line[start - 2 : start + 1].count(" ") == 1 for line in lines if line[start:end].strip())
        figures = any(all(map(is_figure, filter(None, side[1:]))) for side in (left, right))
        if headed:
            joins = not right[0] or (start - last_end == 1 and (not any(right[1:]) or not any(left[1:])))
            joins = joins or (tight and not figures and not left[0].isupper())
        else:
            joins = tight and (not figures or ":" in right[0])
        if joins:
            merged[-1] = (last_start, end)
        else:
            merged.append((start, end))
    return merged


def detect_fixed(lines: list[str], source: Source) -> Source | None:
    head = lines[: source.skip_rows + HEAD_LINES]
    if not source.widths:
        widths = measure_widths(head[source.skip_rows :])
        if widths is None:
            return None
        source = source.filled(widths=widths, aligned=True)
    rows = list(_rows(head, 1, source.widths or [], source.aligned))
    return detect_table(rows, source.filled(format="fixed"))
