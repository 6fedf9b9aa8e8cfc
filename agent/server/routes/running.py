"""The routes. Events never pass through FastAPI's models: raw bytes go to a worker, and its bytes come back."""

import time
from importlib.metadata import version
from typing import Annotated, Any

from fastapi import FastAPI, Query, Request, Response
from fastapi.responses import PlainTextResponse
from prometheus_client import CONTENT_TYPE_LATEST, generate_latest

from agent.export import EXPORTS
from agent.formats.keys import choices_of
from agent.formats.known import format_named
from agent.pipeline.documents.jsonschema import pipeline_schema
from agent.plugins.registry import Inventory
from agent.runtime.service import Service
from agent.runtime.workers.messages import Enrich, Export, Scrutinize, Trace
from agent.scrutinizer.options import Answers
from agent.scrutinizer.report import Report, Result
from agent.server.intake import Intake
from agent.server.openapi import (
    DATA,
    EVENTS,
    PIPELINE,
    PIPELINE_AND_EVENTS,
    TRACE_PARAMETERS,
    body,
    content,
    form,
)
from agent.server.replies import (
    FormatReply,
    Formats,
    Health,
    SourceKey,
    StateStatus,
    Status,
)
from agent.server.routes.parameters import End, Name, Raw, content_type_of, flag, index


async def enrich(request: Request, name: str | None, service: Service, intake: Intake) -> Response:
    facts = request.scope["agent.facts"] = dict[str, object](
        route="/enrich" if name is None else "/enrich/{name}"
    )
    has_own_worker = name is not None and service.find(name).facts.stateful
    async with intake.body_of(request, name if has_own_worker else None) as data:
        job = Enrich(content_type_of(request), is_data_alone=name is not None, raw=flag(request, "raw"))
        job.ends = flag(request, "end")
        ran, pieces = await service.enrich(job, data, name)
    facts |= {"pipeline": job.saved and job.saved.name, **ran.counts}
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
        return intake.reply(
            reply.pieces, "application/schema+json" if format == "jsonschema" else "text/plain; charset=utf-8"
        )


def add_trace_routes(app: FastAPI, service: Service, intake: Intake) -> None:
    async def traced(request: Request, name: str | None) -> Response:
        async with intake.body_of(request) as data:
            job = Trace(
                content_type_of(request), name is not None, flag(request, "raw"), index(request, "record")
            )
            return intake.reply((await service.look(job, data, name)).pieces)

    described: dict[str, Any] = {
        "responses": {200: {"content": content("application/json", {"type": "object"})}}
    }

    @app.post(
        "/trace",
        summary="One record after each step",
        openapi_extra=body(PIPELINE_AND_EVENTS, form("pipeline", "file")) | TRACE_PARAMETERS,
        **described,
    )
    async def trace_inline(request: Request) -> Response:
        return await traced(request, None)

    @app.post(
        "/trace/{name}",
        summary="The same for a saved pipeline, which is left as it is",
        openapi_extra=body(DATA, EVENTS) | TRACE_PARAMETERS,
        **described,
    )
    async def trace_saved(name: Name, request: Request) -> Response:
        return await traced(request, name)


def add_status_routes(app: FastAPI, service: Service, intake: Intake) -> None:
    @app.get("/formats", summary="The formats, and the keys of each")
    async def formats() -> Formats:
        names = service.pool.template.inventory.format_names
        return Formats(formats=[FormatReply(name=name, keys=_keys_of(name, names)) for name in names])

    @app.get("/schema", summary="The JSON Schema of a pipeline, for editors")
    async def schema() -> dict[str, Any]:
        return pipeline_schema(service.pool.template.inventory.format_names)

    @app.get("/plugins", summary="What is loaded, and from where")
    async def plugins() -> Inventory:
        return service.pool.template.inventory

    @app.get("/health", summary="Whether the agent answers")
    async def health() -> Health:
        return Health()

    @app.get("/status", summary="Workers, pipelines, feeds and limits")
    async def status() -> Status:
        settings, states = service.settings, service.states
        own_limits = {
            "timeout": settings.timeout,
            "max_queue": settings.max_queue,
            "max_held": settings.max_held,
            "max_stateful": settings.max_stateful,
        }
        return Status(
            version=version("scrutinizer-agent"),
            uptime_seconds=round(time.time() - service.started),
            requests_in_hand=intake.admitted.total(),
            workers=service.pool.status(),
            worker_restarts=service.metrics.restarts,
            pipelines=sorted(service.pipelines.running),
            broken_pipelines=service.pipelines.broken,
            feeds=service.feeds.statuses(),
            reload_problems=service.reload_problems,
            state=StateStatus(
                kept_in="memory" if states.problem else str(states.file), problem=states.problem
            ),
            limits=vars(settings.setup.limits) | own_limits,
        )

    @app.get("/metrics", summary="Prometheus metrics", response_class=PlainTextResponse)
    async def metrics() -> Response:
        return Response(generate_latest(service.metrics), media_type=CONTENT_TYPE_LATEST)


def _keys_of(name: str, formats: tuple[str, ...]) -> list[SourceKey]:
    return [
        SourceKey(
            name=key,
            title=info.title,
            description=info.description,
            choices=list(formats) if key == "format" else choices_of(key),
        )
        for key, info in format_named(name, None).model_fields.items()
    ]
