"""A waiting failure on its way through today's pipelines: the feed's, and then its route's."""

from functools import partial

import msgspec

from agent.engine.waiting import RECALL, Recall
from agent.errors import AgentError
from agent.formats import JSON_EVENTS, Records
from agent.pipeline import Environment, Pipeline
from agent.pipeline.running.trace import trace
from agent.runtime.views.record import RecordView, record_view
from agent.runtime.waiting.reading import Rereader
from agent.runtime.waiting.table import Waiting
from agent.runtime.workers.messages import TraceFailure
from agent.values import jsontext
from agent.values.jsontext import Event

_MOST_EVENTS = 200  # of one record, among which the one that fails is sought


def failure_view(job: TraceFailure, environment: Environment) -> RecordView:
    front, entry, hides = Pipeline(job.pipeline, environment), jsontext.decode(job.failure), job.hides
    further = Pipeline(job.further, environment, after=front.schema) if job.further else None
    recall = msgspec.convert(entry.pop(RECALL), Recall)
    if entry["input"] == "":
        if not (further and recall.before_route):
            raise AgentError("This failure holds no record to trace.")
        return _in_the_route(recall.before_route, further, hides)
    reader = Rereader(front, lambda digest: job.source, job.input_name, is_forced=True)
    if not (batches := list(reader.records([Waiting(0, "", "", False, entry, recall)]))):
        raise AgentError("Today's source cannot read this failure, or takes it for no record.")
    traced = trace(front, JSON_EVENTS, batches, 0, raw=True, withholds_all=hides)
    view = record_view(traced, front)
    if further and traced["events"]:
        rest = _in_the_route(traced["events"], further, hides)
        view.outcome = rest.outcome
        view.steps += [each.model_copy(update={"number": f"Route {each.number}"}) for each in rest.steps[1:]]
    return view


def _in_the_route(events: list[Event], further: Pipeline, hides: bool) -> RecordView:
    """The view of the first event that fails in the route's pipeline; or of the first event, if none fails."""
    traced = partial(trace, further, JSON_EVENTS, record=0, raw=True, withholds_all=hides)
    traces = [
        traced([Records(inputs=[jsontext.as_text(each)], held=[each])]) for each in events[:_MOST_EVENTS]
    ]
    return record_view(next((each for each in traces if each["errors"]), traces[0]), further)
