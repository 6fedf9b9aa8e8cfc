"""A reading's simplicity: how far the data names its own fields, so that nothing need be assumed.

Formats that name every field, such as JSON, have 1. The priors for tables and for logs stand together here, as what
matters is how they compare.
"""

import math
import re

from agent.formats.logs.groups import Group
from agent.formats.logs.layout import Layout
from agent.formats.logs.walk import ANCHORS, MOST, REACH, mostly
from agent.formats.tables.cells import Row, figure_columns, is_period
from agent.formats.tables.names import ROWS_FOR_WIDTH, is_sentence
from agent.sdk import Recognizer
from agent.values.messages.continuation import TRACE
from agent.values.names.words import spread
from agent.values.text.lazy import compile_lazily
from agent.values.text.syntax import ISO_CLOCK, TIME, is_figure

INFERRED_LAYOUT = 0.95  # a log whose header has a time, a level and a message
BLOCKS = 0.9  # a log whose records are several labelled lines
_NO_HEADER = 0.88  # a table whose names must all be made up
MESSAGES = 0.8  # a log with no header, whose lines are sentences with figures
_UNLIKE_NAMES = 0.7  # a table whose header looks like a log's line, prose or figures
SHORT_LINES = 0.45  # a log with no layout at all, which is more likely one column

# An inferred layout is multiplied by each of these that applies.
_WITHOUT_TIME, _WITHOUT_LEVEL, _WITHOUT_MESSAGE = 0.8, 0.93, 0.88
LIKE_A_TABLE = 0.8  # once for a table's delimiter after the time, and once for a first line of names
_PARTED_BY_SIGNS = 0.55  # values in fixed places between commas or the like are a table, however ragged
_MARKUP = 0.5  # whole elements or objects are better failed as XML or JSON than cut up

_LINES_SEEN = 24
_CLOCK = re.compile(ISO_CLOCK)
_AFTER_TIME = compile_lazily(rf'(?m)^.*?(?>{TIME})"?(, |.|$)')
_ELEMENT_OR_OBJECT = re.compile(r'<[A-Za-z].*(?:/>|</[\w:.-]+>)\s*|\{\s*"[^"]*+"\s*:.*')


def table_simplicity(header_rows: list[Row], body: list[Row]) -> float:
    """Where there are no figures to go by, a log's line or prose passes for a header too."""
    if not header_rows:
        return _NO_HEADER
    cells = [cell for row in header_rows for cell in row.cells if cell.strip()]
    has_a_time = any(_CLOCK.search(cell) and not is_figure(cell) for cell in cells)
    is_prose = 2 * sum(map(is_sentence, cells)) >= len(cells)
    is_figures = 2 * sum(is_figure(cell) and not is_period(cell) for cell in cells) > len(cells)
    is_borne_out = header_rows[-1].count_words(figure_columns(body[:ROWS_FOR_WIDTH])) > 0
    return _UNLIKE_NAMES if (has_a_time or is_prose or is_figures) and not is_borne_out else 1


def open_with_names(lines: list[str]) -> bool:
    """Whether the first line could head a table, and could not start a log's record."""
    first, second = (*lines, "", "")[:2]
    if first[:1] in " \t[" or ANCHORS["time"].search(first, 0, REACH) or ANCHORS["level"].match(first):
        return False
    return bool(re.search(r"[;\t|]|,\S", first) or ANCHORS["time"].search(second, 0, REACH))


def log_simplicity(groups: list[Group], lines: list[str]) -> float:
    """Known layouts among the lines show them to be a log, whatever the other lines are."""
    first = groups[0].layout
    known = [group.layout for group in groups if isinstance(group.layout, Recognizer)]
    if isinstance(first, Recognizer) or any(each.whole_lines or first.has("time") for each in known):
        return 1
    return _layout_simplicity(first, groups[0].lines, has_traces=any(map(TRACE.match, lines)))


def _layout_simplicity(layout: Layout, lines: list[str], has_traces: bool) -> float:
    seen = spread(lines, _LINES_SEEN)
    after_time = _AFTER_TIME.findall("\n".join(line[:REACH] for line in seen))
    # Levels and traces outweigh a tab.
    delimiters = ",;" if layout.has("level") or has_traces else ",;\t"
    factors = [
        (_WITHOUT_TIME, not layout.has("time")),
        (_WITHOUT_LEVEL, not layout.has("level")),
        (_WITHOUT_MESSAGE, not layout.has_message),
        (LIKE_A_TABLE, mostly((mark in tuple(delimiters) for mark in after_time), MOST)),
        (_PARTED_BY_SIGNS, layout.is_positional and all(part.text != " " for part in layout.parts)),
        (_MARKUP, mostly(map(_ELEMENT_OR_OBJECT.fullmatch, seen), MOST)),
    ]
    return INFERRED_LAYOUT * math.prod(factor for factor, holds in factors if holds)
