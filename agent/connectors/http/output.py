"""Events posted to a URL: as JSON lines, as an array, or each by itself."""

from collections.abc import Iterator

from agent.connectors.http.endpoint import Endpoint
from agent.connectors.http.posting import Posting
from agent.connectors.targets import Target, shown_target
from agent.errors import Misfit
from agent.schema.cells import Refused
from agent.values import jsontext
from agent.values.columns import Events, writable

LINES, JSON = "application/x-ndjson", "application/json"


class HttpOutput(Posting):
    def __init__(self, target: Target) -> None:
        super().__init__(Endpoint(target.name, shown_target(target.name), target.headers))
        self._body = target.body or "lines"
        if self._body == "each":
            self.most_items = 1

    def write(self, events: Events) -> Refused:
        self.written += map(jsontext.encode, writable(events))
        return {}

    def post(self, items: list[bytes]) -> Iterator[tuple[int, Misfit | None]]:
        if self._body == "lines":
            self.endpoint.post(b"\n".join([*items, b""]), LINES)
        else:
            self.endpoint.post(items[0] if self._body == "each" else b"[%s]" % b",".join(items), JSON)
        return ((at, None) for at in range(len(items)))
