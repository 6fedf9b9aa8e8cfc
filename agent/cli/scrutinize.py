"""`agent scrutinize`."""

import io
import shlex
import sys
from collections.abc import Iterator
from typing import Any

import msgspec
from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from agent.cli.files import output_file, read_sample, refuse_to_replace, take_standard_output
from agent.errors import AgentError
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
    if unfinished := [answer for answer in answers if "=" not in answer]:
        raise AgentError(f"--set {unfinished[0]} needs a value, as in --set {unfinished[0]}=VALUE.")
    refuse_to_replace(save, "--save", [file])
    options = read_options(_name_and_value(answer) for answer in answers)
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
                    _pretty(report["pipeline"])
                    if save.endswith(".json")
                    else to_yaml(report["pipeline"]).encode()
                )
        if as_json:
            out.write(_pretty(report))
        else:
            with io.TextIOWrapper(out, "utf-8") as text:
                _show(
                    report,
                    Console(file=text, highlight=False, width=None if text.isatty() else 120),
                    file,
                    save,
                )


def _name_and_value(answer: str) -> tuple[str, str]:
    """A column's name may hold an equals sign; a source's value may too."""
    name, _, value = answer.rpartition("=") if "." in answer.partition("=")[0] else answer.partition("=")
    return name, value


def _pretty(value: Any) -> bytes:
    return msgspec.json.format(jsontext.encode(value)) + b"\n"


def _plain(value: Any, style: str = "") -> Text:
    """Data is text: neither markup nor a terminal's control codes."""
    text = "" if value is None else jsontext.as_text(value)
    return Text("".join(sign if sign.isprintable() else repr(sign)[1:-1] for sign in text), style)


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
            _plain("  " * depth + column["name"]),
            _plain(kind, _COLOURS.get(column["type"], "")),
            _plain(column["meaning"]),
        ]
        table.add_row(*cells, f"{column['nulls']:,}", f"{column['distinct']:,}", _plain(values, "dim"))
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
    def say(text: str, style: str = "") -> None:
        console.print(_plain(text, style), soft_wrap=True)

    say(report["summary"], "bold")
    console.print(_table(report))
    assumptions = {
        column["assumption"]: None for _, column in _flattened(report["columns"]) if column["assumption"]
    }
    for warning in [*report["warnings"], *assumptions]:
        say(warning, "yellow")
    for text, style in [*_proof_lines(report["proof"]), *_offer_lines(report["suggestions"])]:
        say(text, style)
    for question in report["questions"]:
        console.print()
        say(question["text"], "bold magenta")
        for choice in question["choices"]:
            flags = " ".join(
                f"--set {shlex.quote(f'{name}={value}')}" for name, value in choice["query"].items()
            )
            say(f"  {flags}    {choice['label']}")
    console.print()
    say(
        f"Saved. Next: agent enrich {shlex.quote(save)} {shlex.quote(file)}"
        if save
        else "Add --save pipeline.yaml to keep the pipeline."
    )
