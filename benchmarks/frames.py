"""The 30 MB table into a Polars frame, beside the same into JSON lines."""

import statistics
import subprocess
import sys
from pathlib import Path

from benchmarks import data
from benchmarks.servers import AGENT
from benchmarks.suggested import cpu_seconds

_SIZE = 30 * 10**6
_IMPORTS = "import polars, pyarrow.compute"
_READ = "import agent; frame = polars.DataFrame(agent.read('input'{}))"
_CHECK = "assert frame.shape == (sum(1 for _ in open('ours.jsonl')), 20)"


def _python(*statements: str) -> list[str]:
    return [sys.executable, "-c", "; ".join(statements)]


def run(folder: Path, rounds: int) -> None:
    (folder / "input").write_bytes(data.table(_SIZE, style="plain"))
    given = _READ.format(", pipeline='p.yaml'")
    lines = {
        "scrutinize": [AGENT, "scrutinize", "input", "--sample", "2M", "--save", "p.yaml"],
        "enrich": [AGENT, "enrich", "p.yaml", "input", "--output", "ours.jsonl"],
        "given": _python(_IMPORTS, given),
        "unknown": _python(_IMPORTS, _READ.format("")),
        "imports": _python(_IMPORTS),
        "python": _python("pass"),
    }
    measured = [[cpu_seconds(line, folder) for line in lines.values()] for _ in range(rounds)]
    subprocess.run(_python(_IMPORTS, given, _CHECK), cwd=folder, check=True)
    seconds = dict(zip(lines, map(statistics.median, zip(*measured, strict=True)), strict=True))
    imports = seconds["imports"] - seconds["python"]
    print("| 30 MB | JSON lines, CPU s | Polars | Ratio | Without the imports | Ratio |\n|" + " --- |" * 6)
    for label, base, frame in (
        ("With its pipeline", seconds["enrich"], seconds["given"]),
        ("With none", seconds["scrutinize"] + seconds["enrich"], seconds["unknown"]),
    ):
        bare = frame - imports
        print(f"| {label} | {base:.2f} | {frame:.2f} | {frame / base:.2f} | {bare:.2f} | {bare / base:.2f} |")
