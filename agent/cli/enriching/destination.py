"""Where `agent enrich` sends its events: to one output, or by routes to several, each in a thread of its own."""

import copy
from collections.abc import Iterator
from concurrent.futures import FIRST_EXCEPTION, ThreadPoolExecutor, wait
from contextlib import contextmanager, suppress
from typing import NamedTuple, cast

from agent.cli.enriching.account import Account
from agent.cli.files import remark
from agent.connectors.known import open_output
from agent.engine import Engine
from agent.engine.inputs import ENDED, ENDED_FOR_NOW, Ended
from agent.engine.loads import Load, MaxFailed
from agent.engine.outputs import LoadsFiles, Output, Outputs
from agent.engine.retry import Retry, prepare_at_start
from agent.engine.store import Database, Store
from agent.errors import Unavailable
from agent.pipeline import Pipeline
from agent.runtime.routes.input import RouteInput
from agent.runtime.routes.queues import Queues, route_owner
from agent.runtime.routes.registry import with_ids
from agent.runtime.routes.revisions import PipelineFacts
from agent.runtime.routes.route import Route, need_queues
from agent.runtime.routes.router import Router
from agent.runtime.states import say_lost


class End(NamedTuple):
    """An output that has been opened, and the further pipeline of its route."""

    route: Route
    output: Output
    pipeline: Pipeline


class _RouteRun(NamedTuple):
    engine: Engine
    source: RouteInput
    retry: Retry


class Destination:
    def __init__(
        self, pipeline: Pipeline, ends: list[End], account: Account, max_failed: MaxFailed | None
    ) -> None:
        self._pipeline, self.ends, self._account, self._max_failed = pipeline, ends, account, max_failed
        self._route_runs: list[_RouteRun] = []
        self._tables: dict[str, LoadsFiles] = {}

    def needs_a_store(self, reads_files: bool) -> bool:
        takes_whole_files = Outputs(self.ends[0].output, max_failed=self._max_failed).take_whole_files
        return need_queues([each.route for each in self.ends]) or (reads_files and takes_whole_files)

    @property
    def pipelines(self) -> list[Pipeline]:
        return [self._pipeline, *(each.pipeline for each in self.ends)]

    @property
    def holds_records(self) -> bool:
        return any(each.holds_records for each in self.pipelines)

    @property
    def needs_one_load(self) -> bool:
        """Whether all the files must be committed as one load.

        Otherwise a table would know a file whose last windows a kill has lost, and never ask for it again.
        """
        return self.holds_records and any(isinstance(each.output, LoadsFiles) for each in self.ends)

    def open(self, database: Database | None, owner: str) -> Outputs:
        """Sets up the routes, if there are any, and gives the outputs for the command's own engine."""
        routes, warnings = [each.route for each in self.ends], list[str]()
        if database:
            routes, warnings = with_ids(routes, database, owner)
        for warning in warnings:
            remark(f"warning: {warning}")
        if not (database and routes[0].id):
            return self._outputs(self.ends[0].output)
        router = Router(routes, queues := Queues(database, owner))
        router.facts, router.is_known = PipelineFacts.of(self._pipeline), self._every_table_has
        prepare_at_start(router, self._pipeline.schema)
        for route, (_, output, pipeline) in zip(routes, self.ends, strict=True):
            store = Store(database, route_owner(owner, route.id))
            source = RouteInput(queues, route.id, store.entries, self._pipeline, pipeline)
            engine = Engine(pipeline, source, self._outputs(output)._replace(route=route.shown), store)
            engine.on_file, self._account.by_route[route.shown] = self._account.note_file, engine.tally
            say_lost(f"route to {route.shown}", engine.lost_states)
            self._route_runs.append(_RouteRun(engine, source, Retry(self._account.complain)))
        return self._outputs(router)

    def _every_table_has(self, load: Load) -> bool:
        """A file that every table has need not be read, and its failures are not written again."""
        if not all(isinstance(each.output, LoadsFiles) for each in self.ends):
            return False
        return all(
            self._has(end, Load(copy.copy(load.file), load.original, members=load.members))
            for end in self.ends
        )

    def _has(self, end: End, load: Load) -> bool:
        """Asks the table on a second connection, as the route's may be in use. A table that is down says no."""
        load.file.is_masked |= end.pipeline.masks
        table = self._tables.pop(end.route.shown, None)
        try:
            if table is None:
                table = cast(
                    LoadsFiles,
                    open_output(end.route.target, is_endless=False, connectors=self._account.connectors),
                )
                table.prepare(end.pipeline.schema)
            fate = table.begin(load).fate
        except Unavailable:
            return False
        table.rollback()
        self._tables[end.route.shown] = table
        return fate == "skipped"

    def _outputs(self, events: Output) -> Outputs:
        return self._account.outputs(events)._replace(max_failed=self._max_failed)

    @contextmanager
    def delivering(self, engine: Engine, front: Retry) -> Iterator[None]:
        """Runs the routes beside the command's own engine. A route that fails stops that engine.

        If that run ends, the routes are waited for. If it is stopped, they go on only while their outputs are up.
        """
        for route_run in self._route_runs:
            route_run.engine.is_behind = lambda: not engine.is_caught_up
        with ThreadPoolExecutor(len(self._route_runs) or 1) as threads:
            runs = [threads.submit(_run, route_run, front) for route_run in self._route_runs]
            try:
                yield
                if not front.is_stopping:
                    for route_run in self._route_runs:
                        route_run.source.end = ENDED
                    wait(runs, return_when=FIRST_EXCEPTION)
            finally:
                for route_run in self._route_runs:
                    route_run.retry.stop()
        for run in runs:
            run.result()
        if front.is_stopping:
            for route_run in self._route_runs:
                _deliver_what_waits(route_run)
        self._account.escaped = sum(each.output.escaped for each in self.ends)

    def close(self) -> None:
        for route_run in self._route_runs:
            route_run.engine.close()
        for table in self._tables.values():
            table.close()


def _run(route_run: _RouteRun, front: Retry) -> None:
    try:
        for _ in route_run.engine.run(route_run.retry):
            pass
    except BaseException:
        front.stop()
        raise


def _deliver_what_waits(route_run: _RouteRun) -> None:
    route_run.source.end = ENDED_FOR_NOW
    with suppress(Unavailable):
        while not isinstance(route_run.engine.step(), Ended):
            pass
