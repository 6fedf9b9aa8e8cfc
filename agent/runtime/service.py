"""The running agent: its saved pipelines, and keeping them and the plug-ins up to date."""

import asyncio
import logging
import time
from collections import defaultdict
from collections.abc import Awaitable, Callable
from contextlib import nullcontext
from dataclasses import dataclass, field
from pathlib import Path
from typing import cast

from agent.connectors.contract import Messages
from agent.drift.watch import Watch
from agent.engine.states import all_of
from agent.engine.store import Store
from agent.errors import AgentError, NotFoundError, PipelineError, Refusal, did_you_mean
from agent.runtime import saved
from agent.runtime.feeds.feed import Feed, read_feeds
from agent.runtime.feeds.reading import Posted
from agent.runtime.feeds.supervisor import RequestFeed, supervisor_of
from agent.runtime.metrics import INLINE, Metrics
from agent.runtime.states import StateFolder, requests_owner, say_lost
from agent.runtime.upgrade import upgrade_service
from agent.runtime.versions import plugin_versions, versions_of
from agent.runtime.workers.hosts import Hosts
from agent.runtime.workers.messages import (
    Check,
    Checked,
    Drift,
    Enrich,
    Export,
    LacksState,
    NamesSaved,
    Ran,
    Revised,
    Rows,
    SavedText,
    ToFile,
    Trace,
    Turn,
    Turned,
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
        self.states = StateFolder(settings.state)
        if self.states.problem:
            log.warning("State stays in memory, and is lost when the agent stops: %s.", self.states.problem)
        self._turns: defaultdict[str, asyncio.Lock] = defaultdict(asyncio.Lock)  # with each pipeline's state
        self._stores: dict[str, Store] = {}
        self._changing = asyncio.Lock()
        self._plugin_files = plugin_versions(self.settings.setup)
        self._hosts, feeds = Hosts(self.pool), self._read_feeds()
        if feeds or settings.state.parent.exists() or settings.pipelines.exists():  # or no folder is made yet
            upgrade_service(self.states, feeds)
        self.feeds = {
            each.name: supervisor_of(each, self._take_turn, settings.timeout, self.states) for each in feeds
        }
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

    def feed_for_requests(self, name: str) -> RequestFeed:
        if name not in self.feeds:
            hint = did_you_mean(name, self.feeds) or " The operator names feeds in the file of --feeds."
            raise NotFoundError(f"There is no feed {name[:100]!r}.{hint}")
        if not isinstance(feed := self.feeds[name], RequestFeed):
            raise NotFoundError(f"The feed {name} has an input of its own, and takes no requests.")
        return feed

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
            async with self._turns[name] if self.find(name).facts.stateful else nullcontext():
                pipeline = self.find(name)
                job.saved, job.first_wanted = SavedText(name, pipeline.text), self._first_wanted(pipeline)
                reply = await self._run_saved(job, body, job.saved, pipeline.facts)
            pipeline.watch.note(cast(Ran, reply.message).watched)
        ran = cast(Ran, reply.message)
        if name is None or name in self.pipelines:
            self.metrics.count_run(name or INLINE, ran)
        return ran, reply.pieces

    def _first_wanted(self, pipeline: Saved) -> int | None:
        return pipeline.watch.wanted() if self.settings.drift else None

    def _run_saved(
        self, job: Enrich, body: list[bytes], saved: SavedText, facts: Checked
    ) -> Awaitable[Reply]:
        if facts.stateful:
            return self._run_with_state(job, body, saved)
        if can_share(body) and not facts.runs_plugins:
            return self._small_jobs.run(job, body)
        return self.pool.run(job, body)

    async def _run_with_state(self, job: Enrich, body: list[bytes], saved: SavedText) -> Reply:
        """The changes are committed before anything is answered, and only then."""
        if saved.name not in self._stores:
            self._stores[saved.name] = await asyncio.to_thread(self.states.store, requests_owner(saved.name))
        store = self._stores[saved.name]
        saved.revision = store.number
        if isinstance((reply := await self.pool.run(job, body, saved.name)).message, LacksState):
            saved.state = await asyncio.to_thread(all_of, store.entries)
            reply = await self.pool.run(job, body, saved.name)
        if (ran := cast(Ran, reply.message)).changes:
            await asyncio.to_thread(store.commit, ran.changes, number=store.number + 1)
        self._note_lost(saved.name, store.owner, ran.lost_states)
        return reply

    async def _take_turn(self, feed: Feed, arrival: Messages | Posted | None, body: list[bytes]) -> Turned:
        name = feed.route.pipeline if feed.route else feed.pipeline
        own = self.find(name) if name else None  # a route may have none
        turn = Turn(feed, str(self.states.file.absolute()), self.find(feed.pipeline).text, arrival, None)
        if own:
            turn.first_wanted = self._first_wanted(own)
        if own and feed.route:
            turn.further = own.text
        turned = await self._hosts.run(turn, body)
        if name and own:
            own.watch.note(turned.ran.watched)
            self.metrics.count_run(name, turned.ran)
            self._note_lost(name, feed.owner, turned.ran.lost_states)
        return turned

    def _note_lost(self, pipeline: str, owner: str, steps: list[str]) -> None:
        if steps:
            say_lost(owner, steps)
            self.metrics.resets[pipeline] += 1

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
            for feed in (
                each.feed for whole in self.feeds.values() for each in (whole, *whole.routes.values())
            ):
                if (feed.route or feed).pipeline == name:
                    say_lost(feed.owner, await asyncio.to_thread(self.states.keep_only, feed.owner, None))
                if name in (feed.pipeline, (feed.route or feed).pipeline):
                    self._hosts.restart(feed.key)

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
            owner = requests_owner(name)
            self._note_lost(
                name, owner, await asyncio.to_thread(self.states.keep_only, owner, pipeline.facts.states)
            )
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
