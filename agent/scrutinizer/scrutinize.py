"""From a sample to its report: read it, study it, write the pipeline, and prove that on the same bytes."""

from collections.abc import Mapping, Sequence
from contextlib import nullcontext
from dataclasses import replace
from pathlib import PurePath
from typing import Any

from agent.errors import SourceError, naming
from agent.formats.abilities import Envelope, WholeLines
from agent.formats.containers.archives import unpacked_files
from agent.formats.containers.folders import refuse_versioned_table
from agent.limits import Limits
from agent.pipeline import Environment, Pipeline, to_yaml
from agent.pipeline.documents.document import VERSION
from agent.scrutinizer.answers import check_answers
from agent.scrutinizer.columns.study import reachable
from agent.scrutinizer.folding import column_report, worth_showing
from agent.scrutinizer.keys import KeyProof, after_renames
from agent.scrutinizer.options import Answers, Options, Rest, read_options
from agent.scrutinizer.report import Report, Suggestion
from agent.scrutinizer.series.query import Query, distinct_names, options_by_file
from agent.scrutinizer.series.series import Series
from agent.scrutinizer.sourcefacts import readings, summary
from agent.scrutinizer.subject import OneFile, Subject
from agent.scrutinizer.suggesting.proof import Prover
from agent.scrutinizer.suggesting.suggestions import questions, suggestions
from agent.scrutinizer.targets.choice import Given, chosen_target
from agent.scrutinizer.targets.mapping import TargetMapping
from agent.scrutinizer.targets.sources import Collector, sources_of
from agent.scrutinizer.targets.target import Target
from agent.scrutinizer.unpacking.explore import Explorer
from agent.scrutinizer.unpacking.messages import suggest_params

Files = Sequence[tuple[str | None, bytes]]
"""The name of each file, if it has one, and its bytes."""
Rests = Mapping[str | None, Rest]
"""What each file holds beyond its sample, by the file's name."""
_RESHAPING = ("rename:", "drop:", "snake_case")


def scrutinize(
    files: Files,
    query: Query,
    environment: Environment,
    target: Given | None = None,
    rests: Rests | None = None,
) -> dict[str, Any]:
    wanted = chosen_target(target, query, environment.limits)
    files = _unpacked(files, environment.limits)
    draft = _Draft(files, query, environment, wanted, rests or {})
    if draft.mapping and (types := draft.mapping.types):  # the target's types are answers like the user's own
        del draft  # so that two studies are never in memory at once
        query = [*query, *((f"type.{field}", kind) for field, kind in types.items())]
        draft = _Draft(files, query, environment, wanted, rests or {})
    return draft.report().model_dump()


class _Draft:
    """A sample that has been studied, and the steps that are suggested for it."""

    def __init__(
        self, files: Files, query: Query, environment: Environment, target: Target | None, rests: Rests
    ) -> None:
        self._environment, self._file_count = environment, len(files)
        self._subject, options = _subject(files, query, environment, rests)
        source, unknown = self._subject.first.source, self._subject.first.detection.unknown
        if unknown:  # no part of a line that is not understood is taken for a field
            options = replace(options, settings=options.settings.model_copy(update={"depth": 0}))
        self._options = options
        self._line_field = source.line_field if isinstance(source, WholeLines) and not unknown else None
        message_field = source.message_field if isinstance(source, Envelope) else None
        self._explorer = Explorer(environment, options, self._line_field, message_field)
        self._studies = self._subject.studies(self._explorer)
        params, self._templates = suggest_params(self._explorer, self._studies)
        is_series = len(files) > 1 or "file_name" in options.settings.apply
        zoned = _with_zone(options, self._subject.first.detection.zone)
        self._suggested = suggestions(self._studies, zoned, environment.registry, params, is_series)
        self.mapping = self._map_onto(target) if target else None

    def _map_onto(self, target: Target) -> TargetMapping:
        """The sources are the fields of the draft's events. Masks are left out, as they hide what a field is."""
        unmasked = [each for each in self._suggested if "mask" not in each.step]
        pipeline, collector = Pipeline(self._document(unmasked), self._environment), Collector(events_shown=0)
        self._subject.prove(pipeline, collector)
        sources = sources_of(collector.kept, pipeline.schema, self._studies)
        return TargetMapping(target, sources, pipeline.schema, self._options)

    def _document(self, suggested: list[Suggestion]) -> dict[str, Any]:
        files = {"files": self._file_count} if self._file_count > 1 else {}
        document: dict[str, Any] = {
            "version": VERSION,
            "source": None,
            "steps": [suggestion.step for suggestion in suggested if suggestion.applied],
            "shape": {study.field: study.shape for study in reachable(self._studies)},
            "proved_on": {"records": self._subject.records} | files,
        }
        document["source"] = self._subject.source_keys(document, suggested)
        return document

    def report(self) -> Report:
        subject, studies, suggested, mapping = self._subject, self._studies, self._suggested, self.mapping
        asked = [*subject.questions, *self._explorer.unpacker.questions, *questions(studies)]
        warnings = [*subject.warnings, *self._explorer.faults.warnings.values()]
        if mapping:  # the target names the fields, and says which are wanted
            suggested = [each for each in suggested if each.applied or not each.id.startswith(_RESHAPING)]
            suggested += mapping.suggestions
            asked += mapping.questions
            warnings += mapping.warnings
        check_answers(self._options, studies, suggested)
        document, settings = self._document(suggested), self._options.settings
        keys = after_renames([] if self._line_field else subject.keys, document["steps"])
        prover = Prover(settings.preview, KeyProof(keys))
        file_reports = subject.prove(Pipeline(document, self._environment), prover)
        fields = len(studies[0].parts if self._line_field and studies else studies) or 1
        detection = subject.first.detection
        return Report.model_construct(
            known=not detection.unknown,
            summary=summary(detection, subject.first.source, subject.records, fields, self._file_count),
            source=document["source"],
            readings=readings(detection),
            records=subject.records,
            files=file_reports,
            columns=[column_report(study, settings) for study in studies],
            keys=prover.key_proof.keys,
            templates=sorted(self._templates, key=lambda each: -each.count),
            target=mapping and mapping.report,
            questions=asked,
            suggestions=worth_showing(suggested, studies, settings),
            warnings=warnings,
            pipeline=document,
            pipeline_yaml=to_yaml(document) if settings.yaml else None,
            proof=prover.proof,
            preview=prover.preview,
            layouts=self._explorer.layouts,
            source_choices=dict(detection.choices),
        )


def _unpacked(files: Files, limits: Limits) -> Files:
    """The files decompressed, with each archive replaced by the files in it."""
    found: list[tuple[str | None, bytes]] = []
    for name, data in files:
        refuse_versioned_table(PurePath(name or ""))
        with naming(name or "a file") if len(files) > 1 else nullcontext():
            found += unpacked_files(name, data, limits, is_sample=True)
        limits.check("max_body", sum(len(content) for _, content in found), "The series")
    return found


def _subject(files: Files, query: Query, environment: Environment, rests: Rests) -> tuple[Subject, Options]:
    if not files:
        raise SourceError("Received no file.")
    if len(files) == 1:
        [(name, data)], options = files, read_options(query, environment.registry)
        return OneFile(name, data, replace(options, rest=rests.get(name, Rest())), environment), options
    names = distinct_names([name for name, _ in files])
    options, by_file = options_by_file(query, names, environment.registry)
    by_file = {name: replace(own, rest=rests.get(name, Rest())) for name, own in by_file.items()}
    contents = dict(zip(names, (data for _, data in files), strict=True))
    return Series(contents, options, by_file, environment), options


def _with_zone(options: Options, zone: str | None) -> Options:
    """The format's own zone answers for the joined `timestamp`, unless the user has."""
    return replace(options, answers={"timestamp": Answers(zone=zone)} | options.answers) if zone else options
