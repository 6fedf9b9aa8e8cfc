"""The `agent` command in the test's own process, which costs a fifth of a new one.

It is for commands that end by themselves and load no plug-in. `tests.running.command` runs all others.
"""

import gc
import logging
import os
import signal
import subprocess
import sys
import tempfile
from contextlib import ExitStack, chdir
from unittest.mock import patch

import pytest

from agent.cli import main

_LONGEST_SECONDS = 120


def command(*arguments, cwd=".", stdin=b""):
    line = ["agent", *map(str, arguments)]
    with ExitStack() as files:
        given, out, err = (
            files.enter_context(tempfile.TemporaryFile("w+", encoding="utf-8")) for _ in range(3)
        )
        os.pwrite(given.fileno(), stdin, 0)
        with ExitStack() as undo:
            _undo_what_a_command_sets(undo)
            for descriptor, file in ((1, out), (2, err)):
                undo.callback(os.close, original := os.dup(descriptor))
                undo.callback(os.dup2, original, descriptor)
                os.dup2(file.fileno(), descriptor)
            undo.enter_context(patch.multiple(sys, argv=line, stdin=given, stdout=out, stderr=err))
            undo.enter_context(chdir(cwd))
            _fail_if_it_hangs(undo)
            with pytest.raises(SystemExit) as ending:
                main()
        return subprocess.CompletedProcess(line, ending.value.code or 0, _text_of(out), _text_of(err))


def _undo_what_a_command_sets(undo):
    log = logging.getLogger("agent")
    undo.enter_context(patch.object(log, "handlers", log.handlers[:]))
    undo.callback(log.setLevel, log.level)
    undo.callback(signal.signal, signal.SIGTERM, signal.getsignal(signal.SIGTERM))
    undo.callback(gc.set_threshold, *gc.get_threshold())


def _fail_if_it_hangs(undo):
    earlier = signal.signal(signal.SIGALRM, lambda *_: pytest.fail("the command does not end"))
    undo.callback(signal.signal, signal.SIGALRM, earlier)
    undo.callback(signal.alarm, 0)
    signal.alarm(_LONGEST_SECONDS)


def _text_of(file):
    file.seek(0)
    return file.buffer.read().decode()
