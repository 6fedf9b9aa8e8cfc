"""The agent as a library. The service and the command call the same code."""

import os
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from agent import scrutinizer
from agent.engine import Engine
from agent.engine.inputs import Finite, InputFile
from agent.errors import Misfit, SourceError
from agent.formats import JSON_EVENTS
from agent.formats.documents.jsonreader import read_events
from agent.limits import Limits
from agent.pipeline import Environment, Pipeline
from agent.pipeline.plain import plain
from agent.plugins import Registry, load_registry
from agent.values import jsontext

__all__ = ["enrich", "load_registry", "scrutinize"]


def scrutinize(
    data: bytes | str | Mapping[str, bytes | str],
    registry: Registry | None = None,
    *,
    query: Mapping[str, Any] | None = None,
    target: str | Mapping[str, Any] | None = None,
    limits: Limits | None = None,
) -> dict[str, Any]:
    """The report on a sample, or on several by their names.

    `query` is as the parameters of `/scrutinize`. `target` is `ecs`, or a JSON Schema, parsed or as text.
    """
    environment = Environment(registry or load_registry(), limits or Limits())
    named = data.items() if isinstance(data, Mapping) else [(None, data)]
    files = [(name, each.encode() if isinstance(each, str) else each) for name, each in named]
    wanted = dict(target) if isinstance(target, Mapping) else target
    return scrutinizer.scrutinize(files, list((query or {}).items()), environment, wanted)


def enrich(
    pipeline: Any,
    events: Iterable[Mapping[str, Any]] | bytes | str,
    registry: Registry | None = None,
    *,
    name: str | None = None,
    lookups: str | Path | None = None,
    limits: Limits | None = None,
) -> dict[str, Any]:
    """The result of a pipeline on some events, which are left untouched, or on the contents of the file `name`."""
    folder = Path(lookups) if lookups else None
    environment = Environment(
        registry or load_registry(), limits or Limits(), folder, os.environ.get("AGENT_MASK_KEY")
    )
    checked = Pipeline(pipeline, environment)
    checked.check_without_a_feed()
    if isinstance(events, bytes | str):
        source, batches = checked.read(events.encode() if isinstance(events, str) else events, name=name)
    else:
        try:
            texts = [jsontext.encode(plain(event)).decode() for event in events]
        except Misfit as misfit:
            raise SourceError(f"The events must be JSON values: {misfit}.") from None
        source, batches, name = JSON_EVENTS, read_events(texts, environment.limits), None
    engine = Engine(checked, Finite([InputFile(source, batches, file=name)]))
    outcomes = list(engine.run())
    lists = {
        key: [item for outcome in outcomes for item in getattr(outcome, key)]
        for key in ("events", "errors", "set_aside")
    }
    return lists | {"counts": engine.tally.counts, "warnings": engine.tally.warnings}
