"""Listening for syslog on TCP and UDP, in a thread of its own."""

import logging
import selectors
import socket
import sys
import threading
import time
from collections.abc import Iterable
from contextlib import suppress
from functools import partial

from agent.connectors.contract import IDLE_SECONDS, MOST_BYTES, MOST_MESSAGES, Messages, Receiver, Subscriber
from agent.connectors.syslog.framing import Frame, Framer, without_trailer
from agent.connectors.syslog.spool import IN_MEMORY, Spool
from agent.errors import AgentError, Unavailable
from agent.values.addresses import Address

log = logging.getLogger("agent.feed")

_STREAM = "syslog"
_GATHER_SECONDS = 0.05  # of messages that go to the spool together
_OVERHEAD = 150  # bytes that a message in memory takes besides its own
_MOST_CONNECTIONS = 800  # under the usual limit of 1,024 open files
_READ = 1 << 16
_UDP_BUFFER = 8 << 20
_SO_RXQ_OVFL = 40  # Linux then tells how many datagrams it has dropped
_QUIET_SECONDS, _LAST_CALL_SECONDS = 1.0, 2.0


class SyslogReceiver(Receiver):
    """While the spool is full nothing is read, so TCP senders are held up, and datagrams are lost."""

    def __init__(self, address: Address, subscriber: Subscriber) -> None:
        address.check_options([])
        self._spool = Spool(subscriber.spool)
        self._tcp, self._udp = _sockets(address)
        self._fresh: list[Frame] = []
        """The messages that have yet to go to the spool."""
        self._fresh_size, self._fresh_since = 0, 0.0
        self._received_until = 0
        self._spooled = threading.Event()
        self._stop_at: float | None = None
        self._connections: dict[socket.socket, Framer] = {}
        self._selector = selectors.DefaultSelector()
        self._selector.register(self._tcp, selectors.EVENT_READ, self._accept)
        self._selector.register(self._udp, selectors.EVENT_READ, self._read_datagrams)
        self._thread = threading.Thread(target=self._listen, daemon=True)
        self._thread.start()

    def receive(self) -> Messages:
        self._spooled.clear()
        if not (self._spool.waiting or self._stop_at or self._spooled.wait(IDLE_SECONDS)):
            return Messages()
        first, frames = self._spool.oldest()
        if not frames:
            return Messages()
        self._received_until = first + len(frames)
        return Messages(
            [frame.payload for frame in frames],
            [(_STREAM, number) for number in range(first, self._received_until)],
            {_STREAM: self._spool.epoch},
            are_records=True,
            faults={place: frame.fault for place, frame in enumerate(frames) if frame.fault},
            are_syslog=True,
        )

    def acknowledge(self) -> None:
        try:
            self._spool.remove_before(self._received_until)
        except Unavailable as error:  # after a restart, the feed's position passes over them
            self.problem = str(error)
        else:
            self.problem = self.problem if self._fresh else None

    @property
    def backlog(self) -> int:
        return self._spool.waiting + len(self._fresh)

    def stop(self) -> bool:
        self._stop_at = self._stop_at or time.monotonic() + _LAST_CALL_SECONDS
        self._thread.join()
        return True

    def close(self) -> None:
        self.stop()
        self._spool.close()

    def _listen(self) -> None:
        """After the order to stop, this still reads what the system has accepted."""
        while not self._stop_at or time.monotonic() < self._stop_at:
            if (self._spool.is_full or self._fresh_size >= IN_MEMORY) and not self._stop_at:
                time.sleep(_GATHER_SECONDS)
            elif not self._read() and self._stop_at:
                break
            is_much = len(self._fresh) >= MOST_MESSAGES or self._fresh_size >= MOST_BYTES
            if is_much or time.monotonic() - self._fresh_since >= _GATHER_SECONDS:
                self._spool_fresh()
        for connection in list(self._connections):
            self._hang_up(connection, is_orderly=False)
        self._spool_fresh()
        if self._fresh:
            log.error("%d messages are lost at this stop. %s", len(self._fresh), self.problem)
            self._fresh = []
        for each in (self._selector, self._tcp, self._udp):
            each.close()

    def _read(self) -> bool:
        """Serve the sockets that are ready. False if none was."""
        ready = self._selector.select(_GATHER_SECONDS if self._fresh or self._stop_at else _QUIET_SECONDS)
        for key, _ in ready:
            key.data()
        return bool(ready)

    def _spool_fresh(self) -> None:
        if not self._fresh:
            return
        try:
            self._spool.add(self._fresh)
        except Unavailable as error:
            self.problem = str(error)
            time.sleep(_GATHER_SECONDS)
            return
        self._fresh, self._fresh_size, self.problem = [], 0, None
        self._spooled.set()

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
        if not self._fresh:
            self._fresh_since = time.monotonic()
        for payload, fault in frames:
            self._fresh.append(Frame(without_trailer(payload), fault))
            self._fresh_size += len(payload) + _OVERHEAD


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
