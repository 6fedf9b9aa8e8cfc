"""The report of `agent scrutinize`, as tables and sentences for a terminal."""

from collections.abc import Iterator
from functools import partial
from typing import Any

from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from agent.cli.terminal import plain, set_flag, show, show_questions
from agent.values import jsontext
from agent.values.names.words import counted, some_of
from agent.values.reports import with_parts

_COLOURS = {
    "integer": "green",
    "decimal": "green",
    "date": "yellow",
    "time": "yellow",
    "timestamp": "yellow",
    "boolean": "cyan",
}
_LISTED, _TEMPLATES_LISTED, _NAMED = 5, 10, 12


def show_report(report: dict[str, Any], console: Console) -> None:
    say = partial(show, console)
    say(report["summary"], "bold")
    if report["files"]:
        console.print(_files_table(report["files"]))
    console.print(_columns_table(report))
    if report["templates"]:
        console.print(_templates_table(report["templates"]))
    if report["target"]:
        console.print(_mapping_table(report["target"]))
        for line in _unmatched_lines(report["target"]):
            say(line, "dim")
    if report["keys"]:
        say(f"Could be a key: {'; '.join(' with '.join(key) for key in report['keys'])}.")
    assumptions = {
        column["assumption"]: None for column in with_parts(report["columns"]) if column["assumption"]
    }
    for warning in [*report["warnings"], *assumptions]:
        say(warning, "yellow")
    for text, style in [*_proof_lines(report["proof"]), *_offer_lines(report["suggestions"])]:
        say(text, style)
    show_questions(report["questions"], console)


def _files_table(files: list[dict[str, Any]]) -> Table:
    table = Table("File", box=box.SIMPLE_HEAD, pad_edge=False)
    for heading in ("Records", "Failed"):
        table.add_column(heading, justify="right")
    table.add_column("Differs from the first")
    for file in files:
        failed = plain(f"{file['failed']:,}", "red" if file["failed"] else "")
        differences = Text("\n").join(map(plain, file["differences"]))
        table.add_row(plain(file["name"]), f"{file['records']:,}", failed, differences)
    return table


def _columns_table(report: dict[str, Any]) -> Table:
    table = Table("Column", "Type", "Meaning", box=box.SIMPLE_HEAD, pad_edge=False)
    for heading in ("Nulls", "Distinct"):
        table.add_column(heading, justify="right")
    table.add_column("Values", no_wrap=True, max_width=48)
    for column in report["columns"]:
        _add_rows(table, column, "")
    return table


def _add_rows(table: Table, column: dict[str, Any], indent: str) -> None:
    kind = column["type"] + (f" ({column['misfit_count']} misfit)" if column["misfit_count"] else "")
    tops = ", ".join(jsontext.as_text(top["value"]) for top in column["top"][:3])
    values = f"{column['min']} to {column['max']}" if column["histogram"] else tops
    cells = [
        plain(indent + column["name"]),
        plain(kind, _COLOURS.get(column["type"], "")),
        plain(column["meaning"]),
    ]
    about = "about " if "distinct" in column.get("estimates", ()) else ""
    distinct = f"{about}{column['distinct']:,}"
    table.add_row(*cells, f"{column['nulls']:,}", distinct, plain(values, "dim"))
    for part in column["parts"]:
        _add_rows(table, part, indent + "  ")
    if folded := column["folded"]:
        names = plain(", ".join(folded["names"]), "dim")
        table.add_row(plain(f"{indent}  and {folded['count']:,} rare", "dim"), "", "", "", "", names)


def _templates_table(templates: list[dict[str, Any]]) -> Table:
    table = Table(box=box.SIMPLE_HEAD, pad_edge=False)
    table.add_column("Messages", justify="right")
    table.add_column("Template")
    for each in templates[:_TEMPLATES_LISTED]:
        table.add_row(f"{each['count']:,}", plain(each["template"]))
    if rest := templates[_TEMPLATES_LISTED:]:
        table.add_row(f"{sum(each['count'] for each in rest):,}", plain(f"and {len(rest):,} more", "dim"))
    return table


def _file_of(entry: dict[str, Any]) -> str:
    return f"{entry['file']}: " if "file" in entry else ""


def _proof_lines(proof: dict[str, Any]) -> Iterator[tuple[str, str]]:
    for entry in proof["set_aside"][:_LISTED]:
        place = f"{_file_of(entry)}line {entry['line']}"
        yield f"Set aside ({entry['why']}), {place}: {entry['text'][:80]}", "dim"
    if proof["set_aside_count"] > _LISTED:
        yield f"And {counted(proof['set_aside_count'] - _LISTED, 'more line')} set aside.", "dim"
    for error in proof["errors"][:_LISTED]:
        yield f"{_file_of(error)}Record {error['index']} fails at {error['step']}: {error['message']}", "red"
    events, failed = counted(proof["counts"]["emitted"], "event"), proof["counts"]["failed"]
    verb = "fails" if failed == 1 else "fail"
    yield f"On this sample the pipeline gives {events}; {counted(failed, 'record')} {verb}.", ""


def _offer_lines(suggestions: list[dict[str, Any]]) -> Iterator[tuple[str, str]]:
    for offer in suggestions:
        only_tidies = offer["id"].startswith(("drop", "rename")) and offer["id"] != "drop:unmapped"
        if not (offer["applied"] or only_tidies):
            yield f"Offered: {offer['text']}.  {set_flag('apply', offer['id'])}", "dim"


def _mapping_table(target: dict[str, Any]) -> Table:
    table = Table("Target", "Type", "From", "Why", box=box.SIMPLE_HEAD, pad_edge=False)
    for each in filter(_is_worth_a_row, target["fields"]):
        lack = "(none, and it is required)" if each["required"] else ""
        lack = "(asked below)" if each["state"] == "asked" else lack
        sources = plain(" or ".join(each["sources"])) if each["sources"] else plain(lack, "red")
        table.add_row(plain(each["field"]), plain(each["type"]), sources, plain(each["why"], "dim"))
    return table


def _unmatched_lines(target: dict[str, Any]) -> Iterator[str]:
    if empty := [each["field"] for each in target["fields"] if not _is_worth_a_row(each)]:
        yield f"{counted(len(empty), 'field')} with no source: {some_of(empty, _NAMED)}."
    if target["unmapped"]:
        yield f"Left under unmapped: {some_of(target['unmapped'], _NAMED)}."


def _is_worth_a_row(field: dict[str, Any]) -> bool:
    return bool(field["why"] or field["required"] or field["state"] == "asked")
