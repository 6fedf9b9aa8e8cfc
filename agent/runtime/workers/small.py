"""Small requests that wait at the same time go to a worker in one message, as waking it costs more than their work."""

import asyncio
import contextvars
from itertools import islice, zip_longest
from typing import cast

from agent.errors import AgentError
from agent.formats.compression import GZIP
from agent.runtime.logs import request_id
from agent.runtime.workers.messages import AllRan, Enrich, Problem, Ran, Several
from agent.runtime.workers.pool import Pool
from agent.runtime.workers.processes import Reply

_SMALL, _MOST = 4096, 32  # bytes in a body; requests in a message


def is_small(body: list[bytes]) -> bool:
    """Too small for any built-in step to take long, and no packed or binary file that could unfold."""
    return len(body) == 1 and len(body[0]) <= _SMALL and GZIP not in body[0] and b"\0" not in body[0]


class SmallJobs:
    """Only for jobs that keep no state and run no plug-in, which can be given to a worker twice."""

    def __init__(self, pool: Pool) -> None:
        self._pool = pool
        self._waiting: dict[asyncio.Future[Reply | None], tuple[Enrich, bytes]] = {}
        self._tasks: set[asyncio.Task[None]] = set()
        self._is_due = False

    async def run(self, job: Enrich, body: list[bytes]) -> Reply:
        reply: asyncio.Future[Reply | None] = asyncio.get_running_loop().create_future()
        job.request_id = request_id.get()
        self._waiting[reply] = job, body[0]
        self._call_a_worker()
        try:
            return await reply or await self._pool.run(job, body)
        finally:
            self._waiting.pop(reply, None)

    def _call_a_worker(self) -> None:
        if self._waiting and not self._is_due:
            self._is_due = True
            task = asyncio.create_task(self._take_some(), context=contextvars.Context())
            self._tasks.add(task)
            task.add_done_callback(self._tasks.discard)

    async def _take_some(self) -> None:
        """If the worker is lost, each goes again by itself, so that only the cause fails."""
        taken: list[asyncio.Future[Reply | None]] = []

        def several() -> Several:
            taken.extend(islice(self._waiting, _MOST))
            jobs = list(map(self._waiting.pop, taken))
            self._is_due = False
            self._call_a_worker()
            return Several(jobs)

        try:
            results = cast(AllRan, (await self._pool.run_when_free(several)).message).results
        except AgentError:
            results = []
        for reply, result in zip_longest(taken, results):
            if not reply.done():
                _settle(reply, result)


def _settle(reply: asyncio.Future[Reply | None], result: tuple[Ran | Problem, bytes] | None) -> None:
    if result is None:
        reply.set_result(None)
    elif isinstance(result[0], Problem):
        reply.set_exception(result[0].refusal())
    else:
        reply.set_result(Reply(result[0], [result[1]]))
