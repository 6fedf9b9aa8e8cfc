"""A followed path on the real engine and store, in this process and with no waiting."""

from contextlib import closing

import pytest

from agent.connectors.files.following import listing
from agent.engine import Engine
from agent.engine.inputs import Idle
from agent.engine.store import Store
from agent.pipeline import Environment, Pipeline
from agent.runtime.feeds.files import cursor, folderfile, folders, following
from agent.runtime.feeds.files.followed import note_if_absent, open_followed
from tests.helpers import BUILT_INS

JSONL = {"source": {"format": "jsonl"}, "steps": []}
LOG = {"source": {"format": "lines", "record_start": "#%{n}"}, "steps": []}
TABLE = {"source": {"format": "delimited", "delimiter": ",", "columns": ["n", "note"]}, "steps": []}


class Followed:
    def __init__(self, path, pipeline, database):
        self.path, self._pipeline, self._database = path, pipeline, database
        self.events, self.errors, self.files, self._running = [], [], [], None

    def restart(self, pipeline=None):
        self.close()
        self._pipeline = pipeline or self._pipeline
        return self

    def step(self):
        """False if it would wait."""
        if not self._running:
            pipeline, store = (
                Pipeline(self._pipeline, Environment(BUILT_INS)),
                Store(self._database, "feed f"),
            )
            note_if_absent(self.path, store)
            source = open_followed(self.path, pipeline, store.entries)
            self._running = Engine(pipeline, source, store=store), source
            self._running[0].on_file = self.files.append
        if isinstance(done := self._running[0].step(), Idle):
            return not done.seconds
        self.events += [event for outcome in done for event in outcome.events]
        self.errors += [error for outcome in done for error in outcome.kept_errors]
        return True

    def catch_up(self):
        idle = 0
        while idle < 3:
            idle = 0 if self.step() else idle + 1
        return self

    def values(self, field="n"):
        return [event[field] for event in self.events]

    def close(self):
        for each in self._running or ():
            each.close()
        self._running = None


def never_wait(monkeypatch):
    """Followed files and folders count as quiet at once."""
    for module, names in (
        (following, ["_PAUSE_SECONDS", "_HANDOVER_SECONDS"]),
        (folders, ["_SETTLED_SECONDS"]),
        (folderfile, ["_STALL_SECONDS"]),
        (listing, ["_SOONEST", "_LATEST", "_WHILE_CHANGING", "_WHILE_QUIET"]),
    ):
        for name in names:
            monkeypatch.setattr(module, name, 1e-9)


@pytest.fixture
def follow(monkeypatch, states):
    never_wait(monkeypatch)
    with closing(Followed(None, None, states)) as followed:

        def following_path(path, pipeline=JSONL, piece=None):
            if piece:
                monkeypatch.setattr(cursor, "MOST_BYTES", piece)
            followed.path = path
            return followed.restart(pipeline)

        yield following_path


def add(file, numbers, form='{{"n": {}}}\n'):
    with file.open("a") as opened:
        opened.writelines(form.format(number) for number in numbers)
