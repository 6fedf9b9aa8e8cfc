"""Starting the agent and its peer, and reading what their process trees have used."""

import json
import os
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from http.client import HTTPConnection
from pathlib import Path

import psutil

from tests.services import free_port

ROOT = Path(__file__).resolve().parent.parent
AGENT = str(Path(sys.executable).with_name("agent"))
MB = 1e6
_PEERS = ("dlt[postgres,parquet]", "tenzir", "bytewax", "msgspec")


class Server:
    def __init__(self, process: subprocess.Popen[bytes], port: int) -> None:
        self.process, self.port = psutil.Process(process.pid), port

    def connect(self) -> HTTPConnection:
        return HTTPConnection("127.0.0.1", self.port, timeout=120)

    def ask(self, method: str, path: str, body: bytes | None = None) -> bytes:
        connection = self.connect()
        try:
            connection.request(method, path, body, {"Content-Type": "text/plain"})
            reply = connection.getresponse()
            data = reply.read()
        finally:
            connection.close()
        if reply.status >= 300:
            raise RuntimeError(f"{method} {path}: {reply.status} {data[:300]!r}")
        return data

    def tree(self) -> list[psutil.Process]:
        return [self.process, *self.process.children(recursive=True)]

    def cpu_seconds(self) -> float:
        return sum(sum(process.cpu_times()[:2]) for process in self.tree())

    def memory(self) -> int:
        """Resident bytes, summed. Pages that workers share are counted once for each."""
        total = 0
        for process in self.tree():
            with suppress(psutil.NoSuchProcess):
                total += process.memory_info().rss
        return total


@contextmanager
def _running(line: list[str], port: int, folder: Path) -> Iterator[Server]:
    with (
        (folder / f"{port}.log").open("wb") as log,
        subprocess.Popen(line, cwd=folder, stdout=log, stderr=log) as process,
    ):
        server, deadline = Server(process, port), time.monotonic() + 60
        try:
            while True:
                try:
                    server.ask("GET", "/health")
                    break
                except (OSError, RuntimeError):
                    if time.monotonic() > deadline or process.poll() is not None:
                        raise RuntimeError(f"{line[0]} did not start: {Path(log.name).read_text()}") from None
                    time.sleep(0.01)
            yield server
        finally:
            process.terminate()


@contextmanager
def agent(folder: Path, *options: str) -> Iterator[Server]:
    port = free_port()
    line = [AGENT, "--port", str(port), "--state", f"state-{port}", "--path", str(ROOT / "extra_plugins")]
    with _running([*line, *options], port, folder) as server:
        yield server


@contextmanager
def node_red(folder: Path, installed: Path) -> Iterator[Server]:
    """The same work in function nodes, with the editor and telemetry off."""
    program = installed / "node_modules/node-red/red.js"
    if not program.exists():
        subprocess.run(["npm", "install", "--silent", "--prefix", str(installed), "node-red@4"], check=True)
    port, flow = (
        free_port(),
        [{"id": "flow", "type": "tab"}, {"id": "out", "z": "flow", "type": "http response"}],
    )
    shared = (ROOT / "benchmarks/node_red.js").read_text()
    for name, method, path in (
        ("health", "get", "/health"),
        ("position", "post", "/enrich/position"),
        ("access", "post", "/enrich/access"),
    ):
        code = "return msg;" if name == "health" else f"{shared}\nreturn enrich(msg, {name});"
        flow += [
            {
                "id": f"{name}-in",
                "z": "flow",
                "type": "http in",
                "method": method,
                "url": path,
                "wires": [[name]],
            },
            {"id": name, "z": "flow", "type": "function", "func": code, "outputs": 1, "wires": [["out"]]},
        ]
    settings = {
        "uiHost": "127.0.0.1",
        "uiPort": port,
        "httpAdminRoot": False,
        "telemetry": {"enabled": False, "updateNotification": False},
        "logging": {"console": {"level": "warn"}},
    }
    (folder / "flow.json").write_text(json.dumps(flow))
    (folder / "settings.js").write_text(f"module.exports = {json.dumps(settings)};")
    line = [
        "node",
        os.fspath(program),
        "--userDir",
        str(folder),
        "--settings",
        str(folder / "settings.js"),
        str(folder / "flow.json"),
    ]
    with _running(line, port, folder) as server:
        yield server


def python_with_peers(environment: Path) -> Path:
    """The Python of the peers' own virtual environment, which is made if it is not there."""
    if not (python := environment / "bin/python").exists():
        subprocess.run([sys.executable, "-m", "venv", environment], check=True)
        subprocess.run([python, "-m", "pip", "install", "-q", *_PEERS], check=True)
    os.environ["RUNTIME__DLTHUB_TELEMETRY"] = "false"
    return python
