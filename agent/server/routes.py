"""The routes. Events never pass through FastAPI's models: raw bytes go to a worker, and its bytes come back."""

import time
from importlib.metadata import version
from typing import Annotated, Any

from fastapi import FastAPI, Header, Path, Query, Request, Response
from fastapi.responses import PlainTextResponse
from prometheus_client import CONTENT_TYPE_LATEST, generate_latest

from agent.drift.report import DriftReport
from agent.export import EXPORTS
from agent.formats import FORMATS
from agent.formats.keys import choices_of
from agent.pipeline.documents.jsonschema import pipeline_schema
from agent.plugins.registry import Inventory
from agent.runtime.saved import NAME, entity_tag
from agent.runtime.service import Service
from agent.runtime.workers.bodies import whole_body
from agent.runtime.workers.messages import Enrich, Export, Scrutinize, Trace
from agent.scrutinizer.options import Answers
from agent.scrutinizer.report import Counts, Report, Result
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
from agent.server.parameters import content_type_of, flag, index
from agent.server.replies import (
    FormatReply,
    Formats,
    Health,
    SavedPipeline,
    SavedPipelines,
    SourceKey,
    StateStatus,
    Status,
)

Name = Annotated[str, Path(examples=["orders"], json_schema_extra={"pattern": f"^{NAME.pattern}$"})]
IfMatch = Annotated[str | None, Header(description="Act only if the pipeline still has this ETag.")]
Raw = Annotated[
    bool, Query(description="Give failed records and set-aside lines back, although the pipeline masks.")
]


async def enrich(request: Request, name: str | None, service: Service, intake: Intake) -> Response:
    facts = request.scope["agent.facts"] = dict[str, object](
        route="/enrich" if name is None else "/enrich/{name}"
    )
    has_own_worker = name is not None and service.find(name).facts.stateful
    async with intake.body_of(request, name if has_own_worker else None) as data:
        job = Enrich(content_type_of(request), is_data_alone=name is not None, raw=flag(request, "raw"))
        ran, pieces = await service.enrich(job, data, name)
    facts |= {"pipeline": job.saved and job.saved.name, **ran.counts}
    return intake.reply(pieces)


def add_work_routes(app: FastAPI, service: Service, intake: Intake) -> None:
    @app.post(
        "/scrutinize",
        summary="Say what a sample is",
        description=f"Answers about a column are OPTION.COLUMN, with an option of {', '.join(Answers.model_fields)}.",
        response_model=Report,
        openapi_extra=body(DATA, form("file")),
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
    async def enrich_saved(name: Name, request: Request, raw: Raw = False) -> Response:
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


def add_pipeline_routes(app: FastAPI, service: Service, intake: Intake) -> None:
    @app.get("/pipelines", summary="List the saved pipelines")
    async def list_pipelines() -> SavedPipelines:
        names = sorted({*service.pipelines, *service.broken})
        return SavedPipelines(pipelines=[_described(name, service) for name in names])

    @app.get(
        "/pipelines/{name}",
        summary="A saved pipeline; as it was written, with Accept: text/plain",
        responses={200: {"content": PIPELINE}},
    )
    async def read_pipeline(name: Name, request: Request) -> Response:
        as_written = request.headers.get("accept") == "text/plain"
        text = service.text_of(name) if as_written else service.find(name).text
        headers = {"ETag": entity_tag(text), "Vary": "Accept", "Cache-Control": "no-store"}
        if as_written:
            return Response(text, media_type="text/plain", headers=headers)
        return Response(service.find(name).facts.document, media_type="application/json", headers=headers)

    @app.put(
        "/pipelines/{name}",
        summary="Check a pipeline and save it",
        responses={201: {"model": SavedPipeline}},
        openapi_extra=body(PIPELINE),
    )
    async def save_pipeline(
        name: Name, request: Request, response: Response, if_match: IfMatch = None
    ) -> SavedPipeline:
        async with intake.body_of(request) as data:
            text = whole_body(b"".join(data), content_type_of(request)).in_utf8
            is_new = await service.save(name, text, if_match)
        response.headers["ETag"] = entity_tag(text)
        response.status_code = 201 if is_new else 200
        return _described(name, service)

    @app.delete("/pipelines/{name}", summary="Delete a saved pipeline", status_code=204)
    async def delete_pipeline(name: Name, if_match: IfMatch = None) -> None:
        await service.delete(name, if_match)

    @app.get("/pipelines/{name}/drift", summary="How the feed has changed", response_model=DriftReport)
    async def drift(name: Name, request: Request) -> Response:
        async with intake.body_of(request):
            pieces, tag = await service.drift(name, request.query_params.multi_items())
        reply = intake.reply(pieces)
        reply.headers["ETag"] = tag
        return reply


def _described(name: str, service: Service) -> SavedPipeline:
    running = service.pipelines.get(name)
    return SavedPipeline(
        name=name,
        running=running is not None,
        steps=running.facts.steps if running else [],
        stateful=running is not None and running.facts.stateful,
        problems=service.broken.get(name, []),
        counts=Counts(**service.metrics.counts(name)),
        resets=service.metrics.resets.get(name, 0),
    )


def add_status_routes(app: FastAPI, service: Service, intake: Intake) -> None:
    @app.get("/formats", summary="The formats, and the keys of each")
    async def formats() -> Formats:
        return Formats(formats=[FormatReply(name=name, keys=_keys_of(name)) for name in FORMATS])

    @app.get("/schema", summary="The JSON Schema of a pipeline, for editors")
    async def schema() -> dict[str, Any]:
        return pipeline_schema()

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
            pipelines=sorted(service.pipelines),
            broken_pipelines=service.broken,
            feeds=service.metrics.feeds,
            reload_problems=service.reload_problems,
            state=StateStatus(
                kept_in="memory" if states.problem else str(states.file), problem=states.problem
            ),
            limits=vars(settings.setup.limits) | own_limits,
        )

    @app.get("/metrics", summary="Prometheus metrics", response_class=PlainTextResponse)
    async def metrics() -> Response:
        return Response(generate_latest(service.metrics), media_type=CONTENT_TYPE_LATEST)


def _keys_of(name: str) -> list[SourceKey]:
    return [
        SourceKey(name=key, title=info.title, description=info.description, choices=choices_of(key))
        for key, info in FORMATS[name].model_fields.items()
    ]
