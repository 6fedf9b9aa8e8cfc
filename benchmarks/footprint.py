"""Memory, the time to start, and the speed-up on a cluster."""

import json
import shutil
import statistics
import subprocess
import time
from contextlib import suppress
from functools import partial
from pathlib import Path

import psutil

from benchmarks import data, servers
from benchmarks.scrutinizing import medians
from benchmarks.servers import AGENT, MB


def write_copies(file: Path, block: bytes, size: int) -> None:
    with file.open("wb") as out:
        for _ in range(size // len(block)):
            out.write(block)


def run(folder: Path, rounds: int) -> None:
    starts = []
    for _ in range(rounds):
        started = time.perf_counter()
        with servers.agent(folder, "--workers", "2") as server:
            server.ask("POST", "/scrutinize", b"item,price\npump,1.5\n")
            starts.append(time.perf_counter() - started)
            idle = server.memory()
    print(
        f"- start to the first report: {statistics.median(starts):.2f} s; idle with two workers: {idle / MB:.0f} MB"
    )
    quiet = partial(
        subprocess.run, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL, check=True, cwd=folder
    )
    flags = medians(rounds, partial(quiet, [AGENT, "--help"]), partial(quiet, [AGENT, "--version"]))
    print(f"- --help: {flags[0]:.2f} s; --version: {flags[1]:.2f} s")

    (folder / "p.json").write_text(json.dumps(data.PIPELINES["position"]))
    write_copies(folder / "big", data.positions(5000), 10**9)
    print(f"- agent enrich on 1 GB: {peak_of([AGENT, 'enrich', 'p.json', 'big'], folder) / MB:.0f} MB")


def peak_of(line: list[str], folder: Path) -> int:
    """A command's most resident bytes."""
    peak = 0
    with psutil.Popen(line, cwd=folder, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as process:
        while process.poll() is None:
            with suppress(psutil.NoSuchProcess):
                peak = max(peak, process.memory_info().rss)
            time.sleep(0.01)
    if process.returncode:
        raise SystemExit("agent enrich failed.")
    return peak


def cluster(folder: Path, rounds: int) -> None:
    (folder / "p.json").write_text(json.dumps(data.PIPELINES["access"]))
    write_copies(folder / "big", data.access_log(5000), 5 * 10**8)

    def enrich(*options: str) -> None:
        shutil.rmtree(folder / "parts", ignore_errors=True)
        subprocess.run(
            [AGENT, "enrich", "p.json", "big", *options], cwd=folder, check=True, stderr=subprocess.DEVNULL
        )

    one, many = medians(
        min(rounds, 3),
        partial(enrich, "--output", "whole"),
        partial(enrich, "--cluster", "local", "--output", "parts"),
    )
    with (folder / "whole").open("rb") as whole:
        parts = sorted((folder / "parts").glob("*.jsonl"))
        if any(part.read_bytes() != whole.read(part.stat().st_size) for part in parts) or whole.read(1):
            raise SystemExit("The cluster's output differs.")
    print(
        f"- 500 MB of access log: one process {one:.1f} s, --cluster local {many:.1f} s: {one / many:.2f} times as fast"
    )
