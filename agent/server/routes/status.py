"""The routes that describe the agent itself: what it has loaded, and how it is doing."""

import time
from importlib.metadata import version
from typing import Any

from fastapi import FastAPI, Response
from fastapi.responses import PlainTextResponse
from prometheus_client import CONTENT_TYPE_LATEST, generate_latest

from agent.formats.keys import choices_of
from agent.formats.known import format_named
from agent.pipeline.documents.jsonschema import pipeline_schema
from agent.plugins.registry import Inventory
from agent.runtime.service import Service
from agent.server.intake import Intake
from agent.server.replies import FormatReply, Formats, Health, SourceKey, StateStatus, Status

_SERVERS_LIMITS = ("timeout", "max_queue", "max_held", "max_stateful")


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
            limits=vars(settings.setup.limits) | {name: getattr(settings, name) for name in _SERVERS_LIMITS},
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
