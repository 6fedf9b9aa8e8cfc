"""What `agent enrich` says on standard error, and where its failed records go."""

import sys

from agent.cli.files import remark
from agent.connectors.contract import Unavailable
from agent.errors import AgentError
from agent.pipeline.tally import Tally
from agent.runtime.destination import ErrorsTarget
from agent.runtime.inputs import Leftovers
from agent.values import jsontext
from agent.values.printable import printable_lines
from agent.values.words import counted


class Account:
    """A pipeline that masks keeps the text of its failures and set-aside lines off the terminal."""

    def __init__(self, errors: ErrorsTarget | None, masks: bool) -> None:
        self._errors, self._masks = errors, masks
        self.tally, self.set_aside, self.escaped = Tally(), 0, 0

    def note(self, leftovers: Leftovers) -> None:
        homeless = self._errors.add(leftovers.errors) if self._errors else range(len(leftovers.errors))
        if homeless and self._errors and self._masks:
            raise AgentError(
                "--errors refuses a failed record, and the pipeline masks it here. Name a .jsonl file."
            )
        for entry in leftovers.set_aside:
            text = "" if self._masks else f": {jsontext.encode(entry['text']).decode()}"
            remark(f"{entry['file']}, line {entry['line']}, set aside ({entry['why']}){text}")
        self.set_aside += len(leftovers.set_aside)
        shown = leftovers.errors_without_values if self._masks else leftovers.errors
        sys.stderr.write(
            printable_lines(jsontext.encode_lines([shown[place] for place in homeless]).decode())
        )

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
        if counts["failed"] and self._masks and not self._errors:
            remark("This pipeline masks, so the failed records were not shown. Keep them with --errors.")
        return int(counts["failed"] > 0)
