"""What a command leaves behind, on the disk and on a terminal."""

import os
import pty
import re
import subprocess
from contextlib import suppress

import pytest

from tests.running import COMMAND, command, environment, eventually

HOSTILE = "\x1b]0;owned\x07\x9b31m"


def test_a_killed_runs_draft_is_cleared_and_a_running_ones_is_not(tmp_path):
    def started(name, drafts):
        line = [COMMAND, "enrich", "|drop('x')", "--output", name]
        process = subprocess.Popen(line, stdin=subprocess.PIPE, stderr=subprocess.DEVNULL, cwd=tmp_path)
        eventually(lambda: len(list(tmp_path.glob(".*"))) == drafts)
        return process

    with started("running.jsonl", 1) as running, started("killed.jsonl", 2) as killed:
        killed.kill()
        killed.wait()
        command("enrich", "|drop('x')", "--output", "next.jsonl", stdin=b"{}", cwd=tmp_path)
        running.communicate(b"{}")
    assert sorted(path.name for path in tmp_path.iterdir()) == ["next.jsonl", "running.jsonl"]


def on_a_terminal(*arguments, cwd):
    ours, theirs = pty.openpty()
    with subprocess.Popen([COMMAND, *arguments], stdout=theirs, stderr=theirs, cwd=cwd, env=environment()):
        os.close(theirs)
        shown = b""
        with suppress(OSError):
            while data := os.read(ours, 1 << 16):
                shown += data
    os.close(ours)
    return shown.decode()


@pytest.fixture(scope="module")
def hostile_folder(tmp_path_factory):
    """A table with control characters in its name, title, header and cells; and its pipeline."""
    folder, rows = (
        tmp_path_factory.mktemp("hostile"),
        "".join(f"{number},a{HOSTILE}\n" for number in range(9)),
    )
    (folder / f"{HOSTILE}.csv").write_text(f"Title {HOSTILE}\n\nid,b{HOSTILE}\n{rows}1,2,{HOSTILE}\n2,b\n")
    command("scrutinize", f"{HOSTILE}.csv", "--save", "p.yaml", "--set", "encoding=utf-8", cwd=folder)
    return folder


@pytest.mark.parametrize(
    "arguments",
    [
        ["scrutinize", f"{HOSTILE}.csv"],
        ["scrutinize", f"{HOSTILE}.csv", "--json"],
        ["enrich", "p.yaml", f"{HOSTILE}.csv"],
        ["enrich", "p.yaml", f"{HOSTILE}.csv", "--errors", "/dev/stderr"],
        ["enrich", "p.yaml", f"{HOSTILE}.missing"],
        ["trace", "p.yaml", f"{HOSTILE}.csv"],
        ["export", "p.yaml", "--format", "duckdb"],
    ],
    ids=lambda arguments: arguments[0],
)
def test_control_characters_never_reach_a_terminal(hostile_folder, arguments):
    shown = on_a_terminal(*arguments, cwd=hostile_folder)
    assert "owned" in shown
    assert not re.search("\x1b]|\x07|\x9b", shown)
