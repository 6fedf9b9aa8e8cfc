"""A table and its report in words, for a warning, an exception, a prompt or a notebook."""

from collections import Counter
from collections.abc import Iterable, Iterator
from html import escape
from itertools import zip_longest
from typing import Any, NamedTuple

from agent.schema.census import Census
from agent.schema.paths import Path, path_text
from agent.values import jsontext
from agent.values.names.words import counted, some_of
from agent.values.reports import with_parts
from agent.values.text.printable import printable

VALUES_SHOWN = 3

_LONGEST_VALUE, _COLUMNS_SHOWN = 40, 100
_MAY_BE_DATA = ("another table", "envelope")
_FIELDS_NAMED = 10
_LEFT_OUT = "was left out"
_ASKED_ELSEWHERE = "can be read in several ways. As the pipeline masks, see table.report['questions']."

Report = dict[str, Any]
Row = tuple[str, ...]


class Overview(NamedTuple):
    summary: list[str]
    columns: list[Row]
    """Each column's name, with its type, its meaning and its first values."""
    questions: list[dict[str, Any]]


def overview(
    types: dict[str, str],
    head: list[list[Any]],
    counts: dict[str, int],
    set_aside: int,
    doubts: list[str],
    report: Report | None,
) -> Overview:
    sizes = [f"{counted(counts['emitted'], 'row')}, {counted(len(types), 'column')}"]
    sizes += [f"{counted(counts['failed'], 'record')} failed"] if counts["failed"] else []
    sizes += [f"{counted(set_aside, 'line')} set aside"] if set_aside else []
    meanings = {each["name"]: each["meaning"] for each in with_parts(report["columns"] if report else [])}
    columns: list[Row] = [
        (name, kind, meanings.get(name) or "", ", ".join(map(_value_text, values or ())))
        for (name, kind), values in zip_longest(types.items(), head)
    ]
    if len(columns) > _COLUMNS_SHOWN:
        columns[_COLUMNS_SHOWN:] = [(f"and {len(columns) - _COLUMNS_SHOWN:,} more", "", "", "")]
    if report is None:
        return Overview([f"{'; '.join(sizes)}.", *doubts], columns, [])
    # The report counts only the sample's records, and the table's count stands beside it.
    sample = "The sample: " * (report["records"] != counts["received"]) + report["summary"]
    return Overview([f"{'; '.join(sizes)}.", sample, *doubts], columns, report["questions"])


def _value_text(value: Any) -> str:
    text = jsontext.as_text(value)
    return text if len(text) <= _LONGEST_VALUE else f"{text[: _LONGEST_VALUE - 1]}…"


def _choices_of(question: dict[str, Any]) -> Iterator[Row]:
    for choice in question["choices"]:
        yield f"answers={choice['query']!r}" if choice["query"] else "(as it is)", choice["label"]


def question_text(question: dict[str, Any]) -> str:
    choices = (f"  {argument}    {label}" for argument, label in _choices_of(question))
    return "\n".join(map(printable, [question["text"], *choices]))


def files_left_out(report: Report) -> list[str]:
    """The problems to raise, if the agent has passed over some of a folder's files."""
    left_out = {
        each["name"]: why
        for each in report["files"]
        for why in each["differences"]
        if why.startswith(_LEFT_OUT)
    }
    if not left_out:
        return []
    patterns = report["source"]["skip_files"]
    return [
        *(printable(f"{name} {why}.") for name, why in list(left_out.items())[:VALUES_SHOWN]),
        f"To read the other files, give answers={{'skip_files': {patterns!r}}}.",
    ]


def without_values(report: Report) -> Report:
    """The report of a pipeline that masks, with no data in it, as warnings end up in logs."""
    count = len(report["warnings"])
    withheld = (
        f"The report has {counted(count, 'warning')}. As the pipeline masks, see table.report['warnings']."
    )
    return report | {
        "warnings": [withheld] if count else [],
        "columns": [each | {"misfits": [], "parts": []} for each in with_parts(report["columns"])],
        "questions": [
            {"text": f"{each['column'] or 'The file'} {_ASKED_ELSEWHERE}", "choices": []}
            for each in report["questions"]
        ],
    }


def warnings_in(report: Report, set_aside: Counter[str]) -> list[str]:
    """The report's warnings; one for each column that stray values keep as text; and one for unseen data set aside."""
    steps = (options for entry in report["pipeline"]["steps"] for options in entry.values())
    converted = [options.get("field") for options in steps]
    columns = with_parts(report["columns"])
    unconverted = [each for each in columns if each["misfit_count"] and each["field"] not in converted]
    is_unseen = set_aside.total() > report["proof"]["set_aside_count"]
    seen = Counter(each["why"] for each in report["proof"]["set_aside"])
    unseen = [why for why in set_aside - seen if is_unseen and why in _MAY_BE_DATA]
    return [
        *report["warnings"],
        *map(_why_it_stays_text, unconverted),
        *(
            f"Beyond the sample, data that is no part of the table was set aside ({why}). See table.set_aside."
            for why in unseen
        ),
    ]


def warnings_of_mixed(census: Census) -> list[str]:
    fields = list(_fields_in(census, ()))
    kinds = {
        "have values of several kinds, and hold each as JSON text": [
            path for path, each in fields if each.has_non_objects
        ],
        "are text, and have had other values, which they hold as text": [
            path for path, each in fields if each.has_non_texts
        ],
    }
    return [
        printable(f"These fields {what}: {some_of(list(map(path_text, paths)), _FIELDS_NAMED)}.")
        for what, paths in kinds.items()
        if paths
    ]


def _fields_in(census: Census, path: Path) -> Iterator[tuple[Path, Census]]:
    yield path, census
    for name, member in census.members.items():
        yield from _fields_in(member, (*path, name))
    if census.item:
        yield from _fields_in(census.item, (*path, None))


def _why_it_stays_text(column: dict[str, Any]) -> str:
    answer = {f"type.{column['field']}": column["type"]}
    misfits = column["misfits"]
    strays = f"values such as {_value_text(misfits[0]['value'])!r}" if misfits else "some values"
    return printable(
        f"{column['name']} stays text: it would be of the type {column['type']}, but for {strays}. "
        f"To have their records fail instead, give answers={answer!r}."
    )


def as_text(shown: Overview) -> str:
    rows = [tuple(map(printable, row)) for row in shown.columns]
    widths = [max(map(len, cells)) for cells in zip(*rows, strict=True)]
    columns = ("  " + "  ".join(map(str.ljust, row, widths)).rstrip() for row in rows)
    return "\n".join([*map(printable, shown.summary), *columns, *map(question_text, shown.questions)])


def as_html(shown: Overview) -> str:
    parts = [f"<p>{escape(text)}</p>" for text in shown.summary]
    parts.append(_html_table(("Column", "Type", "Meaning", "First values"), shown.columns))
    if shown.questions:
        rows = [
            (question["text"] * (place == 0), label, argument)
            for question in shown.questions
            for place, (argument, label) in enumerate(list(_choices_of(question)) or [("", "")])
        ]
        parts.append(_html_table(("Question", "Reading", "Argument"), rows))
    # The classes keep a notebook from setting what stands between two dollar signs as mathematics.
    return f'<div class="tex2jax_ignore mathjax_ignore">{"".join(parts)}</div>'


def _html_table(headings: Row, rows: Iterable[Row]) -> str:
    def line(tag: str, cells: Row) -> str:
        tags = "".join(f'<{tag} style="text-align: left">{escape(each)}</{tag}>' for each in cells)
        return f"<tr>{tags}</tr>"

    body = "".join(line("td", row) for row in rows)
    return f"<table><thead>{line('th', headings)}</thead><tbody>{body}</tbody></table>"
