"""An `agent` command for a shell, which has a fork do its work and so starts at once. It passes on no signal."""

import os
import socketserver
import sys
import tempfile
import threading
from contextlib import contextmanager
from pathlib import Path

from tests.forks import next_order
from tests.running import forked

_CLIENT = """#!{python} -IS
import json, os, socket, sys

link = socket.socket(socket.AF_UNIX)
link.connect(os.path.join(os.path.dirname(__file__), "socket"))
order = {{"arguments": sys.argv[1:], "cwd": os.getcwd(), "env": dict(os.environ)}}
socket.send_fds(link, [json.dumps(order).encode() + b"\\n"], [0, 1, 2])
sys.exit(int(link.recv(8)))
"""


class _Handler(socketserver.BaseRequestHandler):
    def handle(self):
        order, files = next_order(self.request)
        process = forked(order["arguments"], order["cwd"], order["env"], files)
        for file in files:
            os.close(file)
        self.request.sendall(str(process.wait()).encode())


@contextmanager
def folder_with_the_command():
    with (
        tempfile.TemporaryDirectory() as folder,
        socketserver.ThreadingUnixStreamServer(f"{folder}/socket", _Handler) as server,
    ):
        (command := Path(folder, "agent")).write_text(_CLIENT.format(python=sys.executable))
        command.chmod(0o755)
        threading.Thread(target=server.serve_forever, args=[0.05]).start()
        try:
            yield folder
        finally:
            server.shutdown()
