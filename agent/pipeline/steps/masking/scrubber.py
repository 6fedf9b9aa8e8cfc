"""Hiding one event's personal values in the rest of it."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, field
from typing import Any

from agent.pipeline.steps.masking.copies import SHORTEST, Copies, Span
from agent.pipeline.steps.masking.personal import Finder
from agent.schema.model import is_in
from agent.schema.paths import Path
from agent.values.jsontext import Event
from agent.values.numeric.numbers import is_number

REDACTED = "***"

_MOST_STARS = 16  # that tell hidden keys apart; further ones are numbered


@dataclass(frozen=True)
class Search:
    """What to look for, beside copies of the masked values."""

    anywhere: Finder
    in_new_fields: Finder
    known: Collection[Path] | None
    """The fields that the pipeline knows, if it does."""
    spared: Collection[Path]
    """Where only what is unmistakable is hidden."""
    spares_whole_values: bool = False
    """Whether a known field may hold one such value and nothing else, as the user has chosen not to mask it."""
    made_from_masked: Collection[Path] = ()
    """The fields that steps made from a masked one. There, a copy is one however short it is, and inside a word."""

    def is_made_from_masked(self, path: Path) -> bool:
        """Also if `flatten` has since joined the keys of its path."""
        name = str(path[-1])
        return any(
            is_in(path, made) or (len(made) > 1 and name.startswith(str(made[0])) and str(made[-1]) in name)
            for made in self.made_from_masked
        )

    def is_new(self, path: Path) -> bool:
        return self.known is not None and path not in self.known

    def spans_in(self, text: str, path: Path, is_text: bool = True) -> Sequence[Span]:
        if self.is_new(path):
            return self.in_new_fields.spans(text, path in self.spared)
        found = self.anywhere.spans(text, path in self.spared) if is_text else ()
        return () if self.spares_whole_values and (0, len(text)) in found else found


@dataclass
class Scrubber:
    copies: list[Copies]
    search: Search
    hide: Callable[[str], str]
    _renamed: dict[tuple[int, str], int] = field(default_factory=dict)

    def raw(self, text: str) -> str:
        """The text that the secrets were unpacked from. One that cannot be found may be there in another form."""
        spans = list(self.search.anywhere.spans(text, False))
        for copies in self.copies:
            found = copies.found_in(text)
            if len({secret for _, _, secrets in found for secret in secrets}) < len(copies.secrets):
                return REDACTED
            spans += [(start, end) for start, end, _ in found]
        return hidden(text, spans, self.hide)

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

    def _copies_in(self, text: str) -> list[Span]:
        return [found[:2] for copies in self.copies if copies.secrets for found in copies.found_in(text)]

    def _scrubbed(self, value: Any, path: Path) -> Any:
        is_text = isinstance(value, str)
        if not (is_text or is_number(value)):
            return value
        text, spans = str(value), list[Span]()
        if self.search.is_made_from_masked(path):
            spans += [span for copies in self.copies for span in copies.anywhere_in(text)]
            # The words around the gaps would spell a short value.
            if any(end - start < SHORTEST for start, end in spans):
                spans = [(0, len(text))]
        if len(text) >= SHORTEST:
            spans += [*self._copies_in(text), *self.search.spans_in(text, path, is_text)]
        if is_text:
            return hidden(text, spans, self.hide) if spans else text
        return self.hide(text) if (0, len(text)) in spans else value

    def _scrub_key(self, holder: Event, key: str, is_at_top: bool) -> None:
        if len(key) < SHORTEST or (is_at_top and is_a_fields_name(key)):
            return
        spans = [*self._copies_in(key), *self.search.in_new_fields.spans(key, key.isalpha())]
        if (stem := hidden(key, spans, self.hide)) != key:
            holder[self._free_name(stem, holder)] = holder.pop(key)

    def _free_name(self, stem: str, holder: Event) -> str:
        while True:
            taken = self._renamed[id(holder), stem] = self._renamed.get((id(holder), stem), -1) + 1
            if (name := stem + ("*" * taken if taken <= _MOST_STARS else str(taken))) not in holder:
                return name


def is_a_fields_name(key: str) -> bool:
    """At the top, a key that is a plain word is the name of a field, even if it is somebody's name too."""
    return key.isidentifier() and not any(map(str.isdigit, key))


def hidden(text: str, spans: Sequence[Span], hide: Callable[[str], str]) -> str:
    if len(spans) == 1:
        [(start, end)] = spans
        return f"{text[:start]}{hide(text[start:end])}{text[end:]}"
    pieces, position = [], 0
    for start, end in sorted(spans, key=lambda span: (span[0], -span[1])):
        if start >= position:
            pieces += [text[position:start], hide(text[start:end])]
        position = max(position, end)
    return "".join(pieces) + text[position:]
