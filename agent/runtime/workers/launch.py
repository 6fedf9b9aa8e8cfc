"""Starting a template process. This module imports little, so that the process can load while the server does."""

import os
import socket
import subprocess
import sys
from typing import NamedTuple

import msgspec

from agent.settings import Setup


class Launched(NamedTuple):
    process: "subprocess.Popen[bytes]"
    control: socket.socket

    def stop(self) -> None:
        self.process.kill()
        self.process.wait()
        self.control.close()  # last, or it would complain of the broken link


def launch(setup: Setup) -> Launched:
    ours, theirs = socket.socketpair()
    with theirs:
        arguments = [str(theirs.fileno()), str(os.getpid()), msgspec.json.encode(setup).decode()]
        process = subprocess.Popen(
            [sys.executable, "-P", "-m", "agent.runtime.workers.template", *arguments],
            pass_fds=[theirs.fileno()],
            stdin=subprocess.DEVNULL,
            stdout=sys.stderr,
            env={name: value for name, value in os.environ.items() if name != "AGENT_TOKEN"},
        )
    return Launched(process, ours)
