"""The server's handles on a template process and on one worker."""

import asyncio
import mmap
import os
import signal
import socket
import tempfile
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from typing import IO, cast

from agent.plugins.registry import Inventory
from agent.runtime.workers import wire
from agent.runtime.workers.launch import Launched
from agent.runtime.workers.messages import Answer, Job, Loaded, Problem, Started

# How many timeouts a job may take while it makes progress, or in an activity that is allowed to be slow.
_SLOW_TIMEOUTS = 10


@dataclass
class Reply:
    message: Answer
    pieces: list[bytes]


class Gone(Exception):
    """The process at the other end has ended."""


class _Link(asyncio.Protocol):
    """One end of a socket pair, with at most one reply awaited."""

    def __init__(self) -> None:
        self.alive = True
        self.on_loss: Callable[[], None] = lambda: None
        self.reply: asyncio.Future[Reply] = asyncio.get_running_loop().create_future()
        self._pieces: list[bytes] = []
        self._partial = b""
        self._data_left = 0

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        self.transport = cast(asyncio.Transport, transport)

    def data_received(self, data: bytes) -> None:
        data, position, kept = self._partial + data, 0, []
        while position < len(data):
            if self._data_left:
                kept.append(data[position : position + self._data_left])
                position += len(kept[-1])
                self._data_left -= len(kept[-1])
                continue
            start = position + wire.FRAME.size
            if start > len(data):
                break
            is_message, length = wire.FRAME.unpack_from(data, position)
            if not is_message:
                position, self._data_left = start, length
            elif start + length > len(data):
                break
            else:
                answer = wire.unpack_answer(data[start : start + length])
                self.reply.set_result(Reply(answer, [*self._pieces, b"".join(kept)]))
                position, self._pieces, kept = start + length, [], []
        if kept:
            self._pieces.append(b"".join(kept))
        self._partial = data[position:]

    def connection_lost(self, error: Exception | None) -> None:
        self.alive, self._pieces = False, []
        if not self.reply.done():
            self.reply.set_exception(Gone())
        self.on_loss()


async def _connect(ours: socket.socket) -> _Link:
    return (await asyncio.get_running_loop().create_connection(_Link, sock=ours))[1]


def _scratch_file() -> IO[bytes]:
    """A file in memory where the system allows, so that the agent runs on a read-only root."""
    in_memory = getattr(os, "memfd_create", None)
    return os.fdopen(in_memory("agent"), "w+b") if in_memory else tempfile.TemporaryFile()


class Template:
    """The process from which workers are forked."""

    def __init__(self, launched: Launched) -> None:
        self._launched, self._control = launched, launched.control
        self.inventory = Inventory()

    @property
    def alive(self) -> bool:
        return self._launched.process.poll() is None

    async def ready(self, timeout: float) -> None:
        link = await _connect(self._control.dup())
        try:
            message = (await asyncio.wait_for(link.reply, timeout)).message
        except (Gone, TimeoutError):
            detail = "A plug-in hung or ended the process while it was imported."
            message = Problem(500, [detail])
        link.transport.close()
        if isinstance(message, Problem):
            self.stop()
            raise message.refusal()
        self.inventory = cast(Loaded, message).inventory

    def preload(self, pipeline: bytes) -> None:
        with _scratch_file() as file, suppress(OSError):
            file.write(pipeline)
            file.flush()
            socket.send_fds(self._control, [wire.PRELOAD], [file.fileno()])

    async def fork(self, timeout: float) -> "Worker":
        ours, theirs = socket.socketpair()
        for end in (ours, theirs):  # room for a whole batch, so that neither side wakes the other in between
            end.setsockopt(socket.SOL_SOCKET, socket.SO_SNDBUF, 1 << 20)
        link = await _connect(ours)
        with theirs, _scratch_file() as file, suppress(OSError):  # the link then closes, which says the same
            file.truncate(wire.ACTIVITY_BYTES)
            activity = mmap.mmap(file.fileno(), wire.ACTIVITY_BYTES)
            socket.send_fds(self._control, [wire.FORK], [theirs.fileno(), file.fileno()])
        try:
            started = cast(Started, (await asyncio.wait_for(link.reply, timeout)).message)
            return Worker(self, link, activity, started.pid)
        except (Gone, TimeoutError):
            link.transport.close()
            self.stop()
            raise Gone from None

    def stop(self) -> None:
        self._launched.stop()


@dataclass
class Worker:
    template: Template
    link: _Link
    _activity: mmap.mmap
    pid: int
    timed_out: bool = False

    @property
    def activity(self) -> str:
        return self._activity[:].partition(b"\0")[0].decode(errors="ignore")

    @property
    def began(self) -> bool:
        return bool(self._activity[wire.BEGUN])

    async def ask(self, job: Job, body: list[bytes], timeout: float, slow_in: str | None = None) -> Reply:
        """Send a job, and wait for its reply.

        The timeout starts again after each batch of a request, and for as long as the activity is `slow_in`.
        """
        loop = asyncio.get_running_loop()
        self.link.reply, self._activity[wire.BEGUN] = loop.create_future(), 0
        self.link.transport.writelines(wire.frames_of(job, body))
        self._alarm = loop.call_later(
            timeout, self._time_out, timeout, slow_in, (_SLOW_TIMEOUTS - 1) * timeout
        )
        try:
            return await self.link.reply
        except asyncio.CancelledError:
            self.stop()  # or its reply would reach the next request
            raise
        finally:
            self._alarm.cancel()
            self.link.reply = loop.create_future()
            self.link.reply.cancel()  # and so let go of the reply's bytes

    def _time_out(self, timeout: float, slow_in: str | None, seconds_left: float) -> None:
        [progress] = wire.PROGRESS.unpack_from(self._activity, wire.PROGRESS_AT)
        wait = min(
            seconds_left, timeout if self.activity == slow_in else progress + timeout - time.monotonic()
        )
        if wait > 0:
            loop = asyncio.get_running_loop()
            self._alarm = loop.call_later(wait, self._time_out, timeout, slow_in, seconds_left - wait)
        else:
            self.timed_out = True
            self._kill()

    def stop(self) -> None:
        """End the worker on purpose, which does not count as a loss."""
        self.link.on_loss = lambda: None
        self._kill()

    def _kill(self) -> None:
        if self.link.alive:
            self.link.alive = False
            with suppress(ProcessLookupError):
                os.kill(self.pid, signal.SIGKILL)
            self.link.transport.abort()
