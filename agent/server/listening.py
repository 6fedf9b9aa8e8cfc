"""Listening for requests and signals, beside the feeds, until the service is told to stop."""

import asyncio
import logging
import os
import secrets
import signal
import socket
from contextlib import nullcontext
from functools import partial

import uvicorn

from agent.errors import AgentError
from agent.runtime.memory import tune_for_batches
from agent.runtime.service import Service
from agent.runtime.tasks import in_background
from agent.runtime.watching.drifting import look_for_drift
from agent.server.app import create_app
from agent.server.connection import Connection, keep_checking, show_progress_of_replies
from agent.server.gate import Gate, is_loopback
from agent.settings import Settings

log = logging.getLogger("agent")

_SECONDS_TO_EXIT = 1.0  # of --timeout, once the requests have had the rest


async def answer_until_stopped(service: Service) -> None:
    settings, loop, stopping = service.settings, asyncio.get_running_loop(), asyncio.Event()
    listener = _listen(settings)
    host, port = listener.getsockname()[:2]
    gate = Gate(create_app(service), _token_for(host), service.metrics)
    grace = max(settings.timeout - _SECONDS_TO_EXIT, settings.timeout / 2)
    server = _http_server(gate, settings.timeout, grace)

    def stop(number: int) -> None:
        server.handle_exit(number, None)
        stopping.set()

    async def stop_feeds() -> None:
        await stopping.wait()
        await service.feeds.stop(grace)

    for number in (signal.SIGINT, signal.SIGTERM):
        loop.add_signal_handler(number, stop, number)
    loop.add_signal_handler(signal.SIGHUP, lambda: in_background(service.reload()))
    in_background(keep_checking(server.server_state.connections, settings.timeout))
    if settings.reload:
        in_background(service.reload_on_change())
    log.info("Listening on http://%s:%d", f"[{host}]" if ":" in host else host, port)
    tune_for_batches()
    service.feeds.start()
    if settings.feeds and settings.drift:
        in_background(look_for_drift(service))
    await asyncio.gather(server.serve([listener]), stop_feeds())
    await asyncio.sleep(0.02)  # for the requests that were cut off to say so
    gate.requests.flush()


def _listen(settings: Settings) -> socket.socket:
    family = socket.AF_INET6 if ":" in settings.host else socket.AF_INET
    try:
        listener = socket.create_server((settings.host, settings.port), family=family, backlog=2048)
    except OSError as error:
        raise AgentError(
            f"Cannot listen on {settings.host}, port {settings.port}: {error.strerror}. Try another --port."
        ) from None
    show_progress_of_replies(listener)
    return listener


def _token_for(host: str) -> str | None:
    token = os.environ.get("AGENT_TOKEN", "").strip() or None
    if token is None and not is_loopback(host):
        token = secrets.token_urlsafe(24)
        print(f"No AGENT_TOKEN is set, so this run's token is: {token}", flush=True)
    return token


def _http_server(gate: Gate, timeout: float, grace: float) -> uvicorn.Server:
    config = uvicorn.Config(
        gate,
        http=partial(Connection, timeout=timeout),  # type: ignore[arg-type]
        timeout_graceful_shutdown=grace,  # type: ignore[arg-type]
        ws="none",
        lifespan="off",
        log_config=None,
        log_level="warning",
        access_log=False,
        proxy_headers=False,
        server_header=False,
    )
    server = uvicorn.Server(config)
    # Uvicorn would raise the signal again once it has stopped, and so end with a failing status.
    server.capture_signals = nullcontext  # type: ignore[method-assign, assignment]
    return server
