"""A waiting failure as replies give it, as a trace, and as a sample for drift."""

import base64
from typing import Any

import msgspec

from agent.drift.watch import Pick
from agent.engine.waiting import RECALL, Recall
from agent.errors import AgentError
from agent.formats import JSON_EVENTS, Records
from agent.formats.folders import without_partition_values
from agent.pipeline import Pipeline
from agent.pipeline.trace import trace
from agent.runtime.waiting.reading import Rereader
from agent.runtime.waiting.table import FailureTable, Selection, Waiting
from agent.values import jsontext
from agent.values.jsontext import Event

_HARMLESS = ("index", "step", "line", "output", "id", "time", "version")
_SAMPLED, _REASONS_SAMPLED = 200, 20


def shown(row: Waiting, masks: bool, raw: bool) -> Event:
    """`masks` says whether any of the feed's pipelines does today. One that did when the record failed counts too."""
    entry, recall = row.entry, row.recall
    facts = {"reason": recall.reason, "reason_id": row.reason}
    if raw or not (masks or recall.is_masked):
        events = {"events": recall.finished, "events_before_route": recall.before_route}
        return entry | facts | {key: value for key, value in events.items() if value}
    hidden = {"message": recall.reason, "file": without_partition_values(entry.get("file", ""))}
    return {key: entry[key] for key in _HARMLESS if key in entry} | hidden | facts


def picks_from(table: FailureTable) -> list[Pick]:
    """Some of each frequent reason. They outlast a restart, as the records that drift keeps do not."""
    reasons = table.reasons()[:_REASONS_SAMPLED]
    rows = (
        row for each in reasons for row in table.first(Selection(reasons=[each.id]), _SAMPLED // len(reasons))
    )
    return [_pick_of(row.entry, row.recall) for row in rows if row.entry["input"] != "" and not row.route]


def _pick_of(entry: Event, recall: Recall) -> Pick:
    undecoded = base64.b64decode(entry["input_base64"]) if "input_base64" in entry else None
    text = jsontext.as_text(entry["input"])
    return Pick(
        recall.source or None, entry.get("header"), text, undecoded, entry["version"], entry.get("file")
    )


def packed(row: Waiting) -> bytes:
    return jsontext.encode(row.entry | {RECALL: row.recall})


def failure_trace(data: bytes, front: Pipeline, further: Pipeline | None, name: str) -> dict[str, Any]:
    """Through the feed's pipeline, and then through its route's, as far as the failure has what that takes."""
    entry = jsontext.decode(data)
    row = Waiting(0, "", "", False, entry, recall := msgspec.convert(entry.pop(RECALL), Recall))
    if entry["input"] != "":
        batches = list(Rereader(front, name, is_forced=True).records([row]))
        if not batches:
            raise AgentError("Today's source cannot read this failure, or takes it for no record.")
        traced = trace(front, JSON_EVENTS, batches, 0, raw=True)
    elif further and recall.before_route:
        traced = {"steps": [], "events": recall.before_route}
    else:
        raise AgentError("This failure holds no record to trace.")
    return _through_a_route(traced, further) if further and traced["events"] else traced


def _through_a_route(before: dict[str, Any], further: Pipeline) -> dict[str, Any]:
    """Of the record's events, the first that fails there."""
    traces = [
        trace(
            further,
            JSON_EVENTS,
            [Records(inputs=[jsontext.as_text(event)], held=[jsontext.copy_of(event)])],
            0,
            raw=True,
        )
        for event in before["events"][:_SAMPLED]
    ]
    traced = next((each for each in traces if each["errors"]), traces[0])
    own = [each | {"number": f"route {each['number']}"} for each in traced["steps"][bool(before["steps"]) :]]
    return traced | {"steps": before["steps"] + own}
