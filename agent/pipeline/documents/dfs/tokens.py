"""Telling DFS from YAML, and cutting it into tokens."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from agent.errors import PipelineError

_COMMENTS = r"(?>(?:[\s\ufeff]++|[%#][^\n]*+)*)"
_OPENING = re.compile(rf"{_COMMENTS}(?:[@|]|(?:def|var)\s|\w++{_COMMENTS}[@|]+\s*\w+\s*\()")
_OPENING_COMMENT = re.compile(r"[\s\ufeff]*+%(?!YAML |TAG )")
_KINDS = {
    "blank": r"[\s\ufeff]+",
    "comment": r"%[^\n]*",
    "text": r"'(?:[^'\\]|\\.|'')*'|<<<.*?>>>(?!>)",
    "field": r'"[^"]*"',
    "unclosed": r"""['"]|<<<.*""",  # to the end, or the search would start again at each further <<<
    "regex": r"\?[A-Za-z_]*\?",
    "duration": r"[-+]?[0-9]{1,20}(?:ms|[smhdw])\b",
    "number": r"[-+]?[0-9]{1,100}(?:\.[0-9]+)?(?:[eE][-+]?[0-9]{1,3})?",
    "boolean": r"(?i:true|false)(?![\w.])",
    "lambda": r"(?:lambda|e):",
    "word": r"[^\W\d]\w*(?:\.\w+)*",
    "sigil": r"\|\|?|@",
    "sign": r".",
}
_TOKEN = re.compile("|".join(f"(?P<{kind}>{pattern})" for kind, pattern in _KINDS.items()), re.DOTALL)


class Token(NamedTuple):
    kind: str
    text: str
    start: int
    line: int

    @property
    def end(self) -> int:
        return self.start + len(self.text)


def is_dfs(text: str) -> bool:
    """No pipeline in YAML or JSON opens with a node, a `def`, the name of a chain or a `%` comment."""
    return bool(_OPENING.match(text) or _OPENING_COMMENT.match(text))


def tokens_in(script: str) -> Iterator[Token]:
    """The tokens of a script, without blanks and comments. The last is of the kind `end`."""
    line = 1
    for match in _TOKEN.finditer(script):
        token = Token(str(match.lastgroup), match[0], match.start(), line)
        if token.kind == "unclosed":
            raise syntax_error(script, token, f"this {token.text[:3]} is never closed")
        if token.kind not in ("blank", "comment"):
            yield token
        line += token.text.count("\n")
    yield Token("end", "", len(script), line)


def comments_in(script: str) -> list[str]:
    return [match[0][1:] for match in _TOKEN.finditer(script) if match.lastgroup == "comment"]


def syntax_error(script: str, token: Token, fault: str) -> PipelineError:
    column = token.start - script.rfind("\n", 0, token.start)
    return PipelineError(f"DFS line {token.line}, column {column}: {fault}.")
