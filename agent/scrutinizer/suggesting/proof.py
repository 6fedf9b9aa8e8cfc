"""Running the new pipeline on its sample."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any

from agent.formats import Records
from agent.pipeline import Outcome, Run
from agent.pipeline.running.tally import Tally
from agent.scrutinizer.keys import KeyProof
from agent.scrutinizer.report import Proof

_ERRORS_SHOWN = 20
_SET_ASIDE_SHOWN = 200


@dataclass
class Prover:
    events_shown: int
    key_proof: KeyProof = field(default_factory=lambda: KeyProof([]))
    tally: Tally = field(default_factory=Tally)
    preview: list[dict[str, Any]] = field(default_factory=list)
    _errors: list[dict[str, Any]] = field(default_factory=list)
    _set_aside: list[dict[str, Any]] = field(default_factory=list)

    def prove(self, run: Run, batches: Iterable[Records], in_series: str | None = None) -> None:
        where = {"file": in_series} if in_series else {}
        for outcome in run.over(batches):
            self.note(outcome, where)
        self.tally.add(run.tally)

    def prove_unless_it_fails(self, run: Run, batches: Iterable[Records]) -> bool:
        """Prove on records that lack their raw input.

        If the proof has to show a record's input, give False and forget all that was noted.
        """
        keys = self.key_proof.keys
        for outcome in run.over(batches):
            self.note(outcome, {})
            if any(error["input"] is None or "input_base64" in error for error in self._errors):
                self.preview, self._errors, self._set_aside = [], [], []
                self.key_proof = KeyProof(keys)
                return False
        self.tally.add(run.tally)
        return True

    def note(self, outcome: Outcome, where: dict[str, str]) -> None:
        self.preview += outcome.held[: self.events_shown - len(self.preview)]
        self.key_proof.note(outcome.held)
        shown = outcome.failed[: _ERRORS_SHOWN - len(self._errors)]
        self._errors += [each.as_error() | where for each in shown]
        self._set_aside += [entry | where for entry in outcome.set_aside]

    @property
    def has_its_preview(self) -> bool:
        return len(self.preview) == self.events_shown

    @property
    def proof(self) -> Proof:
        found = {
            "counts": self.tally.counts,
            "errors": self._errors,
            "set_aside": self._set_aside[:_SET_ASIDE_SHOWN],
            "set_aside_count": len(self._set_aside),
        }
        return Proof.model_validate(found)
