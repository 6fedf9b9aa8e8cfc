"""Masking a batch: first the masked fields, then the rest of the events, then the pieces in a message's `params`."""

from collections import defaultdict
from collections.abc import Callable, Collection
from functools import lru_cache, partial
from typing import Any

from agent.errors import Misfit
from agent.pipeline.batch import Batch
from agent.pipeline.steps.masking.cells import Cells, Slot, cells_in, columns_at
from agent.pipeline.steps.masking.personal import Finder
from agent.pipeline.steps.masking.pieces import hide_pieces
from agent.pipeline.steps.masking.scrubber import Hide, Scrubber
from agent.pipeline.steps.masking.search import Search
from agent.pipeline.steps.masking.secrets import Secrets, leaves, names_in, secrets_by_record
from agent.schema import Schema
from agent.schema.model import parents_of
from agent.schema.names import are_alike, name_key
from agent.schema.paths import Field, Path, path_text
from agent.values.columns import Columns
from agent.values.jsontext import Event, as_text
from agent.values.messages.names import MORE, usual_name
from agent.values.messages.roles import list_for

_are_alike = lru_cache(maxsize=4096)(are_alike)


class Masker:
    def __init__(
        self, fields: list[Field], within: list[Field], search: Search, schema: Schema, hide: Hide
    ) -> None:
        self._fields, self._within, self._search, self._hide = fields, within, search, hide
        self._of_its_kind = Finder(search.implied)
        self._left_over = [_field_at(path) for field in fields for path in schema.left_over_from(field.text)]
        self._params = _params_in(schema)
        self._pieces = [_field_at(path) for path, kind in schema.fields.items() if kind.is_a_piece]
        self._has_pieces = bool(self._params + self._pieces)
        self._names_in_params = _names_in_params(fields + self._left_over)

    def __call__(self, batch: Batch) -> None:
        of_records = secrets_by_record(batch, self._fields)
        masked, raw = self._cells_to_replace(batch)
        params = list(map(self._params_of, batch.events)) if self._has_pieces else []
        secrets, hidden_texts = Secrets(masked, batch.records, of_records), defaultdict[int, set[str]](set)
        scrubber = Scrubber(batch, secrets, self._search, self._hiders(hidden_texts))

        stand_ins = [*map(scrubber.stand_ins, masked), *map(scrubber.raw, raw)]
        for cells in masked + raw:  # they are done, and must not be scrubbed a second time
            cells.put([None] * len(cells.values))
        scrubber.scrub_batch()
        for cells, texts in zip(masked + raw, stand_ins, strict=True):
            cells.put(texts)
        for event, texts_hidden in hidden_texts.items():
            self._hide_pieces(batch.events[event], params[event], texts_hidden)

    def _cells_to_replace(self, batch: Batch) -> tuple[list[Cells], list[Cells]]:
        """The masked cells, and those of `within`. They point into the batch, which must then stay held as it is."""
        masked = self._fields + self._left_over
        if isinstance(batch.held, Columns) and self._can_stay_in_columns(batch.held.by_name.keys()):
            batch.held = Columns({name: values[:] for name, values in batch.held.by_name.items()})
            return columns_at(masked, batch.held), columns_at(self._within, batch.held)
        events = batch.events  # the batch holds dicts from here on, as a key can be changed only in those
        raw = [cells_in(map(field.slots, events)) for field in self._within]
        return [cells_in(batch.each(self._masked_slots))] if self._fields else [], raw

    def _can_stay_in_columns(self, names: Collection[str]) -> bool:
        has_all = all(field.name in names for field in self._fields + self._left_over + self._within)
        may_rename = any(self._search.looks_at_key((name,)) for name in names)
        return has_all and not (may_rename or self._has_pieces)

    def _hiders(self, hidden_texts: defaultdict[int, set[str]]) -> Callable[[int], Hide]:
        """Give each event a function that hides text. If there are pieces to find, it notes what it has hidden."""

        def hide_and_note(event: int, text: str) -> str:
            hidden_texts[event].add(text)
            return self._hide(text)

        return lambda event: partial(hide_and_note, event) if self._has_pieces else self._hide

    def _masked_slots(self, event: Event) -> list[Slot]:
        slots = []
        for field in self._fields:
            if not (own := field.slots(event)):
                self._check_absent(field, event)
            slots += own
        for field in self._left_over:
            slots += field.slots(event)
        for params in self._params_of(event):
            slots += self._alike_slots(params)
        return slots

    def _params_of(self, event: Event) -> list[Event]:
        return [found for field in self._params if isinstance(found := field.get(event), dict)]

    def _check_absent(self, field: Field, event: Event) -> None:
        """If a masked field is not there, its value must not seem to be under another name."""
        masked = {each.keys for each in self._fields}
        params = {each.keys for each in self._params}
        others = {
            path: value
            for path, value in leaves(event)
            if path not in self._search.listed and path not in masked and params.isdisjoint(parents_of(path))
        }
        for path, value in others.items():
            if self._may_hold(field, names_in(path)[-1], value):
                absent, other = f"there is no field {field.text!r}", path_text(path)
                doubt = "may hold its value. Mask that too, or make it an alias"
                raise Misfit.about(f"{absent}, and {other!r}", f"{absent}, and another", doubt)

    def _alike_slots(self, params: Event) -> list[Slot]:
        """A message may name a value as the masked field is named, or by the usual word for that."""
        slots: list[Slot] = []
        for key, value in params.items():
            if key in self._names_in_params or any(self._may_hold(each, key, value) for each in self._fields):
                slots += [(value, at) for at in range(len(value))] if type(value) is list else [(params, key)]
        return slots

    def _may_hold(self, field: Field, name: str, value: Any) -> bool:
        """Whether a value under another name may be that of a masked field."""
        if isinstance(value, bool):
            return False
        is_named_alike = _are_alike(names_in(field.keys)[-1], name) or any(
            name_key(name).endswith(each.short_name) for each in self._search.implied
        )
        return is_named_alike or bool(self._of_its_kind.spans(as_text(value), True))

    def _hide_pieces(self, event: Event, params: list[Event], hidden_texts: set[str]) -> None:
        for each in params:
            hide_pieces(each, hidden_texts, self._hide)
        for holder, key in (slot for field in self._pieces for slot in field.slots(event)):
            alone = {"": holder[key]}
            hide_pieces(alone, hidden_texts, self._hide)
            holder[key] = alone[""]


def _field_at(path: Path) -> Field:
    return Field(path_text(path))


def _params_in(schema: Schema) -> list[Field]:
    """The fields that hold a message's values. Their step takes a second name in an event that has the first."""
    paths = [path for path, kind in schema.fields.items() if kind.holds_pieces]
    return [Field(path_text(path) + end) for path in paths for end in ("", "_2")]


def _names_in_params(masked: list[Field]) -> set[str]:
    """The usual word for each masked field, and the name of the list that takes its further values."""
    usual = {usual_name(names_in(field.keys)[-1]) for field in masked}
    return {name for each in usual for name in (each, each + MORE, list_for(each))}
