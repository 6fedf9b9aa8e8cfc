"""Templates: a message's constant text, with a named slot for each value.

A slot takes one whole value and never gives any back, so a match takes time in proportion to the message.
"""

import re
from collections.abc import Sequence
from functools import cached_property, lru_cache

from agent.errors import Misfit, did_you_mean, shown
from agent.values.messages.naming import LIST, Naming
from agent.values.messages.params import Params, Slots, values_in
from agent.values.messages.pieces import Piece
from agent.values.messages.recutting import RECUT_KINDS
from agent.values.messages.tokens import LONGEST_LINE, OPENERS, SHAPES, enclosed

_KEY = r"[^\W\d][\w.-]*+="
KINDS = {
    kind: shape for kind, shape in SHAPES.items() if kind not in ("word", "quoted", "bracketed", "sign")
} | {
    "name": rf"(?!\W?[\d.]++(?![\w-])){SHAPES['name']}",
    "bare": rf"(?:{SHAPES['bracketed']}|[^\s\[({{])+?(?=[,;|&]{_KEY}|[.:,;]?(?:[\s)\]}}]|$))",
    "text": rf".+?(?= ?[,;|&]? ?(?<!\w){_KEY}|[.:,;]?$)",
    **RECUT_KINDS,
}
_PART = re.compile(r"%\{(?P<name>[^{}:]+)(?::(?P<kind>[^{}]*))?\}|%%|\s+|.")


def template_text(pieces: Sequence[Piece], naming: Naming) -> str:
    names = naming.names(pieces)
    return "".join(
        " " * piece.spaced + (_slot(names[at], piece.kind) if piece.kind else piece.text.replace("%", "%%"))
        for at, piece in enumerate(pieces)
    )


def _slot(name: str, kind: str | None) -> str:
    return f"%{{{name}}}" if kind in (None, "name") else f"%{{{name}:{kind}}}"


class Template:
    def __init__(self, text: str, naming: Naming) -> None:
        self.text, self._parts = text, list(_PART.finditer(text.strip()))
        named = [part for part in self._parts if part["name"]]
        names, kinds = [part["name"] for part in named], [part["kind"] or "name" for part in named]
        for kind in set(kinds) - KINDS.keys():
            hint = did_you_mean(kind, KINDS)
            raise Misfit(
                f"{shown(text)} has the unknown kind {kind!r}; the kinds are {', '.join(KINDS)}.{hint}"
            )
        single = [name for name in names if not name.endswith(LIST)]
        if len(set(single)) < len(single):
            raise Misfit(f"{shown(text)} names a value twice")
        self.slots = Slots(names, kinds, naming)
        first = text.strip().partition(" ")[0]
        self.first_word = None if "%" in first else first

    def with_names(self, names: Sequence[str]) -> str:
        """The template's text, with these for the names of its slots."""
        unused = iter(names)
        return "".join(_slot(next(unused), part["kind"]) if part["name"] else part[0] for part in self._parts)

    @cached_property
    def regex(self) -> re.Pattern[str]:
        """The template is compiled only when it is needed, as a request may use few of a pipeline's templates."""
        return re.compile("".join(map(self._expression, range(len(self._parts)))))

    def _expression(self, at: int) -> str:
        part = self._parts[at]
        if not part["name"]:
            return r"\s++" if part[0].isspace() else re.escape(part[0][-1])
        before = self._parts[at - 1][0] if at else ""
        is_enclosed = part["kind"] == "text" and before in OPENERS
        return f"((?>{enclosed(before) if is_enclosed else KINDS[part['kind'] or 'name']}))"


class Templates:
    def __init__(self, texts: Sequence[str], naming: Naming) -> None:
        self.texts, self.naming = texts, naming
        every = [Template(text, naming) for text in texts]
        self._open = [each for each in every if each.first_word is None]
        self._by_first_word: dict[str | None, list[Template]] = {}
        for each in every:
            self._by_first_word.setdefault(each.first_word, []).append(each)
        for word in self._by_first_word.keys() - {None}:
            self._by_first_word[word] += self._open

    def match(self, line: str) -> tuple[Template, re.Match[str]] | None:
        if len(line) <= LONGEST_LINE:
            for template in self._by_first_word.get(line.partition(" ")[0], self._open):
                if match := template.regex.fullmatch(line):
                    return template, match
        return None

    def params(self, line: str) -> Params:
        found = self.match(line)
        return found[0].slots.filled(found[1].groups()) if found else values_in(line, self.naming)


@lru_cache(maxsize=32)
def compile_templates(texts: tuple[str, ...], naming: Naming) -> Templates:
    return Templates(texts, naming)
