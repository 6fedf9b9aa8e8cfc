"""A client's connection, which is cut if the client sends or reads too slowly."""

import asyncio
import socket
from collections.abc import Callable, Sized
from contextlib import suppress
from typing import Any

from uvicorn.protocols.http.flow_control import FlowControl
from uvicorn.protocols.http.httptools_impl import STATUS_LINE, RequestResponseCycle

from agent.errors import AgentError, Refusal
from agent.server.gate import problem_reply
from agent.server.pace import SLOWEST, Pace
from agent.server.protocol import WithoutUpgrades

CLIENT_LEFT = "The client left before its request was run."

_LARGEST_HEAD = 128 << 10  # bytes
_TOO_LARGE = f"The request's header is too large. The limit is {_LARGEST_HEAD >> 10} KiB."
_TOO_SLOW = (
    "The request came too slowly. Its header may take --timeout, "
    f"and its body must keep to {SLOWEST >> 10} KiB a second. Send it again."
)


class _OneRequestAtATime(FlowControl):
    """Nothing more is read while requests that were sent ahead still wait, or they would pile up."""

    def __init__(self, transport: asyncio.Transport, sent_ahead: Sized) -> None:
        super().__init__(transport)
        self._sent_ahead = sent_ahead

    def resume_reading(self) -> None:
        if self.read_paused and not self._sent_ahead:
            super().resume_reading()


class Connection(WithoutUpgrades):
    def __init__(self, *arguments: Any, timeout: float, **named: Any) -> None:
        super().__init__(*arguments, **named)
        self._timeout = timeout
        self._receiving: Pace | None = Pace(timeout)
        self._sending: Pace | None = None
        self._unsent = 0
        self._overtaken: list[RequestResponseCycle] = []
        """Unanswered requests that another has followed. Uvicorn tells only the newest that its client has gone."""
        self._is_in_body = False
        self._head_bytes = 0  # since the last byte of a body, so that trailers count too
        self.withdraw: Callable[[AgentError], None] | None = None
        """Ends the current request with an error. It is None once a worker has the request."""

    def connection_made(self, transport: Any) -> None:
        super().connection_made(transport)
        self.flow = _OneRequestAtATime(transport, self.pipeline)

    def data_received(self, data: bytes) -> None:
        self._receiving = self._receiving or Pace(self._timeout)
        self._head_bytes += len(data)
        super().data_received(data)
        if self._head_bytes > _LARGEST_HEAD:
            self._refuse(Refusal(431, _TOO_LARGE))

    def on_message_begin(self) -> None:
        super().on_message_begin()
        self._receiving = self._receiving or Pace(self._timeout)
        self.scope["agent.connection"] = self  # type: ignore[typeddict-unknown-key]

    def on_headers_complete(self) -> None:
        if self._is_answering:
            self._overtaken = [each for each in (*self._overtaken, self.cycle) if not each.response_complete]
        super().on_headers_complete()
        self._receiving, self._is_in_body, self._head_bytes = Pace(self._timeout), True, 0

    def on_body(self, body: bytes) -> None:
        super().on_body(body)
        self._head_bytes = 0
        if self._receiving:
            self._receiving.moved(len(body))

    def on_message_complete(self) -> None:
        super().on_message_complete()
        self._is_in_body, self._head_bytes = False, 0
        # After an early refusal, the wait for the next header has begun.
        self._receiving = None if self._is_answering else Pace(self._timeout)
        self.flow.resume_reading()  # or we would not learn that the client has gone

    def on_response_complete(self) -> None:
        super().on_response_complete()
        self._sending = None

    def pause_writing(self) -> None:
        super().pause_writing()
        self._sending = self._sending or Pace(self._timeout)
        self._count_sent()

    def resume_writing(self) -> None:
        super().resume_writing()
        self._count_sent()

    def _count_sent(self) -> None:
        before, self._unsent = self._unsent, self.transport.get_write_buffer_size()
        if self._sending and self._unsent < before:
            self._sending.moved(before - self._unsent)

    def connection_lost(self, error: Exception | None) -> None:
        super().connection_lost(error)
        for cycle in self._overtaken:
            cycle.disconnected = True
        if self.withdraw:
            self.withdraw(AgentError(CLIENT_LEFT))

    def send_400_response(self, message: str) -> None:
        self._refuse(AgentError("The request is not valid HTTP."))

    @property
    def lag(self) -> float:
        return max((pace.lag for pace in (self._receiving, self._sending) if pace), default=0)

    def check_pace(self) -> None:
        self._count_sent()
        self._sending = (self._sending or Pace(self._timeout)) if self._unsent else None
        if self._receiving and (self.pipeline or (self._is_answering and not self._is_in_body)):
            self._receiving = Pace(self._timeout)  # it is the client that waits
        if self.lag > self._timeout:
            self.cut()

    def cut(self) -> None:
        """Close the connection: with a 408, unless the client is owed another reply."""
        if self._sending is None and self.withdraw:
            self.cycle.keep_alive, self._receiving = False, None
            self.withdraw(Refusal(408, _TOO_SLOW))
        elif self._sending is None and self._head_bytes and not self._is_in_body:
            self._refuse(Refusal(408, _TOO_SLOW))
        else:
            self.transport.abort()

    @property
    def _is_answering(self) -> bool:
        return self.cycle is not None and not self.cycle.response_complete

    def _refuse(self, error: AgentError) -> None:
        """Answer a request that never reached the application, and close the connection."""
        reply = problem_reply(error)
        headers = [b"%s: %s\r\n" % header for header in (*reply.raw_headers, (b"connection", b"close"))]
        if not self.transport.is_closing():
            self.transport.write(b"".join([STATUS_LINE[reply.status_code], *headers, b"\r\n", reply.body]))
        self.transport.close()


def show_progress_of_replies(listener: socket.socket) -> None:
    """Left to itself, the kernel takes megabytes at a time, and a steady reader seems to stall in between."""
    option = getattr(socket, "TCP_NOTSENT_LOWAT", 25)  # Linux's number, for which some builds lack the name
    with suppress(OSError):
        listener.setsockopt(socket.IPPROTO_TCP, option, SLOWEST)


async def keep_checking(connections: set[Any], timeout: float) -> None:
    """Checking every connection now and then costs far less than a timer for each request."""
    while True:
        await asyncio.sleep(min(1, timeout / 4))
        for connection in list(connections):
            connection.check_pace()
