"""Supervising the workers: shared ones for most requests, and one for each pipeline that keeps state."""

import asyncio
import logging
from dataclasses import dataclass, field
from typing import Any

from agent.errors import PipelineError
from agent.runtime.logs import request_id
from agent.runtime.metrics import Metrics
from agent.runtime.workers.processes import Gone, Reply, Template, Worker
from agent.runtime.workers.wire import Refusal
from agent.settings import Settings

log = logging.getLogger("agent.pool")


@dataclass
class _Seat:
    """A place for one worker. Requests take it in the order in which they came."""

    pipeline: str | None = None
    worker: Worker | None = None
    lock: asyncio.Lock = field(default_factory=asyncio.Lock)


class Pool:
    def __init__(self, settings: Settings, template: Template, metrics: Metrics) -> None:
        self.settings, self.template, self.metrics = settings, template, metrics
        self._shared = [_Seat() for _ in range(settings.workers)]
        self._free: asyncio.LifoQueue[_Seat] = asyncio.LifoQueue()
        self._own: dict[str, _Seat] = {}
        self._reviving = asyncio.Lock()

    async def start(self) -> None:
        for seat in self._shared:
            await self._worker(seat)
            self._free.put_nowait(seat)

    async def run(self, job: dict[str, Any], body: list[bytes], own: str | None = None) -> Reply:
        """`own` names a pipeline that must have a worker to itself."""
        seat = self._own_seat(own) if own else await self._free.get()
        try:
            async with seat.lock:
                worker = await self._worker(seat)
                try:
                    return await self._ask(worker, job, body)
                except Refusal:
                    if worker.began or worker.timed_out:
                        raise
                # It had just died, and never saw this job.
                return await self._ask(await self._worker(seat), job, body)
        except Refusal as refusal:
            if own and refusal.title == PipelineError.title and self._own.get(own) is seat:
                del self._own[own]  # its nodes never started, so it has no state to keep a worker for
                async with seat.lock:
                    self._retire(seat, None)
            raise
        finally:
            if not own:
                self._free.put_nowait(seat)

    async def trial(self, template: Template, pipeline: bytes) -> dict[str, Any]:
        """Check a pipeline against plug-ins that are not in use yet."""
        try:
            worker = await template.fork(self.settings.timeout)
        except Gone:
            raise Refusal(503, "No worker is free", "No worker could be started.") from None
        try:
            facts = (await self._ask(worker, {"do": "check"}, [pipeline])).message
        finally:
            worker.stop()
        template.preload(pipeline)
        return facts

    async def _ask(self, worker: Worker, job: dict[str, Any], body: list[bytes]) -> Reply:
        job["id"] = request_id.get()
        try:
            reply = await worker.ask(job, body, self.settings.timeout)
        except Gone:
            where = f" in {worker.activity}" if worker.activity else ""
            if worker.timed_out:
                detail = f"Stopped{where} after {self.settings.timeout:g} s. Send less at a time, or raise --timeout."
                raise Refusal(504, "The request took too long", detail) from None
            raise Refusal(
                500,
                "The worker ended",
                f"The worker's process ended{where}. No event was returned; send the request again.",
            ) from None
        if "problem" in reply.message:
            raise Refusal(*reply.message["problem"])
        return reply

    async def reset(self, name: str, why: str) -> None:
        """End a pipeline's own worker, after the requests that already wait for it."""
        if seat := self._own.get(name):
            async with seat.lock:
                self._retire(seat, why)

    async def release(self, name: str) -> None:
        if seat := self._own.pop(name, None):
            async with seat.lock:
                self._retire(seat, "removed")

    async def switch(self, template: Template) -> None:
        """Move to newly loaded plug-ins. Each worker finishes the request that it has."""
        old, self.template = self.template, template
        for seat in [*self._shared, *self._own.values()]:
            async with seat.lock:
                if seat.worker and seat.worker.template is old:
                    self._retire(seat, "reload")
        old.stop()

    def stop(self) -> None:
        for seat in [*self._shared, *self._own.values()]:
            self._retire(seat, None)
        self.template.stop()

    def status(self) -> list[dict[str, Any]]:
        seats = [*self._shared, *self._own.values()]
        return [
            {"pid": seat.worker and seat.worker.pid, "pipeline": seat.pipeline, "busy": seat.lock.locked()}
            for seat in seats
        ]

    def _own_seat(self, name: str) -> _Seat:
        if name not in self._own:
            if len(self._own) >= self.settings.max_stateful:
                detail = (
                    f"{len(self._own)} pipelines have their own workers. Delete one, or raise --max-stateful."
                )
                raise Refusal(503, "No worker is free", detail)
            self._own[name] = _Seat(name)
        return self._own[name]

    async def _worker(self, seat: _Seat) -> Worker:
        if seat.worker and seat.worker.link.alive:
            return seat.worker
        try:
            worker = await self._fork()
        except Gone:  # the template had just ended, and is started anew
            try:
                worker = await self._fork()
            except Gone:
                raise Refusal(503, "No worker is free", "No worker could be started. Try again.") from None
        worker.link.on_loss = lambda: self._lost(seat, worker)
        seat.worker = worker
        return worker

    async def _fork(self) -> Worker:
        async with self._reviving:
            if not self.template.alive:
                log.warning("The process that holds the plug-ins ended; loading them again.")
                self.template.stop()
                template = Template(self.settings.setup)
                await template.ready(self.settings.timeout)
                self.template = template
        return await self.template.fork(self.settings.timeout)

    def _lost(self, seat: _Seat, worker: Worker) -> None:
        why = "timeout" if worker.timed_out else "crash"
        log.warning(
            "A worker ended, and will be replaced.", extra={"facts": {"why": why, "in": worker.activity}}
        )
        self.metrics.restarts[why] += 1
        self._note_reset(seat, why)
        if seat.worker is worker:
            seat.worker = None

    def _retire(self, seat: _Seat, why: str | None) -> None:
        if seat.worker:
            seat.worker.link.on_loss = lambda: None
            seat.worker.stop()
            seat.worker = None
            if why:
                self._note_reset(seat, why)

    def _note_reset(self, seat: _Seat, why: str) -> None:
        if seat.pipeline:
            log.warning(
                "A pipeline's state was reset.", extra={"facts": {"pipeline": seat.pipeline, "why": why}}
            )
            self.metrics.resets[seat.pipeline] += 1
