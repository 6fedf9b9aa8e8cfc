"""Whether lines with no header are a program's messages, which a blank or a comma only seems to part into cells."""

import re

from agent.formats.logs.walk import mostly
from agent.formats.tables.names import is_sentence
from agent.values.messages.pieces import FUNCTION_WORDS, PREPOSITIONS
from agent.values.messages.tokens import scan
from agent.values.text.lazy import compile_lazily
from agent.values.text.syntax import IPV4, TIME, is_figure

_SENTENCES, _WITH_FIGURES, _DELIMITED = 0.6, 0.3, 0.5  # shares of the lines
_VERB = re.compile(r"(?:^[A-Z]|(?<= )|^)[a-z]{2,}(?:ed|ing)(?![\w./-])")
_WORDY = re.compile(r"\b[a-z]{2,}+ [a-z]{2}|[^\W\d] *+: \S")
_VALUE = re.compile(rf"{IPV4}|(?<!\w)/\w|\w=\w|[\[(]\d+[\])]|[a-z]:\d")  # as no header or title has
_WORDS_OF_PROSE = 6
_MOMENT = compile_lazily(rf"\w:? (?=[\w ,/-]{{6,20}}[ T]\d\d:\d\d:\d\d)(?:{TIME})")  # after a word
_MOMENTS = 2  # among the lines that are looked at
_FEW = 4  # lines
_COLUMNS = re.compile(r"\t|\S {2,}+\S.*  \S")
_GRAMMAR = re.compile(rf" (?:{'|'.join(sorted((FUNCTION_WORDS | PREPOSITIONS) - {'a', 'no'}))}) ")


def are_messages(lines: list[str]) -> bool:
    """Whether the lines are a program's messages. The first must be one too, or it may be a column's name."""
    has_figures = [any(map(str.isdigit, line)) for line in lines]
    if len(lines) < 2 or not mostly(has_figures, _WITH_FIGURES) or _could_be_a_table(lines):
        return False
    if len(list(filter(_MOMENT.search, lines))) >= _MOMENTS:
        return True
    lengths = len({len(line.split()) for line in lines})
    if _is_no_name(lines[0]) and lengths > 1 and _are_sentences(lines[1:], [_WORDY, _GRAMMAR, _VERB, _VALUE]):
        return True
    if has_figures[0] and " " in lines[0].strip():
        return _are_sentences(lines, _signs_of_a_sentence(lengths, len(lines)))
    signs = [_GRAMMAR, _VERB]
    return lengths > 2 and _are_sentences(lines[:1], signs) and _are_sentences(lines, signs)


def _signs_of_a_sentence(lengths: int, lines: int) -> list[re.Pattern[str]]:
    """The more the lines differ in their number of words, the less it takes to be a sentence."""
    if lengths > (2 if lines > _FEW else 1):
        return [_GRAMMAR, _VERB, _WORDY]
    return [_GRAMMAR, _VERB] if lengths > 1 else [_GRAMMAR]


def may_be_messages(lines: list[str]) -> bool:
    """Whether the lines are enough like messages to ask, before the first is taken for a header or a title."""
    if _is_no_name(lines[0]) and not _is_delimited(lines[0]):
        return True
    has_words = (any(sign.search(line) for sign in (_WORDY, _GRAMMAR, _VERB, _VALUE)) for line in lines)
    return mostly(has_words, _DELIMITED) and not mostly(map(_is_delimited, lines), _DELIMITED)


def could_be_a_name(cell: str) -> bool:
    return not (is_sentence(cell) or _VALUE.search(cell))


def _is_no_name(line: str) -> bool:
    return _VALUE.search(line) is not None and " " in line.strip()


def _are_sentences(lines: list[str], signs: list[re.Pattern[str]]) -> bool:
    return mostly(
        (" " in line.strip() and any(sign.search(line) for sign in signs) for line in lines), _SENTENCES
    )


def _could_be_a_table(lines: list[str]) -> bool:
    return mostly(map(_is_delimited, lines), _DELIMITED) or any(_are_parted_by(mark, lines) for mark in ",;")


def _is_delimited(line: str) -> bool:
    """A sentence has a blank after each of its commas."""
    signs = (token for token in scan(line) if token.text in (",", ";", "|"))
    is_tight = any(token.text == "|" or line[token.end : token.end + 1].strip() for token in signs)
    return is_tight or _COLUMNS.search(line) is not None or line.startswith('"')


def _are_parted_by(mark: str, lines: list[str]) -> bool:
    """Whether the mark and a blank part every line alike, under names with no digits or with a column of figures."""
    rows = [line.split(f"{mark} ") for line in lines]
    if len(set(map(len, rows))) > 1 or len(rows[0]) < 2:
        return False
    has_a_column_of_figures = any(all(map(is_figure, column)) for column in zip(*rows, strict=True))
    return has_a_column_of_figures or not any(map(str.isdigit, lines[0]))


def is_running_text(line: str) -> bool:
    """Whether the line is words as a person writes them, with few of the figures that a program's message has."""
    words = line.split()
    with_digits = sum(any(map(str.isdigit, word)) for word in words)
    is_wordy = len(words) >= _WORDS_OF_PROSE and with_digits * _WORDS_OF_PROSE < len(words)
    return is_wordy and not _is_delimited(line)
