"""`agent scrutinize`."""

import shlex
import sys
from collections.abc import Iterator
from functools import partial
from typing import Any

from rich import box
from rich.console import Console
from rich.table import Table

from agent.cli.files import output_file, read_sample, refuse_to_replace, take_standard_output
from agent.cli.terminal import console_on, plain, pretty, query_of, show, show_questions
from agent.pipeline import to_yaml
from agent.scrutinizer import scrutinize
from agent.scrutinizer.options import read_options
from agent.settings import Setup
from agent.values import jsontext
from agent.values.words import counted

_COLOURS = {
    "integer": "green",
    "decimal": "green",
    "date": "yellow",
    "time": "yellow",
    "timestamp": "yellow",
    "boolean": "cyan",
}
_LISTED = 5


def run(
    setup: Setup, file: str, as_json: bool, save: str | None, answers: tuple[str, ...], sample: int
) -> None:
    refuse_to_replace(save, "--save", [file])
    options = read_options(query_of(answers))
    with take_standard_output() as out:
        data, whole = read_sample(file, sample, setup.limits)
        report = scrutinize(data, options, setup.load())
        if not whole:
            note = f"Only the first {len(data):,} bytes were read; --sample sets how many."
            report["warnings"].insert(0, note)
            if as_json:
                print(note, file=sys.stderr)
        if save:
            with output_file(save) as saved:
                saved.write(
                    pretty(report["pipeline"])
                    if save.endswith(".json")
                    else to_yaml(report["pipeline"]).encode()
                )
        if as_json:
            out.write(pretty(report))
        else:
            with console_on(out) as console:
                _show(report, console, file, save)


def _flattened(columns: list[dict[str, Any]], depth: int = 0) -> Iterator[tuple[int, dict[str, Any]]]:
    for column in columns:
        yield depth, column
        yield from _flattened(column["parts"], depth + 1)


def _table(report: dict[str, Any]) -> Table:
    table = Table("Column", "Type", "Meaning", box=box.SIMPLE_HEAD, pad_edge=False)
    for heading in ("Nulls", "Distinct"):
        table.add_column(heading, justify="right")
    table.add_column("Values", no_wrap=True, max_width=48)
    for depth, column in _flattened(report["columns"]):
        kind = column["type"] + (f" ({column['misfit_count']} misfit)" if column["misfit_count"] else "")
        tops = ", ".join(jsontext.as_text(top["value"]) for top in column["top"][:3])
        values = f"{column['min']} to {column['max']}" if column["histogram"] else tops
        cells = [
            plain("  " * depth + column["name"]),
            plain(kind, _COLOURS.get(column["type"], "")),
            plain(column["meaning"]),
        ]
        table.add_row(*cells, f"{column['nulls']:,}", f"{column['distinct']:,}", plain(values, "dim"))
    return table


def _proof_lines(proof: dict[str, Any]) -> Iterator[tuple[str, str]]:
    for entry in proof["set_aside"][:_LISTED]:
        yield f"Set aside ({entry['why']}), line {entry['line']}: {entry['text'][:80]}", "dim"
    if proof["set_aside_count"] > _LISTED:
        yield f"And {counted(proof['set_aside_count'] - _LISTED, 'more line')} set aside.", "dim"
    for error in proof["errors"][:_LISTED]:
        yield f"Record {error['index']} fails at {error['step']}: {error['message']}", "red"
    events, failed = counted(proof["counts"]["emitted"], "event"), proof["counts"]["failed"]
    yield (
        f"On this sample the pipeline gives {events}; {counted(failed, 'record')} fail{'s' * (failed == 1)}.",
        "",
    )


def _offer_lines(suggestions: list[dict[str, Any]]) -> Iterator[tuple[str, str]]:
    for offer in suggestions:
        if not offer["applied"] and not offer["id"].startswith(("drop", "rename")):
            yield f"Offered: {offer['text']}.  --set {shlex.quote('apply=' + offer['id'])}", "dim"


def _show(report: dict[str, Any], console: Console, file: str, save: str | None) -> None:
    say = partial(show, console)
    say(report["summary"], "bold")
    console.print(_table(report))
    assumptions = {
        column["assumption"]: None for _, column in _flattened(report["columns"]) if column["assumption"]
    }
    for warning in [*report["warnings"], *assumptions]:
        say(warning, "yellow")
    for text, style in [*_proof_lines(report["proof"]), *_offer_lines(report["suggestions"])]:
        say(text, style)
    show_questions(report["questions"], console)
    console.print()
    say(
        f"Saved. Next: agent enrich {shlex.quote(save)} {shlex.quote(file)}"
        if save
        else "Add --save pipeline.yaml to keep the pipeline."
    )
