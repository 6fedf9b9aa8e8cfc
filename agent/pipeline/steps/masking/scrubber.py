"""Hiding one event's personal values in the rest of it."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from agent.pipeline.steps.masking.personal import SHORTEST, Copies, Span, recognised
from agent.schema.paths import Path
from agent.sdk import Recognizer
from agent.values.jsontext import Event
from agent.values.numbers import is_number

REDACTED = "***"


@dataclass(frozen=True)
class Search:
    """What to look for, beside copies of the masked values."""

    anywhere: Sequence[Recognizer]
    in_new_fields: Sequence[Recognizer]
    known: Collection[Path] | None
    """The fields that the pipeline knows, if it does."""
    spared: Collection[Path]
    """Where only what is unmistakable is hidden."""
    spares_whole_values: bool = False
    """Whether a known field may hold one such value and nothing else, as the user has chosen not to mask it."""


@dataclass
class Scrubber:
    secrets: set[str]
    search: Search
    hide: Callable[[str], str]

    @cached_property
    def _copies(self) -> Copies:
        return Copies(self.secrets)

    def raw(self, text: str) -> str:
        """The text that the secrets were unpacked from. One that cannot be found may be there in another form."""
        if not all(Copies([secret]).spans(text) for secret in self.secrets):
            return REDACTED
        return self._hidden(text, self._copies.spans(text) + recognised(text, self.search.anywhere, False))

    def everywhere(self, holder: Event | list[Any], path: Path = ()) -> None:
        is_list = isinstance(holder, list)
        items: Any = holder
        for key in range(len(holder)) if is_list else list(holder):
            inner = (*path, None if is_list else key)
            if isinstance(items[key], dict | list):
                self.everywhere(items[key], inner)
            else:
                items[key] = self._scrubbed(items[key], inner)
            if isinstance(key, str) and inner not in (self.search.known or ()):
                self._scrub_key(items, key, is_at_top=not path)

    def _scrubbed(self, value: Any, path: Path) -> Any:
        search, is_text = self.search, isinstance(value, str)
        if not (is_text or is_number(value)) or len(text := str(value)) < SHORTEST:
            return value
        is_new = search.known is not None and path not in search.known
        recognizers = search.in_new_fields if is_new else search.anywhere if is_text else ()
        found = recognised(text, recognizers, path in search.spared)
        is_spared = search.spares_whole_values and not is_new and (0, len(text)) in found
        spans = self._copies.spans(text) + ([] if is_spared else found)
        if is_text:
            return self._hidden(text, spans)
        return self.hide(text) if (0, len(text)) in spans else value

    def _scrub_key(self, holder: Event, key: str, is_at_top: bool) -> None:
        """At the top, a key that is a plain word is the name of a field, even if it is somebody's name too."""
        if len(key) < SHORTEST or (is_at_top and key.isidentifier() and not any(map(str.isdigit, key))):
            return
        spans = self._copies.spans(key) + recognised(key, self.search.in_new_fields, key.isalpha())
        if (name := self._hidden(key, spans)) != key:
            while name in holder:
                name += "*"
            holder[name] = holder.pop(key)

    def _hidden(self, text: str, spans: list[Span]) -> str:
        pieces, position = [], 0
        for start, end in sorted(spans, key=lambda span: (span[0], -span[1])):
            if start >= position:
                pieces += [text[position:start], self.hide(text[start:end])]
            position = max(position, end)
        return "".join(pieces) + text[position:]
