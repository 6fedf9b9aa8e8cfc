"""The running agent: it runs requests and feeds through saved pipelines, and reloads what has changed."""

import asyncio
import logging
import time
from contextlib import nullcontext
from pathlib import Path
from typing import cast

from agent.drift.watch import Watch
from agent.engine.states import all_of
from agent.engine.store import Store
from agent.errors import AgentError
from agent.runtime.feeds.feed import Feed
from agent.runtime.fleet import Fleet
from agent.runtime.metrics import INLINE, Metrics
from agent.runtime.saved.catalogue import Catalogue, Precondition, Saved
from agent.runtime.states import StateFolder, requests_owner
from agent.runtime.versions import plugin_versions, versions_of
from agent.runtime.waiting.requests import Replay
from agent.runtime.workers.hosts import Hosts
from agent.runtime.workers.launch import launch
from agent.runtime.workers.messages import (
    Arrival,
    Enrich,
    Export,
    LacksState,
    NamesSaved,
    Ran,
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


class Service:
    def __init__(self, settings: Settings, template: Template) -> None:
        """`template` must be ready, as feeds may name its connectors."""
        self.settings, self.metrics = settings, Metrics()
        self.pool = Pool(settings, template, self.metrics)
        self._small_jobs = SmallJobs(self.pool)
        self._plugin_problems: list[str] = []
        self.started = time.time()
        self.states = StateFolder(settings.state)
        if self.states.problem:
            log.warning("State stays in memory, and is lost when the agent stops: %s.", self.states.problem)
        self.pipelines = Catalogue(settings.pipelines, self.pool, self.states)
        self.find = self.pipelines.find
        self._stores: dict[str, Store] = {}
        self._plugin_files = plugin_versions(self.settings.setup)
        self._hosts = Hosts(self.pool)
        self.feeds = Fleet(
            settings, self.states, self._hosts, self._take_turn, lambda: self.pool.template.inventory
        )
        self.metrics.feeds, self.pipelines.on_change = self.feeds.statuses, self.feeds.wake
        self.metrics.reload_problems = lambda: self.reload_problems

    @property
    def reload_problems(self) -> list[str]:
        return self._plugin_problems + self.feeds.reload_problems

    async def start(self) -> None:
        self._say_what_was_loaded()
        await self.pool.start()
        await self.pipelines.read_folder()

    async def enrich(
        self, job: Enrich, body: list[bytes], name: str | None = None
    ) -> tuple[Ran, list[bytes]]:
        """Runs a request. Gives the worker's account of it, and the pieces of the reply."""
        if name is None:
            reply = await self.pool.run(job, body)
            if isinstance(reply.message, NamesSaved):
                if ticket := ticket_in_hand.get():
                    ticket.wait_again()
                return await self.enrich(job, body, reply.message.name)
        else:
            async with self.pipelines.turns[name] if self.find(name).needs_state else nullcontext():
                pipeline = self.find(name)
                job.saved, job.first_wanted = (
                    SavedText(name, pipeline.text),
                    self._first_wanted(pipeline.watch),
                )
                reply = await self._run_saved(job, body, job.saved, pipeline)
            pipeline.watch.note(cast(Ran, reply.message).watched)
        ran = cast(Ran, reply.message)
        if name is None or name in self.pipelines.running:
            self.metrics.count_run(name or INLINE, ran)
        return ran, reply.pieces

    def _first_wanted(self, watch: Watch) -> int | None:
        return watch.wanted() if self.settings.drift else None

    async def _run_saved(self, job: Enrich, body: list[bytes], saved: SavedText, pipeline: Saved) -> Reply:
        if not pipeline.needs_state:
            is_small = can_share(body) and not pipeline.facts.runs_plugins
            return await (self._small_jobs if is_small else self.pool).run(job, body)
        reply = await self._run_with_state(job, body, saved)
        pipeline.has_unfinished_state = False
        if not pipeline.needs_state:
            await self.pool.release(saved.name)
        return reply

    async def _run_with_state(self, job: Enrich, body: list[bytes], saved: SavedText) -> Reply:
        """The changes are committed before anything is answered, and only then."""
        if saved.name not in self._stores:
            self._stores[saved.name] = await asyncio.to_thread(self.states.store, requests_owner(saved.name))
        store = self._stores[saved.name]
        saved.revision = store.number
        if not store.number:  # until the first commit, an upgrade may give part of this state to a feed
            saved.state = await asyncio.to_thread(all_of, store.entries)
        if isinstance((reply := await self.pool.run(job, body, saved.name)).message, LacksState):
            saved.state = await asyncio.to_thread(all_of, store.entries)
            reply = await self.pool.run(job, body, saved.name)
        if (ran := cast(Ran, reply.message)).changes:
            await asyncio.to_thread(store.commit, ran.changes, number=store.number + 1)
        self.pipelines.note_lost(saved.name, store.owner, ran.lost_states)
        return reply

    async def _take_turn(self, feed: Feed, arrival: Arrival, body: list[bytes], is_behind: bool) -> Turned:
        name, is_replay = feed.own_pipeline, isinstance(arrival, Replay)
        own = self.find(name) if name else None
        turn = Turn(feed, str(self.states.file.absolute()), self.find(feed.pipeline).text, arrival, None)
        turn.feed_masks, turn.is_behind = self.pipelines.may_mask(feed.pipelines), is_behind
        if own and not is_replay:
            turn.first_wanted = self._first_wanted(own.of_feeds[feed.key])
        if own and feed.route:
            turn.further = own.text
        turned = await self._hosts.run(turn, body)
        if name and own:
            self.pipelines.note_lost(name, feed.owner, turned.ran.lost_states)
            if not is_replay:  # its records have been counted once
                own.watch.note(turned.ran.watched)
                own.of_feeds[feed.key].note(turned.ran.watched)
                self.metrics.count_run(name, turned.ran)
        return turned

    async def look(
        self, job: Export | Trace | Rows | ToFile, body: list[bytes], name: str | None = None
    ) -> Reply:
        """Runs a job that leaves a saved pipeline as it is."""
        job.saved = SavedText(name, self.find(name).text) if name else None
        reply = await self.pool.run(job, body)
        if isinstance(reply.message, NamesSaved):
            return await self.look(job, body, reply.message.name)
        return reply

    async def delete(self, name: str, precondition: Precondition) -> None:
        async with self.pipelines.changing:
            await self.pipelines.delete(name, precondition)
            for feed in self.feeds.parts():
                if feed.own_pipeline == name:
                    await asyncio.to_thread(self.states.delete_all, feed.owner)
                if name in (feed.pipeline, feed.own_pipeline):
                    self._hosts.restart(feed.key)

    async def reload(self) -> None:
        """Plug-ins are loaded again only if their files changed, as every node then starts anew."""
        async with self.pipelines.changing:
            versions = await asyncio.to_thread(plugin_versions, self.settings.setup)
            self._plugin_problems = []
            if versions != self._plugin_files:
                try:
                    await self._reload_plugins()
                    self._plugin_files = versions
                except AgentError as error:
                    self._plugin_problems = error.problems
                    log.error("The reload failed, so the plug-ins stay as they were: %s", error)
            await self.pipelines.read_folder()
        await self.feeds.reload()

    async def reload_on_change(self) -> None:
        settings, seen = self.settings, None

        def versions() -> dict[Path, tuple[int, int]]:
            files = [*settings.pipelines.glob("[!.]*"), *filter(None, [settings.feeds])]
            return plugin_versions(settings.setup) | versions_of(files)

        while True:
            if (files := await asyncio.to_thread(versions)) != seen:
                await self.reload()
            seen = files
            await asyncio.sleep(_POLL_SECONDS)

    async def _reload_plugins(self) -> None:
        """Switches to the new plug-ins only if every pipeline and feed that is running would go on running."""
        template = Template(launch(self.settings.setup))
        await template.ready(self.settings.timeout)
        try:
            known = self.pool.template.inventory.unreadable
            if unreadable := set(template.inventory.unreadable).difference(known):
                raise AgentError(*sorted(unreadable))
            checked = await self.pipelines.checked_by(template)
            await asyncio.to_thread(self.feeds.check_against, template.inventory)
        except AgentError:
            template.stop()
            raise
        for name, pipeline in checked.items():
            await self.pipelines.replace(name, pipeline)
        await self.pool.switch(template)
        self._say_what_was_loaded()

    def _say_what_was_loaded(self) -> None:
        inventory = self.pool.template.inventory
        for file in inventory.files:
            log.info("Read %s", file)
        counts = ", ".join(f"{len(names)} {kind}" for kind, names in inventory.names().items())
        log.info("Loaded %s. GET /plugins names them.", counts)
        for warning in inventory.warnings + inventory.unreadable:
            log.warning("%s", warning)
