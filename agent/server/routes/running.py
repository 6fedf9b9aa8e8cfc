"""The routes that scrutinize a sample, or run a pipeline on a request's body.

Events never pass through FastAPI's models: raw bytes go to a worker, and its bytes come back.
"""

from typing import Annotated

from fastapi import FastAPI, Query, Request, Response
from fastapi.responses import PlainTextResponse

from agent.export import EXPORTS
from agent.runtime.service import Service
from agent.runtime.workers.messages import Enrich, Export, Scrutinize, Trace
from agent.scrutinizer.options import Answers
from agent.scrutinizer.report import Report, Result
from agent.server.intake import Intake
from agent.server.openapi import DATA, EVENTS, PIPELINE, PIPELINE_AND_EVENTS, body, content, form
from agent.server.routes.parameters import End, Name, Raw, RecordIndex, content_type_of, flag_in


async def enrich(request: Request, name: str | None, service: Service, intake: Intake) -> Response:
    """Answer `/enrich`, or `/enrich/{name}`."""
    logged: dict[str, object] = {"route": "/enrich" if name is None else "/enrich/{name}"}
    request.scope["agent.facts"] = logged
    has_own_worker = name is not None and service.find(name).facts.stateful
    raw, ends = flag_in(request, "raw"), flag_in(request, "end")
    job = Enrich(content_type_of(request), is_data_alone=name is not None, raw=raw, ends=ends)
    async with intake.body_of(request, name if has_own_worker else None) as data:
        ran, pieces = await service.enrich(job, data, name)
    logged |= {"pipeline": job.saved and job.saved.name, **ran.counts}
    return intake.reply(pieces)


def add_work_routes(app: FastAPI, service: Service, intake: Intake) -> None:
    @app.post(
        "/scrutinize",
        summary="Say what a sample is",
        description=f"Answers about a column are OPTION.COLUMN, with an option of {', '.join(Answers.model_fields)}. "
        "With a target, map.FIELD names the column that fills one of its fields.",
        response_model=Report,
        openapi_extra=body(DATA, form("file", optional=("target",))),
    )
    async def scrutinize(request: Request) -> Response:
        async with intake.body_of(request) as data:
            job = Scrutinize(content_type_of(request), request.query_params.multi_items())
            return intake.reply((await service.pool.run(job, data)).pieces)

    @app.post(
        "/enrich",
        summary="Run a pipeline on events or a file",
        response_model=Result,
        openapi_extra=body(PIPELINE_AND_EVENTS, form("pipeline", "file")),
    )
    async def enrich_inline(request: Request, raw: Raw = False) -> Response:
        return await enrich(request, None, service, intake)

    @app.post(
        "/enrich/{name}",
        summary="Run a saved pipeline",
        response_model=Result,
        openapi_extra=body(DATA, EVENTS),
    )
    async def enrich_saved(name: Name, request: Request, raw: Raw = False, end: End = False) -> Response:
        return await enrich(request, name, service, intake)

    @app.post(
        "/export",
        summary="A schema for a pipeline's output",
        response_class=PlainTextResponse,
        responses={200: {"content": content("application/schema+json", {"type": "object"})}},
        openapi_extra=body(PIPELINE, form("pipeline", optional=("file",))),
    )
    async def export(
        request: Request,
        format: Annotated[str, Query(json_schema_extra={"enum": list(EXPORTS)})] = "jsonschema",
        table: str = "events",
    ) -> Response:
        async with intake.body_of(request) as data:
            reply = await service.look(Export(content_type_of(request), format, table), data)
        media_type = "application/schema+json" if format == "jsonschema" else "text/plain; charset=utf-8"
        return intake.reply(reply.pieces, media_type)


def add_trace_routes(app: FastAPI, service: Service, intake: Intake) -> None:
    async def traced(request: Request, name: str | None, record: int, raw: bool) -> Response:
        job = Trace(content_type_of(request), is_data_alone=name is not None, raw=raw, record=record)
        async with intake.body_of(request) as data:
            return intake.reply((await service.look(job, data, name)).pieces)

    @app.post(
        "/trace",
        summary="One record after each step",
        response_model=dict,
        openapi_extra=body(PIPELINE_AND_EVENTS, form("pipeline", "file")),
    )
    async def trace_inline(request: Request, record: RecordIndex = 0, raw: Raw = False) -> Response:
        return await traced(request, None, record, raw)

    @app.post(
        "/trace/{name}",
        summary="One record after each step of a saved pipeline, whose state does not change",
        response_model=dict,
        openapi_extra=body(DATA, EVENTS),
    )
    async def trace_saved(
        name: Name, request: Request, record: RecordIndex = 0, raw: Raw = False
    ) -> Response:
        return await traced(request, name, record, raw)
