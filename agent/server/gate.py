"""What every request passes through: who may ask, the request's id, its log line, and errors as problem replies."""

import asyncio
import hmac
import ipaddress
import logging
import random
import re
import time
from http import HTTPStatus

from starlette.responses import Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from agent.errors import AgentError, Refusal, internal_error
from agent.runtime.logs import RequestLog, request_id
from agent.runtime.metrics import Metrics
from agent.runtime.workers.messages import Problem
from agent.server.replies import ProblemReply

log = logging.getLogger("agent.request")

_OPEN = re.compile(r"/|/health|/docs|/static/.*")
_HOST = re.compile(rb"(?:\[([0-9a-fA-F:.]+)\]|([^:]+))(?::[0-9]+)?")
_SAFETY = [
    (b"x-content-type-options", b"nosniff"),
    (
        b"content-security-policy",
        b"default-src 'self'; img-src 'self' data:; style-src 'self' 'unsafe-inline'; frame-ancestors 'none'",
    ),
]


def is_loopback(host: str) -> bool:
    if host in ("127.0.0.1", "localhost"):
        return True
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return False


def problem_reply(error: AgentError) -> Response:
    found = Problem.of(error)
    body = ProblemReply(
        title=HTTPStatus(found.status).phrase,
        status=found.status,
        detail="\n".join(found.problems),
        problems=found.problems,
        parameters=found.parameters,
        request_id=request_id.get(),
    )
    headers = {503: {"Retry-After": "1"}, 401: {"WWW-Authenticate": "Bearer"}}.get(found.status)
    return Response(body.model_dump_json(), found.status, headers, "application/problem+json")


class Gate:
    def __init__(self, app: ASGIApp, token: str | None, metrics: Metrics) -> None:
        self._app, self._metrics = app, metrics
        self.requests = RequestLog()
        self._token = token.encode() if token else None

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        headers, started, status = dict(scope["headers"]), time.perf_counter(), 0
        given = headers.get(b"x-request-id")
        current = (
            given.decode()
            if given and re.fullmatch(rb"[\w.-]{1,64}", given)
            else f"{random.getrandbits(64):016x}"
        )
        request_id.set(current)

        async def send_with_id(message: Message) -> None:
            nonlocal status
            if message["type"] == "http.response.start":
                status = message["status"]
                message["headers"] = [*message["headers"], (b"x-request-id", current.encode()), *_SAFETY]
            await send(message)

        try:
            self._admit(scope["path"], headers)
            await self._app(scope, receive, send_with_id)
        except AgentError as error:
            await problem_reply(error)(scope, receive, send_with_id)
        except asyncio.CancelledError:
            if not status:
                await problem_reply(Refusal(503, "The agent is stopping. Send the request again."))(
                    scope, receive, send_with_id
                )
        except Exception:
            log.exception("A request failed unexpectedly.")
            if not status:
                await problem_reply(internal_error())(scope, receive, send_with_id)
        self._record(scope, status, time.perf_counter() - started)

    def _admit(self, path: str, headers: dict[bytes, bytes]) -> None:
        if self._token:
            scheme, _, given = headers.get(b"authorization", b"").partition(b" ")
            if not (
                _OPEN.fullmatch(path)
                or (scheme.lower() == b"bearer" and hmac.compare_digest(given.strip(), self._token))
            ):
                raise Refusal(
                    401,
                    "Send the header Authorization: Bearer TOKEN, with AGENT_TOKEN or the token printed at start.",
                )
            return
        # With no token, only these two headers tell a local program from a web page in a local browser.
        host, origin = headers.get(b"host", b"localhost"), headers.get(b"origin")
        name = _HOST.fullmatch(host)
        if not name or not is_loopback((name[1] or name[2]).decode("latin-1").lower()):
            raise Refusal(
                403,
                "The Host header must be localhost or a loopback address. Behind a proxy, set AGENT_TOKEN.",
            )
        if origin is not None and origin != b"http://" + host:
            raise Refusal(
                403,
                "Requests from other web pages are refused. Use the agent's own page, or a program.",
            )

    def _record(self, scope: Scope, status: int, seconds: float) -> None:
        noted = scope.get("agent.facts", {})
        route = noted.get("route") or getattr(scope.get("route"), "path", "(other)")
        self._metrics.requests[route, str(status)] += 1
        self._metrics.request_seconds[route] += seconds
        if route not in ("/health", "/metrics") or status != HTTPStatus.OK:
            facts = {
                "method": scope["method"],
                "route": route,
                "status": status,
                "ms": round(seconds * 1000, 1),
            }
            self.requests.add(facts | noted)
