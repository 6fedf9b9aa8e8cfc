"""From a sample to its report: read it, study it, write the pipeline, and prove that on the same bytes."""

from collections.abc import Mapping, Sequence
from contextlib import nullcontext
from dataclasses import replace
from pathlib import PurePath
from typing import Any, NamedTuple

from agent.errors import SourceError, naming
from agent.formats.abilities import Envelope, WholeLines
from agent.formats.containers.archives import unpacked_files
from agent.formats.containers.folders import refuse_versioned_table
from agent.limits import Limits
from agent.pipeline import Environment, Pipeline, to_yaml
from agent.pipeline.documents.document import VERSION
from agent.scrutinizer.answers import check_answers
from agent.scrutinizer.columns.study import Study
from agent.scrutinizer.folding import column_report, worth_showing
from agent.scrutinizer.keys import KeyProof, after_renames
from agent.scrutinizer.options import Answers, Options, Rest, read_options
from agent.scrutinizer.report import Report, Suggestion, TemplateReport
from agent.scrutinizer.series.query import Query, distinct_names, options_by_file
from agent.scrutinizer.series.series import Series
from agent.scrutinizer.sourcefacts import readings, summary
from agent.scrutinizer.subject import OneFile, Subject
from agent.scrutinizer.suggesting.proof import Prover
from agent.scrutinizer.suggesting.suggestions import questions, reachable, suggestions
from agent.scrutinizer.targets.choice import Given, chosen_target
from agent.scrutinizer.targets.mapping import TargetMapping
from agent.scrutinizer.targets.sources import Collector, sources_of
from agent.scrutinizer.targets.target import Target
from agent.scrutinizer.unpacking.explore import Explorer
from agent.scrutinizer.unpacking.messages import suggest_params

Files = Sequence[tuple[str | None, bytes]]
"""Each after its name, if it has one."""
Rests = Mapping[str | None, Rest]
"""What each file holds beyond its sample, by the file's name."""
_RESHAPING = ("rename:", "drop:", "snake_case")


class _Draft(NamedTuple):
    """A sample that has been studied, and the steps that are suggested for it."""

    subject: Subject
    options: Options
    explorer: Explorer
    studies: list[Study]
    suggested: list[Suggestion]
    templates: list[TemplateReport]
    line_field: str | None
    files: int


def scrutinize(
    files: Files,
    query: Query,
    environment: Environment,
    target: Given | None = None,
    rests: Rests | None = None,
) -> dict[str, Any]:
    wanted = chosen_target(target, query, environment.limits)
    files = _unpacked(files, environment.limits)
    draft = _draft(files, query, environment, rests or {})
    mapping = wanted and _mapping(draft, wanted, environment)
    if mapping and (types := mapping.types):  # the target's types are answers like the user's own
        del draft, mapping
        draft = _draft(
            files,
            [*query, *((f"type.{field}", kind) for field, kind in types.items())],
            environment,
            rests or {},
        )
        mapping = wanted and _mapping(draft, wanted, environment)
    return _report(draft, mapping, environment).model_dump()


def _draft(files: Files, query: Query, environment: Environment, rests: Rests) -> _Draft:
    subject, options = _subject(files, query, environment, rests)
    source, unknown = subject.first.source, subject.first.detection.unknown
    if unknown:  # no part of a line that is not understood is taken for a field
        options = replace(options, settings=options.settings.model_copy(update={"depth": 0}))
    line_field = source.line_field if isinstance(source, WholeLines) and not unknown else None
    message_field = source.message_field if isinstance(source, Envelope) else None
    explorer = Explorer(environment, options, line_field, message_field)
    studies = subject.studies(explorer)
    params, templates = suggest_params(explorer, studies)
    zoned = _with_zone(options, subject.first.detection.zone)
    is_series = len(files) > 1 or "file_name" in options.settings.apply
    suggested = suggestions(studies, zoned, environment.registry, params, is_series)
    return _Draft(subject, options, explorer, studies, suggested, templates, line_field, len(files))


def _mapping(draft: _Draft, target: Target, environment: Environment) -> TargetMapping:
    """The sources are the fields of the draft's events. Masks are left out, as they hide what a field is."""
    unmasked = [each for each in draft.suggested if "mask" not in each.step]
    pipeline, collector = Pipeline(_document(draft, unmasked), environment), Collector(0)
    draft.subject.prove(pipeline, collector)
    sources = sources_of(collector.kept, pipeline.schema, draft.studies)
    return TargetMapping(target, sources, pipeline.schema, draft.options)


def _report(draft: _Draft, mapping: TargetMapping | None, environment: Environment) -> Report:
    subject, options, explorer, studies, suggested = draft[:5]
    if mapping:  # the target names the fields, and says which are wanted
        suggested = [each for each in suggested if each.applied or not each.id.startswith(_RESHAPING)]
        suggested += mapping.suggestions
    check_answers(options, studies, suggested)
    document = _document(draft, suggested)
    keys = after_renames([] if draft.line_field else subject.keys, document["steps"])
    prover = Prover(options.settings.preview, KeyProof(keys))
    file_reports = subject.prove(Pipeline(document, environment), prover)
    fields = len(studies[0].parts if draft.line_field and studies else studies) or 1
    detection = subject.first.detection
    return Report.model_construct(
        known=not detection.unknown,
        summary=summary(detection, subject.first.source, subject.records, fields, draft.files),
        source=document["source"],
        readings=readings(detection),
        records=subject.records,
        files=file_reports,
        columns=[column_report(study, options.settings) for study in studies],
        keys=prover.key_proof.keys,
        templates=sorted(draft.templates, key=lambda each: -each.count),
        target=mapping and mapping.report,
        questions=[
            *subject.questions,
            *explorer.unpacker.questions,
            *questions(studies),
            *(mapping.questions if mapping else ()),
        ],
        suggestions=worth_showing(suggested, studies, options.settings),
        warnings=[
            *subject.warnings,
            *explorer.faults.warnings.values(),
            *(mapping.warnings if mapping else ()),
        ],
        pipeline=document,
        pipeline_yaml=to_yaml(document) if options.settings.yaml else None,
        proof=prover.proof,
        preview=prover.preview,
        layouts=explorer.layouts,
        source_choices=dict(detection.choices),
    )


def _document(draft: _Draft, suggested: list[Suggestion]) -> dict[str, Any]:
    document: dict[str, Any] = {
        "version": VERSION,
        "source": None,
        "steps": [suggestion.step for suggestion in suggested if suggestion.applied],
        "shape": {study.field: study.shape for study in reachable(draft.studies)},
        "proved_on": {"records": draft.subject.records} | ({"files": draft.files} if draft.files > 1 else {}),
    }
    document["source"] = draft.subject.source_keys(document, suggested)
    return document


def _unpacked(files: Files, limits: Limits) -> Files:
    """Without their compression, and with each archive as its files."""
    found: list[tuple[str | None, bytes]] = []
    for name, data in files:
        refuse_versioned_table(PurePath(name or ""))
        with naming(name or "a file") if len(files) > 1 else nullcontext():
            found += unpacked_files(name, data, limits, is_sample=True)
        limits.check("max_body", sum(len(content) for _, content in found), "The series")
    return found


def _subject(files: Files, query: Query, environment: Environment, rests: Rests) -> tuple[Subject, Options]:
    if len(files) == 1:
        [(name, data)], options = files, read_options(query, environment.registry)
        return OneFile(name, data, replace(options, rest=rests.get(name, Rest())), environment), options
    if not files:
        raise SourceError("Received no file.")
    names = distinct_names([name for name, _ in files])
    options, by_file = options_by_file(query, names, environment.registry)
    by_file |= {
        name: replace(by_file[name], rest=rests[name]) for name in by_file.keys() & rests.keys() if name
    }
    return Series(
        dict(zip(names, (data for _, data in files), strict=True)), options, by_file, environment
    ), options


def _with_zone(options: Options, zone: str | None) -> Options:
    """The format's own zone answers for the joined `timestamp`, unless the user has."""
    return replace(options, answers={"timestamp": Answers(zone=zone)} | options.answers) if zone else options
