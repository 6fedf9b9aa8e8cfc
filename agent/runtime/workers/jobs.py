"""What a worker does with each kind of request."""

from collections.abc import Callable, Iterable, Iterator
from itertools import groupby
from typing import Any

from agent.drift.compare import Sampled, drift
from agent.export import export
from agent.formats import Records, Source
from agent.pipeline import Environment, Outcome, Pipeline, Run, to_yaml
from agent.pipeline.dfs import is_dfs
from agent.pipeline.resend import read_again
from agent.pipeline.result import result_pieces
from agent.pipeline.runner import JSON
from agent.runtime.saved import NAME, check_saved
from agent.runtime.workers import wire
from agent.runtime.workers.bodies import form_part, form_parts, inline_request
from agent.scrutinizer import scrutinize
from agent.scrutinizer.options import read_options
from agent.values import jsontext
from agent.values.words import spread

Job = dict[str, Any]
Send = Callable[[bytes | memoryview], None]

_CACHED_PIPELINES = 256
_PICKS = 12  # records sampled for drift from each batch of about a thousand
_MOST_PICKS = 200
_LONGEST_PICK = 16_000


class Jobs:
    def __init__(self, environment: Environment) -> None:
        self.environment = environment
        self._saved: dict[str, tuple[bytes, Pipeline]] = {}

    def run(self, job: Job, body: bytes, send: Send) -> Job:
        """Send the reply's body, and return what the server itself should know."""
        handlers = {
            "scrutinize": self._scrutinize,
            "enrich": self._enrich,
            "enrich saved": self._enrich_saved,
            "check": self._check,
            "export": self._export,
            "drift": self._drift,
        }
        return handlers[job["do"]](job, body, send)

    def _scrutinize(self, job: Job, body: bytes, send: Send) -> Job:
        options, parts = read_options(job["query"]), form_parts(body, job["type"])
        send(
            jsontext.encode(
                scrutinize(body if parts is None else form_part(parts, "file"), options, self.environment)
            )
        )
        return {}

    def _enrich(self, job: Job, body: bytes, send: Send) -> Job:
        parts, source = form_parts(body, job["type"]), JSON
        if parts is None:
            given, batches = inline_request(body, self.environment.limits)
        else:
            given = form_part(parts, "pipeline")
        if "saved" not in job and (name := _saved_name(given)):
            return {"redirect": name}
        pipeline = self._saved_pipeline(job) if "saved" in job else Pipeline(given, self.environment)
        if parts is not None:
            source, batches = pipeline.read(form_part(parts, "file"))
        return _run(pipeline, source, batches, job, send)

    def _enrich_saved(self, job: Job, body: bytes, send: Send) -> Job:
        pipeline, kind = self._saved_pipeline(job), job["type"].partition(";")[0].strip().lower()
        source = pipeline.document.source or JSON
        if kind.endswith(("json", "jsonl", "jsonlines")) and source.textual:
            source = JSON
        parts = form_parts(body, job["type"]) if kind.startswith("multipart") else None
        return _run(
            pipeline, *pipeline.read(body if parts is None else form_part(parts, "file"), source), job, send
        )

    def _saved_pipeline(self, job: Job) -> Pipeline:
        name, text = job["saved"], job["text"]
        if name not in self._saved or self._saved[name][0] != text:
            if len(self._saved) >= _CACHED_PIPELINES:
                self._saved.clear()
            self._saved[name] = (text, Pipeline(text, self.environment))
        return self._saved[name][1]

    def _check(self, job: Job, body: bytes, send: Send) -> Job:
        pipeline = check_saved(body, self.environment)
        text = body.decode("utf-8-sig").lstrip()
        return {
            "document": jsontext.encode(pipeline.document.written),
            "suffix": ".dfs" if is_dfs(text) else ".json" if text[0] in "{[" else ".yaml",
            "steps": [step.kind for step in pipeline.steps],
            "stateful": bool(pipeline.stateful),
        }

    def _export(self, job: Job, body: bytes, send: Send) -> Job:
        parts = form_parts(body, job["type"])
        given = body if parts is None else form_part(parts, "pipeline")
        if "saved" not in job and (name := _saved_name(given)):
            return {"redirect": name}
        sample = (parts or {}).get("file")
        pipeline = Pipeline(job.get("text", given), self.environment, only_check=not sample)
        send(export(pipeline, job["format"], job["table"], sample).encode())
        return {}

    def _drift(self, job: Job, body: bytes, send: Send) -> Job:
        pipeline = Pipeline(job["text"], self.environment, only_check=True)

        def read(picks: list[list[Any]]) -> list[Records]:
            batches: list[Records] = []
            for other, group in groupby(picks, key=lambda pick: pick[0]):
                source = Source(**other) if other else pipeline.document.source or JSON
                batches += read_again(
                    ((header, text) for _, header, text in group), source, self.environment.limits
                )
            return batches

        report = drift(pipeline, Sampled(*map(read, wire.unpack(body))), job["years"]) | job["totals"]
        report["drifted"] = report["drifted"] or bool(report["failures"])
        send(jsontext.encode(report | {"pipeline_yaml": to_yaml(report["pipeline"])}))
        return {}


def _saved_name(given: Any) -> str | None:
    text = given[:200].decode("latin-1") if isinstance(given, bytes) else given
    return text.strip() if isinstance(text, str) and NAME.fullmatch(text.strip()) else None


def _run(pipeline: Pipeline, source: Source, batches: Iterable[Records], job: Job, send: Send) -> Job:
    other_source = None if source is (pipeline.document.source or JSON) else source.given
    run, sampler = Run(pipeline, source), _Sampler(job.get("first", 0), other_source)
    outcomes = sampler.failures(run.over(sampler.picking(batches))) if "first" in job else run.over(batches)
    for piece in result_pieces(run, outcomes):
        send(piece)
    return {
        "counts": run.counts,
        "steps": list(run.by_step.items()),
        "picks": sampler.picks,
        "years": run.years,
    }


class _Sampler:
    """Keeps a few records as they came. They are scrutinized only when someone asks about drift."""

    def __init__(self, first: int, other_source: dict[str, Any] | None) -> None:
        self._first, self._source = first, other_source
        self.picks: tuple[list[Any], list[Any], list[Any]] = ([], [], [])
        """The pipeline's first records, later ones, and failed ones."""

    def picking(self, batches: Iterable[Records]) -> Iterator[Records]:
        for records in batches:
            lead = min(self._first, len(records.inputs))
            self._first -= lead
            for kind, places in enumerate((range(lead), spread(range(lead, len(records.inputs)), _PICKS))):
                for place in places:
                    self._keep(kind, records.header_of(place), records.inputs[place])
            yield records

    def failures(self, outcomes: Iterable[Outcome]) -> Iterator[Outcome]:
        for outcome in outcomes:
            for place in spread(range(len(outcome.errors)), _PICKS):
                if outcome.errors[place]["step"] != "source":
                    self._keep(2, outcome.headers[place], outcome.errors[place]["input"])
            yield outcome

    def _keep(self, kind: int, header: str | None, given: Any) -> None:
        text, picks = jsontext.as_text(given), self.picks[kind]
        if len(text) <= _LONGEST_PICK:
            picks.append((self._source, header, text))
            if len(picks) > _MOST_PICKS:
                del picks[::2]
