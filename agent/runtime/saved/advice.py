"""What the kept records and the waiting failures say about a saved pipeline: its drift, and the effects of an edit."""

import asyncio
from typing import cast

from msgspec.structs import replace
from pydantic import BaseModel, Field

from agent.drift.comments import difference
from agent.drift.trial import Effects
from agent.drift.watch import Pick
from agent.engine.states import Identity
from agent.errors import NotFoundError
from agent.runtime.saved.folder import check_name, entity_tag
from agent.runtime.service import Service
from agent.runtime.states import requests_owner
from agent.runtime.waiting.shown import picks_from
from agent.runtime.workers.messages import Compare, Drift, Revised


class LostState(BaseModel):
    owner: str = Field(description="A feed, one of its routes, or the pipeline's own requests.")
    step: str
    open_windows: int = Field(
        description="The windows that the edit would cut short. Each would become a failure."
    )


class TrialReport(Effects):
    lost_states: list[LostState]
    difference: list[str] = Field(description="From the version that runs: the lines of a unified diff.")


async def drift(service: Service, name: str, query: list[tuple[str, str]]) -> tuple[list[bytes], str]:
    """Gives the report of a pipeline's drift, and the entity tag of the version that the report revises."""
    pipeline = service.find(name)
    if not service.settings.drift:
        raise NotFoundError("Drift is not being watched. Start the agent without --no-drift.")
    watched = pipeline.watch.watched
    failed = await _waiting_failures(service, name, watched.picks.failed) + watched.picks.failed
    watched = replace(watched, picks=replace(watched.picks, failed=failed))
    reply = await service.pool.run(Drift(pipeline.text, watched, query), [])
    pipeline.watch.offer(cast(Revised, reply.message).document)
    return reply.pieces, entity_tag(pipeline.text)


async def _waiting_failures(service: Service, name: str, known: list[Pick]) -> list[Pick]:
    texts, has_a_source = {pick.text for pick in known}, service.find(name).facts.has_a_source
    return [
        pick
        for feed in list(service.feeds.running.values())
        if feed.written.pipeline == name
        for pick in await asyncio.to_thread(picks_from, feed.failures.table, has_a_source)
        if pick.text not in texts
    ]


async def trial(service: Service, name: str, text: bytes) -> TrialReport:
    """Says what saving this text would do, and saves nothing."""
    check_name(name)
    facts, effects = await service.pipelines.check(text), Effects()
    if running := service.pipelines.running.get(name):
        picks = running.recent + await _waiting_failures(service, name, running.recent)
        reply = await service.pool.run(Compare(running.text, picks), [text])
        effects = Effects.model_validate_json(b"".join(reply.pieces))
    return TrialReport(
        **dict(effects),
        lost_states=await _lost_states(service, name, facts.states),
        difference=await asyncio.to_thread(lines_between, running.text if running else b"", text),
    )


async def _lost_states(service: Service, name: str, steps: list[Identity]) -> list[LostState]:
    """Under a name that is new, the state of requests is deleted, with any open windows."""
    is_new = name not in service.pipelines.running and name not in service.pipelines.broken
    of_requests = await asyncio.to_thread(
        service.states.would_lose, requests_owner(name), [] if is_new else steps
    )
    lost = [
        LostState(
            owner=f"requests to /enrich/{name}",
            step=str(each.step),
            open_windows=0 if is_new else each.open_windows,
        )
        for each in of_requests
    ]
    return lost + [
        LostState(owner=f"the feed {feed.shown}", step=str(each.step), open_windows=each.open_windows)
        for feed in service.feeds.parts()
        if feed.own_pipeline == name
        for each in await asyncio.to_thread(service.states.would_lose, feed.owner, steps)
    ]


def lines_between(before: bytes, after: bytes) -> list[str]:
    return difference(before.decode("utf-8-sig", "replace"), after.decode("utf-8-sig", "replace"))
