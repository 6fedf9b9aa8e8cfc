"""The application: its routes, its page, and its errors as problem replies."""

import re
from importlib.metadata import version
from importlib.resources import files
from pathlib import Path

from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.responses import FileResponse, JSONResponse
from fastapi.staticfiles import StaticFiles
from starlette.exceptions import HTTPException
from starlette.routing import Route
from starlette.types import ASGIApp, Receive, Scope, Send

from agent.errors import AgentError, Refusal
from agent.plugins.lists import shipped
from agent.runtime.service import Service
from agent.server import openapi
from agent.server.gate import problem_reply
from agent.server.intake import Intake
from agent.server.routes.failures import add_failure_routes
from agent.server.routes.feeds import add_delivery_routes, add_watching_routes
from agent.server.routes.parameters import wrong_parameter
from agent.server.routes.pipelines import add_pipeline_routes, add_version_routes
from agent.server.routes.running import add_trace_routes, add_work_routes, enrich
from agent.server.routes.status import add_status_routes
from agent.server.routes.views import add_view_routes

_PAGE = Path(__file__).parent / "page"
_ENRICH = re.compile("/enrich(?:/([^/]+))?")


def create_app(service: Service) -> ASGIApp:
    app = FastAPI(
        title="scrutinizer-agent",
        version=version("scrutinizer-agent"),
        responses=openapi.REFUSALS,
        openapi_url=None,
        redirect_slashes=False,
    )
    intake = Intake(service.settings)
    for add_routes in (
        add_work_routes,
        add_delivery_routes,
        add_trace_routes,
        add_view_routes,
        add_pipeline_routes,
        add_version_routes,
        add_watching_routes,
        add_failure_routes,
        add_status_routes,
    ):
        add_routes(app, service, intake)
    _add_page(app, service)
    _add_problem_replies(app)

    async def with_short_cut(scope: Scope, receive: Receive, send: Send) -> None:
        """`/enrich` skips FastAPI's layers, which would add two fifths to the cost of a single event."""
        if scope["method"] == "POST" and (match := _ENRICH.fullmatch(scope["path"])):
            reply = await enrich(Request(scope, receive), match[1], service, intake)
            await reply(scope, receive, send)
        else:
            await app(scope, receive, send)

    return with_short_cut


def _add_problem_replies(app: FastAPI) -> None:
    @app.exception_handler(AgentError)
    async def refused(request: Request, error: AgentError) -> Response:
        return problem_reply(error)

    @app.exception_handler(RequestValidationError)
    async def invalid(request: Request, error: RequestValidationError) -> Response:
        problems = (wrong_parameter(each["loc"][1], each["msg"]) for each in error.errors())
        return problem_reply(AgentError(*problems))

    @app.exception_handler(HTTPException)
    async def unrouted(request: Request, error: HTTPException) -> Response:
        detail = f"There is no {request.method} here. /docs lists the routes."
        reply, path = problem_reply(Refusal(error.status_code, detail)), request.scope["path"]
        routes = (each for each in app.routes if isinstance(each, Route) and each.path_regex.match(path))
        if methods := sorted(method for route in routes for method in route.methods or ()):
            reply.headers["Allow"] = ", ".join(methods)
        return reply


def _add_page(app: FastAPI, service: Service) -> None:
    @app.get("/", include_in_schema=False)
    async def page() -> Response:
        return FileResponse(_PAGE / "index.html")

    @app.get("/docs", include_in_schema=False)
    async def docs() -> Response:
        return FileResponse(_PAGE / "docs.html")

    @app.get("/openapi.json", include_in_schema=False)
    def document() -> Response:
        return JSONResponse(openapi.document(app, service.pool.template.inventory.format_names))

    app.mount("/static/swagger", StaticFiles(directory=str(files("fastapi_offline") / "static")))
    app.mount("/static/examples", StaticFiles(directory=shipped("examples")))
    app.mount("/static", StaticFiles(directory=_PAGE))
