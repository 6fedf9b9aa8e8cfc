"""What `agent enrich` says on standard error, and where its failed records go."""

import sys

from agent.cli.files import remark
from agent.engine import Engine
from agent.engine.outputs import BatchId, Buffered, Output, Outputs
from agent.engine.retry import Retry
from agent.errors import Unavailable
from agent.formats.folders import without_partition_values
from agent.pipeline import Outcome
from agent.pipeline.tally import Tally
from agent.schema.cells import Refused
from agent.values import jsontext
from agent.values.columns import Events, as_dicts
from agent.values.jsontext import Event
from agent.values.printable import printable_lines
from agent.values.words import counted


class _StandardError(Buffered[Event]):
    def write(self, events: Events) -> Refused:
        self.written += as_dicts(events)
        return {}

    def send(self, written: list[Event], batch: BatchId) -> None:
        _show(written)


def _show(errors: list[Event]) -> None:
    sys.stderr.write(printable_lines(jsontext.encode_lines(errors).decode()))


class Account:
    """A pipeline that masks keeps the text of its failures and set-aside lines off the terminal."""

    def __init__(self, errors: Output | None, masks: bool, has_state: bool) -> None:
        terminal = None if masks else _StandardError()
        # With state, failures on the terminal go through the outbox, or a kill after the commit would lose them.
        self._errors, self._spare = errors or (terminal if has_state else None), terminal
        self._masks, self.redacts = masks, masks and errors is None
        self.tally, self.set_aside, self.escaped = Tally(), 0, 0

    def outputs(self, events: Output | None) -> Outputs:
        return Outputs(events, self._errors, self._spare)

    def follow(self, engine: Engine, retry: Retry) -> None:
        """Run the engine until it ends or is stopped."""
        engine.tally = self.tally
        for outcome in engine.run(retry):
            self.note(outcome)

    def note(self, outcome: Outcome) -> None:
        self.note_set_aside([{"file": outcome.input_name} | entry for entry in outcome.set_aside])
        if not self._errors:
            self.note_errors((outcome.without_values() if self.redacts else outcome).kept_errors)

    def note_errors(self, errors: list[Event]) -> None:
        if not self._errors:
            _show(errors)

    def note_set_aside(self, entries: list[Event]) -> None:
        for entry in entries:
            text = "" if self._masks else f": {jsontext.encode(entry['text']).decode()}"
            file = without_partition_values(entry["file"]) if self._masks else entry["file"]
            remark(f"{file}, line {entry['line']}, set aside ({entry['why']}){text}")
        self.set_aside += len(entries)

    def complain(self, error: Unavailable) -> None:
        remark(f"warning: {error} Trying again until it works.")

    def close(self) -> int:
        """Gives the exit status."""
        for warning in self.tally.warnings:
            remark(f"warning: {warning}")
        counts = self.tally.counts
        remarks = [", ".join(f"{count:,} {name}" for name, count in counts.items())]
        if self.set_aside:
            remarks.append(f"{self.set_aside:,} lines set aside")
        if self.escaped:
            remarks.append(
                f"{counted(self.escaped, 'cell')} got an apostrophe, so as not to run as a formula"
            )
        remark("; ".join(remarks))
        if counts["failed"] and self.redacts:
            remark("This pipeline masks, so the failed records were not shown. Keep them with --errors.")
        return int(counts["failed"] > 0)
