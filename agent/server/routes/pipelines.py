"""The routes of saved pipelines: their texts, versions, trials and drift."""

import asyncio
from datetime import datetime
from typing import Annotated

from fastapi import Depends, FastAPI, Header, Path, Request, Response

from agent.drift.report import DriftReport
from agent.errors import NotFoundError
from agent.runtime.saved import advice
from agent.runtime.saved.catalogue import Precondition
from agent.runtime.saved.folder import entity_tag
from agent.runtime.saved.history import MOST_VERSIONS, Version
from agent.runtime.service import Service
from agent.runtime.workers.bodies import whole_body
from agent.scrutinizer.report import Counts
from agent.server.intake import Intake
from agent.server.openapi import PIPELINE, body
from agent.server.replies import SavedPipeline, SavedPipelines, VersionReply, Versions
from agent.server.routes.parameters import Name, content_type_of

IfMatch = Annotated[str | None, Header(description="Act only if the pipeline still has this ETag.")]
IfNoneMatch = Annotated[str | None, Header(description="With `*`, act only if there is no such pipeline.")]
Number = Annotated[str, Path(examples=["1"], json_schema_extra={"pattern": "^[0-9]+$"})]


async def _precondition(if_match: IfMatch = None, if_none_match: IfNoneMatch = None) -> Precondition:
    return Precondition(if_match, if_none_match)


Guard = Annotated[Precondition, Depends(_precondition)]


def add_pipeline_routes(app: FastAPI, service: Service, intake: Intake) -> None:
    @app.get("/pipelines", summary="List the saved pipelines")
    async def list_pipelines() -> SavedPipelines:
        names = sorted({*service.pipelines.running, *service.pipelines.broken})
        edited = service.pipelines.edited_on_disk()
        return SavedPipelines(pipelines=[_described(name, service, name in edited) for name in names])

    @app.get(
        "/pipelines/{name}",
        summary="A saved pipeline; as it was written, with Accept: text/plain",
        responses={200: {"content": PIPELINE}},
    )
    async def read_pipeline(name: Name, request: Request) -> Response:
        if request.headers.get("accept") == "text/plain":
            text = content = service.pipelines.text_of(name)
            media_type = "text/plain"
        else:
            text, content = await service.pipelines.document_of(name)
            media_type = "application/json"
        headers = {"ETag": entity_tag(text), "Vary": "Accept", "Cache-Control": "no-store"}
        return Response(content, media_type=media_type, headers=headers)

    @app.put(
        "/pipelines/{name}",
        summary="Check a pipeline and save it",
        responses={201: {"model": SavedPipeline}},
        openapi_extra=body(PIPELINE),
    )
    async def save_pipeline(
        name: Name, request: Request, response: Response, precondition: Guard
    ) -> SavedPipeline:
        async with intake.body_of(request) as data:
            text = _text_of(request, data)
            is_new = await service.pipelines.save(name, text, precondition)
        response.headers["ETag"] = entity_tag(text)
        response.status_code = 201 if is_new else 200
        return _described(name, service)

    @app.delete("/pipelines/{name}", summary="Delete a saved pipeline", status_code=204)
    async def delete_pipeline(name: Name, if_match: IfMatch = None) -> None:
        await service.delete(name, Precondition(if_match))

    @app.get("/pipelines/{name}/drift", summary="How the feed has changed", response_model=DriftReport)
    async def drift(name: Name, request: Request) -> Response:
        async with intake.body_of(request):
            pieces, tag = await advice.drift(service, name, request.query_params.multi_items())
        reply = intake.reply(pieces)
        reply.headers["ETag"] = tag
        return reply


def _text_of(request: Request, data: list[bytes]) -> bytes:
    return whole_body(b"".join(data), content_type_of(request)).in_utf8


def _described(name: str, service: Service, is_edited: bool = False) -> SavedPipeline:
    running = service.pipelines.running.get(name)
    return SavedPipeline(
        name=name,
        running=running is not None,
        edited_on_disk=is_edited,
        steps=running.facts.steps if running else [],
        stateful=running is not None and running.facts.stateful,
        problems=service.pipelines.broken.get(name, []),
        counts=Counts(**service.metrics.counts(name)),
        waiting_failures=sum(
            each.supervisor.status.waiting_failures
            for each in service.feeds.running.values()
            if each.written.pipeline == name
        ),
        resets=service.metrics.resets.get(name, 0),
    )


def add_version_routes(app: FastAPI, service: Service, intake: Intake) -> None:
    @app.post(
        "/pipelines/{name}/trial",
        summary="What saving a new text would do to the recent records and to the state",
        openapi_extra=body(PIPELINE),
    )
    async def trial(name: Name, request: Request) -> advice.TrialReport:
        async with intake.body_of(request) as data:
            return await advice.trial(service, name, _text_of(request, data))

    @app.get("/pipelines/{name}/versions", summary="A pipeline's versions, the oldest first")
    async def versions(name: Name) -> Versions:
        kept, running = await service.pipelines.versions(name), service.pipelines.running.get(name)
        return Versions(
            versions=await asyncio.to_thread(_with_differences, kept, running.text if running else None)
        )

    @app.post(
        "/pipelines/{name}/versions/{number}/restore", summary="Save an earlier version anew, as the newest"
    )
    async def restore(name: Name, number: Number, response: Response, precondition: Guard) -> SavedPipeline:
        texts = {str(each.number): each.text for each in await service.pipelines.versions(name)}
        if number not in texts:
            raise NotFoundError(f"{name} has no version {number[:20]!r}. The last {MOST_VERSIONS} are kept.")
        await service.pipelines.save(name, texts[number], precondition, "restored")
        response.headers["ETag"] = entity_tag(texts[number])
        return _described(name, service)


def _with_differences(versions: list[Version], running: bytes | None) -> list[VersionReply]:
    runs = max((each.number for each in versions if each.text == running), default=None)
    earlier = [b"", *(each.text for each in versions)]
    return [
        VersionReply(
            number=version.number,
            time=datetime.fromisoformat(version.time),
            origin=version.origin,
            digest=version.digest,
            running=version.number == runs,
            text=version.text.decode("utf-8-sig", "replace"),
            difference=advice.lines_between(before, version.text),
        )
        for before, version in zip(earlier, versions, strict=False)
    ]
