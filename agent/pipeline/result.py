"""The result of a run, as JSON."""

from collections.abc import Iterable

from agent.pipeline.runner import Outcome, Run
from agent.values import jsontext


def result_pieces(run: Run, outcomes: Iterable[Outcome]) -> list[bytes]:
    """Pieces that join to the result. Each batch is written as it is done, so events never pile up."""
    lists: dict[str, list[bytes]] = {"events": [], "errors": [], "set_aside": []}
    for outcome in outcomes:
        for name, pieces in lists.items():
            if items := getattr(outcome, name):
                pieces += [b","] * bool(pieces) + [jsontext.encode(items)[1:-1]]
    return [
        *(b'{"events":[', *lists["events"]),
        *(b'],"errors":[', *lists["errors"]),
        *(b'],"set_aside":[', *lists["set_aside"]),
        *(b'],"counts":', jsontext.encode(run.counts), b"}"),
    ]
