"""Hiding what a message's `params` hold of a hidden value: a telephone number may be there as four small numbers."""

import re
from collections.abc import Callable, Collection
from typing import Any

from agent.pipeline.steps.masking.personal import SHORTEST
from agent.values.jsontext import as_text

_WORD = re.compile(r"[^\W_]+")


def hide_pieces(params: dict[str, Any], hidden: Collection[str], hide: Callable[[str], str]) -> None:
    """`hidden` has each text that was hidden anywhere in the event."""
    wholes = [text.casefold() for text in hidden]
    words = {word for text in wholes if " " in text for word in _WORD.findall(text)}
    stand_ins = set(map(hide, hidden))

    def is_a_piece(text: str) -> bool:
        if any(text == whole or (len(text) >= SHORTEST and text in whole) for whole in wholes):
            return True
        own = set(_WORD.findall(text))
        return bool(own) and (own <= words or any(len(word) >= SHORTEST for word in own & words))

    entries = list(params.items())
    params.clear()
    for key, value in entries:
        name = hide(key) if key.casefold() in words else key
        while name in params:
            name += "*"
        text = as_text(value)
        params[name] = hide(text) if text not in stand_ins and is_a_piece(text.casefold()) else value
