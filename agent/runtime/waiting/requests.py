"""What the server asks of an engine in a replay, and what it hears back."""

from msgspec import Struct

from agent.runtime.waiting.table import Selection


class Replay(Struct, tag=True):
    """Asks an engine to replay the first of these failures."""

    selection: Selection
    is_forced: bool = False


class Replayed(Struct):
    after: int = 0
    """The number of the last failure that has been dealt with."""
    is_done: bool = False
    left: dict[str, int] = {}
    """How many failures stay as they are, by the reason."""
