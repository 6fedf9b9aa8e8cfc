"""Text without its JSON and URL escapes, and the way back to where each character was written."""

import json
import re
from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import NamedTuple

_ESCAPE = re.compile(
    r"%(?i:[cd][0-9a-f]%[89ab][0-9a-f]|e[0-9a-f](?:%[89ab][0-9a-f]){2}|f[0-4](?:%[89ab][0-9a-f]){3}|[0-9a-f]{2})"
    r'|\\(?:u(?i:d[89ab][0-9a-f]{2})\\u(?i:d[c-f][0-9a-f]{2})|u[0-9a-fA-F]{4}|["\\/nrt])'
)
_LAYERS = 3  # such as JSON inside a URL inside a URL


class View(NamedTuple):
    text: str
    places: Sequence[int]
    """For each character and for the end, its place in the text as it was written."""


def has_escapes(text: str) -> bool:
    return ("%" in text or "\\" in text) and _ESCAPE.search(text) is not None


def in_all_layers(text: str) -> str:
    """The text after each layer of escapes is taken off, joined by NULs, so that one search covers every layer."""
    if "%" not in text and "\\" not in text:
        return text
    layers = [text]
    while len(layers) <= _LAYERS and has_escapes(layers[-1]):
        layers.append(_ESCAPE.sub(lambda escape: _character(escape[0]), layers[-1]))
    return "\0".join(layers)


def views(text: str, with_blanks: bool = True) -> Iterator[View]:
    """The text as it is, then with one layer of escapes after another taken off. A plus may be a blank in any."""
    view = View(text, range(len(text) + 1))
    for _ in range(_LAYERS + 1):
        yield view
        if with_blanks and "+" in view.text:
            yield view._replace(text=view.text.replace("+", " "))
        if not has_escapes(view.text):
            return
        view = _unescaped(view)


def _unescaped(view: View) -> View:
    pieces, places, position = [], list[int](), 0
    for escape in _ESCAPE.finditer(view.text):
        pieces += [view.text[position : escape.start()], _character(escape[0])]
        places += view.places[position : escape.start() + 1]
        position = escape.end()
    return View("".join(pieces) + view.text[position:], [*places, *view.places[position:]])


@lru_cache(maxsize=1024)
def _character(escape: str) -> str:
    if escape[0] == "\\":
        return str(json.loads(f'"{escape}"'))[0]
    data = bytes.fromhex(escape.replace("%", ""))
    return chr(data[0]) if len(data) == 1 else data.decode(errors="replace")[0]
