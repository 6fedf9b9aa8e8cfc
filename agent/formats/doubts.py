"""Asking before a log's first message is taken for a table's header or title, which gives no event and no error."""

from collections.abc import Iterator

from agent.formats.format import Format, SourceQuestion
from agent.formats.judge import Trial, close_calls
from agent.formats.logs.headerless import could_be_a_name, may_be_messages
from agent.formats.logs.lines import Lines
from agent.formats.logs.walk import mostly
from agent.formats.sample import Sample
from agent.formats.tables.cells import is_usual_name
from agent.formats.tables.source import Tabular
from agent.values.words import spread

_OF_A_HEADER = ("header_rows", "skip_rows", "columns")
_LINES_SEEN, _USUAL_NAMES = 24, 0.75


def whether_a_log(source: Format, trials: list[Trial], sample: Sample) -> Iterator[SourceQuestion]:
    loses_a_line = isinstance(source, Tabular) and (source.header_rows or source.skip_rows)
    if not (loses_a_line and trials) or sample.insisted or not sample.given.keys().isdisjoint(_OF_A_HEADER):
        return
    is_asked = any(isinstance(each.reading.source, Lines) for each in close_calls(trials))
    if is_asked or _is_plainly_a_table(trials[0]) or not may_be_messages(spread(sample.filled, _LINES_SEEN)):
        return
    yield SourceQuestion(
        "The first line was not read as a record. Is this a table, or a log?",
        [("A table", {"format": source.format}), ("A log, with a message on each line", {"format": "lines"})],
    )


def _is_plainly_a_table(trial: Trial) -> bool:
    """Any line can be cut at its blanks, or not at all; then only its words can show it to be a header."""
    if (header := trial.result.header) is None:
        return False
    names = header.filled
    if mostly(map(is_usual_name, names), _USUAL_NAMES):
        return True
    is_parted_by_a_mark = len(names) > 1 and trial.reading.source.keys.get("delimiter") != " "
    is_regular = trial.terms.regularity == trial.terms.coverage == 1
    return is_parted_by_a_mark and is_regular and all(map(could_be_a_name, names))
