"""Running one operation of an expression, within what the whole expression may do for one event."""

from collections.abc import Callable, Sequence
from typing import Any

from agent.errors import Misfit
from agent.pipeline.expressions.terms import Evaluate
from agent.values.jsontext import Event

MOST_WORK = 20_000_000  # characters that operations take and give
_ITEM = 20  # characters that an item of a list counts as
_FEW_OPERATIONS = 4  # so few are bounded by the limits on each


class Work:
    def __init__(self) -> None:
        self._left, self._operations = MOST_WORK, 0
        self._is_counted = False

    def operation(self, quoted: str, operate: Callable[..., Any], operands: Sequence[Evaluate]) -> Evaluate:
        """Build one operation. If it fails a record, the message quotes that part of the expression."""
        self._operations += max(1, len(operands) - 1)

        def evaluate(event: Event) -> Any:
            values = [operand(event) for operand in operands]
            try:
                result = operate(*values)
                if self._is_counted:
                    self._count(result, *values)
            except Misfit as misfit:
                raise misfit.after(f"in `{quoted}`, ") from None
            return result

        return evaluate

    def whole(self, evaluate: Evaluate) -> Evaluate:
        """Finish an expression, once all its operations are known."""
        if self._operations <= _FEW_OPERATIONS:
            return evaluate
        self._is_counted = True

        def afresh(event: Event) -> Any:
            self._left = MOST_WORK
            return evaluate(event)

        return afresh

    def _count(self, *values: Any) -> None:
        for value in values:
            if type(value) is str:
                self._left -= len(value)
            elif type(value) is list or type(value) is dict:
                self._left -= _ITEM * len(value)
        if self._left < 0:
            raise Misfit.without_values(
                f"the expression has worked through more than {MOST_WORK:,} characters"
            )
