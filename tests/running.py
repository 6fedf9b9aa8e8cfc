"""The real `agent` process."""

import json
import os
import re
import subprocess
import sys
import time
from contextlib import contextmanager
from pathlib import Path

import httpx

COMMAND = str(Path(sys.executable).with_name("agent"))


def environment(extra=None):
    return {name: value for name, value in os.environ.items() if not name.startswith("AGENT_")} | (
        extra or {}
    )


def command(*arguments, cwd=None, stdin=b"", env=None):
    done = subprocess.run(
        [COMMAND, *map(str, arguments)],
        input=stdin,
        capture_output=True,
        cwd=cwd,
        env=environment(env),
        timeout=120,
    )
    done.stdout, done.stderr = done.stdout.decode(), done.stderr.decode()
    assert "Traceback" not in done.stderr, done.stderr
    return done


@contextmanager
def in_background(*arguments, cwd):
    """A command that does not end by itself."""
    line = [COMMAND, *map(str, arguments)]
    with subprocess.Popen(
        line, cwd=cwd, env=environment(), stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True
    ) as process:
        try:
            yield process
        finally:
            process.kill()


def lines_in(file):
    """The JSON lines that have been written whole."""
    return [json.loads(line) for line in file.read_bytes().split(b"\n")[:-1]] if file.exists() else []


def eventually(check, seconds=20):
    deadline = time.monotonic() + seconds
    while not (found := check()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.03)
    return found


class RunningAgent:
    def __init__(self, folder, *arguments, env=None):
        self.folder, self._log = folder, folder / f"agent-{time.monotonic_ns()}.log"
        with self._log.open("wb") as log:
            line = [COMMAND, "--port", "0", "--workers", "2", *map(str, arguments)]
            self.process = subprocess.Popen(line, cwd=folder, stdout=log, stderr=log, env=environment(env))
        eventually(lambda: "Listening on" in self.log or self.process.poll() is not None)
        assert self.process.poll() is None, self.log
        self.url = "http://127.0.0.1:" + re.search(r"Listening on http://[\d.]+:(\d+)", self.log)[1]
        self.http = httpx.Client(base_url=self.url, timeout=60, trust_env=False)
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
