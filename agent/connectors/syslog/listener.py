"""Listening for syslog. Senders wait for no acknowledgement, so what has come is only in memory until it is written."""

import selectors
import socket
import sys
import threading
import time
from collections import deque
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import partial

from agent.connectors.addresses import Address
from agent.connectors.contract import IDLE_SECONDS, MOST_BYTES, MOST_MESSAGES, Input, Messages, Progress
from agent.connectors.syslog.framing import Frame, Framer
from agent.errors import AgentError

_ROOM = 32 << 20  # bytes that may wait; past it, nothing is read, and TCP senders are held up
_OVERHEAD = 150  # bytes that a waiting message takes besides its own
_MOST_CONNECTIONS = 800  # under the usual limit of 1,024 open files
_READ = 1 << 16
_UDP_BUFFER = 8 << 20
_SO_RXQ_OVFL = 40  # Linux then tells how many datagrams it has dropped
_LAST_CALL_SECONDS = 1.0


class SyslogInput(Input):
    def __init__(self, address: Address, name: str | None, is_sample: bool) -> None:
        address.check_options([])
        self._tcp, self._udp = _sockets(address)
        self._waiting: deque[Frame] = deque()
        self._size, self._taken = 0, Messages()
        self._changed = threading.Condition()
        self._stop_at: float | None = None
        self._connections: dict[socket.socket, Framer] = {}
        self._selector = selectors.DefaultSelector()
        self._selector.register(self._tcp, selectors.EVENT_READ, self._accept)
        self._selector.register(self._udp, selectors.EVENT_READ, self._read_datagrams)
        self._thread = threading.Thread(target=self._listen, daemon=True)
        self._thread.start()

    def take(self) -> Messages:
        with self._changed:
            self._changed.wait_for(lambda: self._waiting or self._stop_at, IDLE_SECONDS)
            frames, size = list[Frame](), 0
            while self._waiting and len(frames) < MOST_MESSAGES and size < MOST_BYTES:
                frames.append(self._waiting.popleft())
                size += len(frames[-1].payload) + _OVERHEAD
            self._size -= size
            self._changed.notify_all()
        faults = {place: frame.fault for place, frame in enumerate(frames) if frame.fault}
        self._taken = Messages(
            [frame.payload for frame in frames], are_records=True, faults=faults, are_syslog=True
        )
        return self._taken

    def acknowledge(self, progress: Progress | None) -> None:
        self._taken = Messages()

    @property
    def backlog(self) -> int:
        return len(self._waiting) + len(self._taken.payloads)

    def stop(self) -> Iterator[Messages]:
        self.close()
        while self._taken.payloads or self.take().payloads:
            yield self._taken
            self.acknowledge(None)

    def close(self) -> None:
        with self._changed:
            self._stop_at = self._stop_at or time.monotonic() + _LAST_CALL_SECONDS
            self._changed.notify_all()
        self._thread.join()

    def _listen(self) -> None:
        """Once it is told to stop, it still reads what the system has accepted."""
        while not self._stop_at or time.monotonic() < self._stop_at:
            with self._changed:
                self._changed.wait_for(lambda: self._size < _ROOM or self._stop_at)
            ready = self._selector.select(IDLE_SECONDS)
            for key, _ in ready:
                key.data()
            if self._stop_at and not ready:
                break
        for connection in list(self._connections):
            self._hang_up(connection, is_orderly=False)
        for each in (self._selector, self._tcp, self._udp):
            each.close()

    def _accept(self) -> None:
        try:
            connection, _ = self._tcp.accept()
        except OSError:
            time.sleep(0.01)  # no file is free, say
            return
        connection.setsockopt(socket.SOL_SOCKET, socket.SO_KEEPALIVE, 1)
        self._connections[connection] = Framer()
        self._selector.register(connection, selectors.EVENT_READ, partial(self._read_stream, connection))
        if len(self._connections) == _MOST_CONNECTIONS:
            self._selector.unregister(self._tcp)

    def _read_stream(self, connection: socket.socket) -> None:
        try:
            data = connection.recv(_READ)
        except OSError:
            return self._hang_up(connection, is_orderly=False)
        if not data:
            return self._hang_up(connection, is_orderly=True)
        return self._add(self._connections[connection].feed(data))

    def _hang_up(self, connection: socket.socket, is_orderly: bool) -> None:
        if len(self._connections) == _MOST_CONNECTIONS:
            self._selector.register(self._tcp, selectors.EVENT_READ, self._accept)
        self._add(self._connections.pop(connection).end(is_orderly))
        self._selector.unregister(connection)
        connection.close()

    def _read_datagrams(self) -> None:
        frames = []
        with suppress(OSError):
            for _ in range(100):
                data, notes, _, _ = self._udp.recvmsg(_READ, socket.CMSG_SPACE(4))
                frames.append(Frame(data))
                for _, _, dropped in notes:
                    self.lost = int.from_bytes(dropped, sys.byteorder)
        self._add(frames)

    def _add(self, frames: Iterable[Frame]) -> None:
        trimmed = [Frame(payload.rstrip(b"\r\n\0"), fault) for payload, fault in frames]
        with self._changed:
            self._waiting += trimmed
            self._size += sum(len(frame.payload) + _OVERHEAD for frame in trimmed)
            self._changed.notify_all()


def _sockets(address: Address) -> tuple[socket.socket, socket.socket]:
    host, port = address.host_and_port(514)
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    udp = socket.socket(family, socket.SOCK_DGRAM)
    try:
        if family == socket.AF_INET6:
            udp.setsockopt(socket.IPPROTO_IPV6, socket.IPV6_V6ONLY, 1)
        udp.bind((host, port))
        tcp = socket.create_server((host, port), family=family, backlog=_MOST_CONNECTIONS)
    except OSError as error:
        udp.close()
        raise AgentError(f"Cannot listen on {address}: {error.strerror}.") from None
    with suppress(OSError):
        udp.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, _UDP_BUFFER)
    if sys.platform == "linux":
        udp.setsockopt(socket.SOL_SOCKET, _SO_RXQ_OVFL, 1)
    for each in (tcp, udp):
        each.setblocking(False)
    return tcp, udp
