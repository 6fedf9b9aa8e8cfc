"""`agent enrich` with a suggested mask, beside the same pipeline without it."""

import json
import statistics
from pathlib import Path

import agent
from benchmarks import data
from benchmarks.servers import AGENT, ROOT
from benchmarks.suggested import cpu_seconds


def run(folder: Path, rounds: int) -> None:
    workloads = [
        ("A table of 20 columns", "email", data.table(25 * 10**6, style="plain")),
        ("An access log", "ipv4", data.access_log(135_000)),
        (
            "The firewall example, over and over",
            "ipv4",
            (ROOT / "examples/firewall.jsonl").read_bytes() * 4000,
        ),
        (
            "A log of free text, an address in every third line",
            "ipv4",
            data.free_text_log(150_000, "%F %T INFO"),
        ),
    ]
    print("| Input | Mask | CPU s, without | With | Ratio |\n|" + " --- |" * 5)
    for label, kind, body in workloads:
        (folder / "input").write_bytes(body)
        sample = b"".join(body.splitlines(keepends=True)[:2000])
        for name, query in (("plain", {}), ("masked", {"apply": f"mask:{kind}"})):
            (folder / name).write_text(json.dumps(agent.scrutinize(sample, query=query)["pipeline"]))
        seconds = [
            [cpu_seconds([AGENT, "enrich", name, "input"], folder) for name in ("plain", "masked")]
            for _ in range(rounds)
        ]
        plain, masked = map(statistics.median, zip(*seconds, strict=True))
        print(f"| {label} | `{kind}` | {plain:.2f} | {masked:.2f} | {masked / plain:.1f} |")
