"""The failed records of one call, and the exception that reports them."""

from agent.errors import FailedRecords
from agent.library.entries import Entries
from agent.pipeline import Outcome
from agent.pipeline.running.outcome import OUTPUT
from agent.values.jsontext import Event
from agent.values.text.printable import printable

_SHOWN = 5


class FailureLog(Entries):
    def __init__(self, masks: bool) -> None:
        super().__init__()
        self._masks = masks
        self._first: list[Event] = []

    def note(self, outcome: Outcome) -> None:
        """The first failures go into an exception, and so into logs. They hold nothing that a mask would hide."""
        self.add(errors := outcome.kept_errors)
        if errors and len(self._first) < _SHOWN:
            shown = outcome.without_values().kept_errors if self._masks else errors
            self._first += shown[: _SHOWN - len(self._first)]

    @property
    def are_refused(self) -> bool:
        """Whether any of the first failures is an event that passed the steps, but does not fit the output."""
        return any(each["step"] == OUTPUT for each in self._first)

    def note_refused(self, entries: list[Event]) -> None:
        """Note events that the output refused late. Their messages may quote a record, so a mask hides them."""
        hidden = {"message": "the output refuses the event", "input": ""} if self._masks else {}
        keys = ("index", "step", "message", "line", "file", "input")
        self._first = [{key: each.get(key) for key in keys} | hidden for each in entries[:_SHOWN]]

    def error(self, opening: str, advice: str) -> FailedRecords:
        error = FailedRecords(opening, *(f"  {_line_for(each)}" for each in self._first), advice)
        error.failures = self._first
        return error


def _line_for(failure: Event) -> str:
    place = [] if failure["file"] == "-" else [failure["file"]]
    if failure.get("line"):
        place.append(f"line {failure['line']}")
    elif failure["index"] is not None:
        place.append(f"record {failure['index']}")
    return printable(f"{', '.join(place) or 'an event'} ({failure['step']}): {failure['message']}")
