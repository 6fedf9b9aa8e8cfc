"""What a worker does with each kind of job."""

import logging
from collections import defaultdict
from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING, Any, NamedTuple, cast

from agent.drift.answers import read_answers
from agent.drift.compare import drift
from agent.drift.trial import effects_of
from agent.drift.watch import Sampler
from agent.engine import Engine
from agent.engine.inputs import Ended, Finite, InputFile
from agent.engine.states import StepStates, identities_in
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
from agent.runtime.workers import bodies, messages
from agent.runtime.workers.messages import Answer, Done, Enrich, Problem, Ran, SavedText
from agent.runtime.workers.savedpipelines import SavedPipelines
from agent.scrutinizer.scrutinize import scrutinize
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


class _NamesSaved(Exception):
    """Ends a job whose body names a saved pipeline. The server sends the job again with that pipeline's text."""


class _Work(NamedTuple):
    pipeline: Pipeline
    source: Format
    batches: Iterable[Records]
    name: str | None = None


class Jobs:
    def __init__(self, environment: Environment, send: Send, note_progress: Callable[[], None]) -> None:
        self._environment, self._send, self._note_progress = environment, send, note_progress
        self._saved = SavedPipelines(environment)
        self._feeds: HostedFeeds | None = None

    def answer(self, job: messages.Job, body: bytes) -> Answer:
        """Send the reply's body, and return what the server itself should know."""
        request_id.set(job.request_id)
        try:
            return _HANDLERS[type(job)](self, job, body)
        except _NamesSaved as named:
            return messages.NamesSaved(str(named))
        except AgentError as error:
            return Problem.of(error)
        except Exception:
            log.exception("A job failed unexpectedly.")
            return Problem.of(internal_error())

    def scrutinize(self, job: messages.Scrutinize, body: bytes) -> Done:
        parts = bodies.parts_in(body, job.content_type)
        files, has_a_target = bodies.parts_called(parts, "file"), any(part.key == "target" for part in parts)
        named = [(part.file_name, part.data) for part in files]
        target = bodies.form_part(parts, "target").in_utf8 if has_a_target else None
        query = bodies.with_charsets(job.query, files)
        return self._send_json(scrutinize(named, query, self._environment, target))

    def enrich(self, job: Enrich, body: bytes) -> Ran | messages.LacksState:
        if job.saved is None:
            return self._run(self._work_in(job, body, None), job)
        started = self._saved.started(job.saved)
        work = self._work_in(job, body, started.pipeline)
        if not started.has_state_for(job.saved):
            return messages.LacksState()
        started.note_changes(job.saved, ran := self._run(work, job))
        return ran

    def enrich_several(self, several: messages.Several, _: bytes) -> messages.AllRan:
        send, results = self._send, []
        for job, body in several.jobs:
            pieces: list[bytes | memoryview] = []
            self._send = pieces.append
            answer = cast(Ran | Problem, self.answer(job, body))
            is_small = sum(map(len, pieces)) <= _LARGEST_SHARED_REPLY
            results.append((answer, b"".join(pieces)) if is_small else None)
        self._send = send
        return messages.AllRan(results)

    def trace(self, job: messages.Trace, body: bytes) -> Done:
        """A saved pipeline is started anew, so that its state stays as it is."""
        work = self._work_in(job, body, Pipeline(job.saved.text, self._environment) if job.saved else None)
        traced = trace(work.pipeline, work.source, work.batches, job.record, work.name, job.raw)
        return self._send_json(record_view(traced, work.pipeline).model_dump() if job.as_view else traced)

    def trace_failure(self, job: messages.TraceFailure, _: bytes) -> Done:
        return self._send_json(failure_view(job, self._environment).model_dump())

    def export(self, job: messages.Export, body: bytes) -> Done:
        parts = bodies.parts_in(body, job.content_type, "pipeline")
        text = _pipeline_text(bodies.form_part(parts, "pipeline").in_utf8, job.saved)
        samples = [part for part in parts if part.key == "file" and part.data]
        pipeline = Pipeline(text, self._environment, only_check=not samples)
        read = (pipeline.read(part.data, None, part.file_name, part.charset) for part in samples)
        self._send(export(pipeline, job.format, job.table, *read).encode())
        return Done()

    def view(self, job: messages.Rows | messages.ToFile, body: bytes) -> Done | messages.Downloaded:
        parts = bodies.form_parts(body, job.content_type) or []
        given, files = bodies.form_part(parts, "pipeline").in_utf8, bodies.parts_called(parts, "file")
        pipeline = Pipeline(_pipeline_text(given, job.saved), self._environment)
        if isinstance(job, messages.ToFile):
            return messages.Downloaded(download(pipeline, files, job.format, job.raw, self._send))
        return self._send_json(preview(pipeline, files, job.start, job.only_failed, job.raw).model_dump())

    def check(self, job: messages.Check, body: bytes) -> messages.Checked:
        pipeline, text = check_saved(body, self._environment), body.decode("utf-8-sig").lstrip()
        return messages.Checked(
            document=jsontext.encode(pipeline.document.written),
            suffix=".dfs" if is_dfs(text) else ".json" if text[0] in "{[" else ".yaml",
            steps=[step.kind for step in pipeline.steps],
            runs_plugins=pipeline.runs_plugins,
            masks=pipeline.masks,
            has_a_source=bool(pipeline.variants),
            version=pipeline.version,
            states=identities_in(pipeline),
        )

    def take_over(self, job: messages.TakeOver, body: bytes) -> messages.TakenOver:
        states = StepStates(Pipeline(body, self._environment), defaultdict(dict, job.state).__getitem__)
        return messages.TakenOver(dict(states.changes()), states.lost)

    def compare(self, job: messages.Compare, body: bytes) -> Done:
        old, new = (check_saved(each, self._environment) for each in (job.pipeline, body))
        return self._send_json(effects_of(old, new, job.picks).model_dump())

    def drift(self, job: messages.Drift, _: bytes) -> messages.Revised:
        answers = read_answers(job.query, self._environment.registry)
        report = drift(job.pipeline, job.watched, answers, self._environment)
        self._send_json(report.model_dump())
        return messages.Revised(jsontext.encode(report.pipeline))

    def turn(self, turn: messages.Turn | messages.Leave, body: bytes) -> messages.Turned | Done:
        from agent.runtime.feeds.inworker import HostedFeeds  # an agent with no feeds never imports it

        self._feeds = self._feeds or HostedFeeds(self._environment)
        self._feeds.drop(turn.left)
        return self._feeds.take_turn(turn, body) if isinstance(turn, messages.Turn) else Done()

    def _send_json(self, value: Any) -> Done:
        self._send(jsontext.encode(value))
        return Done()

    def _work_in(self, job: Enrich | messages.Trace, body: bytes, saved: Pipeline | None) -> _Work:
        """The body is the data alone, a form of a pipeline and a file, or JSON with a pipeline and events."""
        if saved and job.is_data_alone:
            source = JSON_EVENTS if bodies.are_events(job.content_type, saved) else None
            return _work_on_file(bodies.parts_in(body, job.content_type), saved, source)
        if (parts := bodies.form_parts(body, job.content_type)) is not None:
            given = bodies.form_part(parts, "pipeline").in_utf8
            return _work_on_file(parts, saved or Pipeline(_pipeline_text(given), self._environment))
        request = bodies.whole_body(body, job.content_type).in_utf8
        given, batches = bodies.inline_request(request, self._environment.limits)
        return _Work(saved or Pipeline(_pipeline_text(given), self._environment), JSON_EVENTS, batches)

    def _run(self, work: _Work, job: Enrich) -> Ran:
        pipeline, sampler = work.pipeline, Sampler(work.pipeline, job.first_wanted)
        pipeline.check_without_a_feed()
        file = InputFile(work.source, work.batches, file=work.name, follows_on=True)
        ends = job.ends or not job.saved
        engine = Engine(pipeline, Finite([file], Ended(ends)))
        engine.tally.note_changes([_STILL_OPEN] if pipeline.holds_records and not ends else [])
        engine.on_outcome = lambda _: self._note_progress()
        outcomes = map(sampler.note, engine.run())
        if pipeline.masks and not job.raw:
            outcomes = map(Outcome.without_values, outcomes)
        for piece in result_pieces(outcomes, engine.tally, self._environment.limits):
            self._send(piece)
        return Ran.of(engine.tally, sampler)


_HANDLERS: dict[type, Callable[[Jobs, Any, bytes], Answer]] = {
    messages.Scrutinize: Jobs.scrutinize,
    messages.Enrich: Jobs.enrich,
    messages.Several: Jobs.enrich_several,
    messages.Trace: Jobs.trace,
    messages.TraceFailure: Jobs.trace_failure,
    messages.Export: Jobs.export,
    messages.Rows: Jobs.view,
    messages.ToFile: Jobs.view,
    messages.Check: Jobs.check,
    messages.TakeOver: Jobs.take_over,
    messages.Compare: Jobs.compare,
    messages.Drift: Jobs.drift,
    messages.Turn: Jobs.turn,
    messages.Leave: Jobs.turn,
}


def _work_on_file(parts: list[bodies.Part], pipeline: Pipeline, source: Format | None = None) -> _Work:
    file = bodies.form_part(parts, "file")
    return _Work(pipeline, *pipeline.read(file.data, source, file.file_name, file.charset), file.file_name)


def _pipeline_text(given: Any, saved: SavedText | None = None) -> Any:
    """The pipeline that a body gives, or the saved one that it names."""
    if saved:
        return saved.text
    text = given[:200].decode("latin-1") if isinstance(given, bytes) else given
    if isinstance(text, str) and NAME.fullmatch(text.strip()):
        raise _NamesSaved(text.strip())
    return given
