"""Hiding a batch's personal values wherever they occur outside the masked fields."""

from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from functools import cache
from itertools import compress, count

from agent.errors import Misfit
from agent.pipeline.batch import Batch
from agent.pipeline.steps.masking.cells import Cells, Leaves, rows_of
from agent.pipeline.steps.masking.copies import SHORTEST, Span
from agent.pipeline.steps.masking.personal import BETWEEN_WORDS, Finder
from agent.pipeline.steps.masking.search import Search
from agent.pipeline.steps.masking.secrets import Secrets
from agent.schema.paths import Path
from agent.values.jsontext import Event, as_text

REDACTED = "***"

_MOST_STARS = 16  # that tell hidden keys apart; further ones are numbered
_FINDS_NOTHING = Finder([])
_EDGES = frozenset(["", " ", *BETWEEN_WORDS])

Hide = Callable[[str], str]
Recognise = Callable[[str, int], Sequence[Span]]
"""Gives the spans that recognizers accept in a text, given the place of its event."""


class Scrubber:
    """A scrubber lasts for one batch. It knows each event by its place there."""

    def __init__(
        self, batch: Batch, secrets: Secrets, search: Search, hider_for: Callable[[int], Hide]
    ) -> None:
        self._batch, self._secrets, self._search, self._hider_for = batch, secrets, search, hider_for
        self._search_for = cache(lambda event: search.for_event(batch.held[event], secrets.of_event[event]))
        self._may_have_copies: set[int] = set()
        self._renamed = Counter[tuple[int, str]]()

    def stand_ins(self, masked: Cells) -> list[str]:
        pairs = zip(masked.values, masked.events, strict=True)
        return [self._hider_for(event)(as_text(value)) for value, event in pairs]

    def raw(self, cells: Cells) -> list[str]:
        """Scrub the texts that the secrets were unpacked from.

        A log's line mostly has one secret, as a word. If the rest can hold no copy and no clue, it needs no search.
        """
        finder, texts = self._search.in_known_fields, list(map(as_text, cells.values))
        words = self._secrets.sole_words(cells.events) if finder.finds_words else [None] * len(texts)
        parts = list(map(_around, texts, words))
        rests = [before + after for before, _, after in parts]
        rows = rows_of([cells._replace(values=rests)], len(self._batch))
        doubtful = self._secrets.events_to_search(rows)
        doubtful.update(cells.events[place] for place in finder.passing(rests))
        return [
            before + self._hider_for(event)(word) + after
            if word and event not in doubtful
            else self._searched_raw(text, event)
            for text, event, (before, word, after) in zip(texts, cells.events, parts, strict=True)
        ]

    def _searched_raw(self, text: str, event: int) -> str:
        """A secret that is not found may be there in another form, so then the whole text is hidden."""
        try:
            spans = self._search.in_known_fields.spans(text, False)
        except Misfit as misfit:
            self._batch.fail(event, misfit)
            return REDACTED
        for copies in self._secrets.copies_for(event):
            found = copies.found_in(text)
            if len(found) < len(copies.secrets):
                return REDACTED
            for own in found.values():
                spans += own
        return hidden(text, spans, self._hider_for(event))

    def scrub_batch(self) -> None:
        """Keys come last, since a cell is found by its key."""
        leaves = Leaves(self._batch.held, self._search.looks_at_key)
        numbers = [
            (path, _as_texts(cells)) for path, cells in leaves.numbers if self._searches_numbers_at(path)
        ]
        rows = rows_of([cells for _, cells in leaves.texts + numbers] + leaves.keys, len(self._batch))
        self._may_have_copies = self._secrets.events_to_search(rows)
        has_a_clue = self._search.widest.may_find("\0".join(rows))
        if not (self._may_have_copies or has_a_clue or self._search.made_from_masked):
            return
        for path, cells in leaves.texts:
            self._scrub_texts(path, cells)
        for path, cells in numbers:
            self._scrub_numbers(path, cells)
        for keys in leaves.keys:
            self._scrub_keys(keys)

    def _searches_numbers_at(self, path: Path) -> bool:
        return (
            self._secrets.may_be_numbers
            or self._search.is_new(path)
            or self._search.is_made_from_masked(path)
        )

    def _scrub_texts(self, path: Path, cells: Cells) -> None:
        for place, spans in self._spans_at(path, cells, self._search.in_known_fields).items():
            text, event, holder, key = cells.at(place)
            holder[key] = hidden(text, spans, self._hider_for(event))

    def _scrub_numbers(self, path: Path, cells: Cells) -> None:
        """A number is hidden whole or not at all. In a known field, it is hidden only as a copy."""
        for place, spans in self._spans_at(path, cells, _FINDS_NOTHING).items():
            text, event, holder, key = cells.at(place)
            if (0, len(text)) in spans:
                holder[key] = self._hider_for(event)(text)

    def _scrub_keys(self, keys: Cells) -> None:
        def recognise(key: str, event: int) -> list[Span]:
            return self._search_for(event).in_new_fields.spans(key, key.isalpha())

        for place, spans in sorted(self._spans_in(keys, self._search.widest, recognise).items()):
            key, event, holder, _ = keys.at(place)
            if (stem := hidden(key, spans, self._hider_for(event))) != key:
                holder[self._free_name(stem, holder)] = holder.pop(key)

    def _free_name(self, stem: str, holder: Event) -> str:
        while True:
            taken = self._renamed[id(holder), stem]
            self._renamed[id(holder), stem] += 1
            if (name := stem + ("*" * taken if taken <= _MOST_STARS else str(taken))) not in holder:
                return name

    def _spans_at(self, path: Path, cells: Cells, finder: Finder) -> dict[int, list[Span]]:
        """What to hide in each cell of a field, by the cell's place. A known field is searched with `finder`."""
        only_unmistakable = path in self._search.spared

        def in_a_new_field(text: str, event: int) -> list[Span]:
            return self._search_for(event).in_new_fields.spans(text, only_unmistakable)

        def in_a_known_field(text: str, event: int) -> list[Span]:
            found = self._search.in_known_fields.spans(text, only_unmistakable)
            return [] if (0, len(text)) in found and self._search_for(event).spares_whole_values else found

        if self._search.is_new(path):
            spans = self._spans_in(cells, self._search.widest, in_a_new_field)
        else:
            spans = self._spans_in(cells, finder, in_a_known_field)
        if self._search.is_made_from_masked(path):
            for place, (text, event) in enumerate(zip(cells.values, cells.events, strict=True)):
                spans[place] += self._derived_copies(text, event)
        return spans

    def _spans_in(self, cells: Cells, finder: Finder, recognise: Recognise) -> dict[int, list[Span]]:
        """The copies in each cell, and what `recognise` finds in those cells in which `finder` may find anything."""
        texts, events, spans = cells.values, cells.events, defaultdict[int, list[Span]](list)
        has_copies = map(self._may_have_copies.__contains__, events) if self._may_have_copies else ()
        for place in compress(count(), has_copies):
            for copies in self._secrets.copies_for(events[place]):
                for own in copies.found_in(texts[place]).values():
                    spans[place] += own
        for place in finder.passing(texts):
            try:
                spans[place] += recognise(texts[place], events[place])
            except Misfit as misfit:
                self._batch.fail(events[place], misfit)
        return spans

    def _derived_copies(self, text: str, event: int) -> list[Span]:
        """In a field that a step made from a masked one, a copy counts however short it is, and inside a word."""
        spans = [span for copies in self._secrets.copies_for(event) for span in copies.anywhere_in(text)]
        # The words around the gaps would spell a short value.
        return [(0, len(text))] if any(end - start < SHORTEST for start, end in spans) else spans


def _around(text: str, word: str | None) -> tuple[str, str, str]:
    """The text parted at a word, if that stands there between blanks or the like. Otherwise three empty texts."""
    parts = before, found, after = text.partition(word) if word else ("", "", "")
    return parts if found and before[-1:] in _EDGES and after[:1] in _EDGES else ("", "", "")


def _as_texts(numbers: Cells) -> Cells:
    numbers = numbers.without_nulls()
    return numbers._replace(values=list(map(str, numbers.values)))


def hidden(text: str, spans: Sequence[Span], hide: Hide) -> str:
    """The text with each span replaced. Spans that overlap become the stand-in of the first and longest."""
    if len(distinct := set(spans)) == 1:
        start, end = spans[0]
        return f"{text[:start]}{hide(text[start:end])}{text[end:]}"
    pieces, position = [], 0
    for start, end in sorted(distinct, key=lambda span: (span[0], -span[1])):
        if start >= position:
            pieces += [text[position:start], hide(text[start:end])]
        position = max(position, end)
    return "".join(pieces) + text[position:]
