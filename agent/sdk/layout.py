"""The base class for known layouts of log lines."""

from abc import abstractmethod
from collections.abc import Mapping, Sequence
from typing import Any

from agent.errors import Misfit
from agent.sdk.column import Column, Verdict
from agent.sdk.recognizer import Recognizer
from agent.sdk.tokenizer import FieldTokenizer


class LogLayout(Recognizer, FieldTokenizer):
    """A recognizer that is its own tokenizer, so that the two cannot disagree."""

    min_share = 0.7
    examples: Mapping[str, Any] = {}
    """Lines, each with its fields."""

    message_field: str | None = None
    """The field that holds the sender's own text. That text is scrutinized as a log line again."""
    cells_field: str | None = None
    """The field that holds any further values, between blanks."""
    text_fields: Sequence[str] = ()
    """Fields that only look like numbers."""
    in_cells = True
    """False if the layout is too plain to be the meaning of a table's column, and is only looked for in logs."""

    def __init_subclass__(cls) -> None:
        cls.tokenizer = cls

    @abstractmethod
    def read(self, line: str) -> dict[str, Any] | None:
        """The line's fields, or None if it is in another layout. The line is never blank, and has no padding."""

    def is_sure(self, fields: dict[str, Any]) -> bool:
        """Whether a line with these fields could be in no other layout. Only such lines are recognised."""
        return True

    def decode(self, value: Any) -> dict[str, Any] | None:
        """Text in another layout fails its record only if this is a layout of whole lines."""
        if not isinstance(value, str) or not (line := value.lstrip().rstrip("\r\n")):
            return None
        if (fields := self.read(line)) is None and self.whole_lines:
            raise Misfit.without_values(f"the line is not in the layout {self.short_name}")
        return fields

    def test(self, cell: str) -> bool:
        try:
            fields = self.read(cell)
        except Misfit:
            return False
        return fields is not None and self.is_sure(fields)

    def judge(self, column: Column) -> Verdict | None:
        if self.in_cells:
            return Verdict("the values have this layout", 3)
        return Verdict("the values have this layout", 2) if column.is_a_part else None
