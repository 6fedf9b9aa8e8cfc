"""Whether lines with no header are a program's messages, which a blank or a comma only seems to part into cells."""

import re

from agent.formats.logs.walk import mostly
from agent.values.messages.pieces import FUNCTION_WORDS, PREPOSITIONS
from agent.values.messages.tokens import scan

_SENTENCES, _WITH_FIGURES, _DELIMITED = 0.6, 0.3, 0.5  # shares of the lines
_VERB = re.compile(r"[A-Za-z]?[a-z]{2,}(?:ed|ing)")
_WORDY = re.compile(r"\b[a-z]{2,}+ [a-z]{2}|[^\W\d] *+: \S")
_FEW = 4  # lines
_COLUMNS = re.compile(r"\t|\S {2,}\S.* {2,}\S")
_GRAMMAR = (FUNCTION_WORDS | PREPOSITIONS) - {"a", "no", "port"}


def are_messages(lines: list[str]) -> bool:
    """The first must be one too, or else it may be the name of a column."""
    if len(lines) < 2 or mostly(map(_is_delimited, lines), _DELIMITED) or _have_steady_commas(lines):
        return False
    has_figures = [any(map(str.isdigit, line)) for line in lines]
    if not mostly(has_figures, _WITH_FIGURES):
        return False
    if has_figures[0] and " " in lines[0].strip():
        are_ragged = len({len(line.split()) for line in lines}) > 1 + (len(lines) > _FEW)
        return mostly(
            (_has_grammar(line) or (are_ragged and _WORDY.search(line)) for line in lines), _SENTENCES
        )
    return _has_grammar(lines[0]) and mostly(map(_has_grammar, lines), _SENTENCES)


def _has_grammar(line: str) -> bool:
    words = [token.text for token in scan(line) if token.kind == "word"]
    return " " in line.strip() and any(word in _GRAMMAR or _VERB.fullmatch(word) for word in words)


def _is_delimited(line: str) -> bool:
    """A sentence has a blank after each of its commas."""
    signs = (token for token in scan(line) if token.text in (",", ";", "|"))
    is_tight = any(token.text == "|" or line[token.end : token.end + 1].strip() for token in signs)
    return is_tight or _COLUMNS.search(line) is not None or line.startswith('"')


def _have_steady_commas(lines: list[str]) -> bool:
    """As under a header of names, which has no figures."""
    counts = {(line.count(","), line.count(";")) for line in lines}
    return len(counts) == 1 and counts != {(0, 0)} and not any(map(str.isdigit, lines[0]))
