"""What a worker does with each kind of job."""

from collections.abc import Callable, Iterable
from typing import Any

from agent.drift.compare import drift
from agent.drift.watch import Picks, Sampler, Watched
from agent.export import export
from agent.formats import JSON_EVENTS, Format, Records
from agent.pipeline import Environment, Pipeline, Run
from agent.pipeline.dfs import is_dfs
from agent.pipeline.result import result_pieces
from agent.runtime.saved import NAME, check_saved
from agent.runtime.workers.bodies import file_in, form_part, form_parts, inline_request
from agent.runtime.workers.messages import (
    Answer,
    Check,
    Checked,
    Done,
    Drift,
    Enrich,
    Export,
    Job,
    NamesSaved,
    Ran,
    SavedText,
    Scrutinize,
)
from agent.scrutinizer import scrutinize
from agent.scrutinizer.options import read_options
from agent.values import jsontext

Send = Callable[[bytes | memoryview], None]

_CACHED_PIPELINES = 256


class Jobs:
    def __init__(self, environment: Environment, send: Send) -> None:
        self.environment, self._send = environment, send
        self._saved: dict[str, tuple[bytes, Pipeline]] = {}

    def run(self, job: Job, body: bytes) -> Answer:
        """Send the reply's body, and return what the server itself should know."""
        match job:
            case Enrich():
                return self._enrich_data(job, body) if job.is_data_alone else self._enrich(job, body)
            case Scrutinize():
                options = read_options(job.query)
                return self._sent(scrutinize(file_in(body, job.content_type), options, self.environment))
            case Export():
                return self._export(job, body)
            case Check():
                return self._check(body)
            case Drift():
                pipeline = Pipeline(job.pipeline, self.environment, only_check=True)
                return self._sent(drift(pipeline, job.watched).model_dump())

    def _sent(self, value: Any) -> Done:
        self._send(jsontext.encode(value))
        return Done()

    def _enrich(self, job: Enrich, body: bytes) -> Answer:
        parts = form_parts(body, job.content_type)
        source: Format = JSON_EVENTS
        if parts is None:
            given, batches = inline_request(body, self.environment.limits)
        else:
            given = form_part(parts, "pipeline")
        if not job.saved and (name := _saved_name(given)):
            return NamesSaved(name)
        pipeline = self._saved_pipeline(job.saved) if job.saved else Pipeline(given, self.environment)
        if parts is not None:
            source, batches = pipeline.read(form_part(parts, "file"))
        return self._run(pipeline, source, batches, job)

    def _enrich_data(self, job: Enrich, body: bytes) -> Ran:
        assert job.saved
        pipeline, kind = self._saved_pipeline(job.saved), job.content_type.partition(";")[0].strip().lower()
        source = pipeline.document.source or JSON_EVENTS
        if kind.endswith(("json", "jsonl", "jsonlines")) and not source.typed:
            source = JSON_EVENTS
        data = file_in(body, job.content_type) if kind.startswith("multipart") else body
        return self._run(pipeline, *pipeline.read(data, source), job)

    def _run(self, pipeline: Pipeline, source: Format, batches: Iterable[Records], job: Enrich) -> Ran:
        run = Run(pipeline, source)
        if job.first_wanted is None:
            picks, outcomes = Picks(), run.over(batches)
        else:
            is_own = source is (pipeline.document.source or JSON_EVENTS)
            sampler = Sampler(job.first_wanted, None if is_own else source)
            picks, outcomes = sampler.picks, sampler.failures(run.over(sampler.picking(batches)))
        for piece in result_pieces(run, outcomes):
            self._send(piece)
        failures = {step: int(count) for (step, what), count in run.by_step.items() if what == "failed"}
        watched = Watched(picks, run.counts["received"], failures, pipeline.options_to_resume())
        return Ran(run.counts, list(run.by_step.items()), watched)

    def _saved_pipeline(self, saved: SavedText) -> Pipeline:
        if saved.name not in self._saved or self._saved[saved.name][0] != saved.text:
            if len(self._saved) >= _CACHED_PIPELINES:
                self._saved.clear()
            self._saved[saved.name] = (saved.text, Pipeline(saved.text, self.environment))
        return self._saved[saved.name][1]

    def _check(self, body: bytes) -> Checked:
        pipeline, text = check_saved(body, self.environment), body.decode("utf-8-sig").lstrip()
        return Checked(
            document=jsontext.encode(pipeline.document.written),
            suffix=".dfs" if is_dfs(text) else ".json" if text[0] in "{[" else ".yaml",
            steps=[step.kind for step in pipeline.steps],
            stateful=pipeline.stateful,
        )

    def _export(self, job: Export, body: bytes) -> Answer:
        parts = form_parts(body, job.content_type)
        given = body if parts is None else form_part(parts, "pipeline")
        if not job.saved and (name := _saved_name(given)):
            return NamesSaved(name)
        sample = (parts or {}).get("file")
        pipeline = Pipeline(job.saved.text if job.saved else given, self.environment, only_check=not sample)
        self._send(export(pipeline, job.format, job.table, sample).encode())
        return Done()


def _saved_name(given: Any) -> str | None:
    text = given[:200].decode("latin-1") if isinstance(given, bytes) else given
    return text.strip() if isinstance(text, str) and NAME.fullmatch(text.strip()) else None
