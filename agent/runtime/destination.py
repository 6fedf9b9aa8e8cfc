"""Making what became of some records durable: the events in the output, and the failures where those are kept."""

import io
from collections.abc import Callable

from agent.connectors.contract import Output, Unavailable
from agent.connectors.files.growing import GrowingFile, GrowingLines
from agent.connectors.files.positions import open_unpacked
from agent.connectors.files.suffixes import FileKind
from agent.connectors.known import is_live, local_path, open_output
from agent.errors import AgentError
from agent.pipeline import Outcome
from agent.runtime.inputs import Leftovers
from agent.runtime.resent import is_errors_file
from agent.schema import TEXT, FieldType, Schema
from agent.schema.cells import Refused
from agent.values.columns import Events
from agent.values.jsontext import Event

_ERRORS = Schema(
    {("index",): FieldType("integer"), ("step",): TEXT, ("message",): TEXT, ("input",): TEXT, ("file",): TEXT}
)
_PRIVATE = 0o600  # a failed record has not been masked


class Destination:
    def __init__(self, output: Output, keep: Callable[[Leftovers], None]) -> None:
        self.output, self._keep = output, keep
        self._written: Outcome | None = None
        self._has_worked = False

    def deliver(self, outcome: Outcome, name: str) -> None:
        """After `Unavailable` it may be given the same outcome again, and goes on where it was."""
        if outcome is not self._written and outcome.held:
            outcome.refuse(self._write(outcome.held))
        self._written = outcome
        if outcome.errors or outcome.set_aside:
            self._keep(Leftovers().add(outcome, name))
        self._written = None

    def _write(self, events: Events) -> Refused:
        """A connection that has lain idle may only have gone stale, so its first failure does not count."""
        had_worked, self._has_worked = self._has_worked, False
        try:
            refused = self.output.write(events)
        except Unavailable:
            if not had_worked:
                raise
            refused = self.output.write(events)
        self._has_worked = True
        return refused


class ErrorsTarget:
    """It is always added to, as earlier failures may be the only copy of their records."""

    def __init__(self, target: str, is_private: bool = False) -> None:
        self._output = open_output(target, True) if is_live(target) else _errors_file(target, is_private)

    def prepare(self) -> None:
        self._output.prepare(_ERRORS)

    def add(self, errors: list[Event]) -> list[int]:
        """Gives the places of those that it refuses, which need another home."""
        if not errors:
            return []
        self.prepare()
        return list(self._output.write(errors))

    def close(self) -> None:
        self._output.close()


def _errors_file(name: str, is_private: bool) -> Output:
    if (path := local_path(name)).is_file() and path.stat().st_size:
        with io.BufferedReader(open_unpacked(path)) as earlier:  # type: ignore[type-var]
            if not is_errors_file(earlier.readline()):
                raise AgentError(f"{path} holds something other than failed records. Choose another name.")
    if FileKind.of(name).suffix != ".jsonl":
        raise AgentError(
            f"{name}: failed records are JSON lines, so that they can be sent again. Name a .jsonl file."
        )
    return GrowingLines(GrowingFile(path, _PRIVATE if is_private else 0o666))
