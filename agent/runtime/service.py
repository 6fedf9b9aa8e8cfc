"""The running agent: its saved pipelines, and keeping them and the plug-ins up to date."""

import asyncio
import logging
import time
from collections import defaultdict
from collections.abc import Awaitable, Callable
from contextlib import AbstractAsyncContextManager, nullcontext
from dataclasses import dataclass, field
from pathlib import Path
from typing import cast

from agent.connectors.contract import Delivery, Messages
from agent.drift.watch import Watch
from agent.errors import AgentError, NotFoundError, PipelineError, Refusal, did_you_mean
from agent.runtime import saved
from agent.runtime.feeds.feed import Feed, read_feeds
from agent.runtime.feeds.supervisor import Supervisor
from agent.runtime.metrics import INLINE, Metrics
from agent.runtime.states import States
from agent.runtime.versions import plugin_versions, versions_of
from agent.runtime.workers.messages import (
    WRITING,
    Carried,
    Carry,
    Check,
    Checked,
    Drift,
    Enrich,
    Export,
    NamesSaved,
    Ran,
    Revised,
    Rows,
    SavedText,
    ToFile,
    Trace,
)
from agent.runtime.workers.pool import Pool, ticket_in_hand
from agent.runtime.workers.processes import Reply, Template
from agent.runtime.workers.small import SmallJobs, can_share
from agent.settings import Settings

log = logging.getLogger("agent")

_POLL_SECONDS = 0.5


@dataclass
class Saved:
    text: bytes
    facts: Checked
    """What the worker that checked it found."""
    watch: Watch = field(default_factory=Watch)


class Service:
    def __init__(self, settings: Settings, template: Template) -> None:
        self.settings, self.metrics = settings, Metrics()
        self.pool = Pool(settings, template, self.metrics)
        self._small_jobs = SmallJobs(self.pool)
        self.pipelines: dict[str, Saved] = {}
        self.broken: dict[str, list[str]] = {}
        """Files that cannot be used, by name. An older version that still runs is in `pipelines` too."""
        self.reload_problems: list[str] = []
        self.started = time.time()
        self.states = States(settings.state)
        self._turns: defaultdict[str, asyncio.Lock] = defaultdict(asyncio.Lock)  # with each pipeline's state
        self._changing = asyncio.Lock()
        self._plugin_files = plugin_versions(self.settings.setup)
        self.feeds = {feed.name: Supervisor(feed, settings, self._carry) for feed in self._read_feeds()}
        self._unsaved: dict[str, tuple[Carry, Carried]] = {}
        """By feed, what was written but whose state could not be saved. Only the saving is tried again."""
        self.metrics.feeds = [feed.status for feed in self.feeds.values()]

    def _read_feeds(self) -> list[Feed]:
        settings = self.settings
        if settings.feeds and self.states.problem:
            raise AgentError(
                f"Feeds keep their failures and positions under --state, and {self.states.problem}."
            )
        return read_feeds(settings.feeds, settings.state, settings.setup.limits) if settings.feeds else []

    async def start(self) -> None:
        await self.pool.template.ready(max(30, self.settings.timeout))
        self._say_what_was_loaded()
        await self.pool.start()
        await self._read_folder()

    def start_feeds(self) -> None:
        for feed in self.feeds.values():
            feed.start()

    async def stop_feeds(self, seconds: float) -> None:
        await asyncio.gather(*(feed.stop(seconds) for feed in self.feeds.values()))

    def feed_for_requests(self, name: str) -> Supervisor:
        if name not in self.feeds:
            hint = did_you_mean(name, self.feeds) or " The operator names feeds in the file of --feeds."
            raise NotFoundError(f"There is no feed {name[:100]!r}.{hint}")
        if self.feeds[name].feed.input:
            raise NotFoundError(f"The feed {name} has an input of its own, and takes no requests.")
        return self.feeds[name]

    def find(self, name: str) -> Saved:
        if name in self.pipelines:
            return self.pipelines[name]
        if name in self.broken:
            raise PipelineError(*(f"{name}: {problem}" for problem in self.broken[name]))
        hint = did_you_mean(name, self.pipelines) or " Save one with PUT /pipelines/NAME."
        raise NotFoundError(f"There is no saved pipeline {name[:100]!r}.{hint}")

    def text_of(self, name: str) -> bytes:
        """Of a broken one, the file's own, so that it can be mended."""
        files = saved.saved_files(self.settings.pipelines).get(name) if name in self.broken else None
        return saved.read_saved(files) if files else self.find(name).text

    async def enrich(
        self, job: Enrich, body: list[bytes], name: str | None = None
    ) -> tuple[Ran, list[bytes]]:
        """What the worker did, and the result."""
        if name is None:
            reply = await self.pool.run(job, body)
            if isinstance(reply.message, NamesSaved):
                if ticket := ticket_in_hand.get():
                    ticket.wait_again()
                return await self.enrich(job, body, reply.message.name)
        else:
            async with self._turn_of(name):
                pipeline = self._make_ready(job, name)
                reply = await self._run_saved(job, body, name, pipeline.facts)
                await self._keep(cast(Ran, reply.message), name, pipeline)
        ran = cast(Ran, reply.message)
        if name is None or name in self.pipelines:
            self.metrics.count_run(name or INLINE, ran)
        return ran, reply.pieces

    def _run_saved(self, job: Enrich, body: list[bytes], name: str, facts: Checked) -> Awaitable[Reply]:
        if can_share(body) and not (facts.stateful or facts.runs_plugins):
            return self._small_jobs.run(job, body)
        return self.pool.run(job, body, name if facts.stateful else None)

    async def _carry(self, feed: Feed, delivery: Delivery, body: list[bytes]) -> Carried:
        job, name = Carry(feed, delivery), feed.pipeline
        if isinstance(delivery, Messages) and delivery.is_given_up:
            return await self._in_its_worker(job, body)
        async with self._turn_of(name):
            pipeline = self._make_ready(job, name)
            earlier, carried = self._unsaved.pop(feed.name, (None, None))
            if not (carried and earlier and earlier.delivery is delivery and earlier.saved == job.saved):
                carried = await self._in_its_worker(job, body)
            self._unsaved[feed.name] = job, carried
            await self._keep(carried.ran, name, pipeline)
            del self._unsaved[feed.name]
        self.metrics.count_run(name, carried.ran)
        return carried

    async def _in_its_worker(self, job: Carry, body: list[bytes]) -> Carried:
        """A slow output is waited for, unless a sender waits too."""
        slow_in = WRITING if job.feed.input else None
        return cast(Carried, (await self.pool.run_for_feed(job, body, job.feed.name, slow_in)).message)

    def _turn_of(self, name: str) -> AbstractAsyncContextManager[object]:
        return self._turns[name] if self.find(name).facts.stateful else nullcontext()

    def _make_ready(self, job: Enrich | Carry, name: str) -> Saved:
        pipeline, kept = self.find(name), self.states.get(name)
        job.saved = SavedText(name, pipeline.text, kept.state if kept else None)
        job.first_wanted = pipeline.watch.wanted() if self.settings.drift else None
        return pipeline

    async def _keep(self, ran: Ran, name: str, pipeline: Saved) -> None:
        """State is kept before anything is answered or acknowledged, and only then."""
        if ran.state is not None:
            await asyncio.to_thread(self.states.put, name, pipeline.facts.digest, ran.state)
        pipeline.watch.note(ran.watched)

    async def look(
        self, job: Export | Trace | Rows | ToFile, body: list[bytes], name: str | None = None
    ) -> Reply:
        """Run a job that leaves a saved pipeline as it is."""
        job.saved = SavedText(name, self.find(name).text) if name else None
        reply = await self.pool.run(job, body)
        return (
            await self.look(job, body, reply.message.name) if isinstance(reply.message, NamesSaved) else reply
        )

    async def drift(self, name: str, query: list[tuple[str, str]]) -> tuple[list[bytes], str]:
        """The report, and the entity tag of the pipeline that it revises."""
        pipeline = self.find(name)
        if not self.settings.drift:
            raise NotFoundError("Drift is not being watched. Start the agent without --no-drift.")
        reply = await self.pool.run(Drift(pipeline.text, pipeline.watch.watched, query), [])
        pipeline.watch.offer(cast(Revised, reply.message).document)
        return reply.pieces, saved.entity_tag(pipeline.text)

    async def save(self, name: str, text: bytes, if_match: str | None = None) -> bool:
        """True if the name is new."""
        saved.check_name(name)
        facts = await self._check(text)
        async with self._changing:
            self._check_unchanged(name, if_match)
            is_new = name not in self.pipelines and name not in self.broken
            if is_new:
                await asyncio.to_thread(self.states.forget, name)
            await self._on_disk(lambda: saved.save(self.settings.pipelines, name, text, facts.suffix))
            await self._adopt(name, text, facts)
        return is_new

    def _check_unchanged(self, name: str, if_match: str | None) -> None:
        """The file counts, as it may have been edited and not loaded yet."""
        if if_match is None:
            return
        files, tags = (
            saved.saved_files(self.settings.pipelines).get(name),
            [tag.strip() for tag in if_match.split(",")],
        )
        if not files or not ("*" in tags or saved.entity_tag(saved.read_saved(files)) in tags):
            detail = f"{name} is no longer the version that If-Match names. Read it again, and revise that."
            raise Refusal(412, detail)

    async def delete(self, name: str, if_match: str | None = None) -> None:
        async with self._changing:
            if name not in self.broken:
                self.find(name)
            self._check_unchanged(name, if_match)
            for file in saved.saved_files(self.settings.pipelines).get(name, []):
                await self._on_disk(file.unlink)
            await self._forget(name)
            await asyncio.to_thread(self.states.forget, name)

    async def reload(self) -> None:
        """Plug-ins are loaded again only if their files changed, as every node then starts anew."""
        async with self._changing:
            versions = await asyncio.to_thread(plugin_versions, self.settings.setup)
            self.reload_problems = []
            if versions != self._plugin_files:
                try:
                    await self._reload_plugins()
                    self._plugin_files = versions
                except AgentError as error:
                    self.reload_problems = error.problems
                    log.error("The reload failed, so the plug-ins stay as they were: %s", error)
            await self._read_folder()

    async def reload_on_change(self) -> None:
        seen = None
        while True:
            files = await asyncio.to_thread(
                lambda: (
                    plugin_versions(self.settings.setup)
                    | versions_of([*self.settings.pipelines.glob("[!.]*")])
                )
            )
            if files != seen:
                await self.reload()
            seen = files
            await asyncio.sleep(_POLL_SECONDS)

    async def _reload_plugins(self) -> None:
        """Switch only if every pipeline that is running would go on running."""
        template = Template(self.settings.setup)
        await template.ready(self.settings.timeout)
        files = saved.saved_files(self.settings.pipelines)
        try:
            if unreadable := set(template.inventory.unreadable) - set(
                self.pool.template.inventory.unreadable
            ):
                raise AgentError(*sorted(unreadable))
            checked = {
                name: await self._checked_by(template, name, files[name])
                for name in self.pipelines
                if name in files
            }
        except AgentError:
            template.stop()
            raise
        for name, pipeline in checked.items():
            await self._replace(name, pipeline)
        await self.pool.switch(template)
        self._say_what_was_loaded()

    async def _checked_by(self, template: Template, name: str, files: list[Path]) -> Saved:
        """The version that is running or, if that no longer suits the plug-ins, the one on disk."""
        running = self.pipelines[name]
        try:
            return Saved(running.text, await self.pool.trial(template, running.text), running.watch)
        except AgentError as error:
            try:
                text = saved.read_saved(files)
                return Saved(text, await self.pool.trial(template, text))
            except AgentError:
                raise AgentError(*(f"{name}: {problem}" for problem in error.problems)) from None

    async def _read_folder(self) -> None:
        files = saved.saved_files(self.settings.pipelines)
        for name in (self.pipelines.keys() | self.broken.keys()) - files.keys():
            await self._forget(name)
        for name, found in files.items():
            try:
                text = saved.read_saved(found)
                running = self.pipelines.get(name)
                await self._adopt(
                    name, text, running.facts if running and running.text == text else await self._check(text)
                )
            except AgentError as error:
                self.broken[name] = error.problems
                kept = "; its older version keeps running" if name in self.pipelines else ""
                log.error("The pipeline %s cannot be used%s: %s", found[0], kept, error)

    async def _check(self, text: bytes) -> Checked:
        return cast(Checked, (await self.pool.run(Check(), [text])).message)

    async def _adopt(self, name: str, text: bytes, facts: Checked) -> None:
        self.broken.pop(name, None)
        if name in self.pipelines and self.pipelines[name].text == text:
            return
        old = self.pipelines.get(name)
        await self._replace(
            name, Saved(text, facts, old.watch.after_saving(facts.document) if old else Watch())
        )
        self.pool.template.preload(text)
        log.info("The pipeline %s is ready.", name)

    async def _replace(self, name: str, pipeline: Saved) -> None:
        async with self._turns[name]:
            if (kept := self.states.get(name)) and kept.steps != pipeline.facts.digest:
                await asyncio.to_thread(self.states.forget, name)
                log.warning(
                    "A pipeline's state was reset, as its steps changed.", extra={"facts": {"pipeline": name}}
                )
                self.metrics.resets[name] += 1
            self.pipelines[name] = pipeline
            await self.pool.release(name)

    async def _forget(self, name: str) -> None:
        """Its state stays, as an editor may take a file away for a moment."""
        async with self._turns[name]:
            self.pipelines.pop(name, None)
            self.broken.pop(name, None)
            await self.pool.release(name)
        self.metrics.forget(name)

    async def _on_disk(self, change: Callable[[], object]) -> None:
        try:
            await asyncio.to_thread(change)
        except OSError as error:
            raise Refusal(
                507,
                f"The --pipelines folder cannot be written to: {error.strerror}.",
            ) from None

    def _say_what_was_loaded(self) -> None:
        inventory = self.pool.template.inventory
        for file in inventory.files:
            log.info("Read %s", file)
        for kind, names in inventory.names().items():
            log.info("%d %s: %s", len(names), kind, ", ".join(names) or "none")
        for warning in inventory.warnings + inventory.unreadable:
            log.warning("%s", warning)
