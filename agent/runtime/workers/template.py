"""The process that loads the plug-ins once, and is forked for each worker.

A worker that is replaced therefore starts at once, and runs the code that was loaded, whatever is on disk by then.
"""

import gc
import io
import logging
import mmap
import os
import signal
import socket
import sys
import time
from contextlib import suppress
from functools import partial

import msgspec

from agent.errors import AgentError
from agent.pipeline import Environment, Pipeline
from agent.pipeline.steps import STEPS
from agent.runtime.logs import start_logging
from agent.runtime.memory import tune_for_batches
from agent.runtime.workers import wire
from agent.runtime.workers.family import die_with, keep_from_forks, take_subprocesses_along
from agent.runtime.workers.jobs import Jobs
from agent.runtime.workers.messages import Loaded, Problem, Started
from agent.settings import Setup

_REPLY_BUFFER = 1 << 20  # so that a batch's reply wakes the server once


def main() -> None:
    control = socket.socket(fileno=int(sys.argv[1]))
    die_with(int(sys.argv[2]))
    take_subprocesses_along()
    # Only the server decides when work stops, even if a signal goes to the whole group.
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        signal.signal(number, signal.SIG_IGN)
    start_logging()
    sys.stdout = _PrintsToLog()
    replies = control.makefile("wb")
    try:
        environment = msgspec.json.decode(sys.argv[3], type=Setup).load()
    except AgentError as error:
        return wire.send_message(replies, Problem.of(error))
    wire.send_message(replies, Loaded(environment.registry.inventory()))
    signal.signal(signal.SIGCHLD, signal.SIG_IGN)  # the kernel then reaps the workers
    template = os.getpid()
    list(STEPS.values())  # imports the steps here, so that all workers share them
    gc.freeze()  # so that collecting garbage does not unshare the pages that workers inherit
    while True:
        order, files, _, _ = socket.recv_fds(control, 1, 2)
        if not order:
            return None
        if order == wire.PRELOAD:
            _preload(files[0], environment)
        elif os.fork() == 0:
            os.close(control.detach())
            try:
                die_with(template)
                _work(socket.socket(fileno=files[0]), mmap.mmap(files[1], wire.ACTIVITY_BYTES), environment)
            finally:
                os._exit(0)
        for file in files:
            os.close(file)


def _preload(file: int, environment: Environment) -> None:
    """Import the classes that a saved pipeline names."""
    with suppress(AgentError):
        Pipeline(os.pread(file, os.fstat(file).st_size, 0), environment, only_check=True)


def _work(link: socket.socket, activity: mmap.mmap, environment: Environment) -> None:
    def announce(text: str) -> None:
        data = text.encode()[: wire.PROGRESS_AT - 1] + b"\0"
        activity[: len(data)] = data

    def note_progress() -> None:
        wire.PROGRESS.pack_into(activity, wire.PROGRESS_AT, time.monotonic())

    signal.signal(signal.SIGCHLD, signal.SIG_DFL)
    take_subprocesses_along()
    keep_from_forks(link.fileno())  # a process that a plug-in forks must never take a request, or answer one
    tune_for_batches()
    environment.registry.announce = announce
    replies = os.fdopen(link.fileno(), "wb", _REPLY_BUFFER, closefd=False)
    jobs, requests = Jobs(environment, partial(wire.send_data, replies), note_progress), link.makefile("rb")
    wire.send_message(replies, Started(os.getpid()))
    while received := wire.receive(requests):
        activity[wire.BEGUN] = 1
        message = jobs.answer(*received)
        del received
        announce("")
        wire.send_message(replies, message)


class _PrintsToLog(io.TextIOBase):
    def __init__(self) -> None:
        self._line = ""

    def write(self, text: str) -> int:
        *lines, self._line = (self._line + text).split("\n")
        for line in lines:
            logging.getLogger("agent.node").info("%s", line)
        return len(text)


if __name__ == "__main__":
    main()
