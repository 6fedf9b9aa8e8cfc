"""The saved pipelines: those that run, their files and their versions."""

import asyncio
import logging
from collections import defaultdict
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple, cast

from agent.drift.watch import Pick, Watch
from agent.engine.migration import EARLIER
from agent.engine.states import all_of
from agent.errors import AgentError, NotFoundError, PipelineError, Refusal, did_you_mean
from agent.runtime.saved import folder as saved
from agent.runtime.saved.history import Origin, Version, note_version, versions_in
from agent.runtime.states import StateFolder, requests_owner, say_lost
from agent.runtime.workers.messages import Check, Checked, TakenOver, TakeOver
from agent.runtime.workers.pool import Pool
from agent.runtime.workers.processes import Template
from agent.values.names.words import counted

log = logging.getLogger("agent")

_MOST_RECENT = 1200  # records


@dataclass
class Saved:
    text: bytes
    facts: Checked
    """What the worker that checked the pipeline found."""
    watch: Watch = field(default_factory=Watch)
    of_feeds: defaultdict[str, Watch] = field(default_factory=lambda: defaultdict(Watch))
    """A watch for each feed or route alone, by its key, so that an alert names the one that has drifted."""
    earlier: list[Pick] = field(default_factory=list)
    """Records that came under earlier versions, for a trial before many have come under this one."""
    has_unfinished_state: bool = False
    """Whether an earlier version has left open windows or a node's buffer, for the next request's errors."""

    @property
    def needs_state(self) -> bool:
        return self.facts.stateful or self.has_unfinished_state

    @property
    def recent(self) -> list[Pick]:
        picks = self.watch.watched.picks
        return [*self.earlier, *picks.first, *picks.later, *picks.failed][-_MOST_RECENT:]


class Precondition(NamedTuple):
    """The headers of a request that must not undo another's work."""

    if_match: str | None = None
    if_none_match: str | None = None


class Catalogue:
    """The saved pipelines, by name. Whoever changes them holds `changing`."""

    def __init__(self, folder: Path, pool: Pool, states: StateFolder) -> None:
        self._folder, self._pool, self._states = folder, pool, states
        self.running: dict[str, Saved] = {}
        self.broken: dict[str, list[str]] = {}
        """Files that cannot be used, by name. An older version that still runs is in `running` too."""
        self.changing = asyncio.Lock()
        self.turns: defaultdict[str, asyncio.Lock] = defaultdict(asyncio.Lock)
        """A lock on each pipeline's state."""
        self.on_change: Callable[[str], None] = lambda name: None

    def find(self, name: str) -> Saved:
        if name in self.running:
            return self.running[name]
        if name in self.broken:
            raise PipelineError(*(f"{name}: {problem}" for problem in self.broken[name]))
        hint = did_you_mean(name, self.running) or " Save one with PUT /pipelines/NAME."
        raise NotFoundError(f"There is no saved pipeline {name[:100]!r}.{hint}")

    def may_mask(self, names: list[str]) -> bool:
        """Whether any of these pipelines masks. One that is missing might."""
        return any(name not in self.running or self.running[name].facts.masks for name in names)

    def on_disk(self, name: str) -> bytes | None:
        """Gives the text of a pipeline's file, which may have been edited and not loaded yet."""
        files = saved.saved_files(self._folder).get(name)
        return saved.read_saved(files) if files else None

    def edited_on_disk(self) -> set[str]:
        """Gives the names of the pipelines that run in another version than their files have."""
        edited = set()
        for name, files in saved.saved_files(self._folder).items():
            with suppress(PipelineError):
                if name in self.running and saved.read_saved(files) != self.running[name].text:
                    edited.add(name)
        return edited

    def text_of(self, name: str) -> bytes:
        """Gives the text to edit: the file's, or the one that runs if the file has gone."""
        return self.find(name).text if (text := self.on_disk(name)) is None else text

    async def document_of(self, name: str) -> tuple[bytes, bytes]:
        """Gives the text to edit and its JSON; or if the file is broken, those of the version that runs."""
        running = self.find(name)
        with suppress(PipelineError):
            if (text := self.text_of(name)) != running.text:
                return text, (await self.check(text)).document
        return running.text, running.facts.document

    async def versions(self, name: str) -> list[Version]:
        async with self.changing:
            await self._note_edit(name)
        if not (versions := await asyncio.to_thread(versions_in, self._states.hold(), name)):
            self.find(name)
        return versions

    async def _note_edit(self, name: str) -> None:
        """Keeps the file's text as a version, so that what was typed into it is never lost."""
        with suppress(PipelineError):
            if (text := self.on_disk(name)) is not None:
                await self._note_version(name, text, "on disk", None)

    async def _note_version(self, name: str, text: bytes, origin: Origin, digest: str | None) -> None:
        await asyncio.to_thread(lambda: note_version(self._states.hold(), name, text, origin, digest))

    async def save(
        self, name: str, text: bytes, precondition: Precondition, origin: Origin = "saved"
    ) -> bool:
        """Checks, saves and starts a pipeline. Gives True if the name is new."""
        saved.check_name(name)
        facts = await self.check(text)
        async with self.changing:
            self._check_unchanged(name, precondition)
            await self._note_edit(name)
            is_new = name not in self.running and name not in self.broken
            if is_new:
                await asyncio.to_thread(self._states.forget, name)
            await _on_disk(lambda: saved.save(self._folder, name, text, facts.suffix))
            await self._adopt(name, Saved(text, facts), origin)
        return is_new

    def _check_unchanged(self, name: str, precondition: Precondition) -> None:
        if precondition.if_none_match == "*" and name in saved.saved_files(self._folder):
            raise Refusal(412, f"There is a pipeline {name} already, which If-None-Match rules out.")
        if precondition.if_match is None:
            return
        tags = [tag.strip() for tag in precondition.if_match.split(",")]
        is_there = name in self.running or name in saved.saved_files(self._folder)
        if not is_there or not ("*" in tags or saved.entity_tag(self.text_of(name)) in tags):
            detail = f"{name} is no longer the version that If-Match names. Read it again, and revise that."
            raise Refusal(412, detail)

    async def delete(self, name: str, precondition: Precondition) -> None:
        """Deletes a pipeline's file, and the finished state of its requests. Its versions stay."""
        files = saved.saved_files(self._folder).get(name, [])
        if not (files or name in self.broken):
            self.find(name)
        self._check_unchanged(name, precondition)
        await self._note_edit(name)
        async with self.turns[name]:  # so that no request opens a window meanwhile
            await self._check_nothing_is_open(name)
            for file in files:
                await _on_disk(file.unlink)
            self.running.pop(name, None)
        await self._forget(name)
        await asyncio.to_thread(self._states.forget, name)

    async def _check_nothing_is_open(self, name: str) -> None:
        """A pipeline that does not run cannot close its windows, so they stay, to become failures."""
        if name not in self.running:
            return
        states = await asyncio.to_thread(self._states.would_lose, requests_owner(name), [])
        if count := sum(each.open_windows for each in states):
            raise Refusal(
                409,
                f"Requests to {name} have left {counted(count, 'open window')}, which would be cut short. "
                f"POST an empty body to /enrich/{name}?end=true to get them, and then delete the pipeline.",
            )

    async def read_folder(self) -> None:
        files = saved.saved_files(self._folder)
        for name in (self.running.keys() | self.broken.keys()) - files.keys():
            await self._forget(name)
        for name, found in files.items():
            try:
                text, running = saved.read_saved(found), self.running.get(name)
                facts = running.facts if running and running.text == text else await self.check(text)
                await self._adopt(name, Saved(text, facts), "on disk")
            except AgentError as error:
                self.broken[name] = error.problems
                kept = "; its older version keeps running" if name in self.running else ""
                log.error("The pipeline %s cannot be used%s: %s", found[0], kept, error)

    async def check(self, text: bytes) -> Checked:
        return cast(Checked, (await self._pool.run(Check(), [text])).message)

    async def _adopt(self, name: str, pipeline: Saved, origin: Origin) -> None:
        self.broken.pop(name, None)
        if old := self.running.get(name):
            if old.text == pipeline.text:
                if origin != "on disk":  # it may undo an edit of the file
                    await self._note_version(name, old.text, origin, old.facts.version)
                return
            pipeline.watch, pipeline.earlier = old.watch.after_saving(pipeline.facts.document), old.recent
        await self.replace(name, pipeline, origin)
        self._pool.template.preload(pipeline.text)
        log.info("The pipeline %s is ready.", name)

    async def replace(self, name: str, pipeline: Saved, origin: Origin = "on disk") -> None:
        async with self.turns[name]:
            owner = requests_owner(name)
            await self._take_over(name, pipeline.text)
            lost = await asyncio.to_thread(self._states.keep_only, owner, pipeline.facts.states)
            self.note_lost(name, owner, [str(each) for each in lost if not each.is_unfinished])
            pipeline.has_unfinished_state = any(each.is_unfinished for each in lost)
            await self._note_version(name, pipeline.text, origin, pipeline.facts.version)
            self.running[name] = pipeline
            self.on_change(name)
            await self._pool.release(name)

    async def _take_over(self, name: str, text: bytes) -> None:
        """Takes the requests' state of version 1 apart at once, as no later version of the pipeline could."""
        store = await asyncio.to_thread(self._states.store, requests_owner(name))
        if not await asyncio.to_thread(store.entries, EARLIER):
            return
        job = TakeOver(await asyncio.to_thread(all_of, store.entries))
        try:
            taken = cast(TakenOver, (await self._pool.run(job, [text])).message)
        except AgentError as error:  # the state stays as it is, and each request tries again
            log.error("The pipeline %s cannot go on from its stored state: %s", name, error)
            return
        await asyncio.to_thread(store.commit, taken.changes)
        self.note_lost(name, store.owner, taken.lost_states)

    def note_lost(self, pipeline: str, owner: str, steps: list[str]) -> None:
        if steps:
            say_lost(owner, steps)
            self._pool.metrics.resets[pipeline] += 1

    async def _forget(self, name: str) -> None:
        """Stops running a pipeline. Its state stays, as an editor may take a file away for a moment."""
        async with self.turns[name]:
            self.running.pop(name, None)
            self.broken.pop(name, None)
            self.on_change(name)
            await self._pool.release(name)
        self._pool.metrics.forget(name)

    async def checked_by(self, template: Template) -> dict[str, Saved]:
        """Checks all the pipelines that run against other plug-ins."""
        files = saved.saved_files(self._folder)
        return {
            name: await self._checked_by(template, name, files[name])
            for name in self.running
            if name in files
        }

    async def _checked_by(self, template: Template, name: str, files: list[Path]) -> Saved:
        """Checks the version that runs or, if that no longer suits the plug-ins, the one on disk."""
        running = self.running[name]
        try:
            return Saved(running.text, await self._pool.trial(template, running.text), running.watch)
        except AgentError as error:
            try:
                text = saved.read_saved(files)
                return Saved(text, await self._pool.trial(template, text))
            except AgentError:
                raise AgentError(*(f"{name}: {problem}" for problem in error.problems)) from None


async def _on_disk(change: Callable[[], object]) -> None:
    try:
        await asyncio.to_thread(change)
    except OSError as error:
        raise Refusal(507, f"The --pipelines folder cannot be written to: {error.strerror}.") from None
