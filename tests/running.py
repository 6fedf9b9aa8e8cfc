"""The real `agent` process."""

import io
import json
import os
import re
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from functools import cache
from itertools import cycle
from pathlib import Path

import httpx

from tests.forks import Fork, Template

COMMAND = str(Path(sys.executable).with_name("agent"))


def environment(extra=None):
    """A PYTHONPATH in `extra` comes before ours, which may be what leads to this checkout."""
    env = {name: value for name, value in os.environ.items() if not name.startswith("AGENT_")}
    env.pop("PYTEST_CURRENT_TEST", None)
    paths = [each["PYTHONPATH"] for each in (extra or {}, env) if "PYTHONPATH" in each]
    return env | (extra or {}) | ({"PYTHONPATH": os.pathsep.join(paths)} if paths else {})


@cache
def _templates(variables):
    """Two take turns, so that a run does not hash texts as the one before it did."""
    return cycle([Template(dict(variables)) for _ in range(2)])


def forked(arguments, cwd, env, files):
    template = next(_templates(frozenset(environment().items())))
    return Fork(template, [COMMAND, *map(str, arguments)], cwd, files, env or {})


def _started(arguments, cwd, env, streams):
    """A fork, unless `env` has a variable that Python reads at its start, or that workers must not inherit."""
    if not (env and env.keys() & {"PYTHONPATH", "AGENT_TOKEN"}):
        return forked(arguments, cwd, env, [each.fileno() for each in streams])
    stdin, stdout, stderr = streams
    line = [COMMAND, *map(str, arguments)]
    return subprocess.Popen(line, cwd=cwd, env=environment(env), stdin=stdin, stdout=stdout, stderr=stderr)


def _pipe():
    return [os.fdopen(end, mode) for end, mode in zip(os.pipe(), ("rb", "wb"), strict=True)]


def _send(pipe, data):
    with suppress(BrokenPipeError), pipe:
        pipe.write(data)


def _text_from(pipe):
    with pipe:
        return pipe.read().decode()


def command(*arguments, cwd=None, stdin=b"", env=None):
    (their_in, our_in), (our_out, their_out), (our_err, their_err) = _pipe(), _pipe(), _pipe()
    with their_in, their_out, their_err:
        process = _started(arguments, cwd, env, [their_in, their_out, their_err])
    with ThreadPoolExecutor(3) as threads:
        threads.submit(_send, our_in, stdin)
        texts = threads.map(_text_from, [our_out, our_err], timeout=120)
        try:
            stdout, stderr = texts
            done = subprocess.CompletedProcess(process.args, process.wait(120), stdout, stderr)
        finally:
            process.kill()
    assert "Traceback" not in done.stderr, done.stderr
    return done


@contextmanager
def in_background(*arguments, cwd):
    """A command that does not end by itself."""
    (our_out, their_out), (our_err, their_err) = _pipe(), _pipe()
    with Path(os.devnull).open("rb") as nothing, their_out, their_err:
        process = _started(arguments, cwd, None, [nothing, their_out, their_err])
    with io.TextIOWrapper(our_out) as process.stdout, io.TextIOWrapper(our_err) as process.stderr:
        try:
            yield process
        finally:
            process.kill()
            process.wait()


def lines_in(file):
    """The JSON lines that have been written whole."""
    return [json.loads(line) for line in file.read_bytes().split(b"\n")[:-1]] if file.exists() else []


def eventually(check, seconds=20, pause=0.03):
    deadline = time.monotonic() + seconds
    while not (found := check()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(pause)
    return found


class RunningAgent:
    def __init__(self, folder, *arguments, env=None):
        self.folder, self._log = folder, folder / f"agent-{time.monotonic_ns()}.log"
        with Path(os.devnull).open("rb") as nothing, self._log.open("wb") as log:
            self.process = _started(
                ["--port", 0, "--workers", 2, *arguments], folder, env, [nothing, log, log]
            )
        eventually(lambda: "Listening on" in self.log or self.process.poll() is not None)
        assert self.process.poll() is None, self.log
        self.url = "http://127.0.0.1:" + re.search(r"Listening on http://[\d.]+:(\d+)", self.log)[1]
        self.http = httpx.Client(base_url=self.url, timeout=60, trust_env=False, verify=False)
        self.get, self.post, self.put, self.delete = (
            self.http.get,
            self.http.post,
            self.http.put,
            self.http.delete,
        )

    @property
    def log(self):
        return self._log.read_text()

    def enrich(self, pipeline, events):
        return self.post("/enrich", json={"pipeline": pipeline, "events": events})

    def save(self, name, text):
        reply = self.put(f"/pipelines/{name}", **{"content" if isinstance(text, str) else "json": text})
        assert reply.status_code in (200, 201), reply.text

    def feed(self, name="f"):
        return next(each for each in self.get("/status").json()["feeds"] if each["name"] == name)

    def wait_for(self, count, name="f"):
        """Until the feed has received so many records."""
        try:
            eventually(lambda: self.feed(name)["counts"]["received"] >= count, 60)
        except AssertionError:
            raise AssertionError(f"{self.feed(name)}\n{self.log[-2000:]}") from None

    def stop(self):
        self.process.terminate()
        assert self.process.wait(40) == 0, self.log

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.http.close()
        self.process.kill()
        self.process.wait()
