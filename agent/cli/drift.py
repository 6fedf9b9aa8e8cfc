"""`agent drift`."""

from collections.abc import Iterator
from pathlib import Path

from rich.console import Console

from agent.cli.files import pipeline_text, take_standard_output
from agent.cli.terminal import console_on, query_of, show, show_questions
from agent.connectors.files.reading import files_among, open_input, pieces_of
from agent.drift.answers import read_answers
from agent.drift.compare import drift
from agent.drift.report import DriftReport, Failures
from agent.drift.revision import before_effects
from agent.drift.watch import Sampler, Watch
from agent.engine import Engine
from agent.engine.inputs import Finite
from agent.pipeline import Pipeline
from agent.runtime.documents import indented_json, save_pipeline
from agent.runtime.ends import refuse_to_replace
from agent.runtime.reading.inputs import input_file
from agent.settings import Setup
from agent.values.names.words import counted

_FROM_EACH_BATCH = 200  # records that are kept; far more than a service can afford


def run(
    setup: Setup,
    folder: Path,
    pipeline: str,
    files: tuple[str, ...],
    as_json: bool,
    save: str | None,
    answers: tuple[str, ...],
) -> int:
    refuse_to_replace(save, "--save", files)
    with take_standard_output() as out:
        text, environment = pipeline_text(pipeline, folder), setup.load()
        given = read_answers(query_of(answers), environment.registry)
        checked = Pipeline(text, environment, only_check=True)
        trial, watch = before_effects(checked.document.written, environment), Watch()
        for name in files_among(files):
            _watch_file(name, trial, watch)
        watch.watched.options_to_resume = {}  # each file starts afresh
        report = drift(text, watch.watched, given, environment)
        if save:
            save_pipeline(report.pipeline, save, report.pipeline_yaml)
        if as_json:
            out.write(indented_json(report.model_dump()))
        else:
            with console_on(out) as console:
                _show(report, console, save)
    return int(report.drifted)


def _watch_file(name: str, pipeline: Pipeline, watch: Watch) -> None:
    sampler = Sampler(pipeline, watch.first_wanted, _FROM_EACH_BATCH)
    with open_input(name) as file:
        engine = Engine(pipeline, Finite([input_file(pipeline, pieces_of(file), name)]))
        for outcome in engine.run():
            sampler.note(outcome)
    watch.note(sampler.watched(engine.tally))


def _changes(report: DriftReport) -> Iterator[str]:
    yield from (f"The {each.key} was {each.was!r}, and is now {each.now!r}." for each in report.source)
    yield from (f"{each.field} is now called {each.now}." for each in report.renamed)
    yield from (f"{each.field} is new ({each.type})." for each in report.new)
    yield from (f"{each.field} is missing from {each.now:.0%} of the records." for each in report.missing)
    for each in report.retyped:
        if each.was == each.now:
            yield f"{each.field} has {counted(each.count, 'value')} in another form."
        else:
            yield f"{each.field} was {each.was}, and has {counted(each.count, each.now + ' value')}."
    yield from (f"{each.field} went from {each.was:.0%} to {each.now:.0%} null." for each in report.nulls)
    yield from (
        f"{counted(each.count, 'message')} in a new template: {each.template}" for each in report.templates
    )
    if report.caught:
        yield f"A try caught {counted(report.caught, 'failure')}."
    for failures in report.failures:
        yield from _reasons(failures)


def _reasons(failures: Failures) -> Iterator[str]:
    for each in failures.reasons:
        yield f"{counted(each.count, 'record')} failed at {failures.step}: {each.reason.rstrip('.')}."
    if others := failures.count - sum(each.count for each in failures.reasons):
        yield f"{counted(others, 'record')} failed at {failures.step} for other reasons."


def _show(report: DriftReport, console: Console, save: str | None) -> None:
    proof, verdict = report.proof, "Drift" if report.drifted else "No drift"
    show(console, f"{verdict} in {counted(report.received, 'record')}.", "bold")
    for change in _changes(report):
        show(console, f"  {change}")
    if report.drifted:
        show(console, "The revision:" if report.edits else "The revision changes nothing.", "bold")
        for edit in report.edits:
            show(console, f"  {edit}.")
        failures = f"{proof.failed_before:,} now, {proof.failed_after:,} with the revision"
        show(console, f"Failures among {counted(proof.records, 'kept record')}: {failures}.")
    show_questions([question.model_dump() for question in report.questions], console)
    if report.edits and not save:
        show(console, "Add --save PIPELINE to keep the revision.")
