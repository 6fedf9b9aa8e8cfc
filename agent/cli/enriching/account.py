"""What `agent enrich` says on standard error, and where its failed records go."""

import sys
from collections import defaultdict
from contextlib import ExitStack, closing

from agent.cli.files import remark
from agent.connectors.known import Connectors
from agent.engine import Engine
from agent.engine.loads import FileReport
from agent.engine.outbox import FAILURES
from agent.engine.outputs import BatchId, BufferedEvents, Output, Outputs
from agent.engine.retry import Retry, prepare_at_start
from agent.errors import Unavailable
from agent.formats.containers.folders import without_partition_values
from agent.pipeline.running.tally import Tally, counts_text
from agent.runtime.failures import open_errors
from agent.values import jsontext
from agent.values.jsontext import Event
from agent.values.names.words import counted
from agent.values.text.printable import printable_lines


class _StandardError(BufferedEvents):
    def send(self, written: list[Event], batch: BatchId) -> None:
        sys.stderr.write(printable_lines(jsontext.encode_lines(written).decode()))


class Account:
    """A pipeline that masks keeps the text of its failures and set-aside lines off the terminal."""

    def __init__(self, errors: str | None, masks: bool, connectors: Connectors, stack: ExitStack) -> None:
        self.connectors = connectors
        self._errors, self._masks, self._stack = errors, masks, stack
        self.redacts = masks and errors is None
        self.tally, self.set_aside, self.escaped = Tally(), 0, 0
        self.by_route: dict[str, Tally] = {}
        self._files = defaultdict[str, set[str]](set)
        """The files that were not loaded, by their fates. Several routes may report the same file."""

    def outputs(self, events: Output | None) -> Outputs:
        """Each engine has its own connection to the place for failures."""
        if not self._errors:
            return Outputs(events, _StandardError(), redacts=self.redacts)
        errors = self._stack.enter_context(closing(open_errors(self._errors, self.connectors)))
        prepare_at_start(errors, FAILURES)
        return Outputs(events, errors, None if self._masks else _StandardError())

    def follow(self, engine: Engine, retry: Retry) -> None:
        """Run the engine until it ends or is stopped."""
        self.listen_to(engine)
        for _ in engine.run(retry):
            pass

    def listen_to(self, engine: Engine) -> None:
        engine.tally, engine.on_file = self.tally, self.note_file
        engine.on_outcome = lambda outcome: self.note_set_aside(outcome.kept_set_aside)

    def note_file(self, report: FileReport) -> None:
        if report.fate != "loaded":
            self._files[report.fate].add(report.file)
        if report.why:
            remark(str(report))

    def note_set_aside(self, entries: list[Event]) -> None:
        for entry in entries:
            text = "" if self._masks else f": {jsontext.encode(entry['text']).decode()}"
            file = without_partition_values(entry["file"]) if self._masks else entry["file"]
            remark(f"{file}, line {entry['line']}, set aside ({entry['why']}){text}")
        self.set_aside += len(entries)

    def complain(self, error: Unavailable) -> None:
        remark(f"warning: {error} Trying again until it works.")

    def close(self) -> int:
        """Print the warnings and the counts. Returns the exit status."""
        for warning in (each for tally in (self.tally, *self.by_route.values()) for each in tally.warnings):
            remark(f"warning: {warning}")
        counts = self.tally.counts
        for route, tally in self.by_route.items():
            counts["failed"] += tally.counts["failed"]
            remark(f"{counts_text(tally.counts)}; for {route}")
        remark("; ".join([counts_text(counts), *self._remarks()]))
        if counts["failed"] and self.redacts:
            remark("This pipeline masks, so the failed records were not shown. Keep them with --errors.")
        return int(counts["failed"] > 0 or bool(self._files["held"]))

    def _remarks(self) -> list[str]:
        fates = {"skipped": "skipped", "held": "held back", "empty": "empty"}
        remarks = [
            f"{counted(len(self._files[fate]), 'file')} {said}"
            for fate, said in fates.items()
            if self._files[fate]
        ]
        if self.set_aside:
            remarks.append(f"{counted(self.set_aside, 'line')} set aside")
        if self.escaped:
            remarks.append(
                f"{counted(self.escaped, 'cell')} got an apostrophe, so as not to run as a formula"
            )
        return remarks
