"""What people write for a missing value. Whether a marker means that is decided for each column."""

_MARKERS = frozenset({
    "", "na", "n/a", "n.a.", "#n/a", "<na>", "nan", "nat", "null", "(null)", "<null>", "none", "nil", "\\n",
    "-", "--", "---", "–", "—", ".", "..", "?", "n/d", "k.a.",
})  # fmt: skip


def is_null_marker(text: str) -> bool:
    return text.strip().lower() in _MARKERS
