"""An HTTP server that keeps what it is sent, and answers as a test tells it to."""

import json
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import NamedTuple

import pytest


class Request(NamedTuple):
    path: str
    headers: dict
    body: bytes
    time: float

    @property
    def lines(self):
        return [json.loads(line) for line in self.body.splitlines()]


class Answer(NamedTuple):
    status: int = 200
    text: str = ""
    headers: dict = {}


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = self.rfile.read(int(self.headers["Content-Length"]))
        request = Request(
            self.path, {name.lower(): value for name, value in self.headers.items()}, body, time.monotonic()
        )
        answer = self.server.answer(request)
        self.server.requests.append((request, answer.status))
        self.send_response(answer.status)
        for name, value in (answer.headers | {"Content-Length": len(answer.text.encode())}).items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(answer.text.encode())

    def log_message(self, *_):
        pass


class Listener(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.host, self.requests, self.answer = f"127.0.0.1:{self.server_port}", [], lambda request: Answer()
        self.url = f"http://{self.host}"

    def answer_first(self, *answers):
        waiting = list(answers)
        self.answer = lambda request: waiting.pop(0) if waiting else Answer()

    @property
    def events(self):
        return [line for request, status in self.requests if status == 200 for line in request.lines]


@pytest.fixture
def listener():
    with Listener() as server:
        threading.Thread(target=server.serve_forever, args=[0.02]).start()
        yield server
        server.shutdown()
