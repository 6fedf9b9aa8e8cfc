"""Taking a request's body in, within the limits, and sending a worker's reply out."""

import asyncio
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager

from starlette.requests import Request
from starlette.responses import Response
from starlette.types import Receive, Scope, Send

from agent.errors import AgentError, Refusal
from agent.settings import Settings


class Intake:
    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self.admitted: Counter[str | None] = Counter()

    @contextmanager
    def place(self, own: str | None = None) -> Iterator[None]:
        """A place in the shared queue, or in that of a pipeline with its own worker.

        It is taken before the body is read, which also bounds memory.
        """
        if self.admitted[own] >= (1 if own else self._settings.workers) + self._settings.max_queue:
            detail = (
                f"The limit is {self._settings.max_queue} waiting requests; --max-queue sets it. Try again."
            )
            raise Refusal(503, "The agent is busy", detail)
        self.admitted[own] += 1
        try:
            yield
        finally:
            self.admitted[own] -= 1

    async def body(self, request: Request) -> list[bytes]:
        limits = self._settings.setup.limits
        promised = int(request.headers.get("content-length", 0))
        limits.check("max_body", promised, "The body")
        pieces, size, more = [], 0, True
        try:
            async with asyncio.timeout(self._settings.timeout) as deadline:
                while more:
                    message = await request.receive()
                    if message["type"] != "http.request":
                        raise AgentError("The client left before its body had come.")
                    pieces.append(message.get("body", b""))
                    size, more = size + len(pieces[-1]), message.get("more_body", False)
                    limits.check("max_body", size, "The body")
                    if more:
                        deadline.reschedule(asyncio.get_running_loop().time() + self._settings.timeout)
        except TimeoutError:
            detail = "No more of the body came within --timeout. Send it again."
            raise Refusal(408, "The body stopped coming", detail) from None
        if size < promised:
            raise AgentError(
                f"The body has {size:,} bytes, and not the {promised:,} of its Content-Length. Send it again."
            )
        return pieces


class Pieces(Response):
    """A reply that is sent as it came from the worker, with no copy made to join it."""

    def __init__(self, pieces: list[bytes], media_type: str = "application/json") -> None:
        self._pieces, self.status_code, self.background = pieces[::-1], 200, None
        self.raw_headers = [
            (b"content-type", media_type.encode()),
            (b"content-length", b"%d" % sum(map(len, pieces))),
        ]
        pieces.clear()

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        await send({"type": "http.response.start", "status": self.status_code, "headers": self.raw_headers})
        while self._pieces:
            await send(
                {"type": "http.response.body", "body": self._pieces.pop(), "more_body": bool(self._pieces)}
            )
