"""What a worker does with each kind of job."""

import logging
from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING, Any, NamedTuple, cast

from agent.drift.answers import read_answers
from agent.drift.compare import drift
from agent.drift.trial import effects_of
from agent.drift.watch import Sampler
from agent.engine import Engine
from agent.engine.inputs import Ended, Finite, InputFile
from agent.engine.states import identities_in
from agent.errors import AgentError, internal_error
from agent.export import export
from agent.formats import JSON_EVENTS, Format, Records
from agent.pipeline import Environment, Outcome, Pipeline
from agent.pipeline.documents.dfs import is_dfs
from agent.pipeline.running.result import result_pieces
from agent.pipeline.running.trace import trace
from agent.runtime.logs import request_id
from agent.runtime.saved.folder import NAME, check_saved
from agent.runtime.views.download import download
from agent.runtime.views.failure import failure_view
from agent.runtime.views.preview import preview
from agent.runtime.views.record import record_view
from agent.runtime.workers.bodies import (
    Part,
    are_events,
    form_part,
    form_parts,
    inline_request,
    parts_called,
    parts_in,
    whole_body,
    with_charsets,
)
from agent.runtime.workers.messages import (
    AllRan,
    Answer,
    Check,
    Checked,
    Compare,
    Done,
    Downloaded,
    Drift,
    Enrich,
    Export,
    Job,
    LacksState,
    Leave,
    NamesSaved,
    OneJob,
    Problem,
    Ran,
    Revised,
    Rows,
    Scrutinize,
    Several,
    ToFile,
    Trace,
    TraceFailure,
    Turn,
    Turned,
)
from agent.runtime.workers.savedpipelines import SavedPipelines
from agent.scrutinizer import scrutinize
from agent.values import jsontext

if TYPE_CHECKING:
    from agent.runtime.feeds.inworker import HostedFeeds

Send = Callable[[bytes | memoryview], None]

log = logging.getLogger("agent.worker")

_LARGEST_SHARED_REPLY = 64 << 10  # bytes
_STILL_OPEN = (
    "This pipeline holds records, as in open windows, for its next request. "
    "Give the last request end=true to get what it still holds."
)


class _Work(NamedTuple):
    pipeline: Pipeline
    source: Format
    batches: Iterable[Records]
    name: str | None = None


def _work_on(file: Part, pipeline: Pipeline, source: Format | None = None) -> _Work:
    return _Work(pipeline, *pipeline.read(file.data, source, file.file_name, file.charset), file.file_name)


class Jobs:
    def __init__(self, environment: Environment, send: Send) -> None:
        self.environment, self._send = environment, send
        self._saved = SavedPipelines(environment)
        self._feeds: HostedFeeds | None = None

    def answer(self, job: Job, body: bytes) -> Answer:
        """Send the reply's body, and return what the server itself should know."""
        request_id.set(job.request_id)
        try:
            return self._all_of(job) if isinstance(job, Several) else self._do(job, body)
        except AgentError as error:
            return Problem.of(error)
        except Exception:
            log.exception("A job failed unexpectedly.")
            return Problem.of(internal_error())

    def _all_of(self, several: Several) -> AllRan:
        send, results = self._send, []
        for job, body in several.jobs:
            pieces: list[bytes | memoryview] = []
            self._send = pieces.append
            answer = cast(Ran | Problem, self.answer(job, body))
            results.append(
                (answer, b"".join(pieces)) if sum(map(len, pieces)) <= _LARGEST_SHARED_REPLY else None
            )
        self._send = send
        return AllRan(results)

    def _do(self, job: OneJob, body: bytes) -> Answer:
        match job:
            case Enrich():
                return self._enrich(job, body)
            case Turn() | Leave():
                return self._turn(job, body)
            case Rows() | ToFile():
                return self._view(job, body)
            case Scrutinize():
                return self._scrutinize(job, body)
            case Trace():
                return self._trace(job, body)
            case Export():
                return self._export(job, body)
            case TraceFailure():
                return self._sent(failure_view(job, self.environment).model_dump())
            case Check() | Drift() | Compare():
                return self._judge(job, body)

    def _scrutinize(self, job: Scrutinize, body: bytes) -> Answer:
        parts = parts_in(body, job.content_type)
        files, has_a_target = parts_called(parts, "file"), any(part.key == "target" for part in parts)
        named = [(part.file_name, part.data) for part in files]
        target = form_part(parts, "target").in_utf8 if has_a_target else None
        return self._sent(scrutinize(named, with_charsets(job.query, files), self.environment, target))

    def _judge(self, job: Check | Drift | Compare, body: bytes) -> Answer:
        if isinstance(job, Check):
            return self._check(body)
        if isinstance(job, Compare):
            old, new = (check_saved(each, self.environment) for each in (job.pipeline, body))
            return self._sent(effects_of(old, new, job.picks).model_dump())
        report = drift(
            job.pipeline, job.watched, read_answers(job.query, self.environment.registry), self.environment
        )
        self._sent(report.model_dump())
        return Revised(jsontext.encode(report.pipeline))

    def _sent(self, value: Any) -> Done:
        self._send(jsontext.encode(value))
        return Done()

    def _enrich(self, job: Enrich, body: bytes) -> Answer:
        started = self._saved.started(job.saved) if job.saved else None
        work = self._work(job, body, started.pipeline if started else None)
        if isinstance(work, NamesSaved):
            return work
        if not (job.saved and started):
            return self._run(work, job)
        if not started.has_state_for(job.saved):
            return LacksState()
        started.note_changes(job.saved, ran := self._run(work, job))
        return ran

    def _turn(self, turn: Turn | Leave, body: bytes) -> Turned | Done:
        from agent.runtime.feeds.inworker import (
            HostedFeeds,  # so that an agent with no feeds starts without them
        )

        self._feeds = self._feeds or HostedFeeds(self.environment)
        self._feeds.drop(turn.left)
        return self._feeds.take_turn(turn, body) if isinstance(turn, Turn) else Done()

    def _trace(self, job: Trace, body: bytes) -> Answer:
        """On a copy of its own, so that a saved pipeline's state stays as it is."""
        work = self._work(job, body, Pipeline(job.saved.text, self.environment) if job.saved else None)
        if isinstance(work, NamesSaved):
            return work
        traced = trace(work.pipeline, work.source, work.batches, job.record, work.name, job.raw)
        return self._sent(record_view(traced, work.pipeline).model_dump() if job.as_view else traced)

    def _view(self, job: Rows | ToFile, body: bytes) -> Answer:
        parts = form_parts(body, job.content_type) or []
        given, files = form_part(parts, "pipeline").in_utf8, parts_called(parts, "file")
        if not job.saved and (name := _saved_name(given)):
            return NamesSaved(name)
        pipeline = Pipeline(job.saved.text if job.saved else given, self.environment)
        if isinstance(job, ToFile):
            return Downloaded(download(pipeline, files, job.format, job.raw, self._send))
        return self._sent(preview(pipeline, files, job.start, job.only_failed, job.raw).model_dump())

    def _work(self, job: Enrich | Trace, body: bytes, saved: Pipeline | None) -> _Work | NamesSaved:
        if saved and job.is_data_alone:
            file = form_part(parts_in(body, job.content_type), "file")
            return _work_on(file, saved, JSON_EVENTS if are_events(job.content_type, saved) else None)
        parts = form_parts(body, job.content_type)
        if parts is None:
            given, batches = inline_request(
                whole_body(body, job.content_type).in_utf8, self.environment.limits
            )
        else:
            given = form_part(parts, "pipeline").in_utf8
        if not saved and (name := _saved_name(given)):
            return NamesSaved(name)
        pipeline = saved or Pipeline(given, self.environment)
        return (
            _Work(pipeline, JSON_EVENTS, batches)
            if parts is None
            else _work_on(form_part(parts, "file"), pipeline)
        )

    def _run(self, work: _Work, job: Enrich) -> Ran:
        pipeline, sampler = work.pipeline, Sampler(work.pipeline, job.first_wanted)
        pipeline.check_without_a_feed()
        file = InputFile(work.source, work.batches, file=work.name, follows_on=True)
        ends = job.ends or not job.saved
        engine = Engine(pipeline, Finite([file], Ended(ends)))
        engine.tally.note_changes([_STILL_OPEN] if pipeline.holds_records and not ends else [])
        outcomes = map(sampler.note, engine.run())
        if pipeline.masks and not job.raw:
            outcomes = map(Outcome.without_values, outcomes)
        for piece in result_pieces(outcomes, engine.tally):
            self._send(piece)
        return Ran.of(engine.tally, sampler)

    def _check(self, body: bytes) -> Checked:
        pipeline, text = check_saved(body, self.environment), body.decode("utf-8-sig").lstrip()
        return Checked(
            document=jsontext.encode(pipeline.document.written),
            suffix=".dfs" if is_dfs(text) else ".json" if text[0] in "{[" else ".yaml",
            steps=[step.kind for step in pipeline.steps],
            runs_plugins=pipeline.runs_plugins,
            masks=pipeline.masks,
            has_a_source=bool(pipeline.variants),
            version=pipeline.version,
            states=identities_in(pipeline),
        )

    def _export(self, job: Export, body: bytes) -> Answer:
        parts = form_parts(body, job.content_type)
        given = (
            whole_body(body, job.content_type).in_utf8
            if parts is None
            else form_part(parts, "pipeline").in_utf8
        )
        if not job.saved and (name := _saved_name(given)):
            return NamesSaved(name)
        samples = [part for part in parts or () if part.key == "file" and part.data]
        pipeline = Pipeline(job.saved.text if job.saved else given, self.environment, only_check=not samples)
        read = (pipeline.read(part.data, None, part.file_name, part.charset) for part in samples)
        self._send(export(pipeline, job.format, job.table, *read).encode())
        return Done()


def _saved_name(given: Any) -> str | None:
    text = given[:200].decode("latin-1") if isinstance(given, bytes) else given
    return text.strip() if isinstance(text, str) and NAME.fullmatch(text.strip()) else None
