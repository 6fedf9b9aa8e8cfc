"""The base class for field tokenizers."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from typing import Any

Entries = dict[str, list[Any] | dict[int, Any]]
"""The entries of many values, by name: a list with one for each value, or a dict by place if some lack it."""


class FieldTokenizer(ABC):
    """Takes one field's value apart. The entries that it returns are added to the event."""

    examples: Mapping[str, Any] = {}
    """Values, each with what `decode` gives for it. `agent check` runs them."""

    named_by_data = False
    """True if the names of its entries come from the value. A pipeline then holds them to its sample."""
    typed = False
    """True if text that it returns is meant as text, so that no cast is applied to it unasked."""

    prefixed = False
    """True if the entries' names are too plain to stand alone, so that suggested pipelines prefix the field's name."""
    declared_fields: Mapping[str, str] = {}
    """All the entries, each with its type, if they are always the same. An export then needs no sample."""
    on_request = False
    """True if the tokenizer is slow, so that it is offered and not applied unasked. It needs `declared_fields`."""

    @abstractmethod
    def decode(self, value: Any) -> dict[str, Any] | None:
        """The entries to add. None leaves the event as it is, and an exception sends the record to `errors`."""

    def decode_together(self, texts: list[str]) -> Entries | None:
        """What `decode` gives for each text, or None to have `decode` called. Only built-in classes are asked."""
        return None
