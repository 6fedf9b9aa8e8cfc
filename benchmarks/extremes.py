"""Bodies near the limit, under the default settings; and how the time grows with an awkward input."""

import json
import random
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import partial
from pathlib import Path

import agent
from agent.errors import LimitError
from benchmarks import data, servers
from benchmarks.scrutinizing import medians

_SIZE, _SAMPLE = 60 * 10**6, 10**5


def _joined(
    size: int, item: Callable[[int], str], start: str = "", between: str = "\n", end: str = "\n"
) -> bytes:
    count = size // (len(item(size // 20)) + len(between))
    return (start + between.join(map(item, range(count))) + end).encode()


_BODIES: dict[str, Callable[[int], bytes]] = {
    "A table of 20 columns": data.table,
    "One column of integers": lambda size: _joined(
        size, lambda n: str(10**7 + n * 7919 % (9 * 10**7)), "n\n"
    ),
    "One column of 0 and 1": lambda size: b"flag\n" + b"0\n1\n1\n" * (size // 6),
    "JSON lines": lambda size: data.positions(size // 200),
    "JSON objects in one line": lambda size: _joined(
        size, lambda n: f'{{"id":{n},"o":{{"l":[1,2]}}}}', "[", ",", "]"
    ),
    "XML": lambda size: _joined(
        size, lambda n: f'<row id="{n}"><a>pump</a><b>{n % 99}</b></row>', "<rows>", end="</rows>"
    ),
    "An access log": lambda size: data.access_log(size // 185),
    "One line of text": lambda size: " ".join(
        random.Random(1).choices(["pump", "valve", "late"], k=size * 3 // 16)
    ).encode(),
}


def _measured(folder: Path, path: str, body: bytes, sample: bytes) -> str:
    """The seconds, and the memory that it adds as a multiple of its size."""
    with servers.agent(folder, "--workers", "1") as server, ThreadPoolExecutor() as pool:
        pipeline = json.loads(server.ask("POST", "/scrutinize", sample))["pipeline"]
        server.ask("PUT", "/pipelines/suggested", json.dumps(pipeline).encode())
        tree, started = server.tree(), time.perf_counter()
        idle = peak = sum(process.memory_info().rss for process in tree)
        request = pool.submit(server.ask, "POST", path, body)
        while not request.done():
            peak = max(peak, sum(process.memory_info().rss for process in tree))
            time.sleep(0.02)
        request.result()
        return f"{time.perf_counter() - started:.1f} | {(peak - idle) / len(body):.1f}"


def _growth() -> None:
    registry = agent.load_registry()

    def trace(lines: int) -> None:
        frames = "".join(f"\tat pump.Valve{n}.run(Valve.java:7)\n" for n in range(lines))
        agent.scrutinize("2025-03-01 09:00:01 ERROR stuck\n" * 20 + frames, registry)

    def masked(holding: Callable[[list[str]], object], count: int) -> None:
        addresses = [f"desk{n}@example.org" for n in range(count)]
        mask = {"mask": {"fields": ["to[*]"], "recognizers": ["email"]}}
        agent.enrich([mask], [{"to": addresses, "other": holding(addresses)}], registry)

    def wide(columns: int) -> None:
        with suppress(LimitError):
            agent.scrutinize(",".join(f"c{n}" for n in range(columns)) + "\n" + "1," * columns, registry)

    print()
    for label, work, count in (
        ("lines in a stack trace", trace, 50_000),
        ("items in a masked list", partial(masked, list), 5000),
        ("masked keys", partial(masked, dict.fromkeys), 5000),
        ("columns, to a million, which are refused", wide, 100_000),
    ):
        small, large = medians(1, partial(work, count), partial(work, 10 * count))
        print(f"- ten times the {label}: {large / small:.1f} times the time, {large:.1f} s")


def run(folder: Path) -> None:
    print("| 60 MB of | `/scrutinize`: s | memory | `/enrich`: s | memory |\n|" + " --- |" * 5)
    for label, make in _BODIES.items():
        body, sample = make(_SIZE), make(_SAMPLE)
        measured = (_measured(folder, path, body, sample) for path in ("/scrutinize", "/enrich/suggested"))
        print(f"| {label} | {' | '.join(measured)} |")
    _growth()
