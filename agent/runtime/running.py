"""A pipeline that goes on from a state that someone else keeps, as only they know what was acknowledged."""

import hashlib
import json
from collections.abc import Iterator
from contextlib import contextmanager

from agent.pipeline import Environment, Pipeline


class Running:
    def __init__(self, text: bytes, environment: Environment) -> None:
        self.text, self.pipeline = text, Pipeline(text, environment)
        self._first = self._saved() if self.pipeline.stateful else b""
        self._state: bytes | None = self._first

    @contextmanager
    def going_on_from(self, state: bytes | None) -> Iterator[None]:
        if not self.pipeline.stateful:
            yield
            return
        known, self._state = self._state, None
        if (state or self._first) != known:
            saved = json.loads(self._first) | json.loads(state or self._first)
            self.pipeline.restore_state(saved)
        yield
        self._state = self._saved()

    def state_unless(self, given: bytes | None) -> bytes | None:
        return None if not self.pipeline.stateful or self._state == (given or self._first) else self._state

    def _saved(self) -> bytes:
        return json.dumps(self.pipeline.save_state()).encode()


def digest_of_steps(pipeline: Pipeline) -> str:
    """State belongs to them. It is stored, so it must be the same in every release."""
    steps = pipeline.document.written.get("steps")
    return hashlib.sha256(json.dumps(steps, sort_keys=True, default=str).encode()).hexdigest()
