"""python -m benchmarks.soak: numbered events from several clients, while workers are killed and pipelines saved."""

import json
import random
import statistics
import tempfile
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

import click
import psutil

from benchmarks import servers
from benchmarks.servers import MB, Server

_CLIENTS = 4
_BATCH = 200
_MOST_REQUESTS = 1_000_000
_GROWTH = 1.15


def _pipeline(name: str, version: int) -> bytes:
    """With `plain`, shared workers serve it. A year that runs on is state, so `own` gets a worker to itself."""
    state = "|timestamp('day').format('%b %d').year(2025)" if name == "own" else ""
    return f"% version {version}\n|cast('n').type('integer') @double('n') {state}".encode()


def _client(server: Server, number: int, deadline: float) -> Counter[str]:
    """A reply must hold its own events, each once and in order. Anything else must be a plain failure."""
    tally: Counter[str] = Counter()
    connection = server.connect()
    for turn in range(_MOST_REQUESTS):
        if time.monotonic() > deadline:
            break
        first = (turn * _CLIENTS + number) * _BATCH
        numbers = range(first, first + _BATCH)
        connection.request(
            "POST",
            f"/enrich/{'own' if turn % 3 == 0 else 'plain'}",
            "".join(f'{{"n": "{n}"}}\n' for n in numbers),
        )
        reply = connection.getresponse()
        result = json.loads(reply.read())
        if reply.status == 200:
            tally[
                "right" if result["events"] == [{"n": n, "double": 2 * n} for n in numbers] else "wrong"
            ] += 1
        else:
            tally[
                "refused"
                if reply.status >= 500 and "detail" in result and "events" not in result
                else "wrong"
            ] += 1
    connection.close()
    return tally


@click.command()
@click.option("--seconds", type=click.IntRange(3, 3600), default=300, show_default=True)
def main(seconds: int) -> None:
    chance, memory, kills = random.Random(1), [], 0
    with (
        tempfile.TemporaryDirectory() as folder,
        servers.agent(Path(folder), "--workers", "2") as server,
        ThreadPoolExecutor(_CLIENTS) as pool,
    ):
        for name in ("plain", "own"):
            server.ask("PUT", f"/pipelines/{name}", _pipeline(name, 0))
        deadline = time.monotonic() + seconds
        clients = [pool.submit(_client, server, number, deadline) for number in range(_CLIENTS)]
        while time.monotonic() < deadline:
            time.sleep(0.25)
            memory.append(server.memory())
            workers = [worker["pid"] for worker in json.loads(server.ask("GET", "/status"))["workers"]]
            if victims := [process for process in server.tree() if process.pid in workers]:
                with suppress(psutil.NoSuchProcess):
                    chance.choice(victims).kill()
                    kills += 1
            name = chance.choice(["plain", "own"])
            with suppress(RuntimeError):  # its worker may be the one that was killed
                server.ask("PUT", f"/pipelines/{name}", _pipeline(name, kills))
        tally = sum((client.result() for client in clients), Counter[str]())
    third = len(memory) // 3
    middle, last = statistics.median(memory[third : 2 * third]), statistics.median(memory[2 * third :])
    print(
        f"{tally['right'] * _BATCH:,} events came back right; "
        f"{tally['refused']} requests failed plainly; {tally['wrong']} went wrong"
    )
    print(
        f"{kills} workers killed; memory {middle / MB:.0f} MB in the middle third, {last / MB:.0f} MB in the last"
    )
    raise SystemExit(int(bool(tally["wrong"]) or not tally["right"] or not kills or last > middle * _GROWTH))


if __name__ == "__main__":
    main()
