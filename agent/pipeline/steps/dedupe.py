"""Dropping events that have come before."""

import base64
from collections import OrderedDict, deque
from collections.abc import Callable, Container
from decimal import Decimal
from hashlib import blake2b
from typing import Any

from pydantic import Field as Option

from agent.pipeline.abilities import Remembers
from agent.pipeline.batch import Batch, Ledger
from agent.pipeline.step import Action, Environment, Example, Stateful, Texts
from agent.schema import Field, Schema
from agent.values import jsontext
from agent.values.jsontext import Event

_BYTES = 12  # of a digest: among a million keys, a new one is mistaken for one of them once in 10^22 times
_WIDTH = _BYTES // 3 * 4  # in base64


class Dedupe(Remembers):
    """Drops an event whose fields equal those of an earlier one. An event that has none of them passes.

    It [keeps state](operating.md#state): digests of the values, 16 bytes for each event that it remembers.
    """

    kind = "dedupe"
    examples = [Example({"fields": ["id"]}, {"id": 7}, {"id": 7})]

    fields: Texts = Option(default=[], description="The fields to compare; by default, the whole event.")
    last: int = Option(
        default=100_000,
        gt=0,
        le=1_000_000,
        description="How many of the events that it let through it remembers.",
    )

    @property
    def needs(self) -> list[str]:
        return self.fields

    def schema_after(self, schema: Schema, environment: Environment) -> Schema:
        return schema

    def cluster_problem(self, environment: Environment) -> str | None:
        return "A cluster's workers would each dedupe only their own events. Run without --cluster."

    def start(self, schema: Schema, environment: Environment) -> Action:
        fields = list(map(Field, self.fields))

        def key_of(event: Event) -> str | None:
            values = [field.get(event) for field in fields] or [event]
            if all(value in (None, []) for value in values):
                return None
            digest = blake2b(_canonical(values).encode(errors="surrogatepass"), digest_size=_BYTES)
            return base64.b64encode(digest.digest()).decode()

        return _Recent(key_of, self.last)


def _canonical(value: Any) -> str:
    """The same for equal values. Its digest is stored, so it must be the same in every release."""
    if isinstance(value, str):
        return f"{len(value)}'{value}"
    if isinstance(value, list):
        return f"[{','.join(map(_canonical, value))}]"
    if isinstance(value, dict):
        return f"{{{','.join(_canonical([key, value[key]]) for key in sorted(value))}}}"
    if value is None or isinstance(value, bool):
        return jsontext.as_text(value)
    mantissa, _, exponent = f"{Decimal(str(value)):e}".partition("e")
    return f"{mantissa.rstrip('0').rstrip('.')}e{exponent}" if value else "0"


class _Recent(Stateful):
    """Only its last batch is ever undone, so it saves no more than how many batches have changed it."""

    def __init__(self, key_of: Callable[[Event], str | None], last: int) -> None:
        self._key_of, self._last = key_of, last
        self._keys: OrderedDict[str, None] = OrderedDict()  # oldest first
        self._changes = 0
        self._last_change: list[tuple[str, str | None]] = []
        """Each key that came, with any that made way for it."""
        self._latest: deque[tuple[int, str]] = deque(maxlen=last)
        """The keys of this input, each after its record."""
        self._ledger: Ledger | None = None

    def __call__(self, batch: Batch) -> None:
        change, wanted = [], []
        if batch.ledger is not self._ledger:
            self._ledger = batch.ledger
            self._latest.clear()
        for origin, key in zip(batch.origins, map(self._key_of, batch.events), strict=True):
            wanted.append(key not in self._keys)
            if key and key not in self._keys:
                self._keys[key] = None
                self._latest.append((batch.record_of(origin), key))
                change.append(
                    (key, self._keys.popitem(last=False)[0] if len(self._keys) > self._last else None)
                )
        if change:
            self._changes, self._last_change = self._changes + 1, change
        batch.keep(wanted)

    def forget(self, records: Container[int]) -> None:
        for record, key in self._latest:
            if record in records:
                self._keys.pop(key, None)

    def save(self) -> int:
        return self._changes

    def restore(self, state: Any) -> None:
        for key, forgotten in reversed(self._last_change if state != self._changes else []):
            del self._keys[key]
            if forgotten:
                self._keys[forgotten] = None
                self._keys.move_to_end(forgotten, last=False)
        self._changes = state

    def store(self) -> str:
        return "".join(self._keys)

    def resume(self, state: Any) -> None:
        self._keys = OrderedDict.fromkeys(
            state[start : start + _WIDTH] for start in range(0, len(state), _WIDTH)
        )
