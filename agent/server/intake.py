"""Taking a request's body in, within the limits, and sending a worker's reply out."""

import asyncio
from collections import Counter

from starlette.requests import Request
from starlette.responses import Response
from starlette.types import Receive, Scope, Send

from agent.errors import AgentError
from agent.formats.containers.compression import without_coding
from agent.runtime.workers.pool import ticket_in_hand
from agent.server.budget import MemoryBudget, too_busy
from agent.server.connection import CLIENT_LEFT, Connection
from agent.settings import Settings


class Intake:
    def __init__(self, settings: Settings) -> None:
        self.settings, self.budget = settings, MemoryBudget(settings.max_held)
        self.admitted: Counter[str | None] = Counter()
        """How many requests each queue has, those at work included."""

    def body_of(self, request: Request, queue: str | None = None, has_a_reply: bool = True) -> "_Ticket":
        """A context that receives the body, and holds a place in a queue.

        `queue` is None for the shared queue, or names a feed or a pipeline that has its own worker.
        """
        return _Ticket(self, request, queue, has_a_reply)

    def reply(self, pieces: list[bytes], media_type: str = "application/json") -> Response:
        return _Pieces(pieces, media_type, self.budget)

    def check_queue(self, queue: str | None) -> None:
        settings = self.settings
        if self.admitted[queue] >= (1 if queue else settings.workers) + settings.max_queue:
            raise too_busy(f"{settings.max_queue} waiting requests", "--max-queue")


class _Ticket:
    """A request's place in a queue, taken once the body has come. It can be withdrawn until a worker starts."""

    def __init__(self, intake: Intake, request: Request, queue: str | None, has_a_reply: bool) -> None:
        self._intake, self._request, self._queue, self._has_a_reply = intake, request, queue, has_a_reply
        self._connection: Connection = request.scope["agent.connection"]
        self._task = asyncio.current_task()
        self._withdrawn: AgentError | None = None
        self._pieces: list[bytes] = []
        self._size, self._is_admitted = 0, False

    async def __aenter__(self) -> list[bytes]:
        self._connection.withdraw = self._withdraw
        try:
            self._intake.check_queue(self._queue)
            await self._receive()
            if coding := self._request.headers.get("content-encoding"):
                await self._decode(coding)
            self._intake.check_queue(self._queue)
        except BaseException:
            self._close()
            raise
        self._intake.admitted[self._queue] += 1
        self._is_admitted = True
        ticket_in_hand.set(self)
        return self._pieces

    async def __aexit__(self, *exception: object) -> None:
        self._close()

    async def _receive(self) -> None:
        promised = int(self._request.headers.get("content-length", "").lstrip("0") or 0)
        self._check(promised)
        while True:
            message = await self._request.receive()
            if message["type"] != "http.request":
                raise AgentError("The client left before its body had come.")
            self._add(message.get("body", b""))
            if not message.get("more_body"):
                break
        if self._size < promised:
            raise AgentError(
                f"The body has {self._size:,} bytes, and not the {promised:,} of its Content-Length. Send it again."
            )

    async def _decode(self, coding: str) -> None:
        decoded = without_coding(self._pieces, coding)
        self._pieces, self._size = [], 0
        while piece := await asyncio.to_thread(next, decoded, b""):
            self._add(piece)

    def _check(self, size: int) -> None:
        self._intake.settings.setup.limits.check("max_body", size, "The body")
        self._intake.budget.check_body(self._connection, size)

    def _add(self, piece: bytes) -> None:
        self._size += len(piece)
        self._check(self._size)
        self._pieces.append(piece)
        self._intake.budget.bodies.set(self._connection, self._size)

    def has_room(self) -> bool:
        return not self._has_a_reply or self._intake.budget.allows_work(self._connection)

    async def wait_for_room(self) -> None:
        if self._has_a_reply:
            await self._intake.budget.wait_for_readers(self._connection)

    def start_work(self) -> None:
        self._connection.withdraw = None

    def wait_again(self) -> None:
        if self._connection.transport.is_closing():
            raise AgentError(CLIENT_LEFT)
        self._connection.withdraw = self._withdraw

    def _withdraw(self, why: AgentError) -> None:
        assert self._task
        self._connection.withdraw, self._withdrawn = None, why
        self._task.cancel()

    def _close(self) -> None:
        ticket_in_hand.set(None)
        self._connection.withdraw = None
        self._pieces.clear()  # an error's traceback would keep them
        self._intake.budget.bodies.set(self._connection, 0)
        if self._is_admitted:
            self._intake.admitted[self._queue] -= 1
        if self._withdrawn and self._task:
            self._task.uncancel()
            raise self._withdrawn from None


class _Pieces(Response):
    """A reply that is sent as it came from the worker, with no copy made to join it."""

    def __init__(self, pieces: list[bytes], media_type: str, budget: MemoryBudget) -> None:
        self._pieces, self._size, self._budget = pieces[::-1], sum(map(len, pieces)), budget
        self.status_code, self.background = 200, None
        self.raw_headers = [(b"content-type", media_type.encode()), (b"content-length", b"%d" % self._size)]
        pieces.clear()

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        connection, held = scope["agent.connection"], self._budget.replies
        try:
            held.set(connection, self._size)
            await send(
                {"type": "http.response.start", "status": self.status_code, "headers": self.raw_headers}
            )
            while self._pieces and not connection.transport.is_closing():
                piece = self._pieces.pop()
                await send({"type": "http.response.body", "body": piece, "more_body": bool(self._pieces)})
                self._size -= len(piece)
                held.set(connection, self._size)
        finally:
            held.set(connection, 0)
