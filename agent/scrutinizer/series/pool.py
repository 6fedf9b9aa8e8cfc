"""The records of all the files in one store, with one notation for each column."""

from bisect import bisect_left
from collections.abc import Iterator, Sequence
from typing import Any

from agent.formats.containers.folders import with_partitions
from agent.limits import Limits
from agent.schema.paths import path_text
from agent.scrutinizer.columns.store import ColumnStore
from agent.scrutinizer.columns.study import Study
from agent.scrutinizer.columns.types.columntype import read_column
from agent.scrutinizer.columns.values import Values
from agent.scrutinizer.options import Answers, Options
from agent.scrutinizer.profiles import Profile
from agent.scrutinizer.report import Choice, Question
from agent.scrutinizer.samples import SampleFile, fill
from agent.scrutinizer.series.notations import NOTATION_KEYS, ByFile, FileColumn, NotationAnswer, by_file
from agent.scrutinizer.series.query import for_files
from agent.scrutinizer.series.source import SeriesSource
from agent.sdk import Column
from agent.values.numeric.numbers import NUMBERS

Profiles = dict[SampleFile, dict[str, Profile]]
"""The profiles of each file's columns, by their names in the series."""

_ABOUT_NOTATION = {"order", "decimal", "language", "century"}


class Pool:
    def __init__(self, source: SeriesSource, profiles: Profiles, options: Options, limits: Limits) -> None:
        self.store, self._profiles, self._options = ColumnStore(), profiles, options
        self.spans: dict[SampleFile, range] = {}
        """The indexes of each file's records."""
        self.records = 0
        for file in profiles:
            own = source.source_for(source.changes[file])
            read = file.with_its_rest(own.read(file.data, limits), own, limits)
            batches = source.renamed(with_partitions(read, own, file.name))
            first = self.records
            self.records += sum(batch.size for batch in fill(self.store, batches, limits, first))
            self.spans[file] = range(first, self.records)
        self.store.lead_with(source.columns)
        self.headers = {name: self._first_header(name) for name in source.columns}
        self.by_file = {name: found for name in source.columns if (found := self._by_file(name))}

    def answers(self) -> dict[str, Answers]:
        """Put each column that differs by file into plain notation, and give the answers for studying it so."""
        answers = dict(self._options.answers)
        for name, found in self.by_file.items():
            told = answers.pop(name, None) or answers.get(path_text([name]), Answers())
            if found.best_guess:
                answers[path_text([name])] = Answers(type="text")
                continue
            plain = {column.file: column.plain() for column in found.columns}
            cells = [cell for file, own in self._parted(name) for cell in plain.get(file, own)]
            self.store.replace(name, cells)
            mark = {"decimal": "."} if found.columns[0].reading.type in NUMBERS else {}
            others = told.model_dump(exclude=_ABOUT_NOTATION)
            answers[path_text([name])] = Answers.model_validate(others | mark)
        return answers

    def restore_notation(self, study: Study) -> None:
        """After the study, the step gets the notation of the first file."""
        found = self.by_file.get(str(study.keys[0]))
        if found is None or study.reading is None or found.best_guess:
            return
        readings = (study.reading, *(column.reading for column in found.columns))
        options = (option for reading in readings for option in reading.options.items())
        others = {key: value for key, value in options if key not in NOTATION_KEYS}
        study.reading.options = found.usual | others
        formats = dict.fromkeys(filter(None, (column.reading.format for column in found.columns)))
        study.reading.format = study.report.format = " or ".join(formats) or None
        study.is_told = study.field in self._options.answers

    def notations(self, file: SampleFile, converted: set[str]) -> dict[str, dict[str, Any]]:
        """The notations in which a file differs from the first, among the fields that a step converts."""
        columns = ((name, found, each) for name, found in self.by_file.items() for each in found.columns)
        own = {
            path_text([name]): notation
            for name, found, column in columns
            if column.file is file and (notation := found.notation_for(column)) != found.usual
        }
        return {address: notation for address, notation in own.items() if address in converted}

    def questions(self) -> Iterator[Question]:
        for name, found in self.by_file.items():
            for column in found.columns:
                if column.file in found.best_guess:
                    yield _which_notation(name, column, found.best_guess[column.file])

    def _first_header(self, name: str) -> str:
        headers = (own[name].header for own in self._profiles.values() if name in own)
        return next(filter(None, headers), "")

    def _by_file(self, name: str) -> ByFile | None:
        told = _answers_for(name, self._options)
        seen = [own[name] for own in self._profiles.values() if name in own and own[name].values]
        if told.format or told.type not in (None, *NUMBERS, "date", "timestamp") or not _may_differ(seen):
            return None
        view, columns = Column(self.headers[name]), []
        for file, own in self._parted(name):
            if (values := Values.of(own)).probe and values.held in ("text", "mixed"):
                answers = _about_notation(_answers_for(name, file.options))
                beside = [each.reading for other, each in self._profiles[file].items() if other != name]
                columns.append(FileColumn(file, own, values, view, answers, beside))
        pooled = read_column(Values.of(self.store.column(name)[1]), view, _about_notation(told), textual=True)
        return by_file(columns, pooled) if columns else None

    def _parted(self, name: str) -> Iterator[tuple[SampleFile, Sequence[Any]]]:
        rows, values = self.store.column(name)
        for file, span in self.spans.items():
            yield file, values[bisect_left(rows, span.start) : bisect_left(rows, span.stop)]


def _which_notation(name: str, column: FileColumn, best: NotationAnswer) -> Question:
    assert column.reading.ambiguity
    file, labels, choices = column.file.name, column.choices, []
    for option, value in sorted(labels, key=lambda answer: answer != best):
        [parameter] = for_files(f"{option}.{path_text([name])}", [file])
        choices.append(Choice(label=labels[option, value], query={parameter: value}))
    return Question(column=name, text=f"{name} in {file}: {column.reading.ambiguity.text}", choices=choices)


def _about_notation(answers: Answers) -> Answers:
    return Answers(**answers.model_dump(include=_ABOUT_NOTATION))


def _answers_for(name: str, options: Options) -> Answers:
    return options.answers.get(path_text([name])) or options.answers.get(name) or Answers()


def _may_differ(profiles: list[Profile]) -> bool:
    """Whether the files may write a column differently, going by the few values in their profiles."""
    readings = [profile.reading for profile in profiles if profile.has_a_notation]
    return any(each.ambiguity or each.options != readings[0].options for each in readings)
