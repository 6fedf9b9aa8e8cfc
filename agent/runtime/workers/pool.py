"""Supervising the workers: shared ones for most requests, one for each pipeline that keeps state, and the feeds'."""

import asyncio
import logging
import time
from collections.abc import Callable
from contextvars import ContextVar
from dataclasses import dataclass, field
from typing import Protocol, cast

from agent.errors import PipelineError, Refusal
from agent.runtime.logs import request_id
from agent.runtime.metrics import Metrics
from agent.runtime.workers.launch import launch
from agent.runtime.workers.messages import Check, Checked, Job, Problem
from agent.runtime.workers.processes import Gone, Reply, Template, Worker
from agent.settings import Settings

log = logging.getLogger("agent.pool")


class Ticket(Protocol):
    """A client's request. While it waits, it can be cancelled at no cost."""

    def has_room(self) -> bool:
        """Whether there is memory for the request's reply."""

    async def wait_for_room(self) -> None: ...

    def start_work(self) -> None: ...

    def wait_again(self) -> None:
        """Let the request be cancelled again, after work that changed nothing."""


ticket_in_hand: ContextVar[Ticket | None] = ContextVar("ticket_in_hand", default=None)


class WorkerLost(Refusal):
    def __init__(self, status: int, detail: str, activity: str) -> None:
        super().__init__(status, detail)
        self.activity = activity


@dataclass(eq=False)
class Slot:
    """A place for one worker. Requests take the place in the order in which they came."""

    pipeline: str | None = None
    worker: Worker | None = None
    lock: asyncio.Lock = field(default_factory=asyncio.Lock)
    feeds: set[str] = field(default_factory=set)


@dataclass
class WorkerStatus:
    pid: int | None
    pipeline: str | None
    busy: bool
    feed: str | None


class Pool:
    def __init__(self, settings: Settings, template: Template, metrics: Metrics) -> None:
        self.settings, self.template, self.metrics = settings, template, metrics
        self._shared = [Slot() for _ in range(settings.workers)]
        self._free: asyncio.LifoQueue[Slot] = asyncio.LifoQueue()
        self._own: dict[str, Slot] = {}
        self.of_feeds: list[Slot] = []
        self._reviving = asyncio.Lock()

    async def start(self) -> None:
        for slot in self._shared:
            await self._worker(slot)
            self._free.put_nowait(slot)

    async def run(self, job: Job, body: list[bytes], own: str | None = None) -> Reply:
        """`own` names a pipeline that must have a worker to itself."""
        slot = self._own_slot(own) if own else await self._free_slot()
        try:
            return await self.run_in(slot, job, body)
        except PipelineError:
            if own and self._own.get(own) is slot:
                del self._own[own]  # its nodes never started, so it has no state to keep a worker for
                async with slot.lock:
                    self.retire(slot)
            raise
        finally:
            if not own:
                self._free.put_nowait(slot)

    async def _free_slot(self) -> Slot:
        """A request that must wait for room lets others go first."""
        slot, ticket = await self._free.get(), ticket_in_hand.get()
        while ticket and not ticket.has_room():
            self._free.put_nowait(slot)
            await ticket.wait_for_room()
            slot = await self._free.get()
        return slot

    async def run_when_free(self, make: Callable[[], Job]) -> Reply:
        """Wait for a shared worker, and only then make the job for it."""
        slot = await self._free.get()
        try:
            return await self.run_in(slot, make(), [])
        finally:
            self._free.put_nowait(slot)

    async def run_in(self, slot: Slot, job: Job, body: list[bytes], slow_in: str | None = None) -> Reply:
        async with slot.lock:
            if ticket := ticket_in_hand.get():
                await ticket.wait_for_room()
                ticket.start_work()
            worker = await self._worker(slot)
            try:
                return await self._ask(worker, job, body, slow_in)
            except WorkerLost:
                if worker.began or worker.timed_out:
                    raise
            # The worker had just died, and never saw this job.
            return await self._ask(await self._worker(slot), job, body, slow_in)

    async def trial(self, template: Template, pipeline: bytes) -> Checked:
        """Check a pipeline against plug-ins that are not in use yet."""
        try:
            worker = await template.fork(self.settings.timeout)
        except Gone:
            raise Refusal(503, "No worker could be started.") from None
        try:
            facts = cast(Checked, (await self._ask(worker, Check(), [pipeline])).message)
        finally:
            worker.stop()
        template.preload(pipeline)
        return facts

    async def _ask(self, worker: Worker, job: Job, body: list[bytes], slow_in: str | None = None) -> Reply:
        job.request_id, started = request_id.get(), time.monotonic()
        try:
            reply = await worker.ask(job, body, self.settings.timeout, slow_in)
        except Gone:
            where = f" in {worker.activity}" if worker.activity else ""
            if worker.timed_out:
                seconds = round(time.monotonic() - started, 1)
                detail = f"Stopped{where} after {seconds:g} s. Send less at a time, or raise --timeout."
                raise WorkerLost(504, detail, worker.activity) from None
            detail = f"The worker's process ended{where}. No event was returned; send the request again."
            raise WorkerLost(500, detail, worker.activity) from None
        if isinstance(reply.message, Problem):
            raise reply.message.refusal()
        return reply

    async def release(self, name: str) -> None:
        """End a pipeline's own worker, after the requests that already wait for it."""
        if slot := self._own.pop(name, None):
            async with slot.lock:
                self.retire(slot)

    async def switch(self, template: Template) -> None:
        """Move to newly loaded plug-ins. Each worker finishes the request that it has."""
        old, self.template = self.template, template
        for slot in self._slots():
            async with slot.lock:
                if slot.worker and slot.worker.template is old:
                    self.retire(slot)
        old.stop()

    def stop(self) -> None:
        for slot in self._slots():
            self.retire(slot)
        self.template.stop()

    def status(self) -> list[WorkerStatus]:
        """A worker that hosts several feeds is listed for each."""
        return [
            WorkerStatus(slot.worker.pid if slot.worker else None, slot.pipeline, slot.lock.locked(), feed)
            for slot in self._slots()
            for feed in list[str | None](sorted(slot.feeds)) or [None]
        ]

    def _slots(self) -> list[Slot]:
        return [*self._shared, *self._own.values(), *self.of_feeds]

    def _own_slot(self, name: str) -> Slot:
        if name not in self._own:
            if len(self._own) >= self.settings.max_stateful:
                advice = "Delete one, or raise --max-stateful."
                raise Refusal(503, f"{len(self._own)} pipelines have their own workers. {advice}")
            self._own[name] = Slot(name)
        return self._own[name]

    async def _worker(self, slot: Slot) -> Worker:
        if slot.worker and slot.worker.link.alive:
            return slot.worker
        try:
            worker = await self._fork()
        except Gone:  # the template had just ended, and is started anew
            try:
                worker = await self._fork()
            except Gone:
                raise Refusal(503, "No worker could be started. Try again.") from None
        worker.link.on_loss = lambda: self._lost(slot, worker)
        slot.worker = worker
        return worker

    async def _fork(self) -> Worker:
        async with self._reviving:
            if not self.template.alive:
                log.warning("The process that holds the plug-ins ended; loading them again.")
                self.template.stop()
                template = Template(launch(self.settings.setup))
                await template.ready(self.settings.timeout)
                self.template = template
        return await self.template.fork(self.settings.timeout)

    def _lost(self, slot: Slot, worker: Worker) -> None:
        why = "timeout" if worker.timed_out else "crash"
        facts = {"why": why, "in": worker.activity}
        log.warning("A worker ended, and will be replaced.", extra={"facts": facts})
        self.metrics.restarts[why] += 1
        if slot.worker is worker:
            slot.worker = None

    def retire(self, slot: Slot) -> None:
        if slot.worker:
            slot.worker.stop()
            slot.worker = None
