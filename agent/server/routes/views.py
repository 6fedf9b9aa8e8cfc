"""The routes that the page is drawn from. Each takes a pipeline and files as a form, and saves nothing."""

import json
from typing import cast

from fastapi import FastAPI, Request, Response

from agent.runtime.service import Service
from agent.runtime.views.download import MEDIA_TYPES
from agent.runtime.views.preview import ROWS, Preview
from agent.runtime.views.record import RecordView
from agent.runtime.workers.messages import Downloaded, Rows, ToFile, Trace
from agent.server.intake import Intake
from agent.server.openapi import TRACE_PARAMETERS, body, form
from agent.server.routes.parameters import content_type_of, flag, index

_FORM = body(form("pipeline", "file"))


def _parameter(name: str, description: str, schema: dict[str, object]) -> dict[str, object]:
    return {"name": name, "in": "query", "description": description, "schema": schema}


RAW = _parameter(
    "raw", "Show failed records although the pipeline masks.", {"type": "boolean", "default": False}
)
_OF_ROWS = [
    _parameter(
        "start",
        f"The first of the {ROWS} rows, from 0.",
        {"type": "integer", "minimum": 0, "maximum": 10**12},
    ),
    _parameter("failed", "Only the failed records.", {"type": "boolean", "default": False}),
    RAW,
]
_OF_A_FILE = [
    _parameter("format", "`errors` gives the failed records.", {"type": "string", "enum": list(MEDIA_TYPES)}),
    RAW,
]


def add_view_routes(app: FastAPI, service: Service, intake: Intake) -> None:
    @app.post(
        "/preview",
        summary="Some rows of a pipeline's result, as text",
        response_model=Preview,
        openapi_extra=_FORM | {"parameters": _OF_ROWS},
    )
    async def preview(request: Request) -> Response:
        job = Rows(
            content_type_of(request), flag(request, "raw"), index(request, "start"), flag(request, "failed")
        )
        async with intake.body_of(request) as data:
            return intake.reply((await service.look(job, data)).pieces)

    @app.post(
        "/preview/record",
        summary="One record's parts, and what each step changes",
        response_model=RecordView,
        openapi_extra=_FORM | TRACE_PARAMETERS,
    )
    async def record(request: Request) -> Response:
        job = Trace(
            content_type_of(request), False, flag(request, "raw"), index(request, "record"), as_view=True
        )
        async with intake.body_of(request) as data:
            return intake.reply((await service.look(job, data)).pieces)

    @app.post(
        "/download",
        summary="A pipeline's events or failures as a file",
        response_class=Response,
        responses={200: {"content": {kind.partition(";")[0]: {} for kind in MEDIA_TYPES.values()}}},
        openapi_extra=_FORM | {"parameters": _OF_A_FILE},
    )
    async def download(request: Request) -> Response:
        job = ToFile(
            content_type_of(request), flag(request, "raw"), request.query_params.get("format", "jsonl")
        )
        async with intake.body_of(request) as data:
            answer = await service.look(job, data)
        reply = intake.reply(answer.pieces, MEDIA_TYPES[job.format])
        reply.headers["X-Counts"] = json.dumps(cast(Downloaded, answer.message).counts)
        return reply
