"""From a sample to its report: read it, study it, write the pipeline, and prove that on the same bytes."""

from collections.abc import Iterable
from typing import Any, NamedTuple

from agent.formats import Format, Reader, Records, detect, expand
from agent.formats.format import READINGS_TO_SETTLE
from agent.limits import Limits
from agent.pipeline import Environment, Pipeline, Run, to_yaml
from agent.pipeline.documents.document import VERSION
from agent.scrutinizer.answers import check_answers
from agent.scrutinizer.columns.siblings import Level
from agent.scrutinizer.columns.store import ColumnStore
from agent.scrutinizer.columns.study import Study
from agent.scrutinizer.options import Options, Settings
from agent.scrutinizer.report import ColumnReport, Proof, Report
from agent.scrutinizer.sourcefacts import readings, source_questions, summary
from agent.scrutinizer.suggestions import questions, reachable, suggestions
from agent.scrutinizer.unpacking.explore import Explorer

# Records take some 15 times their bytes, so a larger sample, or a packed one, is read again for its proof.
_KEPT_BYTES = 12 << 20
_ERRORS_SHOWN = 20
_SET_ASIDE_SHOWN = 200


def scrutinize(data: bytes, options: Options, environment: Environment) -> dict[str, Any]:
    limits = environment.limits
    data = expand(data, limits, is_sample=True)
    detection = detect(data, options.source, environment.registry, limits)
    source, sample = detection.source, _read(data, detection.source, limits)
    for _ in range(READINGS_TO_SETTLE):
        if (allowing := source.allowing(sample.reader.shown, options.source)) is source:
            break
        del sample
        source, sample = allowing, _read(data, allowing, limits)
    store, records, kept, reader = sample
    del sample
    explorer = Explorer(environment, options, source.line_field)
    level = Level(
        store.size,
        not source.typed,
        headers=reader.headings,
        machine_written=not source.hand_made,
        day_zero=source.day_zero,
    )
    studies = explorer.explore(store, level)
    del store
    suggested = suggestions(studies, options, environment.registry)
    check_answers(options, studies, suggested)
    document = {
        "version": VERSION,
        "source": source.keys,
        "steps": [suggestion.step for suggestion in suggested if suggestion.applied],
        "shape": {study.field: study.shape for study in reachable(studies)},
        "proved_on": {"records": records},
    }
    proof, preview = _prove(
        Run(Pipeline(document, environment), source),
        kept or source.read(data, limits),
        options.settings.preview,
    )
    report = Report.model_construct(
        summary=summary(
            source, records, len(studies[0].parts if source.line_field and studies else studies) or 1
        ),
        source=source.keys,
        readings=readings(detection),
        records=records,
        columns=[_column(study, options.settings) for study in studies],
        questions=[
            *source_questions(data, detection, options.source),
            *explorer.unpacker.questions,
            *questions(studies),
        ],
        suggestions=suggested,
        warnings=[*detection.warnings, *explorer.faults.warnings.values()],
        pipeline=document,
        pipeline_yaml=to_yaml(document) if options.settings.yaml else None,
        proof=proof,
        preview=preview,
    )
    return report.model_dump()


class _Read(NamedTuple):
    store: ColumnStore
    records: int
    kept: list[Records] | None
    reader: Reader


def _read(data: bytes, source: Format, limits: Limits) -> _Read:
    reader = source.reader(limits)
    batches = reader.feed(data, final=True)
    kept = list(batches) if len(data) <= _KEPT_BYTES and not source.signatures else None
    store, records = ColumnStore(), 0
    for batch in kept or batches:
        store.add(batch.indexes(), batch.events)
        records += len(batch.inputs)
        limits.check("max_columns", len(store.names), f"A sample of {len(store.names)} columns")
    store.lead_with(reader.headings)
    return _Read(store, records, kept, reader)


def _prove(run: Run, batches: Iterable[Records], shown: int) -> tuple[Proof, list[dict[str, Any]]]:
    preview: list[dict[str, Any]] = []
    errors: list[dict[str, Any]] = []
    set_aside: list[dict[str, Any]] = []
    for outcome in run.over(batches):
        preview += outcome.events[: shown - len(preview)]
        errors += outcome.errors[: _ERRORS_SHOWN - len(errors)]
        set_aside += outcome.set_aside
    found = {"counts": run.counts, "errors": errors, "set_aside": set_aside[:_SET_ASIDE_SHOWN]}
    return Proof.model_validate(found | {"set_aside_count": len(set_aside)}), preview


def _column(study: Study, settings: Settings) -> ColumnReport:
    report = study.report
    few = (
        0 < report.distinct <= settings.partition_values
        and (report.max_length or 0) <= settings.partition_length
    )
    report.partition_key = few and report.type not in ("object", "list")
    report.parts = [_column(part, settings) for part in study.parts]
    return report
