"""`agent test`."""

from collections.abc import Iterator
from difflib import SequenceMatcher
from itertools import islice, zip_longest
from pathlib import Path
from typing import Any

from agent.cli.checking.cases import Result, expected_of, inputs_in, result_of, write_expected
from agent.cli.files import pipeline_text, take_standard_output
from agent.cli.terminal import console_on, show
from agent.errors import AgentError, PipelineError
from agent.pipeline import Environment, Pipeline
from agent.schema.differences import ABSENT, differences
from agent.settings import Setup
from agent.values.jsontext import as_json
from agent.values.names.words import counted

_LINES_SHOWN = 30  # for each case


def run(setup: Setup, folder: Path, pipeline: str, cases: Path, update: bool) -> int:
    with take_standard_output() as out, console_on(out) as console:
        text, environment = pipeline_text(pipeline, folder), setup.load()
        Pipeline(text, environment, only_check=True)
        paths = [path for path in inputs_in(cases) if path.resolve() != Path(pipeline[:4000]).resolve()]
        if not paths:
            raise AgentError(f"{cases} has no inputs.")
        failed = 0
        for path in paths:
            verdict, lines = _judged(text, path, environment, update)
            failed += verdict == "FAILED"
            show(console, f"{verdict:8}{path.relative_to(cases)}", "red" if verdict == "FAILED" else "green")
            for line in lines[:_LINES_SHOWN] + ["and more"] * (len(lines) > _LINES_SHOWN):
                show(console, f"  {line}")
        advice = " If the new results are right, run it with --update." if failed and not update else ""
        show(console, f"{counted(len(paths), 'case')}, {failed} failed.{advice}", "bold")
    return int(failed > 0)


def _judged(text: bytes, path: Path, environment: Environment, update: bool) -> tuple[str, list[str]]:
    if not path.exists():
        return "FAILED", ["The input is gone, and its expectations are still there."]
    try:
        found = result_of(text, path, environment)
    except PipelineError:
        raise
    except AgentError as error:
        return "FAILED", error.problems
    try:
        expected = expected_of(path)
        lines = ["Nothing is expected of it yet."] if expected is None else _report(expected, found)
    except AgentError as error:
        lines = error.problems
    if not lines:
        return "ok", []
    if update:
        write_expected(found, path)
    return "updated" if update else "FAILED", lines


def _report(expected: Result, found: Result) -> list[str]:
    lines = (
        line
        for noun, *pair in zip(("event", "error"), expected, found, strict=True)
        for line in _compared(noun, *pair)
    )
    return list(islice(lines, _LINES_SHOWN + 1))


def _compared(noun: str, expected: list[Any], found: list[Any]) -> Iterator[str]:
    """Equal entries are lined up first, so that one extra event does not make all later events differ."""
    if next(differences(expected, found), None) is None:
        return
    matcher = SequenceMatcher(None, list(map(as_json, expected)), list(map(as_json, found)))
    for change, *ends in matcher.get_opcodes():
        places = zip_longest(range(*ends[:2]), range(*ends[2:])) if change != "equal" else ()
        for old, new in places:
            if new is None:
                yield f"{noun} {old + 1} is missing: {as_json(expected[old])}"
            elif old is None:
                yield f"{noun} {new + 1} is not expected: {as_json(found[new])}"
            else:
                for address, wanted, got in differences(expected[old], found[new]):
                    yield f"{noun} {old + 1}, {address}: expected {_shown(wanted)}, got {_shown(got)}"


def _shown(value: Any) -> str:
    return "no such field" if value is ABSENT else as_json(value)
