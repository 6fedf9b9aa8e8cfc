"""The base class for nodes, with FAXE's callback API."""

import logging
from collections import deque
from collections.abc import Mapping, Sequence
from copy import deepcopy
from datetime import date
from decimal import Decimal
from typing import Any, Literal

from agent.values.times.clock import now_ms

_LOG_LEVELS = logging.getLevelNamesMapping() | {"ALERT": logging.CRITICAL}
_KEPT_BY_DEFAULT = (str, bytes, int, float, Decimal, date, list, tuple, set, dict, deque)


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


class Host:
    """What a node emits to and persists to. This base class serves a node's own unit tests."""

    def __init__(self) -> None:
        self.emitted: list[Any] = []
        self.state_at_start: Any = None
        self.persisted: Any = None

    def deliver(self, output: Any) -> None:
        self.emitted.append(output)

    def persist(self, state: Any) -> None:
        self.persisted = deepcopy(state)

    def note_error(self, text: str) -> None:
        pass


class Faxe:
    """A pipeline step with state of its own. Every method is optional.

    In a unit test, `node = Double({"field": "val"})` runs `init`, and `node.emitted` collects the output.
    """

    stateless = False
    """True promises that no event affects another, which lets a cluster run the node."""
    point_key: Literal["data", "fields"] | None = None
    """The key under which a point holds its event. By default, the agent infers it from the node's code."""
    timer_seconds: float = 1
    """How often `handle_timer` is called. `init` may set it."""

    LOG_LEVEL_DEBUG = "debug"
    LOG_LEVEL_INFO = "info"
    LOG_LEVEL_NOTICE = "notice"
    LOG_LEVEL_WARNING = "warning"
    LOG_LEVEL_ERROR = "error"
    LOG_LEVEL_CRITICAL = "critical"
    LOG_LEVEL_ALERT = "alert"
    STATE_MODE_HANDLE, STATE_MODE_EMIT, STATE_MODE_MANUAL = "handle", "emit", "manual"

    emitted: list[Any]
    _faxe_host: Host

    def __new__(cls, *_args: Any, **_keywords: Any) -> "Faxe":
        node = super().__new__(cls)
        node._faxe_host = Host()  # here, so that it holds even if a subclass has a constructor of its own
        node.emitted = node._faxe_host.emitted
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
        """Called with a point for each event."""
        self.emit(point)

    def handle_batch(self, points: Any) -> None:
        for point in points["points"] if isinstance(points, dict) else points:
            self.handle_point(point)

    def handle_timer(self) -> None:
        """Called every `timer_seconds` in a feed, while the feed is up to date with its input. It may emit."""

    def handle_end(self) -> None:
        """Called once if the input ends, to emit what the node still holds."""

    def save_state(self) -> Any:
        """Return the state as plain data. Define this and `restore_state` if the attributes are not plain data."""
        raise NotImplementedError

    def restore_state(self, state: Any) -> None:
        """Go on from what `save_state` gave."""
        raise NotImplementedError

    def state_mode(self) -> str:
        """When `persist_state` is called: after each `handle`, after each `emit`, or only by the node (`manual`)."""
        return self.STATE_MODE_MANUAL

    def format_state(self) -> Any:
        """What `persist_state` keeps."""
        own = {name: value for name, value in vars(self).items() if value is not self._faxe_host.emitted}
        return {name: value for name, value in own.items() if isinstance(value, _KEPT_BY_DEFAULT)}

    def persist_state(self, state: Any = None) -> None:
        """Keep plain data, for `get_state` to give when the node next starts."""
        self._faxe_host.persist(self.format_state() if state is None else state)

    def get_state(self) -> Any:
        """What had been persisted when the node started, or None."""
        return self._faxe_host.state_at_start

    def get_state_value(self, key: Any, default: Any = None) -> Any:
        state = self.get_state()
        return state.get(key, default) if isinstance(state, dict) else default

    def emit(self, output: Any) -> None:
        """Pass on an event, a point, a batch or a list of them."""
        self._faxe_host.deliver(output)

    def error(self, text: object) -> None:
        """Fail the current point or batch. If the node still emits something for it, the text is only logged."""
        self._faxe_host.note_error(str(text_of(text)))

    def log(self, text: object, level: str = "info") -> None:
        number = _LOG_LEVELS.get(text_of(level).upper(), logging.INFO)
        logging.getLogger("agent.node").log(number, "%s: %s", type(self).__name__, text_of(text))

    @staticmethod
    def now() -> int:
        """The time, in milliseconds since 1970."""
        return now_ms()


def text_of(value: Any) -> Any:
    """The value, with any bytes in it as text."""
    if isinstance(value, list):
        return [text_of(item) for item in value]
    return value.decode() if isinstance(value, bytes) else value
