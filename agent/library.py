"""The agent as a library. The service and the command call the same code."""

import os
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from agent import scrutinizer
from agent.errors import Misfit, SourceError
from agent.formats.documents.jsonreader import read_events
from agent.limits import Limits
from agent.pipeline import Environment, Pipeline, Run
from agent.pipeline.plain import plain
from agent.plugins import Registry, load_registry
from agent.scrutinizer.options import read_options
from agent.values import jsontext

__all__ = ["enrich", "load_registry", "scrutinize"]


def scrutinize(
    data: bytes | str,
    registry: Registry | None = None,
    *,
    query: Mapping[str, Any] | None = None,
    limits: Limits | None = None,
) -> dict[str, Any]:
    """The report on a sample. `query` holds what the query parameters of `/scrutinize` would."""
    environment = Environment(registry or load_registry(), limits or Limits())
    sample = data.encode() if isinstance(data, str) else data
    return scrutinizer.scrutinize(sample, read_options((query or {}).items()), environment)


def enrich(
    pipeline: Any,
    events: Iterable[Mapping[str, Any]] | bytes | str,
    registry: Registry | None = None,
    *,
    lookups: str | Path | None = None,
    limits: Limits | None = None,
) -> dict[str, Any]:
    """The result of a pipeline on some events, which are left untouched, or on the contents of a file."""
    folder = Path(lookups) if lookups else None
    environment = Environment(
        registry or load_registry(), limits or Limits(), folder, os.environ.get("AGENT_MASK_KEY")
    )
    checked = Pipeline(pipeline, environment)
    if isinstance(events, bytes | str):
        source, batches = checked.read(events.encode() if isinstance(events, str) else events)
        run = Run(checked, source)
    else:
        try:
            texts = [jsontext.encode(plain(event)).decode() for event in events]
        except Misfit as misfit:
            raise SourceError(f"The events must be JSON values: {misfit}.") from None
        run, batches = Run(checked), read_events(texts, environment.limits)
    outcomes = list(run.over(batches))
    lists = {
        name: [item for outcome in outcomes for item in getattr(outcome, name)]
        for name in ("events", "errors", "set_aside")
    }
    return lists | {"counts": run.counts, "warnings": run.tally.warnings}
