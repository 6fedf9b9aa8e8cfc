"""What the kept records and the waiting failures say about a saved pipeline: its drift, and the effects of an edit."""

import asyncio
from typing import cast

from msgspec.structs import replace
from pydantic import BaseModel, Field

from agent.drift.comments import difference
from agent.drift.trial import Effects
from agent.drift.watch import Watched
from agent.errors import NotFoundError
from agent.runtime.saved import check_name, entity_tag
from agent.runtime.service import Service
from agent.runtime.states import requests_owner
from agent.runtime.waiting.shown import picks_from
from agent.runtime.workers.messages import Compare, Drift, Revised


class LostState(BaseModel):
    owner: str = Field(description="A feed, one of its routes, or the pipeline's own requests.")
    step: str


class TrialReport(Effects):
    lost_states: list[LostState]
    difference: list[str] = Field(description="From the version that runs: the lines of a unified diff.")


async def drift(service: Service, name: str, query: list[tuple[str, str]]) -> tuple[list[bytes], str]:
    """The report, and the entity tag of the pipeline that it revises."""
    pipeline = service.find(name)
    if not service.settings.drift:
        raise NotFoundError("Drift is not being watched. Start the agent without --no-drift.")
    watched = await _with_waiting_failures(service, name, pipeline.watch.watched)
    reply = await service.pool.run(Drift(pipeline.text, watched, query), [])
    pipeline.watch.offer(cast(Revised, reply.message).document)
    return reply.pieces, entity_tag(pipeline.text)


async def _with_waiting_failures(service: Service, name: str, watched: Watched) -> Watched:
    failed = {pick.text: pick for pick in watched.picks.failed}
    more = [
        pick
        for feed in list(service.feeds.running.values())
        if feed.written.pipeline == name
        for pick in await asyncio.to_thread(
            picks_from, feed.failures.table, service.find(name).facts.has_a_source
        )
        if pick.text not in failed
    ]
    return replace(watched, picks=replace(watched.picks, failed=more + watched.picks.failed))


async def trial(service: Service, name: str, text: bytes) -> TrialReport:
    """Nothing is saved."""
    check_name(name)
    facts, running = await service.pipelines.check(text), service.pipelines.running.get(name)
    if not running:
        return TrialReport(lost_states=[], difference=lines_between(b"", text))
    picks = (await _with_waiting_failures(service, name, running.watch.watched)).picks
    reply = await service.pool.run(Compare(running.text, picks.first + picks.later + picks.failed), [text])
    owners = {requests_owner(name): f"requests to /enrich/{name}"} | {
        feed.owner: f"the feed {feed.name}{f' to {feed.route.shown}' if feed.route else ''}"
        for feed in service.feeds.parts()
        if feed.own_pipeline == name
    }
    lost = [
        LostState(owner=shown, step=step)
        for owner, shown in owners.items()
        for step in await asyncio.to_thread(service.states.would_lose, owner, facts.states)
    ]
    effects = Effects.model_validate_json(b"".join(reply.pieces))
    lines = await asyncio.to_thread(lines_between, running.text, text)
    return TrialReport(**dict(effects), lost_states=lost, difference=lines)


def lines_between(before: bytes, after: bytes) -> list[str]:
    return difference(before.decode("utf-8-sig", "replace"), after.decode("utf-8-sig", "replace"))
