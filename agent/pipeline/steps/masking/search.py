"""What a mask looks for beside copies: the values that its recognizers accept, and in which fields."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from functools import lru_cache
from operator import itemgetter
from typing import NamedTuple

from agent.pipeline.steps.masking.personal import Finder, accepts, with_both_ip_versions
from agent.pipeline.steps.masking.secrets import names_in
from agent.schema import Schema
from agent.schema.model import is_in
from agent.schema.names import MISSPELT, closest
from agent.schema.paths import Field, Path
from agent.sdk import Column, Recognizer

_MAY_HOLD_TEXT = ("text", "mixed", "empty")


class EventSearch(NamedTuple):
    """The part of the search that depends on the event."""

    in_new_fields: Finder
    spares_whole_values: bool
    """Whether a known field may hold one such value and nothing else, as the user has chosen not to mask it."""


class Search:
    def __init__(
        self,
        fields: list[Field],
        named: list[str] | None,
        spare: list[str],
        schema: Schema,
        recognizers: Mapping[str, Recognizer],
    ) -> None:
        """If `named` is None, a masked field's name and its values say what kind of data it is."""
        self.listed = frozenset(path for path, kind in schema.fields.items() if not kind.added)
        self._known = None if schema.unknown else self.listed
        """The fields that the pipeline knows, if it does. Any other is a new field."""
        self._top_names = frozenset(map(itemgetter(0), self.listed))
        self._personal = [each for each in recognizers.values() if each.personal and named is None]
        self.implied = with_both_ip_versions(_named_by(fields, self._personal), recognizers)
        """The recognizers that the names of the masked fields stand for."""
        self._finder_of = lru_cache(maxsize=64)(Finder)
        self._infers = self._known is not None and bool(self._personal)

        chosen = with_both_ip_versions([recognizers[name] for name in named or ()], recognizers)
        self._usual = EventSearch(Finder(chosen + self.implied), self._infers)
        self.in_known_fields = Finder(chosen)
        self.widest = self._usual.in_new_fields
        """A finder with every recognizer that is used in any field, known or new."""
        typed = {path for path in self.listed if schema.fields[path].name not in _MAY_HOLD_TEXT}
        self.spared: Collection[Path] = typed | set(map(schema.path, spare))
        """The fields in which only what is unmistakable is hidden."""
        if self._infers:
            self.in_known_fields, self.spared = Finder(self.implied), self.listed
            self.widest = Finder(self._personal + self.implied)
        self.made_from_masked = set[Path]().union(*(schema.copies_of(field.text) for field in fields))

    def is_new(self, path: Path) -> bool:
        return self._known is not None and path not in self._known

    def is_made_from_masked(self, path: Path) -> bool:
        """Whether a step made the field from a masked one, even if `flatten` has since joined the keys of its path."""
        name = str(path[-1])
        return any(
            is_in(path, made) or (len(made) > 1 and name.startswith(str(made[0])) and str(made[-1]) in name)
            for made in self.made_from_masked
        )

    def looks_at_key(self, path: Path) -> bool:
        """At the top of an event, a plain word is the name of a field, even if it is somebody's name too."""
        if path in (self._known or ()):
            return False
        key = str(path[-1])
        is_a_fields_name = len(path) == 1 and key.isidentifier() and not any(map(str.isdigit, key))
        return not is_a_fields_name

    def for_event(self, names: Iterable[str], secrets: Collection[str]) -> EventSearch:
        """Where a field is new, or the masked value is not of its kind, such values may have gone elsewhere."""
        if not self._infers:
            return self._usual
        finder = self._usual.in_new_fields
        if not self._top_names.issuperset(names):
            finder = self._finder_of((*self.implied, *_accepting(self._personal, secrets)))
        return EventSearch(finder, not self.implied or bool(_accepting(self.implied, secrets)))


def _accepting(recognizers: Sequence[Recognizer], secrets: Collection[str]) -> list[Recognizer]:
    return [each for each in recognizers if any(accepts(each, secret) for secret in secrets)]


def _named_by(fields: list[Field], recognizers: list[Recognizer]) -> list[Recognizer]:
    return [each for each in recognizers if any(_is_named_for(field, each) for field in fields)]


def _is_named_for(field: Field, recognizer: Recognizer) -> bool:
    column = Column(names_in(field.keys)[-1])
    is_close = closest(column.header, [recognizer.short_name], MISSPELT)
    return bool(is_close or column.says(recognizer.header_words)) and not column.says(recognizer.veto_words)
