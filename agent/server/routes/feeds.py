"""The routes of feeds that take requests. A 200 says that every record is durable, as an event or as a failure."""

from fastapi import FastAPI, Request, Response

from agent.errors import AgentError, Unavailable, UnsupportedError
from agent.runtime.feeds import otlp
from agent.runtime.feeds.reading import Posted
from agent.runtime.service import Service
from agent.runtime.workers.messages import Turned
from agent.scrutinizer.report import Counts
from agent.server.intake import Intake
from agent.server.openapi import DATA, EVENTS, OTLP, body
from agent.server.replies import Delivered
from agent.server.routes.parameters import FeedName


def add_feed_routes(app: FastAPI, service: Service, intake: Intake) -> None:
    async def delivered(name: str, request: Request, is_otlp: bool) -> Turned:
        feed, content_type = service.feeds.for_requests(name), request.headers.get("content-type", "")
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
        summary="The same for OpenTelemetry's logs, as OTLP",
        openapi_extra=body(OTLP),
        responses={
            statuses: {"description": "As OTLP specifies.", "content": OTLP}
            for statuses in (200, "4XX", "5XX")
        },
    )
    async def post_logs(name: FeedName, request: Request) -> Response:
        kind = otlp.JSON
        try:
            kind = otlp.media_type(request.headers.get("content-type", ""))
            ran = (await delivered(name, request, is_otlp=True)).ran
        except AgentError as error:
            headers = {"Retry-After": "1"} if error.status == Unavailable.status else None
            return Response(otlp.failure(kind, str(error)), error.status, headers, kind)
        message = f"They failed at {', '.join(ran.watched.failures)}, and are kept with the feed's errors."
        return Response(otlp.success(kind, ran.counts["failed"], message), media_type=kind)
