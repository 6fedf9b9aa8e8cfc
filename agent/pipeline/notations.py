"""A step that converts a field which the files of a series write in different ways."""

from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import replace
from typing import Any

from agent.errors import Misfit
from agent.pipeline.abilities import Converts, FieldReading
from agent.pipeline.batch import Batch
from agent.pipeline.step import Action, Environment
from agent.schema import Schema

Options = dict[str, Any]


class Notated:
    """A converting step, with a copy of itself for each other notation of its field."""

    def __init__(
        self, step: Converts, reading: FieldReading, notations: Iterable[Options], schema: Schema
    ) -> None:
        self.address, self._reading, self._schema = reading.address, reading, schema
        self._others = {repr(options): step.in_notation(options) for options in notations}

    def converter(self, options: Options | None) -> Callable[[Any], Any]:
        other = self._others.get(repr(options))
        return ((other and other.field_reading(self._schema)) or self._reading).read

    def in_any_notation(self) -> FieldReading:
        """A reading that tries every notation, to tell which values fit at all."""
        others = [each.read for step in self._others.values() if (each := step.field_reading(self._schema))]

        def read(value: Any) -> Any:
            for other in others:
                with suppress(Misfit):
                    return other(value)
            return self._reading.read(value)

        return replace(self._reading, read=read)

    def start(self, usual: Action, environment: Environment) -> Action:
        actions = {key: step.start(self._schema, environment) for key, step in self._others.items()}

        def run(batch: Batch) -> None:
            source = batch.provenance.source
            actions.get(repr(source and source.notations.get(self.address)), usual)(batch)

        return run
