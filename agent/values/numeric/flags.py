"""Footnote flags, which statistical tables put after a figure: `53.3 b`, `12*`, `40 (p)`."""

import re
from collections.abc import Collection

_FLAGGED = re.compile(
    r"\s*+(.*?[^\s*†‡]) ?([*†‡]{1,3}|\([a-zA-Z]{1,2}\)|\[[a-z0-9]{1,2}\]|(?<= )[a-z]{1,3})\s*"
)
_LONGEST = 60
# Those that statistical offices use, in the order in which they are joined. Others may be a unit or a size: 5 k, 6 mo.
_LETTERS = re.compile(r"(?!dr)a?b?c?d?e?f?i?n?p?r?s?u?x?z?(?<!cr)(?<!bn)")


def flag_of(text: str) -> str | None:
    """What follows a figure, if that could be a flag."""
    match = _FLAGGED.fullmatch(text) if len(text) < _LONGEST else None
    letters = match[2].strip("()[]").lower() if match else ""
    return match[2] if match and (not letters.isalpha() or _LETTERS.fullmatch(letters)) else None


def without_flag(text: str, flags: Collection[str]) -> tuple[str, str | None]:
    """The figure and its flag, if it has one of these."""
    stripped = text.rstrip()
    for flag in sorted(flags, key=len, reverse=True):
        figure = stripped.removesuffix(flag)
        if figure != stripped and figure.strip() and not figure[-1].isalpha():
            return figure.rstrip(), flag
    return text, None
