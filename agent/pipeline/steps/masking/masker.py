"""Which values of an event a mask hides, and where it looks for them."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace
from functools import lru_cache
from itertools import count
from typing import Any, NamedTuple

from agent.errors import Misfit
from agent.pipeline.batch import Batch, Exploded
from agent.pipeline.steps.masking.copies import Copies
from agent.pipeline.steps.masking.personal import Finder, accepts, with_their_kin
from agent.pipeline.steps.masking.pieces import hide_pieces
from agent.pipeline.steps.masking.scrubber import Scrubber, Search
from agent.pipeline.steps.masking.together import ByColumn, Fields
from agent.schema import Schema
from agent.schema.model import is_in, parents_of
from agent.schema.names import MISSPELT, are_alike, closest, name_key
from agent.schema.paths import Field, Path, path_text
from agent.sdk import Column, Recognizer
from agent.values.columns import FEWEST_TOGETHER
from agent.values.jsontext import Event, as_text
from agent.values.messages.names import MORE, usual_name
from agent.values.messages.roles import list_for

_MAY_HOLD_TEXT = ("text", "mixed", "empty")
_are_alike = lru_cache(maxsize=4096)(are_alike)


class Wanted(NamedTuple):
    """The step's options."""

    fields: list[str]
    within: list[str]
    recognizers: list[str] | None
    spare: list[str]


class Masker:
    def __init__(
        self, step: Wanted, schema: Schema, recognizers: Mapping[str, Recognizer], hide: Callable[[str], str]
    ) -> None:
        self._hide = hide
        self._fields, self._within = ([Field(name) for name in names] for names in (step.fields, step.within))
        # With no word on recognizers, a field's name and its values say what kind of data it is.
        may_infer = step.recognizers is None
        self._personal = [each for each in recognizers.values() if each.personal and may_infer]
        self._implied = with_their_kin(_named_by(self._fields, self._personal), recognizers)
        self._of_its_kind = Finder(self._implied)
        self._finder_of = lru_cache(maxsize=64)(Finder)
        self._listed = frozenset(path for path, kind in schema.fields.items() if not kind.added)
        self._params = _params_in(schema)
        self._pieces = _pieces_in(schema)
        self._left_over = _left_over_from(step.fields, schema)
        self._has_pieces = bool(self._params + self._pieces)
        self._names_in_params = _names_in_params(self._fields + self._left_over)
        self._top_names = frozenset(path[0] for path in self._listed)
        named = with_their_kin([recognizers[name] for name in step.recognizers or ()], recognizers)
        made = {path for name in step.fields for path in schema.copies_of(name)}
        self._search = replace(self._usual_search(named, step.spare, schema), made_from_masked=made)

    def _usual_search(self, named: list[Recognizer], spare: list[str], schema: Schema) -> Search:
        known = None if schema.unknown else self._listed
        if known and self._personal:
            return Search(self._of_its_kind, self._of_its_kind, known, known, spares_whole_values=True)
        typed = {path for path in self._listed if schema.fields[path].name not in _MAY_HOLD_TEXT}
        return Search(
            Finder(named), Finder(named + self._implied), known, typed | set(map(schema.path, spare))
        )

    def __call__(self, batch: Batch) -> None:
        secrets = self._shared_secrets(batch)
        for record, text in self._earlier_secrets(batch):
            secrets.setdefault(record, set()).add(text)
        shared = {record: [Copies(texts)] for record, texts in secrets.items()}
        if shared or self._search.made_from_masked or not self._mask_by_column(batch):
            records = iter(batch.records)
            batch.each(lambda event: self._mask_with_params(event, shared.get(next(records), [])))

    def _mask_by_column(self, batch: Batch) -> bool:
        """False, with nothing changed, unless its events are as the pipeline knows them."""
        if len(batch) < FEWEST_TOGETHER or (self._has_pieces and self._fields + self._within):
            return False
        fields = Fields(batch, self._search)
        if not (
            fields.are_known and all(fields.has_text_at(each.keys) for each in self._fields + self._within)
        ):
            return False
        try:
            result = self._by_column(fields.columns)
        except Misfit:
            return False
        for path, values in result.changed.items():
            fields.put(path, values, but_for=result.unusual)
        if result.unusual:
            are_unusual = map(result.unusual.__contains__, count())
            batch.each(lambda event: self._mask_with_params(event, []) if next(are_unusual) else None)
        return True

    def _by_column(self, columns: dict[Path, list[Any]]) -> ByColumn:
        masked, within = ([each.keys for each in some] for some in (self._fields, self._within))
        result = ByColumn(columns, masked, self._search, self._hide, self._has_pieces)
        for path in (path for path in columns if path not in masked):
            (result.add_raw if path in within else result.add_other)(path, columns[path])
        result.look_for_copies()
        result.unusual.update(self._of_another_kind([columns[path] for path in masked]))
        return result

    def _of_another_kind(self, masked: list[list[Any]]) -> Iterator[int]:
        """The places of the events for which `_search_for` would widen the search."""
        if self._search.spares_whole_values and self._implied:
            for place, values in enumerate(zip(*masked, strict=True)):
                if not _accepting(self._implied, {text for value in values for text in secrets_in(value)}):
                    yield place

    def _shared_secrets(self, batch: Batch) -> dict[int, set[str]]:
        """By record: the values of all its events, if it has several; and text in which a value may lie unparsed."""
        shared: defaultdict[int, set[str]] = defaultdict(set)
        for record, notes in batch.ledger.unparsed.items():
            shared[record].update(
                text for note in notes if not all(map(note.had, self._fields)) for text in note.texts
            )
        counts = Counter(records := batch.records)
        exploded = batch.ledger.exploded
        for event, record in (
            zip(batch.events, records, strict=True) if exploded or len(counts) < len(records) else ()
        ):
            if counts[record] > 1 or record in exploded:
                shared[record].update(text for field in self._fields for text in secrets_in(field.get(event)))
        for record in exploded.keys() & counts.keys():
            for each in exploded[record]:
                shared[record] |= self._in_all_items(each, shared[record])
        return shared

    def _earlier_secrets(self, batch: Batch) -> Iterator[tuple[int, str]]:
        """Each value that a field has had in a record, and has no longer, after that record."""
        earlier = batch.ledger.earlier
        for field in self._fields if earlier else ():
            for record, now in zip(batch.records, batch.column(field), strict=True):
                values = [value for name, value in earlier.get(record, ()) if name == field.text]
                yield from ((record, text) for text in set(secrets_in(values)).difference(secrets_in(now)))

    def _in_all_items(self, exploded: Exploded, secrets: set[str]) -> set[str]:
        """What they held in a masked place. If that has been renamed, a value that only items had shows it."""
        inside, outside = [], set()
        for path, value in _leaves(exploded.event):
            if is_in(names := _names(path), _names(exploded.items.keys)):
                inside += [(names, text) for text in secrets_in(value)]
            else:
                outside.update(secrets_in(value))
        places = {_names(field.keys) for field in self._fields}
        places |= {names for names, text in inside if text in secrets and text not in outside}
        return {text for names, text in inside if any(is_in(names, place) for place in places)}

    def _mask_with_params(self, event: Event, shared: list[Copies]) -> None:
        params = [found for field in self._params if isinstance(found := field.get(event), dict)]
        if not (params or self._pieces):
            self._mask(event, [], shared, self._hide)
            return
        hidden: set[str] = set()

        def hide(text: str) -> str:
            hidden.add(text)
            return self._hide(text)

        self._mask(event, self._alike(params), shared, hide)
        if not hidden:
            return
        for each in params:
            hide_pieces(each, hidden, self._hide)
        for holder, key in (slot for field in self._pieces for slot in field.slots(event)):
            alone = {"": holder[key]}
            hide_pieces(alone, hidden, self._hide)
            holder[key] = alone[""]

    def _alike(self, params: list[Event]) -> list[tuple[Any, Any]]:
        """A message may name a value as the masked field is named, or by the usual word for that."""
        return [
            slot
            for each in params
            for key, value in each.items()
            if key in self._names_in_params
            or any(self._may_hold(field, key, value) for field in self._fields)
            for slot in ([(value, at) for at in range(len(value))] if type(value) is list else [(each, key)])
        ]

    def _mask(
        self, event: Event, alike: list[tuple[Any, Any]], shared: list[Copies], hide: Callable[[str], str]
    ) -> None:
        slots = [
            (holder, key) for holder, key in self._masked_slots(event) + alike if holder[key] is not None
        ]
        secrets = {text for holder, key in slots for text in secrets_in(holder[key])}
        scrubber = Scrubber([Copies(secrets), *shared], self._search_for(event, secrets), hide)
        hidden = [(holder, key, hide(as_text(holder[key]))) for holder, key in slots]
        for holder, key in (slot for field in self._within for slot in field.slots(event)):
            if holder[key] is not None:
                hidden.append((holder, key, scrubber.raw(as_text(holder[key]))))
        for holder, key, _ in hidden:
            holder[key] = None
        scrubber.everywhere(event)
        for holder, key, text in hidden:
            holder[key] = text

    def _masked_slots(self, event: Event) -> list[tuple[Any, Any]]:
        own = [slot for field in self._fields for slot in self._slots(field, event)]
        return own + [slot for field in self._left_over for slot in field.slots(event)]

    def _slots(self, field: Field, event: Event) -> list[tuple[Any, Any]]:
        """If the field is not there, its value must not seem to be under another name."""
        if slots := field.slots(event):
            return slots
        masked = {each.keys for each in self._fields}
        params = {each.keys for each in self._params}
        others = {
            path: value
            for path, value in _leaves(event)
            if path not in self._listed and path not in masked and params.isdisjoint(parents_of(path))
        }
        for path, value in others.items():
            if self._may_hold(field, _last_name(path), value):
                absent, other = f"there is no field {field.text!r}", path_text(path)
                doubt = "may hold its value. Mask that too, or make it an alias"
                raise Misfit.about(f"{absent}, and {other!r}", f"{absent}, and another", doubt)
        return []

    def _may_hold(self, field: Field, name: str, value: Any) -> bool:
        if isinstance(value, bool):
            return False
        is_alike = _are_alike(_last_name(field.keys), name) or any(
            name_key(name).endswith(each.short_name) for each in self._implied
        )
        return is_alike or bool(self._of_its_kind.spans(as_text(value), True))

    def _search_for(self, event: Event, secrets: set[str]) -> Search:
        """Where a field is new, or the masked value is not of its kind, such values may have gone elsewhere."""
        search = self._search
        if search.known is None or not self._personal:
            return search
        if self._implied and not _accepting(self._implied, secrets):
            search = replace(search, spares_whole_values=False)
        if not self._top_names.issuperset(event):
            kinds = (*self._implied, *_accepting(self._personal, secrets))
            search = replace(search, in_new_fields=self._finder_of(kinds))
        return search


def _params_in(schema: Schema) -> list[Field]:
    """Their step takes the second name in an event that has the first."""
    paths = [path for path, kind in schema.fields.items() if kind.holds_pieces]
    return [Field(path_text(path) + end) for path in paths for end in ("", "_2")]


def _names_in_params(masked: list[Field]) -> set[str]:
    """The usual word for each, and the list that takes its further values."""
    usual = {usual_name(_last_name(field.keys)) for field in masked}
    return {name for each in usual for name in (each, each + MORE, list_for(each))}


def _left_over_from(masked: list[str], schema: Schema) -> list[Field]:
    return [Field(path_text(path)) for address in masked for path in schema.left_over_from(address)]


def _pieces_in(schema: Schema) -> list[Field]:
    return [Field(path_text(path)) for path, kind in schema.fields.items() if kind.is_a_piece]


def _accepting(recognizers: list[Recognizer], secrets: set[str]) -> list[Recognizer]:
    return [each for each in recognizers if any(accepts(each, secret) for secret in secrets)]


def _named_by(fields: list[Field], recognizers: list[Recognizer]) -> list[Recognizer]:
    return [each for each in recognizers if any(_is_named_for(field, each) for field in fields)]


def _is_named_for(field: Field, recognizer: Recognizer) -> bool:
    column = Column(_last_name(field.keys))
    is_close = closest(column.header, [recognizer.short_name], MISSPELT)
    return bool(is_close or column.says(recognizer.header_words)) and not column.says(recognizer.veto_words)


def _names(path: Path) -> tuple[str, ...]:
    return tuple(key for key in path if isinstance(key, str))


def _last_name(path: Path) -> str:
    return _names(path)[-1]


def _leaves(value: Any, path: Path = ()) -> Iterator[tuple[Path, Any]]:
    if isinstance(value, dict):
        for key, item in value.items():
            yield from _leaves(item, (*path, key))
    elif isinstance(value, list):
        for item in value:
            yield from _leaves(item, (*path, None))
    elif value is not None:
        yield path, value


def secrets_in(value: Any) -> list[str]:
    if isinstance(value, dict | list):
        return [
            text
            for item in (value.values() if isinstance(value, dict) else value)
            for text in secrets_in(item)
        ]
    return [] if value is None or not as_text(value).strip() else [as_text(value).strip()]
