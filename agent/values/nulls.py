"""What people write for a missing value. Whether a marker means that is decided for each column."""

import re

_MARKERS = frozenset({
    "", "na", "n/a", "n.a.", "#n/a", "<na>", "nan", "nat", "null", "(null)", "<null>", "none", "nil", "\\n",
    "-", "--", "---", "–", "—", ".", "..", "...", "…", ":", "?", "n/d", "k.a.",
})  # fmt: skip
ALWAYS_NULL = ("na", "n/a", "#n/a", "<na>", "nan", "nat", "null", "\\n")
"""What programs write for no value. Among numbers or times it can mean nothing else, so no step need list it."""
_IN_CAPITALS = "MM"  # in small letters it is a unit
_ZERO_DATE = re.compile(r"(?:0000([-/.])00\1(?:00)|00([-/.])00\2(?:00){1,2})(?:[ T]00:00(?::00(?:\.0+)?)?)?")


def is_null_marker(text: str) -> bool:
    text = text.strip()
    if text.startswith("00"):
        return _ZERO_DATE.fullmatch(text) is not None
    return text.lower() in _MARKERS or text == _IN_CAPITALS
