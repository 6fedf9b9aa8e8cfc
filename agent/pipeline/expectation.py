"""Holding events to the fields that a pipeline was proved on."""

import json
from collections.abc import Callable, Mapping, Sequence
from functools import cache, lru_cache
from itertools import product
from typing import Any, NamedTuple

from agent.errors import Misfit
from agent.pipeline.batch import Batch
from agent.schema import TEXT, FieldType
from agent.schema.names import Names, closest
from agent.schema.paths import Path, path_text
from agent.schema.wording import wording
from agent.values.columns import Columns
from agent.values.jsontext import Event
from agent.values.names.words import some_of
from agent.values.nulls import is_null_marker
from agent.values.numeric.numbers import is_number
from agent.values.text.syntax import has_a_digit, is_typed

_LAYOUTS_REMEMBERED = 256
_NAMES_SHOWN, _LONGEST_NAME = 5, 200


class Difference(NamedTuple):
    lacking: list[Path]
    """Fields that every record of the sample had."""
    unknown: list[Path]


class _Level:
    """The fields of the event itself, of an object in it, or of the items of a list."""

    def __init__(self, path: Path, fields: Mapping[Path, FieldType]) -> None:
        self._path, depth = path, len(path)
        inside: dict[Any, dict[Path, FieldType]] = {}
        for other, kind in fields.items():
            inside.setdefault(other[depth], {}).update({other: kind} if len(other) > depth + 1 else {})
        self._is_a_list = None in inside
        self._inner = {key: _Level((*path, key), deeper) for key, deeper in inside.items() if deeper}
        own = {key: fields.get((*path, key), TEXT) for key in inside if isinstance(key, str)}
        self._names = Names(own, {name: kind.aliases for name, kind in own.items()})
        self._known = frozenset(own)
        self._required = [name for name, kind in own.items() if kind.required]
        self._compared = lru_cache(_LAYOUTS_REMEMBERED)(self._compare)

    def knows_all(self, objects: list[Any] | Columns) -> bool:
        """Whether no object has an unknown field. That is nearly always so, and far quicker than `conform`."""
        if isinstance(objects, Columns) and not self._inner:
            return self._known.issuperset(objects.by_name)
        return all(map(self._known.issuperset, objects)) and all(
            level._knows_inside([each.get(name) for each in objects]) for name, level in self._inner.items()
        )

    def _knows_inside(self, values: list[Any]) -> bool:
        if (dict if self._is_a_list else list) in map(type, values):
            return False
        if self._is_a_list:
            items = [item for value in values if type(value) is list for item in value]
            return (
                self._inner[None]._knows_inside(items)
                if None in self._inner
                else dict not in map(type, items)
            )
        return self.knows_all([value for value in values if type(value) is dict])

    def conform(self, value: Any, found: Difference) -> None:
        """Give fields their known names, in place, and note what still differs."""
        if isinstance(value, list) and (items := self._inner.get(None)):
            for item in value:
                items.conform(item, found)
        elif isinstance(value, dict) and self._known:
            if value.keys() != self._known:
                self._conform_names(value, found)
            for name, level in self._inner.items():
                level.conform(value.get(name), found)
        elif isinstance(value, dict | list):
            self._note_other_container(value, found)

    def _note_other_container(self, value: Any, found: Difference) -> None:
        """An object has come for a list of them, or a list for an object. A step would not look inside."""
        expected = self._inner.get(None, self)
        path, objects = (self._path, [value]) if isinstance(value, dict) else ((*self._path, None), value)
        if unknown := [(*path, key) for each in objects if isinstance(each, dict) for key in each]:
            found.lacking.extend((*expected._path, name) for name in expected._required)
            found.unknown.extend(unknown)

    def _conform_names(self, value: dict[str, Any], found: Difference) -> None:
        names, difference = self._compared(tuple(value))
        if names:
            renamed = dict(zip(names, value.values(), strict=True))
            value.clear()
            value.update(renamed)
        found.lacking.extend(difference.lacking)
        found.unknown.extend(difference.unknown)

    def _compare(self, keys: tuple[str, ...]) -> tuple[list[str] | None, Difference]:
        matched = self._names.match(keys)
        names, present = [matched.get(key, key) for key in keys], set(matched.values())
        return names if tuple(names) != keys else None, Difference(
            [(*self._path, name) for name in self._required if name not in present],
            [(*self._path, key) for key in keys if key not in matched],
        )


class Expectation:
    """A record that lacks a field and brings an unknown one has probably had that field renamed.

    The steps would pass over it, and its values would come out unconverted.
    """

    def __init__(self, fields: Mapping[Path, FieldType]) -> None:
        self._top, self._fields = _Level((), fields), fields

    def difference(self, event: Event) -> Difference:
        """What differs, once the event's fields have been given their known names."""
        found = Difference([], [])
        self._top.conform(event, found)
        return found

    def hold(self, event: Event) -> None:
        if not self._top.knows_all([event]) and all(found := self.difference(event)):
            raise _renamed(found)

    def hold_all(self, batch: Batch, may_excuse: bool) -> set[str]:
        """Fail the records in which a field seems to have been renamed, and give warnings for those excused.

        With `may_excuse`, a record passes if the field that came is plainly not the one that went.
        """
        if self._top.knows_all(batch.held):
            return set()
        events = batch.events[:]
        kinds_under = cache(
            lambda name: {_kind_of(each[name]) for each in events if _has_a_value(each, name)}
        )

        def hold(event: Event) -> str | None:
            if self._top.knows_all([event]) or not all(found := self.difference(event)):
                return None
            pairs = product(found.lacking, found.unknown)
            if not (may_excuse and all(self._are_unrelated(*pair, kinds_under) for pair in pairs)):
                raise _renamed(found)
            lacking = _listed(found.lacking)
            return f"Records lack {lacking}, which every record of the sample had, and bring another field."

        return set(filter(None, batch.each(hold)))

    def _are_unrelated(self, old: Path, new: Path, kinds_under: Callable[[str], set[str | None]]) -> bool:
        """Whether the names share nothing, and in all the batch one field has words where the other had figures."""
        held = self._fields.get(old, TEXT).holds
        if not held or len(new) > 1 or _have_like_names(str(old[-1]), str(new[-1])):
            return False
        return kinds_under(str(new[0])) == {"words" if held == "figures" else "figures"}


def _has_a_value(event: Event, name: str) -> bool:
    value = event.get(name)
    return value is not None and not (isinstance(value, str) and is_null_marker(value))


@lru_cache(_LAYOUTS_REMEMBERED)
def _have_like_names(old: str, new: str) -> bool:
    return any(wording(old, new[:_LONGEST_NAME]))


def _kind_of(value: Any) -> str | None:
    if is_number(value) or (isinstance(value, str) and is_typed(value.strip())):
        return "figures"
    return "words" if isinstance(value, str) and not has_a_digit(value) else None


def _renamed(found: Difference) -> Misfit:
    lacking, unknown = (tuple(dict.fromkeys(paths)) for paths in found)
    return Misfit(*_messages_of_a_rename(lacking, unknown))


@lru_cache(_LAYOUTS_REMEMBERED)  # after a rename, every record of a file fails in the same words
def _messages_of_a_rename(lacking: tuple[Path, ...], unknown: tuple[Path, ...]) -> tuple[str, str]:
    """The message, and its redacted form."""
    lacks = f"the record lacks {_listed(lacking)}, which every record of the sample had"
    brings = f"{lacks}, and brings {_listed(unknown)}, which the pipeline does not know"
    # A key may be personal too.
    redacted = (
        f"{lacks}, and brings a field that the pipeline does not know. If it is a rename, give an alias"
    )
    old = lacking[0]
    beside = {
        str(path[-1]): wording(str(old[-1]), str(path[-1])[:_LONGEST_NAME])
        for path in unknown[:_NAMES_SHOWN]
        if path[:-1] == old[:-1]
    }
    possible = sorted(
        (name for name in beside if not beside[name].are_opposed), key=lambda name: -beside[name].likeness
    )
    if not possible:
        return f"{brings}. If that is normal, set optional in the shape", redacted
    close = closest(str(old[-1]), possible)
    alias = json.dumps({path_text(old): [(close or possible[0])[:_LONGEST_NAME]]}, ensure_ascii=False)
    advice = f"If they are the same, give the source aliases: {alias}"
    return f"{brings}. {advice}", redacted


def _listed(paths: Sequence[Path]) -> str:
    return some_of([repr(path_text(path)[:_LONGEST_NAME]) for path in paths], _NAMES_SHOWN)
