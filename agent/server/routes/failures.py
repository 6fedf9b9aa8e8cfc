"""The routes by which an operator sees feeds, and deals with their failures."""

import asyncio
from collections.abc import Iterator

from fastapi import FastAPI, Request, Response
from fastapi.responses import StreamingResponse
from msgspec.structs import replace

from agent.engine.waiting import RECALL
from agent.errors import NotFoundError
from agent.runtime.feeds.health import FeedStatus
from agent.runtime.fleet import Running
from agent.runtime.service import Service
from agent.runtime.views.record import RecordView
from agent.runtime.waiting.shown import shown
from agent.runtime.waiting.table import FailureTable, Selection, Waiting
from agent.runtime.watching.files import MOST_FILES, files_of
from agent.runtime.workers.messages import TraceFailure
from agent.scrutinizer.report import Counts
from agent.server.intake import Intake
from agent.server.openapi import content
from agent.server.replies import Discarded, Feeds, Files, ReplayReply, WaitingFailures
from agent.server.routes.parameters import FeedName, flag, index
from agent.server.routes.selections import Some, ToList, ToReplay, asked_for, in_a_query
from agent.server.routes.views import RAW
from agent.values import jsontext

_MOST_REASONS = 100
_LIMIT = {"name": "limit", "in": "query", "schema": {"type": "integer", "minimum": 1, "maximum": MOST_FILES}}


def add_watching_routes(app: FastAPI, service: Service, intake: Intake) -> None:
    @app.get("/feeds", summary="How each feed is doing")
    async def feeds() -> Feeds:
        return Feeds(feeds=service.feeds.statuses(), reload_problems=service.reload_problems)

    @app.get("/feeds/{name}", summary="How one feed is doing")
    async def feed(name: FeedName) -> FeedStatus:
        return service.feeds.find(name).status

    @app.get(
        "/feeds/{name}/files",
        summary="Each file that came, the newest first, and what became of it",
        openapi_extra={"parameters": [_LIMIT]},
    )
    async def files(name: FeedName, request: Request) -> Files:
        owner, most = service.feeds.find(name).written.owner, index(request, "limit") or MOST_FILES
        return Files(files=await asyncio.to_thread(files_of, service.states.hold(), owner, most))


def add_failure_routes(app: FastAPI, service: Service, intake: Intake) -> None:
    async def body_of(request: Request, feed: Running) -> bytes:
        """Its place in the queue is given back at once, as a replay may take long."""
        async with intake.body_of(request, f"failures of {feed.written.name}", has_a_reply=False) as data:
            return b"".join(data)

    @app.get(
        "/feeds/{name}/failures",
        summary="The failures that wait, and their reasons",
        response_model=WaitingFailures,
        responses={200: {"content": {"application/x-ndjson": {}}}},
        openapi_extra=in_a_query(ToList),
    )
    async def failures(name: FeedName, request: Request) -> Response:
        feed, asked = service.feeds.find(name), asked_for(ToList, request)
        table, masks = feed.failures.table, service.pipelines.may_mask(feed.written.pipelines)
        if asked.format == "json":
            return Response(
                await asyncio.to_thread(_page, table, asked, masks), media_type="application/json"
            )
        headers = {"Content-Disposition": f'attachment; filename="{name}.failed.jsonl"'}
        return StreamingResponse(
            _lines(table, asked, masks), headers=headers, media_type="application/x-ndjson"
        )

    @app.delete(
        "/feeds/{name}/failures", summary="Discard all or some of them", openapi_extra=in_a_query(Some)
    )
    async def discard(name: FeedName, request: Request) -> Discarded:
        feed = service.feeds.find(name)
        discarded = await feed.failures.discard(
            asked_for(Some, request, await body_of(request, feed)).selection
        )
        return Discarded(discarded=discarded, waiting_failures=feed.status.waiting_failures)

    @app.post(
        "/feeds/{name}/replay",
        summary="Send all or some of them through today's pipeline",
        openapi_extra={"requestBody": {"content": content("application/json", ToReplay.model_json_schema())}},
    )
    async def replay(name: FeedName, request: Request) -> ReplayReply:
        feed = service.feeds.find(name)
        asked = asked_for(ToReplay, request, await body_of(request, feed))
        result = await feed.failures.replay(asked.selection, asked.force)
        return ReplayReply(
            counts=Counts(**result.counts),
            waiting_failures=feed.status.waiting_failures,
            in_doubt=result.in_doubt,
            warnings=result.warnings,
        )

    @app.post(
        "/feeds/{name}/failures/{failure}/trace",
        summary="What each step of today's pipeline does to one of them",
        response_model=RecordView,
        openapi_extra={"parameters": [RAW]},
    )
    async def trace(name: FeedName, failure: str, request: Request) -> Response:
        feed, raw = service.feeds.find(name), flag(request, "raw")
        if not (rows := await asyncio.to_thread(feed.failures.table.first, Selection(ids=[failure]))):
            raise NotFoundError(
                f"No failure {failure[:100]!r} waits. It may have been replayed or discarded."
            )
        hides = not raw and (rows[0].recall.is_masked or service.pipelines.may_mask(feed.written.pipelines))
        job = await asyncio.to_thread(_trace_job, rows[0], feed, service, hides)
        async with intake.body_of(request):
            return intake.reply((await service.pool.run(job, [])).pieces)


def _trace_job(row: Waiting, feed: Running, service: Service, hides: bool) -> TraceFailure:
    written = feed.written
    further = next(
        (each.own_pipeline for each in feed.parts if each.route and each.route.id == row.route), None
    )
    return TraceFailure(
        service.find(written.pipeline).text,
        service.find(further).text if further else None,
        jsontext.encode(row.entry | {RECALL: row.recall}),
        feed.failures.table.source(row.recall.source),
        written.stream_name,
        hides,
    )


def _page(table: FailureTable, asked: ToList, masks: bool) -> bytes:
    selection = table.until_now(asked.selection)
    rows, reasons = table.first(selection, asked.limit), table.reasons()
    has_more = rows and table.first(replace(selection, after=rows[-1].number), 1)
    page = {
        "waiting_failures": sum(each.records for each in reasons),
        "reasons": [
            {
                "id": each.id,
                "step": each.step,
                "reason": each.text,
                "output": each.output,
                "count": each.records,
            }
            for each in reasons[:_MOST_REASONS]
        ],
        "failures": [shown(row, masks, asked.raw) for row in rows],
        "next": rows[-1].number if has_more else None,
        "until": selection.until,
    }
    return jsontext.encode(page)


def _lines(table: FailureTable, asked: ToList, masks: bool) -> Iterator[bytes]:
    for rows in table.pages(table.until_now(asked.selection)):
        yield jsontext.encode_lines([shown(row, masks, asked.raw) for row in rows])
