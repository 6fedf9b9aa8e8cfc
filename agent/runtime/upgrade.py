"""Going on from a state folder of version 1, in which positions were files and feeds shared a pipeline's state."""

import logging
from pathlib import Path

import msgspec
from msgspec import Struct

from agent.connectors.files.following.foldermarks import FileMark
from agent.connectors.files.following.history import History
from agent.connectors.files.following.listing import Version
from agent.connectors.files.following.marks import Count, Mark
from agent.connectors.files.following.rotation import Rotations
from agent.engine.migration import (
    EARLIER,
    delete_earlier_row,
    earlier_rows,
    is_a_buffer,
    states_of_nodes,
    without_buffers,
)
from agent.engine.states import orphans, without
from agent.engine.store import Scoped, Store
from agent.errors import AgentError
from agent.pipeline.state.whole import from_entries
from agent.runtime.feeds.feed import Feed
from agent.runtime.feeds.files.folders import folder_scope
from agent.runtime.feeds.files.following import HISTORY, MARK, file_scope
from agent.runtime.states import StateFolder, feed_owner, requests_owner

log = logging.getLogger("agent.state")

_HANDED_OVER = (
    "The pipeline %s has passed its state on to: %s. Any feed that is added later starts with none."
)
_ONE_KEEPER = (
    "A node of the pipeline %s may hold events. So that they come out once, only the %s goes on from "
    "that node's state. The pipeline's other feeds and requests start that node afresh."
)


class _Mark(Struct):
    offset: int = 0
    fingerprint: str = ""
    inode: int = 0
    modified: int = 0
    paused_at: int = 0
    records: int = 0
    source: str = ""
    is_done: bool = False

    @property
    def count(self) -> Count:
        return Count(self.records, source=self.source)


class _Position(Struct):
    path: str
    marks: dict[str, _Mark] = {}
    """A folder has a mark under the name of each file in it. A followed file has one, with no name."""


def upgrade_service(state: StateFolder, feeds: list[Feed]) -> None:
    """Hands old state and positions to their owners. A pipeline that no feed runs keeps its state until one does."""
    for pipeline in earlier_rows(state.hold()):
        if not pipeline.startswith("("):
            of_feeds = [feed_owner(each.name) for each in feeds if each.pipeline == pipeline]
            _hand_over(state, pipeline, of_feeds)
    for feed in feeds:
        _take_position(state.path / "positions" / f"{feed.name}.json", state.store(feed_owner(feed.name)))


def _hand_over(state: StateFolder, pipeline: str, of_feeds: list[str]) -> None:
    """Gives each new owner a copy of the state that they shared. Only one gets the nodes' buffers."""
    database = state.hold()
    with database.transaction():
        if not (earlier := earlier_rows(database).get(pipeline)):  # a feed that started meanwhile has it
            return
        requests = state.store(requests_owner(pipeline))
        new = [store for store in (*map(state.store, of_feeds), requests) if store.is_new]
        have_requests_run = requests.number > 0  # since an earlier start that had no such feed
        keeper = requests if have_requests_run or not new else new[0]
        if keeper is not requests and not requests.is_new:
            _take_buffers_from(requests)
        for store in new:
            store.commit({EARLIER: dict(earlier if store is keeper else without_buffers(earlier))})
        if not of_feeds:
            return
        delete_earlier_row(database, pipeline)
    log.warning(_HANDED_OVER, pipeline, ", ".join(of_feeds))
    if any(map(is_a_buffer, states_of_nodes(earlier).values())):
        log.warning(_ONE_KEEPER, pipeline, keeper.owner)


def _take_buffers_from(store: Store) -> None:
    nodes = [each for each in orphans(store.entries, []) if each.holds_events]
    buffers = [each for each in nodes if is_a_buffer(from_entries(store.entries(each.scope)))]
    waiting = without_buffers(store.entries(EARLIER))
    store.commit(without(buffers) | {EARLIER: dict(waiting)})


def upgrade_command(state: StateFolder, owner: str, row: str, position: str) -> None:
    """Hands a command its old state and position, which had the names `row` and `position`."""
    with state.hold().transaction():
        if (earlier := earlier_rows(state.hold()).get(row)) and (store := state.store(owner)).is_new:
            store.commit({EARLIER: dict(earlier)})
        delete_earlier_row(state.hold(), row)
    _take_position(state.path / "positions" / position, state.store(owner))


def _take_position(file: Path, store: Store) -> None:
    if not file.exists():
        return
    try:
        position = msgspec.json.decode(file.read_bytes(), type=_Position)
    except msgspec.DecodeError as error:
        raise AgentError(f"{file} cannot be read: {error}. Remove it to read from the start.") from None
    path, marks = Path(position.path), position.marks
    changes = _of_a_file(path, marks[""]) if "" in marks else _of_a_folder(path, marks)
    if not any(map(store.entries, changes)):  # or a kill came between the commit and the file's removal
        store.commit(changes)
    file.unlink()


def _of_a_file(path: Path, old: _Mark) -> Scoped:
    """Version 1 took whatever was rotated later than the mark's time for unread."""
    mark = Mark(old.offset, old.fingerprint, "", 0, old.inode, old.modified, old.paused_at, old.count, True)
    rotations = Rotations(path, History())
    rotations.begin(mark if old.is_done else Mark(), until=old.modified or None)
    written = {MARK: mark if old.offset and not old.is_done else Mark(), HISTORY: rotations.history}
    return {file_scope(path): {key: msgspec.json.encode(value).decode() for key, value in written.items()}}


def _of_a_folder(path: Path, marks: dict[str, _Mark]) -> Scoped:
    converted = (
        FileMark(
            name, Version(old.inode, old.offset, old.modified, 0), old.fingerprint, old.count, old.is_done
        )
        for name, old in marks.items()
    )
    return {folder_scope(path): {mark.key: msgspec.json.encode(mark).decode() for mark in converted}}
