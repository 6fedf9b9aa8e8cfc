"""Functions that FAXE's lambdas need, and that none of the others can stand for."""

from typing import Annotated, Any

from agent.errors import Misfit
from agent.pipeline.expressions.functions.declaration import Anything, function
from agent.pipeline.expressions.functions.text import join
from agent.pipeline.expressions.functions.times import as_time
from agent.pipeline.expressions.terms import TEXTS, Kind
from agent.values.times.moments import read_moment

_PART = Kind("text", TEXTS)


def _parts(value: Any) -> list[str | None]:
    """Erlang would take a number for the code of a character."""
    return [
        item if item is None else _PART.take(item) for item in (value if isinstance(value, list) else [value])
    ]


@function("list", {"members([1, 2])": [1, 2], "members(items[0])": ["qty"], 'members("ab")': []})
def members(value: Anything) -> list[Any]:
    """A list's items, or the names in an object. Anything else has none."""
    return list(value) if isinstance(value, list | dict) else []


@function("text", {'str_concat("a", "b")': "ab", 'str_concat(["a", "-", "b"])': "a-b"})
def str_concat(*parts: Annotated[list[str | None], Kind("text or a list", (*TEXTS, "list"), _parts)]) -> Any:
    """Texts, or lists of texts, as one text."""
    return join.run([text for part in parts for text in part])


@function("text", {"to_iso8601(1711357500000)": "2024-03-25T09:05:00.000Z"})
def to_iso8601(value: Annotated[int | str, Kind("a time or a whole number", (*TEXTS, "integer"))]) -> str:
    """The time that `as_time` gives, but always with three decimals. A finer time fails the record."""
    moment = read_moment(as_time.run(value))
    if moment.kind not in ("instant", "timestamp") or moment.seconds != round(moment.seconds, 3):
        raise Misfit.of_value(value, "is not a date and time in whole milliseconds; use as_time")
    return moment._replace(seconds=round(moment.seconds, 3)).text
