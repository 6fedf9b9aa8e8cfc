"""State that an action can only give as a whole. It is stored in blocks, so that a small change is a small write."""

import json
from typing import Any

from agent.pipeline.state.contract import Changes, Entries, Stateful

_BLOCK = 64  # items of a list
_TOP = ""
_IN_BLOCKS = "in blocks"  # `encoding.py` names no type so, and an attribute's name has no blank


class WholeState(Stateful):
    _first: Entries | None = None
    _stored: Entries

    def dump(self) -> Any:
        """Gives all that is to be stored, as JSON values."""
        return self.save()

    def load(self, state: Any) -> None:
        """Goes on from what `dump` gave, in this process or another."""
        self.restore(state)

    def resume(self, entries: Entries) -> None:
        is_new = self._first is None
        self._first = self._first or to_entries(self.dump())
        self._stored = entries
        if entries or not is_new:
            self.load(from_entries(entries or self._first))

    def changes(self) -> Changes:
        now, before = to_entries(self.dump()), self._stored
        if now == (before or self._first):
            return {}
        self._stored = now
        changed: Changes = {key: text for key, text in now.items() if before.get(key) != text}
        return changed | dict.fromkeys(before.keys() - now.keys())


def to_entries(state: Any) -> Entries:
    entries: Entries = {}

    def without_long_lists(value: Any, path: str) -> Any:
        if isinstance(value, dict):
            return {key: without_long_lists(inner, f"{path}/{key}") for key, inner in value.items()}
        if not isinstance(value, list):
            return value
        if len(value) <= _BLOCK:
            return [without_long_lists(inner, f"{path}/{place}") for place, inner in enumerate(value)]
        starts = range(0, len(value), _BLOCK)
        entries.update({f"{path}:{start}": json.dumps(value[start : start + _BLOCK]) for start in starts})
        return {_IN_BLOCKS: [path, starts[-1]]}

    entries[_TOP] = json.dumps(without_long_lists(state, ""))
    return entries


def from_entries(entries: Entries) -> Any:
    def with_long_lists(written: dict[str, Any]) -> Any:
        if _IN_BLOCKS not in written:
            return written
        path, last_start = written[_IN_BLOCKS]
        blocks = (entries[f"{path}:{start}"] for start in range(0, last_start + 1, _BLOCK))
        return [item for block in blocks for item in json.loads(block)]

    return json.loads(entries[_TOP], object_hook=with_long_lists)
