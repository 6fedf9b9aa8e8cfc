"""Posting a feed's alerts to its hook: in order, and again until each has arrived."""

import asyncio
import logging
import queue
import threading
from collections import deque
from collections.abc import Callable
from contextlib import closing, suppress
from functools import partial
from typing import TYPE_CHECKING

import msgspec
from msgspec import Struct

from agent.connectors.targets import is_http, shown_target
from agent.engine.retry import Retry, Stopped
from agent.errors import AgentError, Misfit

if TYPE_CHECKING:
    from agent.connectors.http.endpoint import Endpoint

log = logging.getLogger("agent.feed")

_PATIENCE = 1  # seconds
_MOST_UNSENT = 100  # beyond which the oldest go
# A chat would take these for a link or a call to everyone, and a file's name may hold them.
_DEFUSED = str.maketrans({"<": "\u2039", ">": "\u203a", "@": "@\u200b"})


class Alert(Struct):
    text: str
    feed: str
    state: str
    causes: list[str]
    time: str


def open_hook(url: str) -> "Endpoint":
    """Checks a hook's URL, and connects to nothing yet."""
    from agent.connectors.http.endpoint import Endpoint  # so that an agent with no hooks starts without httpx

    if not is_http(url):
        raise AgentError("alerts is an http:// or https:// URL, such as that of a chat's webhook.")
    return Endpoint(url, shown_target(url), {})


class Hook:
    """Posts alerts from a thread of its own, so that a hook that hangs holds up nothing."""

    def __init__(self, url: str, unsent: list[Alert], on_problem: Callable[[str | None], None]) -> None:
        self.unsent, self._on_problem = deque(unsent, _MOST_UNSENT), on_problem
        self._endpoint, self._retry = open_hook(url), Retry(lambda error: self._complain(str(error)))
        self._wake_ups = queue.SimpleQueue[None]()
        self._thread = threading.Thread(target=self._run, name="alerts", daemon=True)
        self._thread.start()

    def send(self, alert: Alert) -> None:
        self.unsent.append(msgspec.structs.replace(alert, text=alert.text.translate(_DEFUSED)))
        self._wake_ups.put(None)

    async def stop(self) -> None:
        """An alert that is on its way gets a moment to arrive, or it would be sent again."""
        self._retry.stop()
        self._wake_ups.put(None)
        await asyncio.to_thread(self._thread.join, _PATIENCE)

    def _run(self) -> None:
        with closing(self._endpoint), suppress(Stopped):
            while not self._retry.is_stopping:
                if self.unsent:
                    self._post(self.unsent[0])
                else:
                    self._wake_ups.get()

    def _post(self, alert: Alert) -> None:
        try:
            self._retry(partial(self._endpoint.post, msgspec.json.encode(alert), "application/json"))
            self._on_problem(None)
        except Misfit as refusal:
            self._complain(f"{refusal}. That alert is given up.")
        with suppress(ValueError):  # it has made way for newer ones
            self.unsent.remove(alert)

    def _complain(self, why: str) -> None:
        log.error("An alert cannot be sent: %s", why)
        self._on_problem(f"An alert cannot be sent: {why}")
