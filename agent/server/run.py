"""Starting and stopping the service."""

import asyncio
import gc
import logging
import os
import secrets
import signal
import socket
import sys
from collections.abc import Coroutine
from contextlib import nullcontext
from functools import partial
from typing import Any

from agent.errors import AgentError
from agent.runtime.logs import start_logging
from agent.runtime.memory import tune_for_batches
from agent.runtime.workers.processes import Template
from agent.settings import Settings

log = logging.getLogger("agent")

_SECONDS_TO_EXIT = 1.0  # of --timeout, once the requests have had the rest


def serve(settings: Settings) -> None:
    if sys.platform == "win32":
        raise AgentError("The service needs Linux or macOS. On Windows, use the container or WSL.")
    import uvloop

    signal.signal(signal.SIGHUP, signal.SIG_IGN)  # until there is something to reload
    if os.getpid() == 1:
        # In a container, ended workers leave their subprocesses to us. The kernel then reaps them.
        signal.signal(signal.SIGCHLD, signal.SIG_IGN)
    start_logging()
    template = Template(settings.setup)  # it loads while this process imports the web framework
    try:
        uvloop.run(_serve(settings, template))
    finally:
        template.stop()


def _listen(settings: Settings) -> socket.socket:
    family = socket.AF_INET6 if ":" in settings.host else socket.AF_INET
    try:
        return socket.create_server((settings.host, settings.port), family=family, backlog=2048)
    except OSError as error:
        raise AgentError(
            f"Cannot listen on {settings.host}, port {settings.port}: {error.strerror}. Try another --port."
        ) from None


async def _serve(settings: Settings, template: Template) -> None:
    import uvicorn

    from agent.runtime.service import Service
    from agent.runtime.watching.drifting import look_for_drift
    from agent.server.app import create_app
    from agent.server.connection import Connection, keep_checking, show_progress_of_replies
    from agent.server.gate import Gate, is_loopback

    loop, tasks = asyncio.get_running_loop(), set()

    def in_background(work: Coroutine[Any, Any, None]) -> None:
        task = loop.create_task(work)
        tasks.add(task)
        task.add_done_callback(tasks.discard)

    await template.ready(max(30, settings.timeout))
    service = Service(settings, template)
    try:
        await service.start()
        listener = _listen(settings)
        show_progress_of_replies(listener)
        host, port = listener.getsockname()[:2]
        token = os.environ.get("AGENT_TOKEN", "").strip() or None
        if token is None and not is_loopback(host):
            token = secrets.token_urlsafe(24)
            print(f"No AGENT_TOKEN is set, so this run's token is: {token}", flush=True)
        gate = Gate(create_app(service), token, service.metrics)
        grace = max(settings.timeout - _SECONDS_TO_EXIT, settings.timeout / 2)
        config = uvicorn.Config(
            gate,
            http=partial(Connection, timeout=settings.timeout),  # type: ignore[arg-type]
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
        stopping = asyncio.Event()

        def stop(number: int) -> None:
            server.handle_exit(number, None)
            stopping.set()

        async def stop_feeds() -> None:
            await stopping.wait()
            await service.feeds.stop(grace)

        for number in (signal.SIGINT, signal.SIGTERM):
            loop.add_signal_handler(number, stop, number)
        in_background(keep_checking(server.server_state.connections, settings.timeout))
        loop.add_signal_handler(signal.SIGHUP, lambda: in_background(service.reload()))
        if settings.reload:
            in_background(service.reload_on_change())
        log.info("Listening on http://%s:%d", f"[{host}]" if ":" in host else host, port)
        gc.freeze()
        tune_for_batches()
        service.feeds.start()
        if settings.feeds and settings.drift:
            in_background(look_for_drift(service))
        await asyncio.gather(server.serve([listener]), stop_feeds())
        await asyncio.sleep(0.02)  # for the requests that were cut off to say so
        gate.requests.flush()
    finally:
        service.pool.stop()
        service.states.close()
