"""Small requests that wait at the same time go to a worker in one message, as waking it costs more than their work."""

import asyncio
from itertools import zip_longest
from typing import cast

from agent.errors import AgentError
from agent.formats.containers.compression import SIGNATURES
from agent.runtime.logs import request_id
from agent.runtime.tasks import in_background
from agent.runtime.workers.messages import AllRan, Enrich, Problem, Ran, Several
from agent.runtime.workers.pool import Pool
from agent.runtime.workers.processes import Reply

_LARGEST_SHARED_BODY = 4096  # bytes
_MOST_IN_A_MESSAGE = 32

_Promise = asyncio.Future[Reply | None]
"""The reply to a job. A result of None says that the job must be sent again, by itself."""


def can_share(body: list[bytes]) -> bool:
    """Whether a body is small, and is no compressed or binary file that could grow when it is read."""
    return (
        len(body) == 1
        and len(body[0]) <= _LARGEST_SHARED_BODY
        and not any(map(body[0].__contains__, SIGNATURES))
        and b"\0" not in body[0]
    )


class SmallJobs:
    """A queue for jobs that keep no state and run no plug-in, and so can safely be run twice."""

    def __init__(self, pool: Pool) -> None:
        self._pool = pool
        self._waiting: dict[_Promise, tuple[Enrich, bytes]] = {}
        self._is_waiting_for_a_worker = False

    async def run(self, job: Enrich, body: list[bytes]) -> Reply:
        reply: _Promise = asyncio.get_running_loop().create_future()
        job.request_id = request_id.get()
        self._waiting[reply] = job, body[0]
        self._ask_for_a_worker()
        try:
            shared = await reply
        finally:
            self._waiting.pop(reply, None)
        return shared or await self._pool.run(job, body)

    def _ask_for_a_worker(self) -> None:
        if self._waiting and not self._is_waiting_for_a_worker:
            self._is_waiting_for_a_worker = True
            in_background(self._take_some())

    async def _take_some(self) -> None:
        """If the worker is lost, each job goes again by itself, so that only the job at fault fails."""
        taken: list[_Promise] = []

        def several() -> Several:
            taken.extend(self._next_of_one_pipeline())
            jobs = list(map(self._waiting.pop, taken))
            self._is_waiting_for_a_worker = False
            self._ask_for_a_worker()
            return Several(jobs)

        try:
            results = cast(AllRan, (await self._pool.run_when_free(several)).message).results
        except AgentError as error:
            results = [(Problem.of(error), b"")] if len(taken) == 1 else []
        for reply, result in zip_longest(taken, results):
            if not reply.done():
                _settle(reply, result)

    def _next_of_one_pipeline(self) -> list[_Promise]:
        """Jobs of different pipelines never share a message, so that a slow pipeline holds up no other."""
        pipelines = {reply: job.saved for reply, (job, _) in self._waiting.items()}
        first = next(iter(pipelines.values()), None)
        return [reply for reply, saved in pipelines.items() if saved == first][:_MOST_IN_A_MESSAGE]


def _settle(reply: _Promise, result: tuple[Ran | Problem, bytes] | None) -> None:
    if result is None:
        reply.set_result(None)
    elif isinstance(result[0], Problem):
        reply.set_exception(result[0].refusal())
    else:
        reply.set_result(Reply(result[0], [result[1]]))
