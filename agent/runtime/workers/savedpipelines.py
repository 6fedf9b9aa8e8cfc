"""The saved pipelines that a worker has started for requests. The server keeps their state."""

from collections import defaultdict

from agent.engine.states import StepStates
from agent.pipeline import Environment, Pipeline
from agent.runtime.workers.messages import Ran, SavedText

_MOST = 256


class StartedPipeline:
    def __init__(self, text: bytes, environment: Environment) -> None:
        self.text, self.pipeline = text, Pipeline(text, environment)
        self._states: StepStates | None = None
        self._revision: int | None = None

    def has_state_for(self, saved: SavedText) -> bool:
        """Whether the steps have the request's revision. Until `note_changes` they have none, as the run may fail."""
        if saved.state is not None:
            self._states = StepStates(self.pipeline, defaultdict(dict, saved.state).__getitem__)
            self._states.fail_unfinished()  # into this request's errors
        elif saved.revision != self._revision:
            return False
        self._revision = None
        return True

    def note_changes(self, saved: SavedText, ran: Ran) -> None:
        if self._states and saved.revision is not None:
            ran.changes, ran.lost_states = dict(self._states.changes()), self._states.lost
            self._revision, self._states.lost = saved.revision + bool(ran.changes), []


class SavedPipelines:
    def __init__(self, environment: Environment) -> None:
        self._environment = environment
        self._started: dict[str, StartedPipeline] = {}

    def started(self, saved: SavedText) -> StartedPipeline:
        if saved.name not in self._started or self._started[saved.name].text != saved.text:
            if len(self._started) >= _MOST:
                self._started.clear()
            self._started[saved.name] = StartedPipeline(saved.text, self._environment)
        return self._started[saved.name]
