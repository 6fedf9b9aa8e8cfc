"""Functions on lists and objects."""

from typing import Annotated, Any

from agent.errors import Misfit
from agent.pipeline.expressions.functions.declaration import List, as_its_items, as_the_first, function
from agent.pipeline.expressions.terms import Kind
from agent.values.comparing import comparable, identity

Object = Annotated[dict[str, Any], Kind("an object", ("object",))]


@function(as_its_items, {"first([4, 5])": 4, "first([])": None})
def first(items: List) -> Any:
    """The list's first item."""
    return items[0] if items else None


@function(as_its_items, {"last([4, 5])": 5})
def last(items: List) -> Any:
    """The list's last item."""
    return items[-1] if items else None


@function(as_the_first, {"compact([1, None, 0])": [1, 0]})
def compact(items: List) -> list[Any]:
    """The list without the items that are None."""
    return [item for item in items if item is not None]


@function(as_the_first, {"unique([2, 1, 2.0])": [2, 1]})
def unique(items: List) -> list[Any]:
    """The list with only the first of equal items."""
    firsts: dict[Any, Any] = {}
    for item in items:
        firsts.setdefault(identity(item), item)
    return list(firsts.values())


@function(as_the_first, {"sorted([10, 9.5])": [9.5, 10]})
def sorted_(items: List) -> list[Any] | None:
    """The list in rising order."""
    if None in items:
        return None
    forms = list(map(comparable, items))
    if len({kind for kind, _ in forms}) > 1 or (items and isinstance(items[0], list | dict)):
        raise Misfit.without_values("only a list of numbers, of texts or of times can be sorted")
    return [items[place] for place in sorted(range(len(items)), key=forms.__getitem__)]


@function("list", {"keys(items[0])": ["qty"]}, item="text")
def keys(value: Object) -> list[str]:
    """The names in an object."""
    return list(value)
