"""Measuring columns that blanks align."""

import re
from itertools import accumulate, compress, pairwise

from agent.formats.tables.cells import is_rule
from agent.values.text.syntax import is_figure

Segment = tuple[int, int]

_MAX_LINE = 2000
_TITLE_LINES, _FEWEST_BELOW = 30, 3
_LINES_PER_OVERFLOW, _LINES_PER_BRIDGE = 20, 5


def starts_of(widths: list[int]) -> list[int]:
    return [0, *accumulate(widths[:-1])]


def straddles(line: str, starts: list[int]) -> bool:
    return any(
        start < len(line) and line[start - 1] not in " \xa0" and line[start] not in " \xa0"
        for start in starts[1:]
    )


def measure_widths(lines: list[str]) -> list[int] | None:
    """Column widths, if nearly all lines leave the same places blank."""
    table = table_lines(lines)
    segments = _merged(_segments(table), table) if table else []
    has_wide_gap = any(start - end >= 2 for (_, end), (start, _) in pairwise(segments))
    if not (has_wide_gap or len(segments) > 2):
        return None
    starts = [0] + [_edge(end, start, table) for (_, end), (start, _) in pairwise(segments)]
    return [end - start for start, end in pairwise([*starts, segments[-1][1]])]


def _edge(end: int, start: int, lines: list[str]) -> int:
    """Where in a gap the next column starts. A line that runs through it is not to be cut at a chance blank."""
    through = [
        line for line in lines if len(line) > start > end + 2 and "  " not in line[end - 1 : start + 1]
    ]
    return max(range(start, end, -1), key=lambda place: sum(straddles(line, [0, place]) for line in through))


def title_length(lines: list[str]) -> int:
    """The number of lines above an aligned table. A title seldom has a wide gap, and a header fills every column."""
    if (underlined := _underlined_header(lines)) is not None:
        return underlined
    spaced = _spaced(lines)
    while len(spaced) > _FEWEST_BELOW and _is_a_spaced_title(
        lines[spaced[0]], _text_lines(lines[spaced[1] : spaced[-1] + 1])
    ):
        del spaced[0]
    top = spaced[0] if spaced else 0
    starts = [start for start, _ in _segments(_text_lines(lines[top : spaced[-1] + 1]))] if spaced else []
    while top and _belongs_to_table(lines[top - 1], starts):
        top -= 1
    return top


def _is_a_spaced_title(line: str, below: list[str]) -> bool:
    """Whether a short line runs across the edges of the columns below it, and cannot be their header."""
    segments = _segments(below)
    is_a_name = not any(map(is_figure, line.split())) and any(map(is_figure, below[0].split()))
    runs_across = any(
        line[end - 1 : start + 1].count(" ") == 0
        for (_, end), (start, _) in pairwise(segments)
        if start < len(line)
    )
    is_short = len(line.rstrip()) < segments[-1][0] and len(line.split()) < len(below[0].split())
    return runs_across and is_short and not is_a_name


def _underlined_header(lines: list[str]) -> int | None:
    """Where a header starts that has dashes under each column, if a gap parts it from a title."""
    rules = (at for at, line in enumerate(lines[:_TITLE_LINES]) if is_rule(line) and len(line.split()) > 1)
    rule = next(rules, 0)
    gaps = [place for place, line in enumerate(lines[:rule]) if not line.strip()]
    return gaps[-1] + 1 if gaps and gaps[-1] + 1 < rule else None


def _spaced(lines: list[str]) -> list[int]:
    """The places of the lines that have a wide gap."""
    return [
        place for place, line in enumerate(lines) if any("  " in text.strip() for text in _text_lines([line]))
    ]


def _text_lines(lines: list[str]) -> list[str]:
    """The lines that are neither blank nor rules."""
    return [line.rstrip().replace("\xa0", " ") for line in filter(str.strip, lines) if not is_rule(line)]


def table_lines(lines: list[str]) -> list[str]:
    """The lines without any title or footer, or none if the lines cannot be aligned."""
    spaced, drawn = _spaced(lines), _text_lines(lines)
    if len(spaced) < max(2, len(drawn) / 2) or any("\t" in line or len(line) > _MAX_LINE for line in drawn):
        return []
    return _text_lines(lines[title_length(lines) : spaced[-1] + 1])


def _belongs_to_table(line: str, starts: list[int]) -> bool:
    fills_every_column = all(line[start:end].strip() for start, end in pairwise([*starts, None]))
    return is_rule(line) or (fills_every_column and not straddles(line, starts))


def _segments(lines: list[str]) -> list[Segment]:
    """Runs of places that lines use. A few lines may overflow, and more if they bridge a wide gap in the header."""
    usual = _used(lines, len(lines) // _LINES_PER_OVERFLOW)
    if len(lines) <= 3 or not _bridges(usual, lines[0]):
        return usual
    lenient = _used(lines, max(1, len(lines) // _LINES_PER_BRIDGE))
    return usual if _bridges(lenient, lines[0]) else lenient


def _bridges(segments: list[Segment], header: str) -> bool:
    return any("  " in header[start:end].strip() for start, end in segments)


def _used(lines: list[str], tolerance: int) -> list[Segment]:
    length = max(map(len, lines))
    columns = zip(*(line.ljust(length) for line in lines), strict=True)
    used = "".join(
        "x" if column[0] != " " or len(lines) - column.count(" ") > tolerance else " " for column in columns
    )
    return [match.span() for match in re.finditer("x+", used)]


def _merged(segments: list[Segment], lines: list[str]) -> list[Segment]:
    """Join segments that only a blank inside a value or a name parts."""
    has_header = not any(map(is_figure, lines[0].split()))
    merged = segments[:1]
    for segment in segments[1:]:
        if _are_one_column(merged[-1], segment, lines, has_header):
            merged[-1] = (merged[-1][0], segment[1])
        else:
            merged.append(segment)
    return merged


def _are_one_column(before: Segment, after: Segment, lines: list[str], has_header: bool) -> bool:
    left, right = ([line[start:end].strip() for line in lines] for start, end in (before, after))
    edge = after[0]
    one_blank_apart = all(line[edge - 2 : edge + 1].count(" ") == 1 for line in compress(lines, right))
    has_figures = _are_figures(left[1:]) or _are_figures(right[1:])
    if not has_header:
        return one_blank_apart and (not has_figures or ":" in right[0])
    is_part_of_a_name = edge - before[1] == 1 and not (any(left[1:]) and any(right[1:]))
    are_words_of_one_text = one_blank_apart and not (has_figures or left[0].isupper())
    return not any(right[: _header_height(lines)]) or is_part_of_a_name or are_words_of_one_text


def _header_height(lines: list[str]) -> int:
    """An indented line of names may be the upper of two, and name only some of the columns."""
    is_upper = lines[0].startswith("  ") and len(lines) > 2 and not any(map(is_figure, lines[1].split()))
    return 2 if is_upper else 1


def _are_figures(cells: list[str]) -> bool:
    return all(map(is_figure, filter(None, cells)))
