"""What `compute` can work out over a window's values. Each keeps a small summary, which is stored as JSON."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from decimal import Context, Decimal
from operator import itemgetter
from typing import Any, ClassVar

from agent.errors import Misfit
from agent.pipeline.expressions.terms import NUMBERS, TEXTS, Term
from agent.pipeline.steps.windows.timecolumn import TimeColumn
from agent.schema import FieldType
from agent.values.comparing import canonical, comparable
from agent.values.numeric import arithmetic
from agent.values.numeric.numbers import Number
from agent.values.times.moments import moment_in

_NUMBER_TYPES = frozenset({int, float, Decimal, type(None)})
_PRECISE = Context(prec=40)
_DECIMAL, _INTEGER = FieldType("decimal"), FieldType("integer")


class Aggregate(ABC):
    """One call in `compute`. A summary is None until there is a value, and is never changed in place."""

    takes: ClassVar[tuple[str, ...] | None] = None
    """The types, as a schema names them, that the argument may have. None for any."""
    of_nothing: ClassVar[Any] = None

    def __init__(self, argument: Term, max_distinct: int) -> None:
        self.argument, self.max_distinct = argument, max_distinct

    @property
    def type(self) -> FieldType:
        return self.argument.type

    def misfits(self, values: list[Any]) -> dict[int, Misfit]:
        """Gives a fault for each value that the aggregate cannot take, by its place."""
        return {}

    def with_events(self, summary: Any, column: list[Any], times: TimeColumn, places: list[int]) -> Any:
        """Gives the summary with the values at these places of a batch added."""
        values = [value for place in places if (value := column[place]) is not None]
        return self.add(summary, values) if values else summary

    @abstractmethod
    def add(self, summary: Any, values: list[Any]) -> Any:
        """Gives the summary with these values added. There is at least one, and none is null."""

    def result(self, summary: Any) -> Any:
        return summary

    def may_show_a_secret(self, summary: Any) -> bool:
        """Whether the result would be some event's value, of a kind that masks are for."""
        return False


class Count(Aggregate):
    of_nothing, type = 0, _INTEGER

    def add(self, summary: Any, values: list[Any]) -> Any:
        return (summary or 0) + len(values)


class CountDistinct(Count):
    def add(self, summary: Any, values: list[Any]) -> Any:
        seen = frozenset(summary or ()).union(map(canonical, values))
        if len(seen) > self.max_distinct:
            raise Misfit.without_values(
                f"there are more than {self.max_distinct:,} values. Raise max_distinct"
            )
        return seen

    def result(self, summary: Any) -> Any:
        return len(summary)


class Sum(Aggregate):
    takes = NUMBERS

    @property
    def type(self) -> FieldType:
        return self.argument.type if self.argument.type.name in NUMBERS else _DECIMAL

    def misfits(self, values: list[Any]) -> dict[int, Misfit]:
        return {
            place: Misfit.of_value(value, "is not a number" + "; convert it first" * isinstance(value, str))
            for place, value in _no_numbers_among(values)
        }

    def add(self, summary: Any, values: list[Any]) -> Any:
        return arithmetic.total(values if summary is None else [summary, *values])


class Mean(Sum):
    type = _DECIMAL

    def add(self, summary: Any, values: list[Any]) -> Any:
        count, total = summary or (0, None)
        return count + len(values), super().add(total, values)

    def result(self, summary: Any) -> Number | None:
        count, total = summary
        return _as_a_double(_PRECISE.divide(arithmetic.as_decimal(total), count))


class StandardDeviation(Mean):
    """The deviation of a sample, as in SQL. Both sums are exact, so nothing cancels out."""

    def add(self, summary: Any, values: list[Any]) -> Any:
        count, total, squares = summary or (0, 0, 0)
        more = arithmetic.total([arithmetic.multiply(value, value) for value in values])
        return *super().add((count, total), values), arithmetic.add(squares, more)

    def result(self, summary: Any) -> Number | None:
        count, total, squares = summary
        if count < 2:
            return None
        spread = arithmetic.subtract(arithmetic.multiply(count, squares), arithmetic.multiply(total, total))
        return _as_a_double(
            _PRECISE.divide(arithmetic.as_decimal(spread), count * (count - 1)).sqrt(_PRECISE)
        )


class Least(Aggregate):
    """Text counts only where the schema says that it is text, as "9" would otherwise beat "10" unnoticed."""

    takes = (*NUMBERS, *TEXTS)
    choose: ClassVar[Callable[..., Any]] = staticmethod(min)

    def misfits(self, values: list[Any]) -> dict[int, Misfit]:
        is_text = self.argument.type.name in TEXTS
        return {
            place: Misfit.of_value(value, "is neither a number nor a time; cast it first, even to text")
            for place, value in _no_numbers_among(values)
            if not (isinstance(value, str) and (is_text or moment_in(value)))
        }

    def add(self, summary: Any, values: list[Any]) -> Any:
        values = values if summary is None else [summary, *values]
        if {int, float}.issuperset(map(type, values)):
            return self.choose(values)
        if len({comparable(value)[0] for value in values}) > 1:
            raise Misfit.without_values("the values are of several kinds, such as numbers and times")
        return self.choose(values, key=comparable)

    def may_show_a_secret(self, summary: Any) -> bool:
        return isinstance(summary, str)


class Greatest(Least):
    choose = staticmethod(max)


class First(Aggregate):
    """The earliest value by the events' times; and among equal times, by their order."""

    def with_events(self, summary: Any, column: list[Any], times: TimeColumn, places: list[int]) -> Any:
        timed = [
            (times.nanoseconds_of(times.marks[place]), column[place])
            for place in places
            if column[place] is not None
        ]
        return self.add(summary, timed) if timed else summary

    def add(self, summary: Any, values: list[Any]) -> Any:
        return min([summary, *values] if summary else values, key=itemgetter(0))

    def result(self, summary: Any) -> Any:
        return summary[1]

    def may_show_a_secret(self, summary: Any) -> bool:
        return True


class Last(First):
    def add(self, summary: Any, values: list[Any]) -> Any:
        return max(reversed([summary, *values] if summary else values), key=itemgetter(0))


def _no_numbers_among(values: list[Any]) -> list[tuple[int, Any]]:
    """Gives the place and the value of each that is neither a number nor null."""
    return [(place, value) for place, value in enumerate(values) if type(value) not in _NUMBER_TYPES]


def _as_a_double(number: Decimal) -> Number:
    """A mean seldom ends, and every table can hold a double. One too large for a double keeps 40 digits."""
    return float(number) if -(2**53) < number < 2**53 else arithmetic.as_held(number)


AGGREGATES: dict[str, type[Aggregate]] = {
    "count": Count,
    "count_distinct": CountDistinct,
    "sum": Sum,
    "mean": Mean,
    "stddev": StandardDeviation,
    "min": Least,
    "max": Greatest,
    "first": First,
    "last": Last,
}
