"""What is scrutinized: one file, or a series of them."""

from abc import ABC, abstractmethod
from collections.abc import Collection, Mapping
from typing import Any

from agent.errors import AgentError
from agent.formats import Format
from agent.formats.abilities import Binary, HandMade
from agent.pipeline import Environment, Pipeline, Run
from agent.schema import Field
from agent.scrutinizer.columns.siblings import Level
from agent.scrutinizer.columns.store import ColumnStore
from agent.scrutinizer.columns.study import Study
from agent.scrutinizer.keys import keys_among
from agent.scrutinizer.options import Options
from agent.scrutinizer.report import FileReport, Question, Suggestion
from agent.scrutinizer.samples import SampleFile, open_file
from agent.scrutinizer.sourcefacts import advice_on_unknown, source_questions
from agent.scrutinizer.suggesting.proof import Prover
from agent.scrutinizer.unpacking.explore import Explorer


class Subject(ABC):
    first: SampleFile
    records: int
    questions: list[Question]
    warnings: list[str]
    keys: list[list[str]]
    """The columns that tell the records apart. `studies` sets this."""

    @abstractmethod
    def studies(self, explorer: Explorer) -> list[Study]:
        """Study the columns. Call this only once, as it lets go of the values."""

    @abstractmethod
    def source_keys(self, document: dict[str, Any], suggested: list[Suggestion]) -> dict[str, Any]:
        """The `source` for a pipeline document that is otherwise complete."""

    @abstractmethod
    def prove(self, pipeline: Pipeline, prover: Prover) -> list[FileReport]:
        """Run the pipeline on the sample. A series gives a report on each file."""


def level_of(
    store: ColumnStore, sources: list[Format], headers: Mapping[str, str], as_text: Collection[str]
) -> Level:
    """The level of the sample's own columns, when these sources have read it."""
    are_typed = all(each.typed for each in sources)
    partitions = {key for each in sources for key in each.partitions}
    return Level(
        store.size,
        textual=not are_typed or bool(partitions),
        typed=set(store.names) - partitions if are_typed else (),
        headers=headers,
        machine_written=not any(isinstance(source, HandMade) for source in sources),
        day_zero=sources[0].day_zero if isinstance(sources[0], HandMade) else 1900,
        as_text=as_text,
    )


class OneFile(Subject):
    def __init__(self, name: str | None, data: bytes, options: Options, environment: Environment) -> None:
        if options.same_as:
            raise AgentError("same_as is for the columns of several files, and one was sent.")
        self._name, self._limits = name, environment.limits
        self.first, read = open_file(name or "", data, options, environment)
        self._store, self._packed, self._headers = read.store, read.packed, read.reader.headings
        self.records = read.records
        self.questions = list(source_questions(data, self.first.detection, options))
        self.warnings = [*self.first.detection.warnings, *advice_on_unknown(self.first.detection)]

    def studies(self, explorer: Explorer) -> list[Study]:
        store, self._store = self._store, ColumnStore()
        level = level_of(store, [self.first.source], self._headers, self.first.detection.as_text)
        studies = explorer.explore(store, level)
        self.keys = keys_among(studies, store)
        return studies

    def source_keys(self, document: dict[str, Any], suggested: list[Suggestion]) -> dict[str, Any]:
        return self.first.source.keys

    def prove(self, pipeline: Pipeline, prover: Prover) -> list[FileReport]:
        """The file is read again for a binary format's own types, or to show a record that fails.

        A pipeline with state can run only once, and so always reads it.
        """
        source, needed = self.first.source, _fields_to_prove(pipeline, prover)
        batches = (each.unpacked(needed if prover.has_its_preview else None) for each in self._packed)
        needs_the_file = isinstance(source, Binary) or pipeline.stateful
        if needs_the_file or not prover.prove_unless_it_fails(Run(pipeline, None, name=self._name), batches):
            read = self.first.with_its_rest(source.read(self.first.data, self._limits), source, self._limits)
            prover.prove(Run(pipeline, source, name=self._name), read)
        return []


def _fields_to_prove(pipeline: Pipeline, prover: Prover) -> set[str] | None:
    """The converted fields and those of the keys. None if some step is no conversion, and may read any field."""
    readings = list(map(pipeline.field_reading, range(len(pipeline.steps))))
    if not all(readings):
        return None
    converted = {str(Field(each.address).keys[0]) for each in readings if each}
    return converted.union(*prover.key_proof.keys)
