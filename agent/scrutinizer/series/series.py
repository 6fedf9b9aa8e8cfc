"""Scrutinizing several files: read each alone, match their columns, and study them as one."""

import glob
from codecs import BOM_UTF8
from dataclasses import replace
from operator import methodcaller
from pathlib import PurePath
from typing import Any

from agent.errors import SourceError, UnsupportedError, naming
from agent.formats.keys import Keys
from agent.formats.variants import is_named
from agent.pipeline import Environment, Pipeline, Run
from agent.scrutinizer.columns.store import ColumnStore
from agent.scrutinizer.columns.study import Study
from agent.scrutinizer.keys import keys_among
from agent.scrutinizer.options import Options
from agent.scrutinizer.profiles import profiles_in
from agent.scrutinizer.report import Choice, FileReport, Question, Suggestion
from agent.scrutinizer.samples import SampleFile, open_file
from agent.scrutinizer.series.differences import differences
from agent.scrutinizer.series.layouts import Opened, with_one_legacy_encoding, with_usual_layouts
from agent.scrutinizer.series.matching import ColumnMatching
from agent.scrutinizer.series.pool import Pool
from agent.scrutinizer.series.query import for_files
from agent.scrutinizer.series.source import SeriesSource
from agent.scrutinizer.series.unnamed import matched_by_place, with_own_names
from agent.scrutinizer.sourcefacts import source_questions
from agent.scrutinizer.subject import Subject, level_of
from agent.scrutinizer.suggesting.proof import Prover
from agent.scrutinizer.unpacking.explore import Explorer
from agent.values.names.words import some_of

_FILES_NAMED = 3
_EMPTY, _SKIPPED = "is empty", "is in skip_files"
_UNREADABLE = "was left out: it is in no format that can be read"


class Series(Subject):
    def __init__(
        self, files: dict[str, bytes], options: Options, by_file: dict[str, Options], environment: Environment
    ) -> None:
        self._environment, self._all_names = environment, list(files)
        self._left_out: dict[str, str] = {}
        opened = with_one_legacy_encoding(self._open(files, by_file), environment)
        opened = with_own_names(with_usual_layouts(opened, environment))
        opened, matching = self._matched(opened, options.same_as)
        names = {file: matching.names_in(number) for number, file in enumerate(opened)}
        self._profiles = {
            file: {names[file][each.name]: each for each in own} for file, own in opened.items()
        }
        self._source = SeriesSource(names, matching.aliases, environment.limits)
        self._pool = Pool(self._source, self._profiles, options, environment.limits)
        self._doubts = [set(map(matching.name_of, pair)) for pair in matching.doubts]
        self.first, self.records = next(iter(opened)), self._pool.records
        self.questions = [*_source_questions(list(opened)), *matching.questions, *self._pool.questions()]
        self.warnings = [f"{file.name}: {warning}" for file in opened for warning in file.detection.warnings]
        for doubt in matched_by_place(self._profiles, options.same_as):
            if isinstance(doubt, Question):
                self.questions.append(doubt)
            else:
                self.warnings.append(doubt)
        self.warnings += [f"{name} {why}." for name, why in self._rejected.items()]

    def _open_if_known(self, name: str, data: bytes, options: Options) -> Opened:
        try:
            file, read = open_file(name, data, options, self._environment)
        except UnsupportedError:
            return {}
        return {} if file.detection.unknown else {file: profiles_in(read)}

    @property
    def _rejected(self) -> dict[str, str]:
        """The files that the series itself has left out for what they hold, each with the reason."""
        return {name: why for name, why in self._left_out.items() if why not in (_EMPTY, _SKIPPED)}

    def _open(self, files: dict[str, bytes], by_file: dict[str, Options]) -> Opened:
        opened: Opened = {}
        for name, data in files.items():
            with naming(name):
                if any(is_named(name, pattern) for pattern in by_file[name].source.get("skip_files", ())):
                    self._left_out[name] = _SKIPPED
                elif not data.removeprefix(BOM_UTF8).strip():
                    self._left_out[name] = _EMPTY
                elif found := self._open_if_known(name, data, by_file[name]):
                    opened |= found
                else:
                    self._left_out[name] = _UNREADABLE
        if not opened:
            raise SourceError("Each of the files is empty, or in no format that can be read.")
        return opened

    def _matched(self, opened: Opened, same_as: dict[str, str]) -> tuple[Opened, ColumnMatching]:
        """Match the files' columns, and leave out files that share none: a folder often has a note beside its data."""
        matching = ColumnMatching({file.name: profiles for file, profiles in opened.items()}, same_as)
        if not (strangers := matching.strangers()):
            return opened, matching
        if 2 * len(strangers) >= len(opened):
            which = some_of(strangers, _FILES_NAMED)
            raise SourceError(
                f"No column of {which} is in the other files. Scrutinize each series by itself."
            )
        self._left_out |= dict.fromkeys(strangers, "was left out: none of its columns is in the other files")
        family = {file: own for file, own in opened.items() if file.name not in strangers}
        return self._matched(family, same_as)

    def studies(self, explorer: Explorer) -> list[Study]:
        pool = self._pool
        explorer.options = replace(explorer.options, answers=pool.answers())
        store, pool.store = pool.store, ColumnStore()
        as_text = [
            name
            for file, profiles in self._profiles.items()
            for name, profile in profiles.items()
            if profile.name in file.detection.as_text
        ]
        sources = [file.source for file in self._profiles]
        studies = explorer.explore(store, level_of(store, sources, pool.headers, as_text))
        self.keys = keys_among(studies, store)
        for study in studies:
            pool.restore_notation(study)
            study.may_be = [other for other in studies if {study.keys[0], other.keys[0]} in self._doubts]
        return studies

    def source_keys(self, document: dict[str, Any], suggested: list[Suggestion]) -> Keys:
        applied = (each.id for each in suggested if each.applied)
        converted = {name.partition(":")[2] for name in applied if name.startswith(("cast", "timestamp"))}
        wanted: dict[SampleFile, Keys] = {}
        variants: list[Keys] = []
        for file, changes in self._source.changes.items():
            notations = self._pool.notations(file, converted)
            wanted[file] = changes | ({"notations": notations} if notations else {})
            if wanted[file] and wanted[file] not in variants:
                variants.append(wanted[file])
        keys = dict(self._source.keys)
        if skipped := list(map(self._pattern, self._rejected)):
            keys["skip_files"] = [*self.first.source.skip_files, *skipped]
        if not variants:
            return keys
        keys |= {"variants": variants}
        trial = Pipeline(document | {"source": keys}, self._environment, only_check=True)
        return keys | {"variants": self._with_files(trial, [{}, *variants], wanted)}

    def _with_files(
        self, trial: Pipeline, variants: list[Keys], wanted: dict[SampleFile, Keys]
    ) -> list[Keys]:
        """A file whose content does not lead to its own variant is named in it."""
        named: list[list[str]] = [[] for _ in variants]
        for file, changes in wanted.items():
            number, read = variants.index(changes), methodcaller("read", file.data, self._environment.limits)
            best, difference = trial.chooser.best(trial.variants_for(file.data), read)
            if difference or number not in (variant.number for variant in best):
                named[number].append(self._pattern(file.name))
        with_files = (
            each | ({"files": files} if files else {}) for each, files in zip(variants, named, strict=True)
        )
        return list(filter(None, with_files))

    def _pattern(self, name: str) -> str:
        """A pattern for the file, with as little of its path as tells it from the others."""
        parts = PurePath(name).parts
        endings = (glob.escape("/".join(parts[-length:])) for length in range(1, len(parts) + 1))
        unique = (each for each in endings if sum(is_named(other, each) for other in self._all_names) == 1)
        return next(unique, name)

    def prove(self, pipeline: Pipeline, prover: Prover) -> list[FileReport]:
        reports = {
            name: FileReport(name=name, records=0, failed=0, differences=[why])
            for name, why in self._left_out.items()
        }
        for file, profiles in self._profiles.items():
            pipeline.start_file()
            with naming(file.name):
                source, batches = pipeline.read(file.data, name=file.name)
                batches = file.with_its_rest(batches, source, self._environment.limits)
                prover.prove(run := Run(pipeline, source, name=file.name), batches, file.name)
            reports[file.name] = FileReport(
                name=file.name,
                records=run.counts["received"],
                failed=run.counts["failed"],
                differences=differences(file.source, profiles, self.first.source, self._profiles[self.first]),
            )
        return [reports[name] for name in self._all_names]


def _source_questions(files: list[SampleFile]) -> list[Question]:
    """One question for all the files that leave the same thing open."""
    alike: dict[str, tuple[Question, list[str]]] = {}
    for file in files:
        is_as_detected = file.source.keys.get("columns") == file.detection.source.keys.get("columns")
        detection = file.detection if is_as_detected else replace(file.detection, trials=[], questions=[])
        for question in source_questions(file.data, detection, file.options):
            first_choices = question.choices[: 1 if "encoding" in question.choices[0].query else None]
            key = repr([question.text, [choice.query for choice in first_choices]])
            alike.setdefault(key, (question, []))[1].append(file.name)
    return [
        question if len(names) == len(files) else _for_files(question, names)
        for question, names in alike.values()
    ]


def _for_files(question: Question, names: list[str]) -> Question:
    choices = [
        Choice(
            label=choice.label,
            query={own: value for key, value in choice.query.items() for own in for_files(key, names)},
        )
        for choice in question.choices
    ]
    return Question(column=None, text=f"{some_of(names, _FILES_NAMED)}: {question.text}", choices=choices)
