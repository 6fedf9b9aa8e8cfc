"""The routes of feeds: delivering data through one, and seeing how they are doing."""

import asyncio
from typing import Annotated

from fastapi import FastAPI, Query, Request, Response

from agent.errors import AgentError, Unavailable, UnsupportedError
from agent.runtime.feeds import otlp
from agent.runtime.feeds.health import FeedStatus
from agent.runtime.feeds.reading import Posted
from agent.runtime.service import Service
from agent.runtime.watching.files import MOST_FILES, files_of
from agent.runtime.workers.messages import Turned
from agent.scrutinizer.report import Counts
from agent.server.intake import Intake
from agent.server.openapi import DATA, EVENTS, OTLP, body
from agent.server.replies import Delivered, Feeds, Files
from agent.server.routes.parameters import FeedName, content_type_of


def add_delivery_routes(app: FastAPI, service: Service, intake: Intake) -> None:
    """A 200 says that every record is durable, as an event or as a failure."""

    async def delivered(name: str, request: Request, is_otlp: bool) -> Turned:
        feed, content_type = service.feeds.for_requests(name), content_type_of(request)
        if "msgpack" in content_type:
            raise UnsupportedError("A feed does not take MessagePack. Set Fluent Bit's format to json.")
        async with intake.body_of(request, f"feed {name}", has_a_reply=False) as data:
            turned = await feed.post(Posted(content_type, is_otlp), data)
        request.scope["agent.facts"] = {"feed": name, **turned.ran.counts}
        return turned

    @app.post("/feeds/{name}", summary="Deliver data through a feed", openapi_extra=body(DATA, EVENTS))
    async def post(name: FeedName, request: Request) -> Delivered:
        turned = await delivered(name, request, is_otlp=False)
        return Delivered(counts=Counts(**turned.ran.counts), warnings=turned.warnings)

    @app.post(
        "/feeds/{name}/v1/logs",
        summary="Deliver OpenTelemetry's logs through a feed, as OTLP",
        openapi_extra=body(OTLP),
        responses={
            statuses: {"description": "As OTLP specifies.", "content": OTLP}
            for statuses in (200, "4XX", "5XX")
        },
    )
    async def post_logs(name: FeedName, request: Request) -> Response:
        kind = otlp.JSON
        try:
            kind = otlp.media_type(content_type_of(request))
            ran = (await delivered(name, request, is_otlp=True)).ran
        except AgentError as error:
            headers = {"Retry-After": "1"} if error.status == Unavailable.status else None
            return Response(otlp.failure(kind, str(error)), error.status, headers, kind)
        message = f"They failed at {', '.join(ran.watched.failures)}, and are kept with the feed's errors."
        return Response(otlp.success(kind, ran.counts["failed"], message), media_type=kind)


def add_watching_routes(app: FastAPI, service: Service, intake: Intake) -> None:
    @app.get("/feeds", summary="How each feed is doing")
    async def feeds() -> Feeds:
        return Feeds(feeds=service.feeds.statuses(), reload_problems=service.reload_problems)

    @app.get("/feeds/{name}", summary="How one feed is doing")
    async def feed(name: FeedName) -> FeedStatus:
        return service.feeds.find(name).status

    @app.get("/feeds/{name}/files", summary="Each file that came, the newest first, and what became of it")
    async def files(name: FeedName, limit: Annotated[int, Query(ge=1)] = MOST_FILES) -> Files:
        owner = service.feeds.find(name).written.owner
        return Files(files=await asyncio.to_thread(files_of, service.states.hold(), owner, limit))
