"""Starting an asyncio task that nobody awaits."""

import asyncio
import contextvars
from collections.abc import Coroutine
from typing import Any

_running: set[asyncio.Task[None]] = set()  # the event loop keeps only weak references to its tasks


def in_background(work: Coroutine[Any, Any, None]) -> None:
    """The task belongs to no request, so it has neither the id nor the ticket of the one that starts it."""
    task = asyncio.create_task(work, context=contextvars.Context())
    _running.add(task)
    task.add_done_callback(_running.discard)
