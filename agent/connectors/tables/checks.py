"""A table's simple CHECK constraints, as JSON Schema's keywords. The database itself enforces all the others."""

import re
from collections.abc import Iterator
from decimal import Decimal
from itertools import groupby
from typing import Any

Keywords = dict[str, Any]

_TEXT, _NUMBER = r"'(?:[^']|'')*'", r"-?[0-9]+(?:\.[0-9]+)?"
_CAST = r'::(?:character varying|double precision|"[^"]*"|[\w.]+)(?:\[\])?'
_TOKEN = re.compile(
    rf'--[^\n]*|/\*.*?(?:\*/|\Z)|{_CAST}|({_TEXT}|"(?:[^"]|"")*"|`[^`]*`|{_NUMBER}|\w+|[<>=!~*]+|[^\s,\[\]])',
    re.DOTALL,
)
_BOUNDS = {">=": "minimum", "<=": "maximum", ">": "exclusiveMinimum", "<": "exclusiveMaximum"}
_LENGTH = ("length", "char_length", "character_length")
_ONLY_POSTGRESQLS = re.compile(r"\\[^dswDSW\W]|\(\?|\[\[:[<>]|^\*\*\*")  # its \b is a backspace, for one


def checks_in(definition: str) -> Iterator[tuple[str, Keywords]]:
    """Each check's column, with its keywords. `CHECK (n BETWEEN 1 AND 5)` gives a minimum and a maximum."""
    tokens = [token for token in _TOKEN.findall(definition) if token]
    for start in (at + 1 for at, token in enumerate(tokens) if token.lower() == "check"):
        words = list(_in_brackets(tokens[start:]))
        if {"or", "not", "case"}.isdisjoint(map(str.lower, words)):  # so brackets make no difference
            for is_and, condition in groupby(_without_between(words), lambda word: word.lower() == "and"):
                if not is_and:
                    yield from _condition(list(condition))


def _in_brackets(tokens: list[str]) -> Iterator[str]:
    depth = 0
    for token in tokens:
        depth += (token == "(") - (token == ")")
        if depth <= 0:
            return
        if token not in "()":
            yield token


def _without_between(words: list[str]) -> list[str]:
    rewritten: list[str] = []
    subject: list[str] = []
    is_between = False
    for word in words:
        if word.lower() == "between":
            rewritten, is_between = [*rewritten, ">="], True
        elif word.lower() == "and":
            rewritten += [word, *subject, "<="] if is_between else [word]
            subject, is_between = [], False
        else:
            rewritten.append(word)
            subject += [] if is_between else [word]
    return rewritten


def _condition(words: list[str]) -> Iterator[tuple[str, Keywords]]:
    match [*map(str.lower, words)]:
        case [_, "in", *_] | [_, "=", "any", "array", *_]:
            values = list(map(_literal, words[2 if words[1] != "=" else 4 :]))
            if None not in values:
                yield _name(words[0]), {"enum": values}
        case [_, sign, number] if sign in _BOUNDS and re.fullmatch(_NUMBER, number.strip("'")):
            yield _name(words[0]), {_BOUNDS[sign]: _literal(number.strip("'"))}
        case [function, _, sign, number] if function in _LENGTH and number.isdecimal():
            yield _name(words[1]), _lengths(sign, int(number))
        case [_, "~", text] if text.startswith("'") and not _ONLY_POSTGRESQLS.search(words[2][1:]):
            yield _name(words[0]), {"pattern": _literal(words[2])}


def _lengths(sign: str, number: int) -> Keywords:
    least = {"minLength": number + (sign == ">")} if sign in (">", ">=", "=") else {}
    return least | ({"maxLength": number - (sign == "<")} if sign in ("<", "<=", "=") else {})


def _name(token: str) -> str:
    return token[1:-1].replace('""', '"') if token[0] in '"`' else token


def _literal(token: str) -> Any:
    if token.startswith("'"):
        return token[1:-1].replace("''", "'")
    if re.fullmatch(_NUMBER, token):
        return Decimal(token) if "." in token else int(token)
    return None
