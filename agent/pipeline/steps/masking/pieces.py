"""Hiding what a message's `params` hold of a hidden value: a full name may be there as two words."""

import re
from collections.abc import Callable, Collection
from typing import Any

from agent.pipeline.steps.masking.copies import SHORTEST
from agent.values.jsontext import as_text
from agent.values.messages.names import singular
from agent.values.messages.tokens import scan

_WORD = re.compile(r"[^\W\d_]+|\d+")
_NEVER_PARTED = ("ipv4", "ipv6", "email", "mac", "uuid", "number")


def hide_pieces(params: dict[str, Any], hidden: Collection[str], hide: Callable[[str], str]) -> None:
    """Hide the values and keys of `params` that are pieces of a text which was `hidden` anywhere in the event."""
    wholes = [text.casefold() for text in hidden]
    words = {word for text in hidden if _may_be_parted(text) for word in _WORD.findall(text.casefold())}
    in_keys = words | set(map(singular, words))
    stand_ins = set(map(hide, hidden))

    def is_a_piece(text: str) -> bool:
        if any(text == whole or (len(text) >= SHORTEST and text in whole) for whole in wholes):
            return True
        own = set(_WORD.findall(text)) if words else set()
        return bool(own) and (own <= words or any(len(word) >= SHORTEST for word in own & words))

    def hidden_if_a_piece(value: Any) -> Any:
        if isinstance(value, list):
            return list(map(hidden_if_a_piece, value))
        text = as_text(value)
        return hide(text) if text not in stand_ins and is_a_piece(text.casefold()) else value

    entries = list(params.items())
    params.clear()
    for key, value in entries:
        is_revealing = words and any(
            word in in_keys for word in _WORD.findall(key.casefold()) if not word.isdigit()
        )
        name = hide(key) if is_revealing else key
        while name in params:
            name += "*"
        params[name] = hidden_if_a_piece(value)


def _may_be_parted(text: str) -> bool:
    tokens = scan(text)
    return len(tokens) != 1 or tokens[0].kind not in _NEVER_PARTED
