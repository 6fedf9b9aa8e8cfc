"""The base class for nodes, with the callback API of FAXE before its 1.0."""

import logging
from collections.abc import Callable, Mapping, Sequence
from typing import Any


class Arguments(dict[str, Any]):
    """A node's options. FAXE hands keys over as bytes, so both spellings work."""

    def __missing__(self, key: object) -> Any:
        if isinstance(key, bytes):
            return self[key.decode()]
        raise KeyError(key)

    def __contains__(self, key: object) -> bool:
        return super().__contains__(key.decode() if isinstance(key, bytes) else key)

    def get(self, key: str | bytes, default: Any = None, /) -> Any:
        return super().get(key.decode() if isinstance(key, bytes) else key, default)


class Faxe:
    """A pipeline step with state of its own. Every method is optional.

    In a unit test, `node = Double({"field": "val"})` runs `init`, and `node.emitted` collects the output.
    """

    stateless = False
    """True promises that no event affects another, which lets a cluster run the node."""

    emitted: list[Any]
    _deliver: Callable[[Any], None]

    def __new__(cls, *_args: Any, **_keywords: Any) -> "Faxe":
        node = super().__new__(cls)
        node.emitted = []  # here, so that it holds even if a subclass has a constructor of its own
        node._deliver = node.emitted.append
        return node

    def __init__(self, args: Mapping[Any, Any] | None = None) -> None:
        defaults = {text_of(option[0]): text_of(option[2]) for option in self.options() if len(option) > 2}
        given = {text_of(name): value for name, value in (args or {}).items()}
        self.init(Arguments(defaults | given))

    @staticmethod
    def options() -> Sequence[tuple[Any, ...]]:
        """`(name, type)` for each required option, `(name, type, default)` for the others."""
        return []

    def init(self, args: Any) -> None:
        """Called once, with the checked options."""

    def handle_point(self, point: dict[str, Any]) -> None:
        """Called with `{"ts": arrival in epoch milliseconds, "data": event}`."""
        self.emit(point)

    def handle_batch(self, points: list[dict[str, Any]]) -> None:
        for point in points:
            self.handle_point(point)

    def save_state(self) -> Any:
        """With `restore_state`, for a node whose state is not its plain-data attributes. Gives plain data."""
        raise NotImplementedError

    def restore_state(self, state: Any) -> None:
        """Go on from what `save_state` gave."""
        raise NotImplementedError

    def emit(self, output: Any) -> None:
        """Pass on an event, a whole point, or a list of either."""
        self._deliver(output)

    def log(self, text: object, level: str = "info") -> None:
        number = logging.getLevelNamesMapping().get(text_of(level).upper(), logging.INFO)
        logging.getLogger("agent.node").log(number, "%s: %s", type(self).__name__, text_of(text))


def text_of(value: Any) -> Any:
    """The value, with any bytes in it as text."""
    if isinstance(value, list):
        return [text_of(item) for item in value]
    return value.decode() if isinstance(value, bytes) else value
