"""Saving and restoring what a node remembers."""

import logging
from collections.abc import Callable, Collection
from typing import Any

from agent.errors import Misfit
from agent.pipeline.batch import Batch
from agent.pipeline.state.contract import Changes, Entries, RunsUsersCode
from agent.pipeline.state.encoding import MUTABLE, NotPlain, Reader, Writer, from_json, size_of, to_json
from agent.pipeline.state.whole import WholeState
from agent.pipeline.steps.nodes.cutshort import BY_NAME, HOLDS_BACK, NOTHING, ONE_VALUE
from agent.pipeline.steps.nodes.driver import Driver, defines
from agent.pipeline.steps.nodes.forms import persists
from agent.plugins.blame import FAULTS, class_name
from agent.sdk import Faxe

log = logging.getLogger("agent.node")

_COMPARING_IS_QUICKER = 10  # than saving
PERSISTED = "persisted by the node"  # no attribute has such a name
_MODES = (Faxe.STATE_MODE_HANDLE, Faxe.STATE_MODE_EMIT, Faxe.STATE_MODE_MANUAL, "none")


class StatefulDriver(Driver, WholeState, RunsUsersCode):
    """Notes in the stored state whether the node holds events back, for when an edit takes the node away."""

    _form = BY_NAME

    def resume(self, entries: Entries) -> None:
        self._noted, self._has_state = entries.get(HOLDS_BACK), bool(entries)
        self.holds_back |= self._has_state and self._noted != NOTHING  # state of version 1 does not say
        super().resume({key: text for key, text in entries.items() if key != HOLDS_BACK})

    def changes(self) -> Changes:
        changes, note = super().changes(), self._form if self.holds_back else NOTHING
        if (changes or self._has_state) and self._noted != note:
            changes[HOLDS_BACK] = self._noted = note
        return changes


class AttributesDriver(StatefulDriver):
    """A node's state is those of its attributes that are plain data, and are no longer as `init` left them."""

    def _start_node(self) -> None:
        super()._start_node()
        self._originals = dict(vars(self._node))
        self._initial = Writer().each_plain(self._originals)
        self._untouched = Reader().each(self._initial)
        self._insides: dict[str, tuple[Any, set[int]]] = {}
        self._warned_of: set[str] = set()
        self._bulk = len(repr(self._initial)) // _COMPARING_IS_QUICKER

    def save(self) -> dict[str, Any]:
        return self._written()[0]

    def restore(self, state: Any) -> None:
        (now, writer), reader = self._written(), Reader()
        values = reader.each(state)
        if gone := now.keys() - state.keys():
            initial = Reader()
            values |= {name: value for name, value in initial.each(self._initial).items() if name in gone}
            reader.has_shared |= initial.has_shared
        for name in gone - values.keys() - self._originals.keys():
            delattr(self._node, name)
        for name, value in values.items():
            self._put(name, value, in_place=not (writer.has_shared or reader.has_shared))
        self._insides = {name: found for name, found in self._insides.items() if name not in values}

    def cost_of(self, state: Any) -> int:
        return self._bulk + len(repr(state))

    def load(self, state: Any) -> None:
        self._points.remember(state)
        self.restore(state)

    def has_emptied_since(self, state: Any) -> bool:
        now = self._initial | self._written()[0]
        return any(size_of(saved) and not size_of(now.get(name)) for name, saved in state.items())

    def _put(self, name: str, value: Any, in_place: bool) -> None:
        """The container that `init` made is filled again, as a bound method or a closure may hold it."""
        held = getattr(self._node, name, None)
        if not (in_place and held is self._originals.get(name) and type(held) is type(value) in MUTABLE):
            setattr(self._node, name, value)
            return
        container: Any = held
        container.clear()
        (getattr(container, "extend", None) or container.update)(value)

    def _written(self) -> tuple[dict[str, Any], Writer]:
        """The attributes that have changed, and those that share a container with them."""
        attributes = {name: value for name, value in vars(self._node).items() if value is not self}
        names = {name for name, value in attributes.items() if self._has_changed(name, value)}
        for name in names:
            self._insides.pop(name, None)
        while True:
            writer = Writer()
            written = writer.each_plain({name: value for name, value in attributes.items() if name in names})
            others = attributes.keys() - names if writer.numbers else ()
            sharing = {name for name in others if not self._inside(name).isdisjoint(writer.numbers)}
            if not sharing:
                self._warn_of({name: attributes[name] for name in names - written.keys() - self._warned_of})
                return written, writer
            names |= sharing

    def _inside(self, name: str) -> set[int]:
        """The identities of the containers in an attribute that has not changed."""
        value = getattr(self._node, name)
        if name not in self._insides or self._insides[name][0] is not value:
            writer = Writer()
            writer.each_plain({name: value})
            self._insides[name] = (value, set(writer.numbers))
        return self._insides[name][1]

    def _has_changed(self, name: str, value: Any) -> bool:
        before = self._untouched.get(name, ...)
        try:
            return type(value) is not type(before) or bool(value != before)
        except FAULTS:  # it holds something that cannot be compared, and so is not plain data
            return True

    def _warn_of(self, unsaved: dict[str, Any]) -> None:
        """A file or a connection is no state, but a collection or an object of the node's own class may be."""
        kind = type(self._node)
        for name, value in unsaved.items():
            if isinstance(value, Collection) or type(value).__module__ == kind.__module__:
                advice = "If it changes, give the node save_state and restore_state"
                log.warning(
                    "%s.%s is not plain data, so it is neither saved nor undone. %s.",
                    class_name(kind),
                    name,
                    advice,
                )
            self._warned_of.add(name)


class HooksDriver(StatefulDriver):
    """Drives a node that saves and restores its state itself."""

    _form = ONE_VALUE

    def save(self) -> Any:
        return self._hook("save_state", lambda: to_json(self._node.save_state()))

    def restore(self, state: Any) -> None:
        self._hook("restore_state", lambda: self._node.restore_state(from_json(state)))

    def load(self, state: Any) -> None:
        self._points.remember(state)
        self.restore(state)

    def cost_of(self, state: Any) -> int:
        return len(repr(state))

    def has_emptied_since(self, state: Any) -> bool:
        return bool(size_of(state)) and not size_of(self.save())


class PersistingDriver(AttributesDriver):
    """Drives a node that says what is to outlast it, and takes that up in `init`. Attributes only undo a failure."""

    def save(self) -> dict[str, Any]:
        return {"attributes": super().save(), "persisted": self.persisted}

    def restore(self, state: Any) -> None:
        super().restore(state["attributes"])
        self.persisted = state["persisted"]

    def has_emptied_since(self, state: Any) -> bool:
        return super().has_emptied_since(state["attributes"])

    def dump(self) -> Any:
        return {PERSISTED: self.persisted}

    def load(self, state: Any) -> None:
        """If the node has only now been given `state_mode`, what it had is its attributes."""
        is_own = isinstance(state, dict) and PERSISTED in state
        self.persisted = state[PERSISTED] if is_own else to_json(Reader().each(state))
        self.state_at_start = from_json(self.persisted)
        self._points.remember(state)
        self._start_node()

    def persist(self, state: Any) -> None:
        try:
            self.persisted = to_json(state)
        except NotPlain as error:
            rule = "must be plain data; define format_state"
            raise Misfit.about(f"its state holds {error}, and", "its state", rule) from None

    def deliver(self, output: Any) -> None:
        super().deliver(output)
        if self._node.state_mode() == Faxe.STATE_MODE_EMIT:
            self._node.persist_state()

    def __call__(self, batch: Batch) -> None:
        """State is stored only between batches, so once for all its points is as good as once for each."""
        had_events = bool(batch)
        super().__call__(batch)
        if had_events:
            self._persist_after_handling()

    def _call_for_no_record(self, hook: Callable[[], None]) -> None:
        super()._call_for_no_record(hook)
        self._persist_after_handling()

    def _persist_after_handling(self) -> None:
        if self._hook("state_mode", self._mode) == Faxe.STATE_MODE_HANDLE:
            self._hook("format_state", self._node.persist_state)

    def _mode(self) -> str:
        if (mode := self._node.state_mode()) not in _MODES:
            raise Misfit(f"it must give one of {', '.join(_MODES)}")
        return mode


def driver_for(kind: type[Faxe]) -> type[Driver]:
    if kind.stateless:
        return Driver
    if defines(kind, "save_state") and defines(kind, "restore_state"):
        return HooksDriver
    return PersistingDriver if persists(kind) else AttributesDriver
