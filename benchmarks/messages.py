"""What the values inside messages cost, beside the same pipeline with the header alone."""

import json
from pathlib import Path

from benchmarks import data, servers
from benchmarks.load import median_round, run_round

_HEADERS = {
    "A pattern": "%Y-%m-%d %H:%M:%S INFO [main] shop.Orders -",
    "Syslog": "%b %d %H:%M:%S gate1 app[7]:",
}


def run(folder: Path, rounds: int) -> None:
    print("| Header | CPU µs a record, alone | With `params` | Ratio |\n|" + " --- |" * 4)
    with servers.agent(folder, "--workers", "2") as server:
        for label, header in _HEADERS.items():
            lines = data.free_text_log(41_000, header).splitlines(keepends=True)
            sample, *bodies = (b"".join(lines[start : start + 1000]) for start in range(0, len(lines), 1000))
            for name, query in (("alone", "?skip=params"), ("params", "")):
                pipeline = json.loads(server.ask("POST", f"/scrutinize{query}", sample))["pipeline"]
                server.ask("PUT", f"/pipelines/{name}", json.dumps(pipeline).encode())
            events = json.loads(server.ask("POST", "/enrich/params", bodies[0]))["events"]
            if sum(bool(event["params"]) for event in events) != 1000 - bodies[0].count(b"is empty"):
                raise SystemExit("Some messages have no params.")
            results = [
                [run_round(server, f"/enrich/{name}", bodies, 120, 2) for name in ("alone", "params")]
                for _ in range(rounds + 1)
            ]
            alone, full = (median_round(list(each)).cpu_us for each in zip(*results[1:], strict=True))
            print(f"| {label} | {alone:.1f} | {full:.1f} | {full / alone:.1f} |")
