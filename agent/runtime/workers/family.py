"""Ending a process with its parent, and whatever it has started with it."""

import ctypes
import os
import signal
import subprocess
import sys
import threading
import time
from functools import partial

_PR_SET_PDEATHSIG = 1
# It waits for the end of a pipe that only we hold, so it acts however we end. `0` is its process group.
_GUARD = "exec 3<&0; (read _ <&3; kill -s KILL 0) &"


def die_with(parent: int) -> None:
    if sys.platform == "linux":  # the kernel's way works even while a pattern holds the interpreter
        ctypes.CDLL(None).prctl(_PR_SET_PDEATHSIG, signal.SIGKILL)
    else:
        threading.Thread(target=_watch, args=[parent], daemon=True).start()
    if os.getppid() != parent:
        os._exit(0)


def _watch(parent: int) -> None:
    while os.getppid() == parent:
        time.sleep(0.5)
    os._exit(0)


def take_subprocesses_along() -> None:
    """Start a process group that is killed when this process ends."""
    os.setsid()
    theirs, ours = os.pipe()
    subprocess.run(
        ["/bin/sh", "-c", _GUARD], stdin=theirs, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL
    )
    os.close(theirs)
    keep_from_forks(ours)


def keep_from_forks(descriptor: int) -> None:
    os.set_inheritable(descriptor, False)
    os.register_at_fork(after_in_child=partial(_cut_off, descriptor))


def _cut_off(descriptor: int) -> None:
    nothing = os.open(os.devnull, os.O_RDWR)
    os.dup2(nothing, descriptor, inheritable=False)
    os.close(nothing)
