"""From a sample to its report: read it, study it, write the pipeline, and prove that on the same bytes."""

from collections.abc import Sequence
from typing import Any

from agent.errors import SourceError
from agent.formats import expand
from agent.pipeline import Environment, Pipeline, to_yaml
from agent.pipeline.documents.document import VERSION
from agent.scrutinizer.answers import check_answers
from agent.scrutinizer.columns.study import Study
from agent.scrutinizer.options import Options, Settings, read_options
from agent.scrutinizer.proof import Prover
from agent.scrutinizer.report import ColumnReport, Report
from agent.scrutinizer.series.query import Query, distinct_names, options_by_file
from agent.scrutinizer.series.series import Series
from agent.scrutinizer.sourcefacts import readings, summary
from agent.scrutinizer.subject import OneFile, Subject
from agent.scrutinizer.suggestions import questions, reachable, suggestions
from agent.scrutinizer.unpacking.explore import Explorer

Files = Sequence[tuple[str | None, bytes]]
"""Each after its name, if it has one."""


def scrutinize(files: Files, query: Query, environment: Environment) -> dict[str, Any]:
    subject, options = _subject(files, query, environment)
    source = subject.first.source
    explorer = Explorer(environment, options, source.line_field)
    studies = subject.studies(explorer)
    suggested = suggestions(studies, options, environment.registry, is_series=len(files) > 1)
    check_answers(options, studies, suggested)
    document: dict[str, Any] = {
        "version": VERSION,
        "source": None,
        "steps": [suggestion.step for suggestion in suggested if suggestion.applied],
        "shape": {study.field: study.shape for study in reachable(studies)},
        "proved_on": {"records": subject.records} | ({"files": len(files)} if len(files) > 1 else {}),
    }
    document["source"] = subject.source_keys(document, suggested)
    prover = Prover(options.settings.preview)
    file_reports = subject.prove(Pipeline(document, environment), prover)
    fields = len(studies[0].parts if source.line_field and studies else studies) or 1
    report = Report.model_construct(
        summary=summary(source, subject.records, fields, len(files)),
        source=document["source"],
        readings=readings(subject.first.detection),
        records=subject.records,
        files=file_reports,
        columns=[_column(study, options.settings) for study in studies],
        questions=[*subject.questions, *explorer.unpacker.questions, *questions(studies)],
        suggestions=suggested,
        warnings=[*subject.warnings, *explorer.faults.warnings.values()],
        pipeline=document,
        pipeline_yaml=to_yaml(document) if options.settings.yaml else None,
        proof=prover.proof,
        preview=prover.preview,
    )
    return report.model_dump()


def _subject(files: Files, query: Query, environment: Environment) -> tuple[Subject, Options]:
    limits = environment.limits
    if len(files) == 1:
        [(name, data)], options = files, read_options(query)
        return OneFile(name, expand(data, limits, is_sample=True), options, environment), options
    if not files:
        raise SourceError("Received no file.")
    names = distinct_names([name for name, _ in files])
    options, by_file = options_by_file(query, names)
    return Series(
        dict(zip(names, (data for _, data in files), strict=True)), options, by_file, environment
    ), options


def _column(study: Study, settings: Settings) -> ColumnReport:
    report = study.report
    few = (
        0 < report.distinct <= settings.partition_values
        and (report.max_length or 0) <= settings.partition_length
    )
    report.partition_key = few and report.type not in ("object", "list")
    report.parts = [_column(part, settings) for part in study.parts]
    return report
