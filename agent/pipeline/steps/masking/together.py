"""Masking a batch by column. Most events hold a masked value nowhere else, and need no search of their own."""

import re
from collections.abc import Callable, Iterator
from itertools import chain, compress, count
from types import NoneType
from typing import Any

from agent.pipeline.batch import Batch
from agent.pipeline.steps.masking.copies import SHORTEST, Copies, numbers_of, ungrouped
from agent.pipeline.steps.masking.dates import ISO_DATE, named_in
from agent.pipeline.steps.masking.personal import BETWEEN_WORDS
from agent.pipeline.steps.masking.scrubber import Scrubber, Search, hidden, is_a_fields_name
from agent.schema.paths import Path
from agent.values.columns import Columns, are_texts
from agent.values.text.escapes import in_all_layers

_NUMBER = re.compile(r"-?\d++(?:\.\d++)?(?:[eE][-+]?\d++)?")
_EDGES = frozenset(["", " ", *BETWEEN_WORDS])
_GAP = "\0"
_IN_NO_ROW = "A"  # as rows are searched in small letters
_CELLS_FOR_A_VALUE = 8  # at the most, empty ones included


class Fields:
    """A batch's columns, with those inside its objects as far as the pipeline knows their names."""

    def __init__(self, batch: Batch, search: Search) -> None:
        self._batch, self._known = batch, search.known
        self.columns: dict[Path, list[Any]] = {}
        self._holders: dict[Path, list[Any]] = {}
        held = batch.held
        if isinstance(held, Columns):
            top = held.by_name if all(self._knows((name,)) for name in held.by_name) else {}
        else:
            top = self._by_name((), held)
        self.are_known = bool(top)
        for name, values in top.items():
            self._add((name,), values)

    def _by_name(self, path: Path, objects: list[dict[str, Any]]) -> dict[str, list[Any]]:
        """Nothing if a name is not known, or if the objects have too few in common for columns to pay."""
        names = dict.fromkeys(chain.from_iterable(objects))
        are_sparse = len(names) * len(objects) > _CELLS_FOR_A_VALUE * (len(objects) + sum(map(len, objects)))
        if are_sparse or not all(self._knows((*path, name)) for name in names):
            return {}
        return {name: [each.get(name) for each in objects] for name in names}

    def _knows(self, path: Path) -> bool:
        return (
            len(path) == 1 and is_a_fields_name(str(path[0])) if self._known is None else path in self._known
        )

    def _add(self, path: Path, values: list[Any]) -> None:
        are_objects = type(next(filter(None, values), None)) is dict and set(map(type, values)) <= {
            dict,
            NoneType,
        }
        holders = [value or {} for value in values] if are_objects else []
        if not (inside := self._by_name(path, holders)):
            self.columns[path] = values
            return
        self._holders[path] = holders
        for name, column in inside.items():
            self._add((*path, name), column)

    def has_text_at(self, path: Path) -> bool:
        """Whether every event has that field, as text or null."""
        if path not in self.columns or not set(map(type, self.columns[path])) <= {str, NoneType}:
            return False
        if len(path) == 1 and isinstance(self._batch.held, Columns):
            return True
        return all(path[-1] in holder for holder in self._holders.get(path[:-1]) or self._batch.events)

    def put(self, path: Path, values: list[Any], but_for: set[int]) -> None:
        for place in but_for:
            values[place] = self.columns[path][place]
        if len(path) == 1:
            self._batch.put(str(path[0]), values)
            return
        for holder, value in zip(self._holders[path[:-1]], values, strict=True):
            if value is not None:
                holder[path[-1]] = value


class ByColumn:
    """What one batch becomes."""

    def __init__(
        self,
        columns: dict[Path, list[Any]],
        masked: list[Path],
        search: Search,
        hide: Callable[[str], str],
        has_pieces: bool,
    ) -> None:
        """`has_pieces` if whatever is hidden must also be looked for among a message's `params`."""
        self._search, self._hide, self._has_pieces = search, hide, has_pieces
        self._secrets = [[(value or "").strip() for value in columns[path]] for path in masked]
        self._with_numbers = any(map(_could_be_a_number, set(chain.from_iterable(self._secrets))))
        self._texts: list[list[str]] = []
        self.changed = {
            path: [value if value is None else hide(value) for value in columns[path]] for path in masked
        }
        self.unusual: set[int] = set()
        """The places of the events that must be searched instead, each by itself."""

    def add_other(self, path: Path, values: list[Any]) -> None:
        texts = _as_texts(values, self._with_numbers)
        self._texts += [texts] if any(texts) else []
        if not self._may_find(_GAP.join(texts)):
            return
        if self._has_pieces:
            self.unusual.update(compress(count(), map(self._may_find, texts)))
            return
        containers = compress(count(), (isinstance(value, dict | list) for value in values))
        self.unusual.update(place for place in containers if self._may_find(texts[place]))
        if replaced := self._replacements(path, values):
            self.changed[path] = [
                replaced.get(value, value) if type(value) is str else value for value in values
            ]

    def _may_find(self, text: str) -> bool:
        return self._search.in_new_fields.may_find(text)  # which has all the recognizers

    def _replacements(self, path: Path, values: list[Any]) -> dict[str, str]:
        distinct = {value for value in values if type(value) is str and len(value) >= SHORTEST}
        found = ((text, self._search.spans_in(text, path)) for text in distinct)
        return {text: hidden(text, spans, self._hide) for text, spans in found if spans}

    def add_raw(self, path: Path, values: list[Any]) -> None:
        """A field that the masked ones were unpacked from."""
        finder = self._search.anywhere
        has_one_secret = len(self._secrets) == 1 and finder.finds_words
        rests = list(map(_without_it, values, self._secrets[0])) if has_one_secret else [""] * len(values)
        has_others = finder.may_find(_GAP.join(rests))
        self.changed[path] = [
            self._with_gap_filled(rest, secrets[0], has_others) if rest else self._scrubbed(text, secrets)
            for text, rest, *secrets in zip(values, rests, *self._secrets, strict=True)
        ]
        self._texts += [rests] if has_one_secret else []

    def _with_gap_filled(self, rest: str, secret: str, may_have_others: bool) -> str:
        spans = self._search.anywhere.spans(rest, False) if may_have_others else ()
        return (hidden(rest, spans, self._hide) if spans else rest).replace(_GAP, self._hide(secret))

    def _scrubbed(self, text: str | None, secrets: list[str]) -> str | None:
        return (
            None
            if text is None
            else Scrubber([Copies(filter(None, secrets))], self._search, self._hide).raw(text)
        )

    def look_for_copies(self) -> None:
        rows = [in_all_layers(row).lower() for row in map(_GAP.join, zip(*self._texts, strict=True))]
        for secrets in self._secrets if rows else ():
            if self._with_numbers or any(map("".join(secrets).__contains__, " Σ")):
                self.unusual.update(compress(count(), map(_may_hold, rows, secrets)))
            else:
                self.unusual.update(compress(count(), map(str.__contains__, rows, _needles(secrets))))


def _needles(secrets: list[str]) -> list[str]:
    return [secret.lower() if len(secret) >= SHORTEST else _IN_NO_ROW for secret in secrets]


def _may_hold(row: str, secret: str) -> bool:
    if len(secret) < SHORTEST:
        return False
    # The small letter of a sigma depends on its neighbours.
    is_there = "Σ" in secret or secret.lower().replace("+", " ") in row.replace("+", " ")
    is_regrouped = any(number in ungrouped(row) for number in numbers_of(secret))
    is_named = bool(ISO_DATE.fullmatch(secret)) and secret[:4] in row and any(named_in(row, [secret]))
    return is_there or is_regrouped or is_named


def _without_it(text: str | None, secret: str) -> str:
    """With a gap for the secret, if that stands there plainly as a word; otherwise nothing."""
    before, found, after = (text or "").partition(secret or _GAP)
    is_a_word = len(found) >= SHORTEST and before[-1:] in _EDGES and after[:1] in _EDGES
    is_plain = is_a_word and _GAP not in before and _GAP not in after and not numbers_of(secret)
    return f"{before}{_GAP}{after}" if is_plain else ""


def _could_be_a_number(secret: str) -> bool:
    return bool(numbers_of(secret)) or _NUMBER.fullmatch(secret) is not None


def _as_texts(values: list[Any], with_numbers: bool) -> list[str]:
    """All in each that could hold a copy."""
    if are_texts(values):
        return values
    if not with_numbers and {str, dict, list}.isdisjoint(map(type, values)):
        return []
    return [value if type(value) is str else _GAP.join(_keys_and_leaves(value)) for value in values]


def _keys_and_leaves(value: Any) -> Iterator[str]:
    if isinstance(value, dict):
        yield from value
    if isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _keys_and_leaves(item)
    elif value is not None:
        yield str(value)
