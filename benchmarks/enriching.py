"""Enriching over HTTP, beside Node-RED."""

import json
import statistics
import timeit
from contextlib import ExitStack
from pathlib import Path

import msgspec

from benchmarks import data, servers
from benchmarks.load import Round, cpu_us_with_plain_clients, median_round, run_round
from benchmarks.servers import Server


def _compare(
    rounds: int, *contenders: tuple[Server, str], bodies: list[bytes], requests: int, connections: int
) -> list[Round]:
    """The median round of each. They take turns, after one round each to warm up."""
    results = [
        [run_round(server, f"/enrich/{name}", bodies, requests, connections) for server, name in contenders]
        for _ in range(rounds + 1)
    ]
    return [median_round(list(each)) for each in zip(*results[1:], strict=True)]


def _show(label: str, result: Round) -> None:
    print(
        f"| {label} | {result.cpu_us:.2f} | {result.per_second:,.0f} | {result.p50_ms:.1f} | {result.p99_ms:.1f} "
        f"| {result.memory_mb:.0f} |"
    )


def _check(ours: Server, theirs: Server, name: str, body: bytes) -> None:
    one, other = (json.loads(server.ask("POST", f"/enrich/{name}", body)) for server in (ours, theirs))
    if one != other or one["counts"]["emitted"] != body.count(b"\n"):
        raise SystemExit(f"The replies for {name} differ.")


def _with_plain_clients(rounds: int, ours: Server, theirs: Server, bodies: list[bytes]) -> str:
    measured = [
        [cpu_us_with_plain_clients(server, "/enrich/position", bodies, 8000, 8) for server in (ours, theirs)]
        for _ in range(rounds)
    ]
    one, other = map(statistics.median, zip(*measured, strict=True))
    return f"one event a request, from eight plain clients: {one:.0f} µs against {other:.0f}, or {one / other:.2f}"


def run(folder: Path, rounds: int, node_red: Path) -> None:
    batch = data.positions(1000)
    workloads = [
        ("1,000 JSON events", "position", [batch], 400, 2),
        (
            "1,000 access log lines",
            "access",
            [data.access_log(1000, 1000 * turn) for turn in range(200)],
            400,
            2,
        ),
        ("one event a request", "position", batch.splitlines(keepends=True), 8000, 8),
    ]
    with ExitStack() as stack:
        peer = stack.enter_context(servers.node_red(folder, node_red))
        main, two, one, unwatched = (
            stack.enter_context(servers.agent(folder, "--workers", *options))
            for options in (["2"], ["2"], ["1"], ["2", "--no-drift"])
        )
        for server in (main, two, one, unwatched):
            for name, pipeline in data.PIPELINES.items():
                server.ask("PUT", f"/pipelines/{name}", json.dumps(pipeline).encode())
        print(
            "| Workload | CPU µs an event | Events a second | p50 ms | p99 ms | Peak MB |\n|" + " --- |" * 6
        )
        notes = []
        for label, name, bodies, requests, connections in workloads:
            _check(main, peer, name, bodies[0])
            ours, theirs = _compare(
                rounds, (main, name), (peer, name), bodies=bodies, requests=requests, connections=connections
            )
            _show(f"{label}: agent", ours)
            _show(f"{label}: Node-RED", theirs)
            notes.append(f"{label}: {ours.cpu_us / theirs.cpu_us:.2f} of Node-RED's CPU")
        notes.append(_with_plain_clients(rounds, main, peer, batch.splitlines(keepends=True)))
        doubled = json.loads(main.ask("POST", "/enrich/double", batch))["events"]
        if doubled != [event | {"double": event["val"] * 2} for event in map(json.loads, batch.splitlines())]:
            raise SystemExit("The reply of the double node is wrong.")
        contenders = [(two, "position"), (main, "double"), (one, "position"), (unwatched, "position")]
        base, double, single, plain = _compare(
            rounds, *contenders, bodies=[batch], requests=600, connections=4
        )
    for label, result in (
        ("two workers", base),
        ("one worker", single),
        ("no drift", plain),
        ("`double` node", double),
    ):
        _show(f"1,000 JSON events, 4 connections: {label}", result)
    lines = batch.splitlines()
    floor = statistics.median(
        timeit.repeat(lambda: msgspec.json.encode(list(map(msgspec.json.decode, lines))), number=20)
    )
    notes += [
        f"the double node: {double.cpu_us / base.cpu_us:.2f} times the decoder's CPU",
        f"two workers: {base.per_second / single.per_second:.2f} times the events a second of one; "
        f"the generator took {base.generator_share:.0%} of a core",
        f"watching for drift: {1 - base.per_second / plain.per_second:.1%} of throughput",
        f"the floor, JSON decode and encode alone: {floor / 20 * 1000:.2f} µs an event",
    ]
    print("", *notes, sep="\n- ")
