"""Footnote flags, which statistical tables put after a figure: `53.3 b`, `12*`, `40 (p)`."""

import re
from collections.abc import Collection

from agent.values.syntax import MEASURE

_FLAGGED = re.compile(
    r"\s*(.*?[^\s*†‡]) ?([*†‡]{1,3}|\([a-zA-Z]{1,2}\)|\[[a-z0-9]{1,2}\]|(?<= )[a-z]{1,3})\s*"
)
_LONGEST = 60
# These would change the figure's size or its meaning.
_NO_FLAGS = re.compile(rf" (?:{MEASURE}|k|bn|mn|mil|mio|mln|am|pm|dr|cr)")


def flag_of(text: str) -> str | None:
    """What follows a figure, if that could be a flag."""
    match = _FLAGGED.fullmatch(text) if len(text) < _LONGEST else None
    return match[2] if match and not _NO_FLAGS.fullmatch(f" {match[2]}") else None


def without_flag(text: str, flags: Collection[str]) -> tuple[str, str | None]:
    """The figure and its flag, if it has one of these."""
    stripped = text.rstrip()
    for flag in sorted(flags, key=len, reverse=True):
        figure = stripped.removesuffix(flag)
        if figure != stripped and figure.strip() and not figure[-1].isalpha():
            return figure.rstrip(), flag
    return text, None
