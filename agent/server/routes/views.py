"""The routes that the page is drawn from. Each takes a pipeline and files as a form, and saves nothing."""

import json
from typing import Annotated, cast

from fastapi import FastAPI, Query, Request, Response

from agent.runtime.service import Service
from agent.runtime.views.download import MEDIA_TYPES
from agent.runtime.views.preview import ROWS, Preview
from agent.runtime.views.record import RecordView
from agent.runtime.workers.messages import Downloaded, Rows, ToFile, Trace
from agent.server.intake import Intake
from agent.server.openapi import body, form
from agent.server.routes.parameters import Flag, Raw, RecordIndex, content_type_of

FirstRow = Annotated[int, Query(ge=0, le=10**12, description=f"The first of the {ROWS} rows, from 0.")]
OnlyFailed = Annotated[Flag, Query(description="Only the failed records.")]
FileFormat = Annotated[
    str,
    Query(description="`errors` gives the failed records.", json_schema_extra={"enum": list(MEDIA_TYPES)}),
]

_FORM = body(form("pipeline", "file"))


def add_view_routes(app: FastAPI, service: Service, intake: Intake) -> None:
    @app.post(
        "/preview",
        summary="Some rows of a pipeline's result, as text",
        response_model=Preview,
        openapi_extra=_FORM,
    )
    async def preview(
        request: Request, start: FirstRow = 0, failed: OnlyFailed = False, raw: Raw = False
    ) -> Response:
        job = Rows(content_type_of(request), raw, start, only_failed=failed)
        async with intake.body_of(request) as data:
            return intake.reply((await service.look(job, data)).pieces)

    @app.post(
        "/preview/record",
        summary="One record's parts, and what each step changes",
        response_model=RecordView,
        openapi_extra=_FORM,
    )
    async def record(request: Request, record: RecordIndex = 0, raw: Raw = False) -> Response:
        job = Trace(content_type_of(request), is_data_alone=False, raw=raw, record=record, as_view=True)
        async with intake.body_of(request) as data:
            return intake.reply((await service.look(job, data)).pieces)

    @app.post(
        "/download",
        summary="A pipeline's events or failures as a file",
        response_class=Response,
        responses={200: {"content": {kind.partition(";")[0]: {} for kind in MEDIA_TYPES.values()}}},
        openapi_extra=_FORM,
    )
    async def download(request: Request, format: FileFormat = "jsonl", raw: Raw = False) -> Response:
        async with intake.body_of(request) as data:
            answer = await service.look(ToFile(content_type_of(request), raw, format), data)
        reply = intake.reply(answer.pieces, MEDIA_TYPES[format])
        reply.headers["X-Counts"] = json.dumps(cast(Downloaded, answer.message).counts)
        return reply
