"""Addressing fields: `a.b[0].c`, `items[*].price`, and `["a name with.dots"]`."""

import json
import re
from collections.abc import Sequence
from itertools import repeat
from typing import Any

from agent.errors import Misfit, shown
from agent.values.jsontext import Event

Key = str | int | None  # None stands for every item of a list
Path = tuple[Key, ...]

_PLAIN = r"[^.\[\]]+"
_BRACKETED = r"""\[(?:([0-9]{1,9}|\*)|("(?:[^"\\\0-\x1f]|\\["\\/bfnrt]|\\u[0-9a-fA-F]{4})*")|'([^']*)')\]"""
_SEGMENT = re.compile(rf"(?:^|(?<=.)\.)({_PLAIN})|{_BRACKETED}", re.DOTALL)


def path_text(keys: Sequence[Key]) -> str:
    text = ""
    for key in keys:
        if not isinstance(key, str):
            text += f"[{'*' if key is None else key}]"
        elif re.fullmatch(_PLAIN, key):
            text += f".{key}" if text else key
        else:
            text += f"[{json.dumps(key, ensure_ascii=False)}]"
    return text


def _keys(text: str) -> Path:
    """Text that is no path, such as `time[s]`, is one name."""
    keys: list[Key] = []
    position = 0
    while match := _SEGMENT.match(text, position):
        plain, index, double, single = match.groups()
        if index:
            keys.append(None if index == "*" else int(index))
        else:
            keys.append(json.loads(double) if double else plain or single)
        position = match.end()
    return tuple(keys) if position == len(text) and keys and isinstance(keys[0], str) else (text,)


class Field:
    def __init__(self, text: str) -> None:
        self.text, self.keys = text, _keys(text)
        self.name = str(self.keys[0]) if len(self.keys) == 1 else None
        """The key, for a field at the top of the event."""

    @property
    def is_in_a_list(self) -> bool:
        return not all(isinstance(key, str) for key in self.keys)

    def slots(self, event: Event) -> list[tuple[Any, Any]]:
        """Each container that has this field, with its key there."""
        if self.name is not None:
            return [(event, self.name)] if self.name in event else []
        slots: list[tuple[Any, Any]] = [([event], 0)]
        for key in self.keys:
            slots = [(holder[at], inner) for holder, at in slots for inner in _keys_in(holder[at], key)]
        # A column that is simply called `a.b` needs no brackets.
        return slots or ([(event, self.text)] if self.text in event else [])

    def get(self, event: Event) -> Any:
        """The field's value, or None if the field is missing."""
        if self.name is not None:
            return event.get(self.name)
        values = [holder[key] for holder, key in self.slots(event)]
        return values if None in self.keys else next(iter(values), None)

    def column(self, events: list[Event]) -> list[Any]:
        if self.name is None:
            return list(map(self.get, events))
        return list(map(dict.get, events, repeat(self.name)))

    def put(self, event: Event, value: Any, overwrite: bool, option: str = "as") -> None:
        """Set the field. `option` is the step's option that names it, for the advice in a failure's reason."""
        if self.name is None and self.text in event and self.keys[0] not in event:
            self._add(event, self.text, value, overwrite, option)  # a column that is simply called `a.b`
            return
        holder: Any = event
        for key in self.keys[:-1]:
            if isinstance(holder, dict) and isinstance(key, str) and holder.get(key) is None:
                holder[key] = {}
            if key is None or not _keys_in(holder, key):
                raise Misfit.without_values(
                    f"{self.text} cannot be set: there is no object at {path_text([key])}"
                )
            holder = holder[key]
        last = self.keys[-1]
        if not (isinstance(holder, dict) and isinstance(last, str)):
            raise Misfit.without_values(f"{self.text} cannot be set: it must name a key of an object")
        self._add(holder, last, value, overwrite, option)

    def _add(self, holder: Event, key: str, value: Any, overwrite: bool, option: str) -> None:
        if not overwrite:
            refuse_overwriting(holder, {key: value}, option, self.text)
        holder[key] = value


def _keys_in(holder: Any, key: Key) -> Sequence[str | int]:
    if isinstance(key, str):
        return [key] if isinstance(holder, dict) and key in holder else []
    if not isinstance(holder, list):
        return []
    return range(len(holder)) if key is None else [key] if key < len(holder) else []


def add(event: Event, entries: Event, overwrite: bool, option: str = "prefix") -> None:
    """Add entries, but never replace a different value unless told to."""
    if not overwrite:
        refuse_overwriting(event, entries, option)
    event.update(entries)


def refuse_overwriting(
    event: Event, entries: Event, option: str = "prefix", named: str = "a field that the step adds"
) -> None:
    """Raise `Misfit` if an entry would replace a different value.

    `named` stands for the key in the redacted reason, as entries may have their keys from the data.
    """
    for key, value in entries.items():
        old = event.get(key)
        if old is not None and (old != value or isinstance(old, bool) != isinstance(value, bool)):
            options = f"{option} or overwrite" if option else "overwrite"
            clash, advice = "the event has another value for", f"set the option {options}"
            raise Misfit(f"{clash} {shown(key)}; {advice}", f"{clash} {named}; {advice}")
