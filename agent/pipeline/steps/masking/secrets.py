"""The secrets of a batch: the texts of its masked values, whose copies must be hidden too."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from functools import cache, cached_property
from itertools import chain, compress, count
from typing import Any

from agent.pipeline.batch import Batch, Exploded
from agent.pipeline.steps.masking.cells import Cells
from agent.pipeline.steps.masking.copies import SHORTEST, Copies, could_be_a_number, numbers_of
from agent.pipeline.steps.masking.sieve import Sieve
from agent.schema.model import is_in
from agent.schema.paths import Field, Path
from agent.values.jsontext import as_text

_A_WORD = re.compile(rf"[\w.@:-]{{{SHORTEST},}}")


class Secrets:
    def __init__(self, masked: Sequence[Cells], records: list[int], of_records: dict[int, set[str]]) -> None:
        self.of_event = _by_event(masked, len(records))
        self._records = records
        self._of_record = {record: Copies(texts) for record, texts in of_records.items()}
        self._copies_of = cache(Copies)
        self._own_copies: dict[int, Copies] = {}
        """The same by event, as one event may have thousands of secrets, and as many cells to search."""
        self._sieve = Sieve(self.of_event)

    def copies_for(self, event: int) -> list[Copies]:
        """What finds the event's own secrets, and those of the rest of its record."""
        if (own := self._own_copies.get(event)) is None:
            own = self._own_copies[event] = self._copies_of(tuple(self.of_event[event]))
        shared = self._of_record.get(self._records[event])
        return [own, shared] if shared else [own]

    @cached_property
    def may_be_numbers(self) -> bool:
        """Whether a number could be a copy of any secret."""
        return bool(self._of_record) or any(map(could_be_a_number, chain.from_iterable(self.of_event)))

    def sole_words(self, events: Sequence[int]) -> list[str | None]:
        """For each of these events, its secret if it has just one, and if every copy of that lies within one word."""
        distinct = set(chain.from_iterable(self.of_event))
        words = {secret for secret in distinct if _A_WORD.fullmatch(secret) and not numbers_of(secret)}
        secrets = map(self.of_event.__getitem__, events)
        return [own[0] if len(own) == 1 and own[0] in words else None for own in secrets]

    def events_to_search(self, rows: list[str]) -> set[int]:
        """The places of the events that may have a copy in their texts, which `rows` has."""
        sharing = compress(count(), map(self._of_record.__contains__, self._records))
        return self._sieve.passing(rows).union(sharing if self._of_record else ())


def _by_event(masked: Sequence[Cells], events: int) -> list[list[str]]:
    secrets: list[list[str]] = [[] for _ in range(events)]
    for cells in masked:
        for event, value in zip(cells.events, cells.values, strict=True):
            secrets[event] += secrets_in(value)
    return secrets


def secrets_by_record(batch: Batch, fields: list[Field]) -> dict[int, set[str]]:
    """The secrets that an event's own fields do not show, by the index of its record."""
    ledger, secrets = batch.ledger, defaultdict[int, set[str]](set)
    for record, notes in ledger.unparsed.items():
        for note in notes:
            if not all(map(note.had, fields)):
                secrets[record].update(note.texts)
    for record, texts in _in_sibling_events(batch, fields).items():
        secrets[record].update(texts)
        for exploded in ledger.exploded.get(record, ()):
            secrets[record] |= _in_all_items(exploded, fields, secrets[record])
    for record, text in _replaced_values(batch, fields):
        secrets[record].add(text)
    return secrets


def _in_sibling_events(batch: Batch, fields: list[Field]) -> dict[int, list[str]]:
    """The masked values of each record that has, or had, several events."""
    exploded, secrets = batch.ledger.exploded, defaultdict[int, list[str]](list)
    if exploded or len(set(batch.records)) < len(batch):
        counts = Counter(batch.records)
        for event, record in zip(batch.events, batch.records, strict=True):
            if counts[record] > 1 or record in exploded:
                secrets[record] += secrets_in([field.get(event) for field in fields])
    return secrets


def _in_all_items(exploded: Exploded, fields: list[Field], secrets: set[str]) -> set[str]:
    """What the items of an exploded list held at a masked path, as some items may have been dropped since.

    If a step has renamed that path, it is known by a secret that occurs in the items and nowhere else.
    """
    inside, outside = [], set()
    for path, value in leaves(exploded.event):
        if is_in(names := names_in(path), names_in(exploded.items.keys)):
            inside += [(names, text) for text in secrets_in(value)]
        else:
            outside.update(secrets_in(value))
    masked = {names_in(field.keys) for field in fields}
    masked |= {names for names, text in inside if text in secrets and text not in outside}
    return {text for names, text in inside if any(is_in(names, path) for path in masked)}


def _replaced_values(batch: Batch, fields: list[Field]) -> Iterator[tuple[int, str]]:
    """Each value that a masked field has had in a record, and has no longer."""
    if not (earlier := batch.ledger.earlier):
        return
    for field in fields:
        for record, now in zip(batch.records, batch.column(field), strict=True):
            values = [value for name, value in earlier.get(record, ()) if name == field.text]
            yield from ((record, text) for text in set(secrets_in(values)).difference(secrets_in(now)))


def secrets_in(value: Any) -> list[str]:
    if isinstance(value, str):
        return [text] if (text := value.strip()) else []
    if isinstance(value, dict | list):
        items = value.values() if isinstance(value, dict) else value
        return [text for item in items for text in secrets_in(item)]
    return [] if value is None else [as_text(value)]


def leaves(value: Any, path: Path = ()) -> Iterator[tuple[Path, Any]]:
    if isinstance(value, dict):
        for key, item in value.items():
            yield from leaves(item, (*path, key))
    elif isinstance(value, list):
        for item in value:
            yield from leaves(item, (*path, None))
    elif value is not None:
        yield path, value


def names_in(path: Path) -> tuple[str, ...]:
    return tuple(key for key in path if isinstance(key, str))
