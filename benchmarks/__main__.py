"""python -m benchmarks [PART]..."""

import compileall
import tempfile
from collections.abc import Callable
from pathlib import Path

import click

from benchmarks import (
    enriching,
    expressions,
    extremes,
    footprint,
    frames,
    idle,
    loading,
    masks,
    messages,
    peers,
    scrutinizing,
    servers,
    suggested,
    upserting,
    windows,
)

_PARTS = (
    "suggested",
    "peers",
    "frames",
    "enrich",
    "scrutinize",
    "masks",
    "extremes",
    "messages",
    "expressions",
    "footprint",
    "cluster",
    "load",
    "upsert",
    "windows",
    "idle",
)


@click.command()
@click.argument("parts", nargs=-1, type=click.Choice(_PARTS))
@click.option("--rounds", type=click.IntRange(1, 20), default=5, show_default=True)
@click.option("--node-red", type=Path, help="A folder that has, or is to get, Node-RED 4 from npm.")
@click.option(
    "--peers",
    "environment",
    type=Path,
    help="A virtual environment that has, or is to get, dlt, Tenzir and bytewax.",
)
@click.option("--samples", type=Path, help="A folder of real files, for the time that a typical one takes.")
def main(
    parts: tuple[str, ...],
    rounds: int,
    node_red: Path | None,
    environment: Path | None,
    samples: Path | None,
) -> None:
    """Measure the agent beside its peers, on loopback. Needs the `test` extra, Node.js, PostgreSQL and 6 GB of disk."""

    def with_peers(folder: Path) -> Path:
        return servers.python_with_peers(environment.absolute() if environment else folder / "venv")

    runs: dict[str, Callable[[Path], None]] = {
        "suggested": lambda folder: suggested.run(folder, rounds),
        "peers": lambda folder: peers.run(folder, rounds, with_peers(folder)),
        "enrich": lambda folder: enriching.run(
            folder, rounds, node_red.resolve() if node_red else folder / "npm"
        ),
        "scrutinize": lambda folder: scrutinizing.run(folder, rounds, samples),
        "masks": lambda folder: masks.run(folder, rounds),
        "extremes": extremes.run,
        "messages": lambda folder: messages.run(folder, rounds),
        "expressions": lambda folder: expressions.run(rounds),
        "footprint": lambda folder: footprint.run(folder, rounds),
        "cluster": lambda folder: footprint.cluster(folder, rounds),
        "load": lambda folder: loading.run(folder, rounds),
        "upsert": lambda folder: upserting.run(folder, rounds, with_peers(folder)),
        "frames": lambda folder: frames.run(folder, rounds),
        "windows": lambda folder: windows.run(folder, rounds, with_peers(folder)),
        "idle": idle.run,
    }
    compileall.compile_dir(servers.ROOT / "agent", quiet=1)  # as installing does
    for part in parts or runs:
        print(f"\n## {part}\n")
        with tempfile.TemporaryDirectory() as folder:
            runs[part](Path(folder))


main()
