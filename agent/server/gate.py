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

_Headers = dict[bytes, bytes]

_REQUEST_ID = re.compile(rb"[\w.-]{1,64}")
_NEEDS_NO_TOKEN = re.compile(r"/|/health|/docs|/static/.*")
_HOST = re.compile(rb"(?:\[([0-9a-fA-F:.]+)\]|([^:]+))(?::[0-9]+)?")
_SECURITY_HEADERS = [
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


def _request_id_in(headers: _Headers) -> bytes:
    given = headers.get(b"x-request-id", b"")
    return given if _REQUEST_ID.fullmatch(given) else b"%016x" % random.getrandbits(64)


def _check_token(headers: _Headers, token: bytes) -> None:
    scheme, _, given = headers.get(b"authorization", b"").partition(b" ")
    if scheme.lower() != b"bearer" or not hmac.compare_digest(given.strip(), token):
        advice = (
            "Send the header Authorization: Bearer TOKEN, with AGENT_TOKEN or the token printed at start."
        )
        raise Refusal(401, advice)


def _check_local(headers: _Headers) -> None:
    """With no token, only Host and Origin tell a local program from a web page in a local browser."""
    host, origin = headers.get(b"host", b"localhost"), headers.get(b"origin")
    name = _HOST.fullmatch(host)
    if not name or not is_loopback((name[1] or name[2]).decode("latin-1").lower()):
        advice = "The Host header must be localhost or a loopback address. Behind a proxy, set AGENT_TOKEN."
        raise Refusal(403, advice)
    if origin is not None and origin != b"http://" + host:
        advice = "Requests from other web pages are refused. Use the agent's own page, or a program."
        raise Refusal(403, advice)


class Gate:
    def __init__(self, app: ASGIApp, token: str | None, metrics: Metrics) -> None:
        self._app, self._metrics = app, metrics
        self.requests = RequestLog()
        self._token = token.encode() if token else None

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        headers, started, status = dict(scope["headers"]), time.perf_counter(), 0
        current = _request_id_in(headers)
        request_id.set(current.decode())

        async def send_with_id(message: Message) -> None:
            nonlocal status
            if message["type"] == "http.response.start":
                status = message["status"]
                message["headers"] = [*message["headers"], (b"x-request-id", current), *_SECURITY_HEADERS]
            await send(message)

        try:
            if not self._token:
                _check_local(headers)
            elif not _NEEDS_NO_TOKEN.fullmatch(scope["path"]):
                _check_token(headers, self._token)
            await self._app(scope, receive, send_with_id)
        except AgentError as error:
            await problem_reply(error)(scope, receive, send_with_id)
        except asyncio.CancelledError:
            if not status:
                stopping = Refusal(503, "The agent is stopping. Send the request again.")
                await problem_reply(stopping)(scope, receive, send_with_id)
        except Exception:
            log.exception("A request failed unexpectedly.")
            if not status:
                await problem_reply(internal_error())(scope, receive, send_with_id)
        self._record(scope, status, time.perf_counter() - started)

    def _record(self, scope: Scope, status: int, seconds: float) -> None:
        noted = scope.get("agent.facts", {})
        route = noted.get("route") or getattr(scope.get("route"), "path", "(other)")
        self._metrics.requests[route, str(status)] += 1
        self._metrics.request_seconds[route] += seconds
        if route not in ("/health", "/metrics") or status != HTTPStatus.OK:
            facts = {"method": scope["method"], "route": route, "status": status}
            self.requests.add(facts | {"ms": round(seconds * 1000, 1)} | noted)
