"""Hiding personal data."""

import hmac
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace
from typing import Any, Literal, Self

from pydantic import Field as Option
from pydantic import model_validator

from agent.errors import Misfit, PipelineError, did_you_mean
from agent.pipeline.batch import Batch, Exploded
from agent.pipeline.step import Action, Environment, Example, Step, Texts
from agent.pipeline.steps.masking.personal import accepts, recognised
from agent.pipeline.steps.masking.pieces import hide_pieces
from agent.pipeline.steps.masking.scrubber import REDACTED, Scrubber, Search
from agent.schema import TEXT, Schema
from agent.schema.model import is_in
from agent.schema.names import MISSPELT, are_alike, closest, name_key
from agent.schema.paths import Field, Path, path_text
from agent.sdk import Column, Recognizer
from agent.values.jsontext import Event, as_text

_MAY_HOLD_TEXT = ("text", "mixed", "empty")


class Mask(Step):
    """Hides the values of fields, and the same values wherever else in the event they occur.

    It [fails closed](pipelines.md#masks).
    """

    kind = "mask"
    masks = True
    examples = [
        Example(
            {"fields": ["email"]},
            {"email": "desk@example.org", "note": "wrote to Desk@example.org"},
            {"email": "***", "note": "wrote to ***"},
        )
    ]

    fields: Texts = Option(default=[], description="The fields to hide.")
    method: Literal["redact", "last", "hash"] = Option(
        default="redact",
        description="`redact` gives `***`. `last` keeps the end. `hash` gives an HMAC-SHA-256 "
        "under the key in `AGENT_MASK_KEY`, so that equal values can still be joined.",
    )
    keep: int = Option(
        default=4, gt=0, description="With `last`, how many characters stay. A value no longer is redacted."
    )
    within: Texts = Option(
        default=[],
        description="The raw fields that `fields` were unpacked from. "
        "One in which a value cannot be found is redacted whole, as it may hold it escaped.",
    )
    recognizers: Texts = Option(
        default=[], description="Whatever one of these accepts is hidden too, in any text and in keys."
    )
    spare: Texts = Option(
        default=[],
        description="Fields whose own values `recognizers` may accept, such as ids. "
        "In them, only copies and what is unmistakable are hidden.",
    )

    @model_validator(mode="after")
    def _hides_something(self) -> Self:
        if not (self.fields or self.recognizers):
            raise ValueError("give fields, recognizers or both")
        return self

    @property
    def needs(self) -> list[str]:
        return self.fields + self.within

    def schema_after(self, schema: Schema, environment: Environment) -> Schema:
        for address in self.needs:
            if schema.path(address) in schema.fields:
                schema = schema.with_field(address, replace(TEXT, required=schema.type_of(address).required))
        return schema

    def secrets(self, event: Event) -> set[str]:
        return {text for name in self.fields for text in _texts(Field(name).get(event))}

    def start(self, schema: Schema, environment: Environment) -> Action:
        known = environment.registry.recognizers
        if unknown := [name for name in self.recognizers if name not in known]:
            raise PipelineError(
                *(f"there is no recognizer {name!r}.{did_you_mean(name, known)}" for name in unknown)
            )
        if schema.has_loose_pieces:
            raise Misfit(
                "it cannot find the pieces of a value in params that are flattened. Mask before flatten"
            )
        return _Masker(self, schema, known, self._hider(environment))

    def _hider(self, environment: Environment) -> Callable[[str], str]:
        if self.method == "last":
            return lambda text: REDACTED + text[-self.keep :] if len(text) > self.keep else REDACTED
        if self.method == "redact":
            return lambda text: REDACTED
        if not environment.mask_key:
            raise PipelineError("the method hash needs a key. Set AGENT_MASK_KEY where the agent runs.")
        key = environment.mask_key.encode()
        return lambda text: hmac.digest(key, text.encode(), "sha256").hex()[:32]


class _Masker:
    def __init__(
        self, step: Mask, schema: Schema, recognizers: Mapping[str, Recognizer], hide: Callable[[str], str]
    ) -> None:
        self._hide = hide
        self._fields, self._within = ([Field(name) for name in names] for names in (step.fields, step.within))
        # With no word on recognizers, a field's name and its values say what kind of data it is.
        may_infer = "recognizers" not in step.model_fields_set
        self._personal = [each for each in recognizers.values() if each.personal and may_infer]
        self._implied = [
            each for each in self._personal if any(_is_named_for(field, each) for field in self._fields)
        ]
        self._listed = frozenset(path for path, kind in schema.fields.items() if not kind.added)
        self._params = _params_in(schema)
        self._top_names = frozenset(path[0] for path in self._listed)
        self._search = self._usual_search(
            [recognizers[name] for name in step.recognizers], step.spare, schema
        )

    def _usual_search(self, named: list[Recognizer], spare: list[str], schema: Schema) -> Search:
        known = None if schema.unknown else self._listed
        if known and self._personal:
            return Search(self._implied, self._implied, known, known, spares_whole_values=True)
        typed = {path for path in self._listed if schema.fields[path].name not in _MAY_HOLD_TEXT}
        return Search(named, named + self._implied, known, typed | set(map(schema.path, spare)))

    def __call__(self, batch: Batch) -> None:
        shared = self._shared_secrets(batch)
        records = map(batch.record_of, batch.origins)
        batch.each(lambda event: self._mask_with_params(event, shared.get(next(records), set())))

    def _shared_secrets(self, batch: Batch) -> dict[int, set[str]]:
        """By record: the values of all its events, if it has several; and text in which a value may lie unparsed."""
        shared: defaultdict[int, set[str]] = defaultdict(set)
        for record, notes in batch.ledger.unparsed.items():
            shared[record].update(
                text for note in notes if not all(map(note.had, self._fields)) for text in note.texts
            )
        counts = Counter(records := list(map(batch.record_of, batch.origins)))
        exploded = batch.ledger.exploded
        for event, record in zip(batch.events, records, strict=True):
            if counts[record] > 1 or record in exploded:
                shared[record].update(text for field in self._fields for text in _texts(field.get(event)))
        for record in exploded.keys() & counts.keys():
            for each in exploded[record]:
                shared[record] |= self._in_all_items(each, shared[record])
        return shared

    def _in_all_items(self, exploded: Exploded, secrets: set[str]) -> set[str]:
        """What they held in a masked place. If that has been renamed, a value that only items had shows it."""
        inside, outside = [], set()
        for path, value in _leaves(exploded.event):
            if is_in(names := _names(path), _names(exploded.items.keys)):
                inside += [(names, text) for text in _texts(value)]
            else:
                outside.update(_texts(value))
        places = {_names(field.keys) for field in self._fields}
        places |= {names for names, text in inside if text in secrets and text not in outside}
        return {text for names, text in inside if any(is_in(names, place) for place in places)}

    def _mask_with_params(self, event: Event, shared: set[str]) -> None:
        params = [found for field in self._params if isinstance(found := field.get(event), dict)]
        if not params:
            self._mask(event, [], shared, self._hide)
            return
        hidden: set[str] = set()

        def hide(text: str) -> str:
            hidden.add(text)
            return self._hide(text)

        self._mask(event, self._alike(params), shared, hide)
        for each in params if hidden else ():
            hide_pieces(each, hidden, self._hide)

    def _alike(self, params: list[Event]) -> list[tuple[Any, Any]]:
        """A message may name a value as the masked field is named."""
        return [
            (each, key)
            for each in params
            for key, value in each.items()
            if any(self._may_hold(field, key, value) for field in self._fields)
        ]

    def _mask(
        self, event: Event, alike: list[tuple[Any, Any]], shared: set[str], hide: Callable[[str], str]
    ) -> None:
        slots = [slot for field in self._fields for slot in self._slots(field, event)]
        slots = [(holder, key) for holder, key in slots + alike if holder[key] is not None]
        secrets = {text for holder, key in slots for text in _texts(holder[key])}
        scrubber = Scrubber(secrets | shared, self._search_for(event, secrets), hide)
        hidden = [(holder, key, hide(as_text(holder[key]))) for holder, key in slots]
        for holder, key in (slot for field in self._within for slot in field.slots(event)):
            if holder[key] is not None:
                hidden.append((holder, key, scrubber.raw(as_text(holder[key]))))
        for holder, key, _ in hidden:
            holder[key] = None
        scrubber.everywhere(event)
        for holder, key, text in hidden:
            holder[key] = text

    def _slots(self, field: Field, event: Event) -> list[tuple[Any, Any]]:
        """If the field is not there, its value must not seem to be under another name."""
        if slots := field.slots(event):
            return slots
        masked = {each.keys for each in self._fields}
        params = {each.keys for each in self._params}
        others = {
            path: value
            for path, value in _leaves(event)
            if path not in self._listed and path not in masked and path[:-1] not in params
        }
        for path, value in others.items():
            if self._may_hold(field, _last_name(path), value):
                absent, other = f"there is no field {field.text!r}", path_text(path)
                message = f"{absent}, and {other!r} may hold its value. Mask that too, or make it an alias"
                is_a_plain_name = other.replace(".", "_").isidentifier()
                raise Misfit(
                    message, message if is_a_plain_name else f"{absent}, and another may hold its value"
                )
        return []

    def _may_hold(self, field: Field, name: str, value: Any) -> bool:
        if isinstance(value, bool):
            return False
        own = _last_name(field.keys)
        is_alike = are_alike(own, name) or any(
            name_key(name).endswith(each.short_name) for each in self._implied
        )
        return is_alike or bool(recognised(as_text(value), self._implied, True))

    def _search_for(self, event: Event, secrets: set[str]) -> Search:
        """Where a field is new, or the masked value is not of its kind, such values may have gone elsewhere."""
        search = self._search
        if search.known is None or not self._personal:
            return search
        if self._implied and not _accepting(self._implied, secrets):
            search = replace(search, spares_whole_values=False)
        if not self._top_names.issuperset(event):
            search = replace(search, in_new_fields=self._implied + _accepting(self._personal, secrets))
        return search


def _params_in(schema: Schema) -> list[Field]:
    """Their step takes the second name in an event that has the first."""
    paths = [path for path, kind in schema.fields.items() if kind.holds_pieces]
    return [Field(path_text(path) + end) for path in paths for end in ("", "_2")]


def _accepting(recognizers: list[Recognizer], secrets: set[str]) -> list[Recognizer]:
    return [each for each in recognizers if any(accepts(each, secret) for secret in secrets)]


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


def _texts(value: Any) -> list[str]:
    if isinstance(value, dict | list):
        return [
            text for item in (value.values() if isinstance(value, dict) else value) for text in _texts(item)
        ]
    return [] if value is None or not as_text(value).strip() else [as_text(value).strip()]
