"""Bounds on what one request may ask for. Each field is also a command-line option."""

import re
from dataclasses import dataclass, field, fields

from agent.errors import LimitError

_MEBIBYTE = 1 << 20


def bytes_in(size: object) -> int:
    if (match := re.fullmatch(r"(?i)([1-9][0-9]*) ?(?:([KMG])i?B?)?", str(size))) is None:
        raise ValueError(f"{size!r} is not a size such as 500000, 64K, 64M or 1G.")
    return int(match[1]) << 10 * " KMG".index((match[2] or " ").upper())


def _limit(default: int, meaning: str) -> int:
    return field(default=default, metadata={"help": meaning})


@dataclass(frozen=True)
class Limits:
    max_body: int = _limit(64 << 20, "bytes in a body, once it is unpacked")
    max_depth: int = _limit(64, "levels of nesting in a record or a pipeline")
    max_columns: int = _limit(2000, "columns in a table or a sample")
    max_emits: int = _limit(10_000, "events that a node or explode may make of one record")
    max_growth: int = _limit(32 << 20, "characters that set and explode may add to one batch")
    max_errors: int = _limit(1 << 30, "bytes of failures in one reply")
    max_pipeline_values: int = _limit(100_000, "values in a pipeline, with YAML aliases expanded")

    def describe(self, name: str) -> str:
        """The sentence that a refusal ends with."""
        meaning = next(item.metadata["help"] for item in fields(self) if item.name == name)
        amount = getattr(self, name)
        if meaning.startswith("bytes") and not amount % _MEBIBYTE:
            amount, meaning = amount // _MEBIBYTE, meaning.replace("bytes", "MiB")
        return f"The limit is {amount} {meaning}; --{name.replace('_', '-')} sets it."

    def check(self, name: str, amount: int, subject: str) -> None:
        if amount > getattr(self, name):
            raise LimitError(f"{subject} is too large. {self.describe(name)}")
