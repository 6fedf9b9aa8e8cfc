"""One look at every cell of a long column, a block at a time and in bounded memory."""

import operator
import re
import zlib
from collections import Counter
from collections.abc import Collection, Iterable
from itertools import compress
from typing import Any

from agent.scrutinizer.columns.statistics import TOP, sort_key
from agent.scrutinizer.columns.types.reading import ColumnReading, left_out
from agent.scrutinizer.columns.values import CONTAINERS, TIMES, kinds_of, texts_of
from agent.values.jsontext import type_name
from agent.values.nulls import is_null_marker
from agent.values.numeric.numbers import NUMBERS

_MOST_COUNTED = 60_000  # distinct values
_HASHES_KEPT = 30_000  # about; the estimate of distinct values is then within some 1%
_MOST_BINNED = 10_000  # values
_MOST_ODD = 1000  # misfits, and ways of writing, that are picked out
_DIGITS_ALIKE = bytes.maketrans(b"012345678", b"9" * 9)


class Occurrences:
    """How often each text occurs.

    Past a limit, only the commonest and the wanted texts are still counted, and `distinct` is an estimate.
    """

    def __init__(self, wanted: Collection[str], cells: int) -> None:
        self.counts: Counter[str] = Counter()
        self.is_exact = True
        self._wanted, self._hashes = wanted, set[int]()
        self._below = min(1 << 32, (_HASHES_KEPT << 32) // cells)

    def add(self, texts: list[str]) -> None:
        if not self.is_exact:
            self.counts.update(filter(self.counts.__contains__, texts))
            self._keep_hashes(texts)
            return
        self.counts.update(texts)
        if len(self.counts) > _MOST_COUNTED:
            self._keep_hashes(self.counts)
            kept = [*dict(self.counts.most_common(4 * TOP)), *self._wanted]
            self.counts, self.is_exact = Counter({text: self.counts[text] for text in kept}), False

    def _keep_hashes(self, texts: Iterable[str]) -> None:
        self._hashes.update(filter(self._below.__gt__, map(zlib.crc32, map(str.encode, texts))))

    @property
    def distinct(self) -> int:
        return len(self.counts) if self.is_exact else round((len(self._hashes) << 32) / self._below)


class Survey:
    def __init__(
        self, reading: ColumnReading, wanted: Collection[str], cells: int, sought: Collection[re.Pattern[str]]
    ) -> None:
        """`wanted` texts are always counted. Of each `sought` form, the first cell is picked."""
        self._reading, self._sought = reading, sought
        self._is_converted = reading.type not in ("text", *CONTAINERS)
        self._is_in_doubt = reading.ambiguity is not None
        self.occurrences, self.kinds = Occurrences(wanted, cells), Counter[type]()
        self.nulls = self.misfits = 0
        self.picked_misfits: set[str] = set()
        self.rises = True
        self.binned: list[Any] = []
        """Every `stride`th value, for the histogram."""
        self.stride = (cells // _MOST_BINNED) | 1
        self._last: list[Any] = []
        self._picked_nulls: set[str] = set()
        self._outlines: set[bytes] = set()
        self._lengths: set[int] = set()

    def look_at(self, block: list[Any]) -> Iterable[int]:
        """Note a block, and give the places of the cells that the reading or the statistics could depend on."""
        texts = texts_of(block)
        self.kinds.update(kinds_of(block, texts))
        picked = self._checked(block, texts) if self._is_converted else self._among_containers(block, texts)
        filled = texts if self._is_converted and not self.nulls else list(filter(str.strip, texts))
        if not self._is_converted:
            self.nulls += len(texts) - len(filled)
        if filled and (self._is_in_doubt or not self._is_converted):
            picked += self._as_text(filled)
        self.occurrences.add(filled)
        return map(texts.index, {*picked, *self._of_new_lengths(filled), *self._of_sought_forms(filled)})

    def _among_containers(self, block: list[Any], texts: list[str]) -> list[str]:
        """The misfits in a column of objects or of lists."""
        if not (usual := CONTAINERS.get(self._reading.type)):
            return []
        others = (text for text, value in zip(texts, block, strict=True) if type(value) is not usual)
        return self._rejected(filter(str.strip, others))

    def _as_text(self, texts: list[str]) -> list[str]:
        self._follow(texts)
        with_a_nul = [text for text in texts if "\0" in text][:1] if "\0" in "".join(texts) else []
        return [min(texts), max(texts), *with_a_nul]

    def _checked(self, block: list[Any], texts: list[str]) -> list[str]:
        """Pick the least and the greatest text, those that do not fit, and those that are written in a new way."""
        fitting, values, are_alike = self._converted(block, texts)
        picked = self._rejected(left_out(texts, fitting))
        if not values:
            return picked
        key = sort_key(values, self._reading.type)
        self.binned += values[:: self.stride]
        if not self._is_in_doubt:
            self._follow(list(map(key, values)) if key and self.rises else values)
        ends = [fitting[values.index(end(values, key=key))] for end in (min, max)]
        outlined = _one_of_each_type(fitting, values) if are_alike else fitting
        return [*picked, *ends, *self._of_new_outlines(outlined)]

    def _converted(self, block: list[Any], texts: list[str]) -> tuple[list[str], list[Any], bool]:
        """The texts that fit, what each becomes, and whether all were in the plainest form."""
        reading = self._reading
        if texts is block or reading.type in TIMES:
            values = reading.read_together and reading.read_together(texts)
            return (texts, values, True) if values else (*reading.converted(texts), False)
        kinds = NUMBERS if reading.type in NUMBERS else (reading.type,)
        typed = {kind for kind in set(map(type, block)) if type_name(kind) in kinds}
        written = [text for text, value in zip(texts, block, strict=True) if type(value) not in typed]
        if not written:
            return texts, block, True
        read = dict(zip(*reading.converted(written), strict=True))
        values = [
            value if type(value) in typed else read.get(text)
            for text, value in zip(texts, block, strict=True)
        ]
        fits = [value is not None for value in values]
        return list(compress(texts, fits)), list(compress(values, fits)), False

    def _follow(self, values: list[Any]) -> None:
        """Note whether the column still rises with these values."""
        in_turn = self._last + values if self.rises else []
        self.rises, self._last = self.rises and all(map(operator.le, in_turn, in_turn[1:])), values[-1:]

    def _rejected(self, texts: Iterable[str]) -> list[str]:
        """Count texts that do not fit, and give those that have not been picked yet."""
        counts = Counter(texts)
        nulls = [text for text in counts if is_null_marker(text) or text in self._reading.nulls]
        self.nulls += sum(map(counts.pop, nulls))
        self.misfits += counts.total()
        new_nulls = [text for text in nulls if text not in self._picked_nulls]
        room = _MOST_ODD - len(self.picked_misfits)
        new_misfits = [text for text in counts if text not in self.picked_misfits][:room]
        self._picked_nulls.update(new_nulls)
        self.picked_misfits.update(new_misfits)
        return new_nulls + new_misfits

    def _of_sought_forms(self, texts: list[str]) -> list[str]:
        found = {form: next(filter(form.search, texts), None) for form in self._sought}
        self._sought = [form for form, text in found.items() if text is None]
        return list(filter(None, found.values()))

    def _of_new_outlines(self, texts: list[str]) -> list[str]:
        outlines = "\0".join(texts).encode().translate(_DIGITS_ALIKE).split(b"\0")
        new = sorted(set(outlines) - self._outlines)[: _MOST_ODD - len(self._outlines)]
        self._outlines.update(new)
        return [texts[outlines.index(outline)] for outline in new] if len(outlines) == len(texts) else []

    def _of_new_lengths(self, texts: list[str]) -> list[str]:
        new = set(map(len, texts)) - self._lengths
        self._lengths |= new
        return list({len(text): text for text in texts if len(text) in new}.values()) if new else []


def _one_of_each_type(texts: list[str], values: list[Any]) -> list[str]:
    is_one_type = isinstance(values[0], str) or len(set(map(type, values))) == 1
    return texts[:1] if is_one_type else list(dict(zip(map(type, values), texts, strict=True)).values())
