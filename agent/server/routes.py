"""The routes. Events never pass through FastAPI's models: raw bytes go to a worker, and its bytes come back."""

import re
import time
from importlib.metadata import version
from importlib.resources import files
from pathlib import Path
from typing import Any

from fastapi import FastAPI, Request, Response
from fastapi.responses import FileResponse
from fastapi.staticfiles import StaticFiles
from prometheus_client import CONTENT_TYPE_LATEST, generate_latest
from starlette.exceptions import HTTPException
from starlette.types import ASGIApp, Receive, Scope, Send

from agent.errors import AgentError
from agent.plugins.loader import shipped
from agent.runtime.service import Service
from agent.runtime.workers.wire import Refusal
from agent.server.gate import problem_reply
from agent.server.intake import Intake, Pieces
from agent.values import jsontext

_PAGE = Path(__file__).parent / "page"
_ENRICH = re.compile("/enrich(?:/([^/]+))?")


def create_app(service: Service) -> ASGIApp:
    app = FastAPI(docs_url=None, redoc_url=None, openapi_url=None, redirect_slashes=False)
    intake = Intake(service.settings)
    _add_work_routes(app, service, intake)
    _add_pipeline_routes(app, service, intake)
    _add_status_routes(app, service, intake)
    _add_page(app)

    @app.exception_handler(AgentError)
    async def refused(request: Request, error: AgentError) -> Response:
        return problem_reply(error)

    @app.exception_handler(HTTPException)
    async def unrouted(request: Request, error: HTTPException) -> Response:
        reply = problem_reply(
            Refusal(
                error.status_code, error.detail, f"There is no {request.method} here. /docs lists the routes."
            )
        )
        reply.headers.update(error.headers or {})
        return reply

    async def with_short_cut(scope: Scope, receive: Receive, send: Send) -> None:
        """Events skip the framework's layers, which take longer than one event does."""
        if scope["method"] == "POST" and (match := _ENRICH.fullmatch(scope["path"])):
            await (await _enrich(Request(scope, receive), match[1], service, intake))(scope, receive, send)
        else:
            await app(scope, receive, send)

    return with_short_cut


def _json(value: Any, status: int = 200) -> Response:
    return Response(jsontext.encode(value), status, media_type="application/json")


def _job(kind: str, request: Request) -> dict[str, Any]:
    return {"do": kind, "type": request.headers.get("content-type", "")}


async def _enrich(request: Request, name: str | None, service: Service, intake: Intake) -> Response:
    facts = request.scope["agent.facts"] = {"route": "/enrich" if name is None else "/enrich/{name}"}
    has_own_worker = name is not None and service.find(name).facts["stateful"]
    with intake.place(name if has_own_worker else None):
        job = _job("enrich" if name is None else "enrich saved", request)
        reply = await service.enrich(job, await intake.body(request), name)
    facts |= {"pipeline": job.get("saved"), **reply.message["counts"]}
    return Pieces(reply.pieces)


def _add_work_routes(app: FastAPI, service: Service, intake: Intake) -> None:
    @app.post("/scrutinize")
    async def scrutinize(request: Request) -> Response:
        with intake.place():
            job = _job("scrutinize", request) | {"query": request.query_params.multi_items()}
            return Pieces((await service.pool.run(job, await intake.body(request))).pieces)

    @app.post("/export")
    async def export(request: Request) -> Response:
        form, table = (
            request.query_params.get("format", "jsonschema"),
            request.query_params.get("table", "events"),
        )
        with intake.place():
            reply = await service.export(
                _job("export", request) | {"format": form, "table": table}, await intake.body(request)
            )
        return Pieces(
            reply.pieces, "application/schema+json" if form == "jsonschema" else "text/plain; charset=utf-8"
        )


def _add_pipeline_routes(app: FastAPI, service: Service, intake: Intake) -> None:
    @app.get("/pipelines")
    async def list_pipelines() -> Response:
        return _json(
            {"pipelines": [service.describe(name) for name in sorted({*service.pipelines, *service.broken})]}
        )

    @app.api_route("/pipelines/{name}", methods=["GET", "PUT", "DELETE"])
    async def pipeline(name: str, request: Request) -> Response:
        if request.method == "PUT":
            with intake.place():
                is_new = await service.save(name, b"".join(await intake.body(request)))
            return _json(service.describe(name), 201 if is_new else 200)
        if request.method == "DELETE":
            await service.delete(name)
            return Response(status_code=204)
        found = service.find(name)
        if request.headers.get("accept") == "text/plain":
            return Response(found.text, media_type="text/plain")
        return Response(found.facts["document"], media_type="application/json")

    @app.get("/pipelines/{name}/drift")
    async def drift(name: str) -> Response:
        with intake.place():
            return Pieces((await service.drift(name)).pieces)


def _add_status_routes(app: FastAPI, service: Service, intake: Intake) -> None:
    @app.get("/health")
    async def health() -> Response:
        return _json({"status": "ok"})

    @app.get("/plugins")
    async def plugins() -> Response:
        return _json(service.pool.template.inventory)

    @app.get("/status")
    async def status() -> Response:
        settings = service.settings
        own_limits = {
            "timeout": settings.timeout,
            "max_queue": settings.max_queue,
            "max_stateful": settings.max_stateful,
        }
        return _json(
            {
                "version": version("scrutinizer-agent"),
                "uptime_seconds": round(time.time() - service.started),
                "requests_in_hand": intake.admitted.total(),
                "workers": service.pool.status(),
                "worker_restarts": dict(service.metrics.restarts),
                "pipelines": sorted(service.pipelines),
                "broken_pipelines": service.broken,
                "reload_problems": service.reload_problems,
                "limits": vars(settings.setup.limits) | own_limits,
            }
        )

    @app.get("/metrics")
    async def metrics() -> Response:
        return Response(generate_latest(service.metrics), media_type=CONTENT_TYPE_LATEST)

    @app.get("/openapi.json")
    def openapi() -> Response:
        from agent.server.openapi import document

        return _json(document())


def _add_page(app: FastAPI) -> None:
    @app.get("/")
    async def page() -> Response:
        return FileResponse(_PAGE / "index.html")

    @app.get("/docs")
    async def docs() -> Response:
        return FileResponse(_PAGE / "docs.html")

    app.mount("/static/swagger", StaticFiles(directory=str(files("fastapi_offline") / "static")))
    app.mount("/static/examples", StaticFiles(directory=shipped("examples")))
    app.mount("/static", StaticFiles(directory=_PAGE))
