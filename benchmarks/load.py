"""A load generator that is light enough to share two cores with what it measures."""

import asyncio
import re
import statistics
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from dataclasses import dataclass

import uvloop

from benchmarks.servers import MB, Server


@dataclass(frozen=True)
class Round:
    cpu_us: float
    """Of the server's whole process tree, for each event."""
    per_second: float
    p50_ms: float
    p99_ms: float
    memory_mb: float
    generator_share: float
    """Of one core."""


def run_round(server: Server, path: str, bodies: list[bytes], requests: int, connections: int) -> Round:
    head = f"POST {path} HTTP/1.1\r\nHost: 127.0.0.1\r\nContent-Type: text/plain\r\nContent-Length: %d\r\n\r\n".encode()
    messages = [head % len(body) + body for body in bodies]
    waits: list[float] = []
    peak = server.memory()

    async def client(turns: Iterator[int]) -> None:
        nonlocal peak
        reader, writer = await asyncio.open_connection("127.0.0.1", server.port, limit=1 << 22)
        for turn in turns:
            started = time.perf_counter()
            writer.write(messages[turn % len(messages)])
            reply = await reader.readuntil(b"\r\n\r\n")
            length = re.search(rb"(?i)content-length: (\d+)", reply)
            if not (length and reply.startswith(b"HTTP/1.1 200")):
                raise RuntimeError(reply)
            await reader.readexactly(int(length[1]))
            waits.append(time.perf_counter() - started)
            if turn % (requests // 4) == 0:
                peak = max(peak, server.memory())
        writer.close()

    async def clients() -> None:
        turns = iter(range(requests))
        await asyncio.wait_for(asyncio.gather(*(client(turns) for _ in range(connections))), 120)

    cpu, own, started = server.cpu_seconds(), time.process_time(), time.perf_counter()
    uvloop.run(clients())
    seconds, own = time.perf_counter() - started, time.process_time() - own
    events, centiles = requests * bodies[0].count(b"\n"), statistics.quantiles(waits, n=100)
    cpu_us = (server.cpu_seconds() - cpu) / events * 1e6
    return Round(cpu_us, events / seconds, centiles[49] * 1000, centiles[98] * 1000, peak / MB, own / seconds)


def cpu_us_with_plain_clients(
    server: Server, path: str, bodies: list[bytes], requests: int, clients: int
) -> float:
    """The server's CPU for each request, from threads that use `http.client`. They seldom keep its queue full."""

    def client(first: int) -> None:
        with closing(server.connect()) as connection:
            for turn in range(first, requests, clients):
                connection.request("POST", path, bodies[turn % len(bodies)], {"Content-Type": "text/plain"})
                reply = connection.getresponse()
                if not reply.read() or reply.status != 200:
                    raise RuntimeError(reply.status)

    before = server.cpu_seconds()
    with ThreadPoolExecutor(clients) as threads:
        list(threads.map(client, range(clients)))
    return (server.cpu_seconds() - before) / requests * 1e6


def median_round(rounds: list[Round]) -> Round:
    return Round(*map(statistics.median, zip(*(vars(each).values() for each in rounds), strict=True)))
