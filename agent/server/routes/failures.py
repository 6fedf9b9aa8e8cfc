"""The routes by which an operator lists, traces, replays and discards a feed's failures."""

import asyncio
from collections.abc import Iterator

from fastapi import FastAPI, Request, Response
from fastapi.responses import StreamingResponse
from msgspec.structs import replace

from agent.engine.waiting import RECALL
from agent.errors import NotFoundError
from agent.runtime.fleet import Running
from agent.runtime.service import Service
from agent.runtime.views.record import RecordView
from agent.runtime.waiting.shown import shown
from agent.runtime.waiting.table import FailureTable, Selection, Waiting
from agent.runtime.workers.messages import TraceFailure
from agent.scrutinizer.report import Counts
from agent.server.intake import Intake
from agent.server.openapi import content
from agent.server.replies import Discarded, ReplayReply, WaitingFailures
from agent.server.routes.parameters import FeedName, Raw
from agent.server.routes.selections import FailureQuery, ListQuery, ReplayQuery, as_parameters, read_query
from agent.values import jsontext

_MOST_REASONS = 100


def add_failure_routes(app: FastAPI, service: Service, intake: Intake) -> None:
    async def body_of(request: Request, feed: Running) -> bytes:
        """The request gives its place in the queue back at once, as a replay may take long."""
        async with intake.body_of(request, f"failures of {feed.written.name}", has_a_reply=False) as data:
            return b"".join(data)

    @app.get(
        "/feeds/{name}/failures",
        summary="The failures that wait, and their reasons",
        response_model=WaitingFailures,
        responses={200: {"content": {"application/x-ndjson": {}}}},
        openapi_extra=as_parameters(ListQuery),
    )
    async def failures(name: FeedName, request: Request) -> Response:
        feed, asked = service.feeds.find(name), read_query(ListQuery, request)
        table, masks = feed.failures.table, service.pipelines.may_mask(feed.written.pipelines)
        if asked.format == "json":
            page = await asyncio.to_thread(_page, table, asked, masks)
            return Response(page, media_type="application/json")
        headers = {"Content-Disposition": f'attachment; filename="{name}.failed.jsonl"'}
        lines = _lines(table, asked, masks)
        return StreamingResponse(lines, headers=headers, media_type="application/x-ndjson")

    @app.delete(
        "/feeds/{name}/failures",
        summary="Discard all or some failures",
        openapi_extra=as_parameters(FailureQuery),
    )
    async def discard(name: FeedName, request: Request) -> Discarded:
        feed = service.feeds.find(name)
        asked = read_query(FailureQuery, request, await body_of(request, feed))
        discarded = await feed.failures.discard(asked.selection)
        return Discarded(discarded=discarded, waiting_failures=feed.status.waiting_failures)

    @app.post(
        "/feeds/{name}/replay",
        summary="Send all or some failures through today's pipeline",
        openapi_extra={
            "requestBody": {"content": content("application/json", ReplayQuery.model_json_schema())}
        },
    )
    async def replay(name: FeedName, request: Request) -> ReplayReply:
        feed = service.feeds.find(name)
        asked = read_query(ReplayQuery, request, await body_of(request, feed))
        result = await feed.failures.replay(asked.selection, asked.force)
        return ReplayReply(
            counts=Counts(**result.counts),
            waiting_failures=feed.status.waiting_failures,
            in_doubt=result.in_doubt,
            warnings=result.warnings,
        )

    @app.post(
        "/feeds/{name}/failures/{failure}/trace",
        summary="What each step of today's pipeline does to one failure",
        response_model=RecordView,
    )
    async def trace(name: FeedName, failure: str, request: Request, raw: Raw = False) -> Response:
        feed = service.feeds.find(name)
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


def _page(table: FailureTable, asked: ListQuery, masks: bool) -> bytes:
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


def _lines(table: FailureTable, asked: ListQuery, masks: bool) -> Iterator[bytes]:
    for rows in table.pages(table.until_now(asked.selection)):
        yield jsontext.encode_lines([shown(row, masks, asked.raw) for row in rows])
