"""XML elements that stand beside the records, or have their name in another place. Each fails or is set aside."""

from collections import Counter
from typing import Any, NamedTuple

from agent.errors import Misfit
from agent.formats.documents.envelope import ELSEWHERE, are_alike
from agent.formats.documents.nested import Nested
from agent.formats.documents.xmlwalker import Element
from agent.formats.reader import Records
from agent.formats.setaside import SetAsideBound
from agent.values.jsontext import Event, as_text

_MOST_HELD = 100  # until the records are known, to compare the strays with


class Stray(NamedTuple):
    element: Element
    value: Any

    @property
    def path(self) -> str:
        return "/".join(self.element.path)


class Strays:
    def __init__(self, source: Nested, shown: dict[str, Any]) -> None:
        self._record_path, self._envelope = source.record_path or [], source.envelope
        self._bound = SetAsideBound(source.most_set_aside, shown)
        self._record_fields: set[str] | None = None  # those of the first record
        self._since_a_record: Counter[str] = Counter()
        self._too_many: set[str] = set()
        self.held: list[Stray] = []
        self.seen: Counter[str] = Counter()
        self.like_records: set[str] = set()
        """The paths that a source's `envelope` would have to name."""

    @property
    def is_full(self) -> bool:
        return len(self.held) > _MOST_HELD + (self._bound.most or 0)

    def note_record(self, event: Event) -> None:
        self._record_fields = self._record_fields or set(event)
        self._since_a_record.clear()

    def add(self, stray: Stray) -> None:
        self.held.append(stray)
        self._since_a_record[stray.path] += 1
        count = self._since_a_record[stray.path]
        could_be_records = count > 1 or isinstance(stray.value, dict)
        if could_be_records and not self._bound.allows(count):
            self._too_many.add(stray.path)

    def is_misplaced_record(self, stray: Stray) -> bool:
        """Whether a parent's child is like the records, and the sample did not show it to be none."""
        if not (isinstance(stray.value, dict) and are_alike(stray.value, self._record_fields or set())):
            return False
        self.like_records.add(stray.path)
        return stray.path not in self._envelope

    def release(self, out: Records) -> None:
        """Fail the held strays that are probably records under another name, and set the others aside."""
        for stray in self.held:
            has_fields, repeats = isinstance(stray.value, dict), self.seen[stray.path] > 1
            if has_fields or repeats:
                self.like_records.add(stray.path)
            if fault := self._why_not_aside(stray, repeats):
                given = stray.value if has_fields else {self._record_path[-1]: stray.value}
                out.fail(as_text(given), fault, line=stray.element.line)
            else:
                out.put_aside(stray.element.line, f"{stray.path}: {as_text(stray.value)}", "envelope")
        self.held = []

    def _why_not_aside(self, stray: Stray, repeats: bool) -> Misfit | None:
        element = f"the element {stray.path} at line {stray.element.line}"
        if stray.path not in self._envelope and self._is_a_record(stray, repeats):
            return Misfit.about(
                element, "an element", f"is not at {'/'.join(self._record_path)}. {ELSEWHERE}"
            )
        if stray.path in self._too_many:
            return self._bound.fault(f"the count of {element}", "the count of an element")
        return None

    def _is_a_record(self, stray: Stray, repeats: bool) -> bool:
        if not isinstance(stray.value, dict):
            return repeats and self._record_fields in (None, {self._record_path[-1]})
        return repeats or self._record_fields is None or are_alike(stray.value, self._record_fields)
