"""`agent scrutinize`."""

import shlex
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from agent.cli.checking.cases import add_cases
from agent.cli.files import output_file, remark, take_standard_output
from agent.cli.listening import sample_of_live
from agent.cli.target import lines_on_the_rest, mapping_table
from agent.cli.terminal import console_on, plain, pretty, query_of, show, show_questions
from agent.connectors.files.reading import STANDARD_INPUT, files_among
from agent.connectors.names import is_live
from agent.errors import AgentError
from agent.pipeline import Environment, to_yaml
from agent.runtime.ends import refuse_to_replace
from agent.runtime.reading.samples import read_samples
from agent.runtime.targets import target_in
from agent.scrutinizer import scrutinize
from agent.scrutinizer.scrutinize import Files
from agent.settings import Setup
from agent.values import jsontext
from agent.values.addresses import path_and_options, with_variables, without_passwords
from agent.values.names.words import counted
from agent.values.reports import with_parts

_COLOURS = {
    "integer": "green",
    "decimal": "green",
    "date": "yellow",
    "time": "yellow",
    "timestamp": "yellow",
    "boolean": "cyan",
}
_LISTED, _TEMPLATES_LISTED = 5, 10


def run(
    setup: Setup,
    files: tuple[str, ...],
    as_json: bool,
    save: str | None,
    cases: str | None,
    target: str | None,
    answers: tuple[str, ...],
    sample: int,
    wait: float,
    field: str | None,
) -> None:
    names = _names_among(files, field)
    refuse_to_replace(save, "--save", [*names, target and path_and_options(target)[0]])
    if cases and not save:
        raise AgentError("--cases goes with --save, as a case belongs to a pipeline.")
    with take_standard_output() as out:
        size = min(sample, setup.limits.max_body // len(names))
        wanted = None if target is None else target_in(target, "--target")
        samples, notes, metadata = _samples(names, size, environment := setup.load(), wait, field)
        report = scrutinize(samples, query_of(answers), environment, wanted)
        report["warnings"][:0] = notes
        report["pipeline"]["shape"] |= {
            name: {"type": kind, "nulls": 1.0, "optional": True} for name, kind in metadata.items()
        }
        for note in notes if as_json else ():
            remark(note)
        if save:
            _save(report["pipeline"], save)
        if cases:
            remark(add_cases(report["pipeline"], samples, Path(cases), environment))
        if as_json:
            out.write(pretty(report))
        else:
            with console_on(out) as console:
                _show(
                    report,
                    console,
                    [*map(without_passwords, files), *(["--field", field] if field else [])],
                    save,
                )


def _names_among(files: tuple[str, ...], field: str | None) -> list[str]:
    if len(files) == 1 and is_live(files[0]):
        return [with_variables(files[0])]
    if field or any(map(is_live, files)):
        raise AgentError("A broker or a port is scrutinized by itself, and --field is only for those.")
    return files_among(files)


def _save(pipeline: dict[str, Any], name: str) -> None:
    with output_file(name) as saved:
        saved.write(pretty(pipeline) if name.endswith(".json") else to_yaml(pipeline).encode())


def _samples(
    names: list[str], size: int, environment: Environment, wait: float, field: str | None
) -> tuple[Files, list[str], dict[str, str]]:
    """The start of each file; a note on each that was longer; and the fields that a feed would add."""
    if is_live(names[0]):
        data, metadata = sample_of_live(names[0], field, wait, size, environment)
        return [(None, data)], [], metadata
    starts = [start for name in names for start in read_samples(name, size, environment.limits)]
    notes = [
        f"Only the first {len(data):,} bytes{f' of {name}' * (len(starts) > 1)} were read; --sample sets how many."
        for name, data, is_whole in starts
        if not is_whole
    ]
    return [(None if name == STANDARD_INPUT else name, data) for name, data, _ in starts], notes, {}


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


def _table(report: dict[str, Any]) -> Table:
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
        yield (
            f"Set aside ({entry['why']}), {_file_of(entry)}line {entry['line']}: {entry['text'][:80]}",
            "dim",
        )
    if proof["set_aside_count"] > _LISTED:
        yield f"And {counted(proof['set_aside_count'] - _LISTED, 'more line')} set aside.", "dim"
    for error in proof["errors"][:_LISTED]:
        yield f"{_file_of(error)}Record {error['index']} fails at {error['step']}: {error['message']}", "red"
    events, failed = counted(proof["counts"]["emitted"], "event"), proof["counts"]["failed"]
    yield (
        f"On this sample the pipeline gives {events}; {counted(failed, 'record')} fail{'s' * (failed == 1)}.",
        "",
    )


def _offer_lines(suggestions: list[dict[str, Any]]) -> Iterator[tuple[str, str]]:
    for offer in suggestions:
        if not offer["applied"] and (
            offer["id"] == "drop:unmapped" or not offer["id"].startswith(("drop", "rename"))
        ):
            yield f"Offered: {offer['text']}.  --set {shlex.quote('apply=' + offer['id'])}", "dim"


def _show(report: dict[str, Any], console: Console, arguments: list[str], save: str | None) -> None:
    say = partial(show, console)
    say(report["summary"], "bold")
    if report["files"]:
        console.print(_files_table(report["files"]))
    console.print(_table(report))
    if report["templates"]:
        console.print(_templates_table(report["templates"]))
    if report["target"]:
        console.print(mapping_table(report["target"]))
        for line in lines_on_the_rest(report["target"]):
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
    console.print()
    say(
        f"Saved. Next: agent enrich {shlex.quote(save)} {shlex.join(arguments)}"
        if save
        else "Add --save pipeline.yaml to keep the pipeline."
    )
