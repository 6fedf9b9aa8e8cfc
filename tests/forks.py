"""Real `agent` processes that start at once: each is forked from a template that has imported the modules.

Importing is most of what a short command costs, and the tests run a thousand.
"""

import atexit
import gc
import importlib
import json
import os
import signal
import socket
import subprocess
import sys
import threading
import time
from pathlib import Path
from types import SimpleNamespace

# Nothing that starts a thread when it is imported, as pyarrow does: a fork would lack it.
_IMPORTED = """
agent.cli.enriching.command agent.cli.scrutinize agent.cli.export agent.cli.drift agent.cli.checking.testing
agent.runtime.workers.template agent.server.run agent.server.listening agent.runtime.service
agent.runtime.feeds.inworker agent.server.app agent.server.connection httpx psycopg uvicorn uvloop
"""
_SAMPLE = b"item,price,sold,seen\npump,1.5,2024-03-01,1 Mai 2024\nvalve,12,2024-03-02,2 Mai 2024\n"


class Template:
    def __init__(self, env):
        self._lock, (self._control, theirs) = threading.Lock(), socket.socketpair()
        with theirs:
            self._process = subprocess.Popen(
                [sys.executable, "-P", __file__, str(theirs.fileno())],
                pass_fds=[theirs.fileno()],
                stdin=subprocess.PIPE,  # Python asks at its start whether these are terminals, or can seek
                stdout=subprocess.PIPE,
                stderr=subprocess.STDOUT,
                env=env,
            )
        atexit.register(self._close)

    def ask(self, order, files=()):
        with self._lock:
            socket.send_fds(self._control, [json.dumps(order).encode() + b"\n"], files)
            answer = self._control.recv(100)
        assert answer, self._process.stdout.read().decode()
        return json.loads(answer)

    def _close(self):
        self._control.close()
        self._process.communicate()


class Fork:
    """As much of `subprocess.Popen` as the tests use. `files` are the descriptors of its three streams."""

    def __init__(self, template, line, cwd, files, env):
        self.args, self.returncode, self._template = line, None, template
        self.pid = template.ask({"line": line, "cwd": str(Path(cwd or ".").absolute()), "env": env}, files)

    def poll(self):
        if self.returncode is None:
            self.returncode = self._template.ask({"poll": self.pid})
        return self.returncode

    def wait(self, timeout=None):
        started = time.monotonic()
        while self.poll() is None:
            if timeout is not None and time.monotonic() - started > timeout:
                raise subprocess.TimeoutExpired(self.args, timeout)
            time.sleep(0.005)
        return self.returncode

    def send_signal(self, number):
        if self.poll() is None:
            os.kill(self.pid, number)

    def terminate(self):
        self.send_signal(signal.SIGTERM)

    def kill(self):
        self.send_signal(signal.SIGKILL)


def next_order(control):
    """The template ends with the tests."""
    text, files, _, _ = socket.recv_fds(control, 1 << 16, 3)
    while not text.endswith(b"\n"):
        text += control.recv(1 << 16) or sys.exit()
    return json.loads(text), files


def _exit_code(child):
    has_ended, status = os.waitpid(child, os.WNOHANG)
    return os.waitstatus_to_exitcode(status) if has_ended else None


def _take_orders(control):
    """Returns only in a fork, with its order and streams."""
    while True:
        order, files = next_order(control)
        if "poll" in order:
            answer = _exit_code(order["poll"])
        elif (answer := os.fork()) == 0:
            return order, files
        for file in files:
            os.close(file)
        control.sendall(json.dumps(answer).encode())


class _Child(Fork):
    """A fork of this very process."""

    def __init__(self, pid):
        self.args, self.returncode, self.pid = [], None, pid

    def poll(self):
        if self.returncode is None:
            self.returncode = _exit_code(self.pid)
        return self.returncode


def _fork_the_workers_template():
    """The server would start a new interpreter for its workers' template. After a reload it still does."""
    from agent.runtime.workers import launch, template

    ours, theirs = socket.socketpair()
    if (pid := os.fork()) == 0:
        ours.close()
        with theirs:
            arguments, [control] = next_order(theirs)
        os.dup2(2, 1)
        sys.argv[1:] = [str(control), *arguments]
        template.main()
        os._exit(0)
    theirs.close()

    def hand_over(line, pass_fds, **_):
        launch.subprocess = subprocess
        arguments = line[line.index(str(pass_fds[0])) + 1 :]
        with ours:
            socket.send_fds(ours, [json.dumps(arguments).encode() + b"\n"], pass_fds)
        return _Child(pid)

    launch.subprocess = SimpleNamespace(Popen=hand_over, DEVNULL=subprocess.DEVNULL)


def _become_a_command():
    gc.disable()
    for name in _IMPORTED.split():
        importlib.import_module(name)
    list(sys.modules["agent.pipeline.steps"].STEPS.values())  # each is imported when it is first asked for
    # A first report imports the built-in plug-ins, and compiles their patterns.
    sys.modules["agent"].scrutinize(_SAMPLE)
    gc.freeze()  # or each fork's first collection would copy every page
    gc.enable()
    with socket.socket(fileno=int(sys.argv[1])) as control:
        order, files = _take_orders(control)
    for number, file in enumerate(files):
        os.dup2(file, number)
        os.close(file)
    os.chdir(order["cwd"])
    os.environ.update(order["env"])
    sys.argv = order["line"]
    if sys.argv[1:3] == ["--port", "0"]:
        _fork_the_workers_template()


def _exit(code):
    """Ends as Python would, but frees no module, which in a fork copies nearly every page."""
    threading._shutdown()
    atexit._run_exitfuncs()
    for stream in (sys.stdout, sys.stderr):
        if not stream.closed:
            stream.flush()
    os._exit(code or 0)


if __name__ == "__main__":
    from agent.cli import main

    _become_a_command()
    try:
        main()
    except SystemExit as end:
        _exit(end.code)
