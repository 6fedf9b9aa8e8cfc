"""Which columns are left as a log's free text, once all that has a layout is taken apart."""

from collections.abc import Collection
from typing import NamedTuple

from agent.scrutinizer.columns.study import Study
from agent.scrutinizer.unpacking.parts import Role, TextColumn, Unpacking
from agent.values.messages.numbered import NUMBERED
from agent.values.messages.params import values_in
from agent.values.names.words import spread
from agent.values.text.pairs import read_pairs

_MESSAGE_NAMES = ("message", "msg", "@message", "log_message", "logmessage")
_LEVEL_NAMES = ("level", "lvl", "severity", "priority")
_LINES_SEEN = 50
_SHARE_WITH_VALUES = 0.5  # of lines that have no header, for them to be a log and not prose


class Message(NamedTuple):
    study: Study
    texts: dict[int, str]
    """The free text of each row."""
    unless: str | None = None
    """The field that marks the records in which the column has been taken apart. They are not in `texts`."""
    has_pairs_unpacked: bool = False


def messages_among(siblings: Collection[Study]) -> set[Study]:
    """The columns of messages, in a table or JSON that has levels. With no header, that is the one with most words."""
    levels = [each for each in siblings if len(each.keys) == 1 and _holds_levels(each)]
    if any(each.view.header for each in levels):
        return {each for each in siblings if each.view.header.lower() in _MESSAGE_NAMES}
    most = max(map(_words_in, siblings)) if levels else 0
    return {each for each in siblings if most and _words_in(each) == most}


def _holds_levels(study: Study) -> bool:
    are_numbered = study.view.header.lower() in _LEVEL_NAMES and all(map(str.isdigit, study.view.cells))
    return are_numbered or study.report.meaning == "log_level"


def _words_in(study: Study) -> int:
    return sum(cell.count(" ") for cell in study.view.cells) if study.report.type == "text" else 0


def free_text_of(column: TextColumn, role: Role, way: Unpacking | None) -> Message | None:
    """`way` is how the column has been unpacked, if it has."""
    if role is Role.CELLS or (way and role is Role.RECORD):
        return None
    study = column.study
    texts = {row: text for row, text in zip(*column.cells, strict=True) if isinstance(text, str)}
    if way is None:
        is_prose = role is Role.RECORD and not _read_as_a_log(list(texts.values()))
        return None if is_prose else Message(study, texts)
    if way.mark:
        done = set(way.parts.column(way.mark)[0])
        return Message(study, {row: text for row, text in texts.items() if row not in done}, way.mark)
    return _before_pairs(study, texts) if study.report.meaning == "key_value" else None


def _before_pairs(study: Study, texts: dict[int, str]) -> Message | None:
    """The tokenizer of pairs passes over any text before them."""
    if not any(read_pairs(cell)[1] for cell in study.view.cells):
        return None
    return Message(study, {row: read_pairs(text)[1] for row, text in texts.items()}, has_pairs_unpacked=True)


def _read_as_a_log(lines: list[str]) -> bool:
    some = spread(lines, _LINES_SEEN)
    with_figures = [line for line in some if " " in line.strip() and any(map(str.isdigit, line))]
    with_values = sum(bool(values_in(line, NUMBERED)) for line in with_figures)
    return with_values >= max(2, _SHARE_WITH_VALUES * len(some))
