"""The records kept for a saved pipeline's drift report: bounded, in memory only, and never shown."""

import time
from collections import Counter
from itertools import groupby
from typing import Any

from msgspec import Struct

from agent.formats import JSON_EVENTS, Format, Records
from agent.formats.containers.folders import add_partitions
from agent.formats.keys import source_of
from agent.formats.resend import read_again
from agent.pipeline import Environment, Outcome, Pipeline
from agent.pipeline.running.outcome import Routed
from agent.pipeline.running.tally import Reasons, Tally, add_reasons
from agent.values import jsontext
from agent.values.jsontext import as_text
from agent.values.names.words import spread

_FIRST, _LATER, _FAILED = 200, 800, 200
_BURST, _PER_SECOND = 30, 10  # requests that are sampled
_PICKS = 12  # from each batch
_MOST_PICKS = 200  # of each kind from one request
_LONGEST_PICK = 16_000
_NOT_DECODED = "\udcff"


class Pick(Struct, array_like=True, gc=False):
    """A record as it came."""

    source: dict[str, Any] | None
    """The keys of the record's source. None if the pipeline's own source read it."""
    header: str | None
    text: str
    undecoded: bytes | None = None
    """The record's bytes, if they did not fit the encoding."""
    failed_under: str | None = None
    """The version of the pipeline by which the record failed, if it did."""
    file: str | None = None
    """The name of the record's file, but only if that name gives the record fields."""


class Picks(Struct):
    first: list[Pick] = []
    later: list[Pick] = []
    failed: list[Pick] = []


class Watched(Struct):
    """All that is known of what has flowed through a pipeline."""

    picks: Picks
    received: int = 0
    failures: dict[str, int] = {}
    """How many records failed, by the kind of step."""
    reasons: Reasons = {}
    caught: int = 0
    options_to_resume: dict[str, dict[str, Any]] = {}


class Watch:
    def __init__(self, failed: list[Pick] | None = None) -> None:
        self.watched = Watched(Picks(failed=failed or []))
        self._offered: Any = None
        self._credit, self._asked = float(_BURST), time.monotonic()

    @property
    def first_wanted(self) -> int:
        return max(0, _FIRST - self.watched.received)

    def wanted(self) -> int | None:
        """How many of its first records the next request is to keep. None if it is not to be sampled at all."""
        now = time.monotonic()
        self._credit, self._asked = min(_BURST, self._credit + (now - self._asked) * _PER_SECOND), now
        first = self.first_wanted
        if self._credit < 1 and not first:
            return None
        self._credit = max(0, self._credit - 1)
        return first

    def offer(self, revision: bytes) -> None:
        self._offered = jsontext.decode(revision)

    def after_saving(self, document: bytes) -> "Watch":
        """A revision may not have mended all, so the records that failed are held against it too."""
        return Watch(self.watched.picks.failed if jsontext.decode(document) == self._offered else None)

    def note(self, seen: Watched) -> None:
        watched, kept, picks = self.watched, self.watched.picks, seen.picks
        watched.received += seen.received
        watched.caught += seen.caught
        watched.options_to_resume |= seen.options_to_resume
        if seen.failures:
            add_reasons(watched.reasons, seen.reasons)
            watched.failures = dict(Counter(watched.failures) + Counter(seen.failures))
        if picks.first or picks.later or picks.failed:
            watched.picks = Picks(
                (kept.first + picks.first)[:_FIRST],
                (kept.later + picks.later)[-_LATER:],
                (kept.failed + picks.failed)[-_FAILED:],
            )


class Sampler:
    """Keeps a few records of one request. They are scrutinized only when someone asks about drift."""

    def __init__(self, pipeline: Pipeline, first_wanted: int | None, from_each_batch: int = _PICKS) -> None:
        """`first_wanted` is as `Watch.wanted` gives it."""
        self._version = pipeline.version
        self._own_source, self._first = pipeline.document.source or JSON_EVENTS, first_wanted
        self._pipeline, self._from_each_batch = pipeline, from_each_batch
        self._picks = Picks()

    def note(self, outcome: Outcome) -> Outcome:
        if self._first is None or not outcome.excerpts or outcome.is_made:
            return outcome
        records, provenance = outcome.excerpts[-1]
        source = provenance.source
        keys = source.keys if source and source is not self._own_source else None
        failed = {each.record for each in outcome.failed}
        file = provenance.name if source and source.partitions else None

        def pick_at(among: Records, place: int) -> Pick:
            version = self._version if among.first + place in failed else None
            if isinstance(among, Routed):  # a route's pipeline starts from the events
                return Pick(JSON_EVENTS.keys, None, as_text(among.events_as_given[place]), None, version)
            text = as_text(among.inputs[place])
            return Pick(keys, among.header_of(place), text, among.undecoded.get(place), version, file)

        lead = min(self._first, outcome.received)
        self._first -= lead
        later = spread(range(lead, outcome.received), self._from_each_batch)
        for picks, places in ((self._picks.first, range(lead)), (self._picks.later, later)):
            for place in places:
                _keep(picks, pick_at(records, place))
        for each in spread(outcome.failed, self._from_each_batch):
            _keep(self._picks.failed, pick_at(each.excerpt.records, each.record - each.excerpt.records.first))
        return outcome

    def watched(self, tally: Tally) -> Watched:
        failures = {step: int(count) for (step, what), count in tally.by_step.items() if what == "failed"}
        caught = int(sum(count for (_, what), count in tally.by_step.items() if what == "caught"))
        reached = self._pipeline.options_to_resume()
        return Watched(self._picks, tally.counts["received"], failures, tally.reasons, caught, reached)


def _keep(picks: list[Pick], pick: Pick) -> None:
    if len(pick.text) <= _LONGEST_PICK:
        picks.append(pick)
        if len(picks) > _MOST_PICKS:
            del picks[::2]


def read_picks(picks: list[Pick], own_source: Format | None, environment: Environment) -> list[Records]:
    batches: list[Records] = []
    for (other, file), group in groupby(picks, key=lambda pick: (pick.source, pick.file)):
        source = source_of(other or {}, environment.registry) or own_source or JSON_EVENTS
        kept = ((pick.header, _text_of(pick, source)) for pick in group)
        for records in read_again(kept, source, environment.limits):
            records.first = batches[-1].first + len(batches[-1].inputs) if batches else 0
            batches.append(add_partitions(records, source, file))
    return batches


def _text_of(pick: Pick, source: Format) -> str:
    """The record's text. If the source's encoding would still garble it, it is marked so that it fails again."""
    if pick.undecoded is None:
        return pick.text
    decoder = source.decoder()
    text = decoder.decode(pick.undecoded, True)
    return pick.text + _NOT_DECODED if decoder.fault(text) else text
