"""A waiting failure as replies give it, and as a sample for drift."""

import base64

from agent.drift.watch import Pick
from agent.formats import JSON_EVENTS
from agent.formats.containers.folders import without_partition_values
from agent.runtime.waiting.table import FailureTable, Selection, Waiting
from agent.values import jsontext
from agent.values.jsontext import Event

_HARMLESS = ("index", "step", "line", "output", "id", "time", "version")
_SAMPLED, _REASONS_SAMPLED = 200, 20


def shown(row: Waiting, masks: bool, raw: bool) -> Event:
    """Gives a failure, without values if any of the feed's pipelines `masks` today or did when the record failed."""
    entry, recall = row.entry, row.recall
    facts = {"reason": recall.reason, "reason_id": row.reason}
    if raw or not (masks or recall.is_masked):
        events = {"events": recall.finished, "events_before_route": recall.before_route}
        return entry | facts | {key: value for key, value in events.items() if value}
    hidden = {"message": recall.reason, "file": without_partition_values(entry.get("file", ""))}
    return {key: entry[key] for key in _HARMLESS if key in entry} | hidden | facts


def picks_from(table: FailureTable, has_a_source: bool) -> list[Pick]:
    """Samples some failures of each frequent reason. They outlast a restart, as the records that drift keeps do not."""
    reasons = table.reasons()[:_REASONS_SAMPLED]
    most = _SAMPLED // (len(reasons) or 1)
    rows = [
        row for each in reasons if not each.route for row in table.first(Selection(reasons=[each.id]), most)
    ]
    sources = {digest: table.source(digest) for digest in {row.recall.source for row in rows}}
    if has_a_source:  # today's reads them, unless they were posted as events
        sources = {digest: keys for digest, keys in sources.items() if keys == JSON_EVENTS.keys}
    return [_pick_of(row.entry, sources.get(row.recall.source)) for row in rows if _is_a_record(row.entry)]


def _is_a_record(entry: Event) -> bool:
    """A window that has failed is none: drift would take its fields for new ones of the input."""
    return entry["input"] != "" and "made_by" not in entry


def _pick_of(entry: Event, source: Event | None) -> Pick:
    undecoded = base64.b64decode(entry["input_base64"]) if "input_base64" in entry else None
    text = jsontext.as_text(entry["input"])
    return Pick(source or None, entry.get("header"), text, undecoded, entry["version"], entry.get("file"))
