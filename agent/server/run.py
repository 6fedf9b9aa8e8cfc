"""Starting the service. Most modules are imported late, so that the plug-ins load meanwhile."""

import os
import signal
import sys

from agent.errors import AgentError
from agent.runtime.logs import start_logging
from agent.runtime.workers.launch import Launched, launch
from agent.settings import Settings


def serve(settings: Settings) -> None:
    if sys.platform == "win32":
        raise AgentError("The service needs Linux or macOS. On Windows, use the container or WSL.")
    import uvloop

    signal.signal(signal.SIGHUP, signal.SIG_IGN)  # until there is something to reload
    if os.getpid() == 1:
        # In a container, ended workers leave their subprocesses to us. The kernel then reaps them.
        signal.signal(signal.SIGCHLD, signal.SIG_IGN)
    start_logging()
    launched = launch(settings.setup)
    try:
        uvloop.run(_serve(settings, launched))
    finally:
        launched.stop()


async def _serve(settings: Settings, launched: Launched) -> None:
    from agent.runtime.service import Service
    from agent.runtime.workers.processes import Template
    from agent.server.listening import answer_until_stopped

    template = Template(launched)
    await template.ready(max(30, settings.timeout))
    service = Service(settings, template)
    try:
        await service.start()
        await answer_until_stopped(service)
    finally:
        service.pool.stop()
        service.states.close()
