"""A folder into real tables, in each mode and by routes, while anything may crash or be down at any point."""

import os
import sqlite3
from contextlib import ExitStack, closing, suppress

import pytest

from agent.connectors.sqlite.database import Sqlite
from agent.connectors.tables.options import Loading
from agent.connectors.tables.output import TableOutput
from agent.connectors.targets import Target
from agent.engine import Engine, outbox, wholefiles
from agent.engine.inputs import Idle
from agent.engine.loads import MaxFailed
from agent.engine.outputs import Outputs
from agent.engine.store import Store
from agent.errors import Unavailable
from agent.pipeline import Environment, Pipeline
from agent.runtime.feeds.files import folderfile
from agent.runtime.feeds.files.followed import open_followed
from agent.runtime.routes.input import RouteInput
from agent.runtime.routes.queues import Queues, route_owner
from agent.runtime.routes.registry import with_ids
from agent.runtime.routes.revisions import PipelineFacts
from agent.runtime.routes.route import Route
from agent.runtime.routes.router import Router
from tests.connectors.followed import follow  # noqa: F401
from tests.engine.world import Crash, Fate, Table, UnsteadyState

COUNTER = """
from faxe import Faxe

class Counter(Faxe):
    seen = 0

    def handle_point(self, point):
        self.seen += 1
        self.emit(point["data"] | {"seen": self.seen})
"""
CAST, COUNT = {"cast": {"field": "qty", "type": "integer"}}, {"node": {"name": "counter"}}
PIPELINE = {
    "source": {"format": "keyvalue"},
    "steps": [{"cast": {"field": "id", "type": "integer"}}, CAST, COUNT],
}
MODES = {
    "append": {},
    "replace_file": {"mode": "replace_file"},
    "upsert": {"mode": "upsert", "key": "id"},
}
ROUTES = [
    Route(Target("replace_file.sqlite"), "replace_file"),
    Route(Target("upsert.sqlite"), "upsert", when="id != 2"),
    Route(Target("append.sqlite"), "append"),
    Route(Target("log.jsonl"), "log", when="qty > 10", pipeline="counted"),
]


def records(ids, qty, **others):
    return [f"id={n} qty={others.get(f'at{n}', qty)}\n" for n in ids]


# The table refuses a quantity of 13. `b` is then corrected, `a` grows and is copied, and `bad` fails too often.
ARRIVALS = [
    {"a": records(range(6), 5, at1="x"), "b": records(range(10, 16), 20, at12="13")},
    {"bad": records(range(20, 26), 1, at24="x", at25="x", at23="x"), "empty": []},
    {"b": records(range(11, 17), 30), "copy": records(range(6), 5, at1="x")},
    {"a": records(range(8), 5, at1="x")},
]
A = [(n, 5) for n in (0, 2, 3, 4, 5, 6, 7)]
OLD_B, NEW_B = [(n, 20) for n in (10, 11, 13, 14, 15)], [(n, 30) for n in range(11, 17)]
EXPECTED = {"append": A + OLD_B, "replace_file": A + NEW_B, "upsert": [*A, (10, 20), *NEW_B]}


class UnsteadySqlite(Sqlite):
    def __init__(self, path, fate):
        super().__init__(path, "events")
        self._fate = fate

    def execute(self, statement, *values):
        """A commit may work although its answer is lost."""
        if statement.startswith(("BEGIN", "COMMIT", "DELETE", "INSERT", "RELEASE last")):
            self._fate.point()
        rows = super().execute(statement.replace("synchronous = FULL", "synchronous = OFF"), *values)
        if statement == "COMMIT":
            self._fate.point()
        return rows


class Site:
    """With one mode, the feed writes to that table. With none, it has all the routes."""

    def __init__(self, folder, environment, mode, fate):
        self.folder, self._environment, self._mode, self.fate = folder, environment, mode, fate
        (folder / "inbox").mkdir(parents=True)
        for name in [mode] if mode else MODES:
            with closing(sqlite3.connect(folder / f"{name}.sqlite")) as database:
                database.execute("PRAGMA synchronous = OFF")
                database.execute(
                    "CREATE TABLE events (id INTEGER, qty INTEGER CHECK (qty != 13), seen INTEGER)"
                )
        self.state, self.log = UnsteadyState(fate), Table(fate, lambda event: False)
        self.errors, self.held = Table(fate, lambda failure: False), []

    def run(self):
        with closing(self.state):
            for files in ARRIVALS:
                for name, events in files.items():
                    (path := self.folder / "inbox" / name).write_text("".join(events))
                    os.utime(path, (1e9, 1e9 + len(events)))
                self._settle()
            with self.state.reading() as connection:
                self.waiting = connection.execute(
                    "SELECT (SELECT count(*) FROM outbox), (SELECT count(*) FROM routed_batches)"
                ).fetchone()
        return self

    def _settle(self):
        while True:
            with suppress(Crash, Unavailable), ExitStack() as stack:  # an outage at the start is as a crash
                self.errors.rollback(), self.log.rollback()
                running, quiet = self._start(stack), 0
                while quiet < 3:
                    are_idle = [self._is_idle(engine) for engine, _ in running]
                    quiet = quiet + 1 if all(are_idle) else 0
                self.held = sorted(held.file[-3:].strip("x/") for _, each in running for held in each.held)
                return

    def _is_idle(self, engine):
        try:
            done = engine.step()
        except Unavailable:
            return False
        return isinstance(done, Idle) and done.seconds > 0

    def _start(self, stack):
        pipeline, store = Pipeline(PIPELINE, self._environment), Store(self.state, "feed f")
        source = stack.enter_context(closing(open_followed(self.folder / "inbox", pipeline, store.entries)))
        if self._mode:
            return [(Engine(pipeline, source, self._outputs(self._mode, stack), store), source)]
        (routes, _), queues = with_ids(ROUTES, self.state, "feed f"), Queues(self.state, "feed f")
        router = Router(routes, queues)
        router.facts, outputs = (
            PipelineFacts.of(pipeline),
            self._outputs("log", stack)._replace(events=router),
        )
        running = [(Engine(pipeline, source, outputs, store), source)]
        for route in routes:
            steps = [{"rename": {"field": "seen", "as": "before"}}, COUNT] if route.pipeline else []
            further, own = (
                Pipeline(steps, self._environment),
                Store(self.state, route_owner("feed f", route.id)),
            )
            queue = RouteInput(queues, route.id, own.entries, pipeline, further)
            outputs = self._outputs(route.shown, stack)._replace(route=route.shown)
            running.append((Engine(further, queue, outputs, own), queue))
        return running

    def _outputs(self, name, stack):
        events = self.log
        if name in MODES:
            table = TableOutput(
                UnsteadySqlite(self.folder / f"{name}.sqlite", self.fate), Loading.of(name, MODES[name])
            )
            events = stack.enter_context(closing(table))
        return Outputs(events, SharedErrors(self.errors), max_failed=MaxFailed.of("2"))

    def rows(self, mode, columns="id, qty"):
        with closing(sqlite3.connect(self.folder / f"{mode}.sqlite")) as database:
            return database.execute(f"SELECT {columns} FROM events ORDER BY id").fetchall()

    @property
    def failures(self):
        found = ((each["input"], each["line"], each["step"], each.get("output")) for each in self.errors.rows)
        return sorted(found, key=str)


class SharedErrors(Table):
    """Each engine has a transaction of its own."""

    def __init__(self, shared):
        super().__init__(shared._fate, shared.refuses)
        self._shared, self._batches = shared, shared._batches

    rows = property(
        lambda self: self._shared.rows, lambda self, rows: rows and setattr(self._shared, "rows", rows)
    )


@pytest.fixture
def site(load, tmp_path, follow, monkeypatch):  # noqa: F811
    """Each file has several batches, and long work pauses after each."""
    monkeypatch.setattr(folderfile, "PIECE", 28)
    monkeypatch.setattr(folderfile, "_BATCHES_A_TURN", 1)
    monkeypatch.setattr(outbox, "SECONDS_AT_A_TIME", 0)
    monkeypatch.setattr(wholefiles, "SECONDS_AT_A_TIME", 0)
    environment = Environment(load(counter=COUNTER))
    return lambda mode, fate: Site(
        tmp_path / str(len(list(tmp_path.iterdir()))), environment, mode, fate
    ).run()


def check(site, mode):
    if mode:
        assert site.rows(mode) == EXPECTED[mode]
        assert site.failures == [("id=1 qty=x", 2, "cast", None), ("id=12 qty=13", 3, "output", None)]
        assert site.held == (["b", "bad"] if mode == "append" else ["bad"])
        # What is held leaves no trace in the steps' state, and no record is counted twice.
        assert max(site.rows(mode, "seen")) == (13 if mode == "append" else 19,)
    else:
        assert {each: site.rows(each) for each in MODES} == EXPECTED | {
            "upsert": EXPECTED["upsert"][:1] + EXPECTED["upsert"][2:]
        }
        assert site.failures == [
            ("id=1 qty=x", 2, "cast", None),
            *(("id=12 qty=13", 3, "output", each) for each in sorted(MODES)),
        ]
        assert [(row["id"], row["seen"]) for row in site.log.rows] == list(
            zip([*range(10, 16), *range(11, 17)], range(1, 13), strict=True)
        )
        assert site.held == ["b", "bad"]
    assert site.waiting == (0, 0 if mode else 1)  # the file that one route holds


@pytest.mark.parametrize("mishap", [Crash, Unavailable])
def test_a_crash_or_an_outage_at_each_point_of_a_load_and_its_replacement(site, mishap):
    check(calm := site("replace_file", Fate()), "replace_file")
    assert calm.fate.points > 120
    for point in range(1, calm.fate.points + 1):
        check(site("replace_file", Fate(only_at=point, mishap=mishap)), "replace_file")


@pytest.mark.parametrize("seed", range(15))
@pytest.mark.parametrize("mode", [*MODES, None])
def test_crashes_and_outages_together_in_each_mode_and_with_all_as_routes(site, mode, seed):
    check(done := site(mode, Fate(seed, crashes=0.015, outages=0.02)), mode)
    assert done.fate.mishaps > 0
