"""Documents for Elasticsearch or OpenSearch, by `_bulk`. Each has an id, so that sending it again makes no double."""

from collections import Counter
from collections.abc import Iterator
from typing import Any
from urllib.parse import quote

import msgspec

from agent.connectors.http.endpoint import Endpoint
from agent.connectors.http.output import LINES
from agent.connectors.http.posting import Posting
from agent.connectors.keys import check_key, without_a_key
from agent.connectors.targets import Target
from agent.errors import AgentError, Misfit, Unavailable
from agent.pipeline import Outcome
from agent.pipeline.running.outcome import Routed, excerpt_with
from agent.schema import Schema
from agent.schema.cells import Refused
from agent.values import jsontext
from agent.values.addresses import Address, fields_in
from agent.values.columns import Events, values_of, writable
from agent.values.digests import digest_of

_USUAL_PORT = 9200
_LONGEST_ID = 512  # bytes
_ANSWER = "filter_path=items.*.status,items.*.error"
_CONFLICT = 409
_FAULTS_OF_A_DOCUMENT = (400, _CONFLICT, 413)
_FAULTS_OF_THE_INDEX = ("index_closed_exception", "invalid_index_name_exception", "validation_exception")
_ONLY_CREATE = "op_type of create"  # in what a data stream answers


class _Fault(msgspec.Struct):
    type: str = ""
    reason: str | None = ""


class _Item(msgspec.Struct):
    status: int
    error: _Fault = msgspec.field(default_factory=_Fault)


class _Answer(msgspec.Struct):
    items: list[dict[str, _Item]]


class ElasticsearchOutput(Posting):
    most_items, most_bytes = 5000, 5 << 20

    def __init__(self, target: Target) -> None:
        address = Address.of(target.name)
        address.check_options(["key", "ca"])
        super().__init__(
            Endpoint(_bulk_url(address), str(address), target.headers, address.options.get("ca"))
        )
        self._key = fields_in(str(address), address.options, "key")
        self.wants_digests = not self._key
        self._outcome, self._action = Outcome(), b"index"

    def prepare(self, schema: Schema) -> None:
        check_key(self.endpoint.shown, self._key, schema)

    def locate(self, outcome: Outcome) -> None:
        self._outcome = outcome

    def write(self, events: Events) -> Refused:
        refused = without_a_key(events, self._key)
        ids = self._ids_by_key(events) if self._key else self._ids_by_place()
        for place, (name, event) in enumerate(zip(ids, writable(events), strict=True)):
            if place not in refused:
                self.written.append(b"%s}\n%s\n" % (jsontext.encode({"_id": name}), jsontext.encode(event)))
        return refused

    def _ids_by_key(self, events: Events) -> Iterator[str]:
        return map(_id_for, zip(*(values_of(each, events) for each in self._key), strict=True))

    def _ids_by_place(self) -> Iterator[str]:
        """An id for each event, from its record's place in the input and its own place among that record's events.

        A route's pipeline may make several events of each. Other records have no effect on an id.
        """
        outcome, earlier = self._outcome, Counter[int]()
        for origin in outcome.origins:
            records = excerpt_with(origin, outcome.excerpts).records
            place = origin, earlier[origin], 0
            if isinstance(records, Routed) and records.ordinals:
                at = origin - records.first
                place = records.number_of(at), records.ordinals[at], earlier[origin]
            yield digest_of(f"{outcome.stamp} {place}".encode())
            earlier[origin] += 1

    def post(self, items: list[bytes]) -> Iterator[tuple[int, Misfit | None]]:
        """A data stream shows itself by refusing `index`, and its documents are then sent again with `create`."""
        action, problem = self._action, None
        for at, item in enumerate(self._answers_to(items)):
            said = f"{self.endpoint.shown} refuses the document: {item.error.type}"
            if item.status < 300 or (action == b"create" and item.status == _CONFLICT and not self._key):
                yield at, None
            elif _ONLY_CREATE in (item.error.reason or "") and action == b"index":
                self._action = b"create"
            elif item.status in _FAULTS_OF_A_DOCUMENT and item.error.type not in _FAULTS_OF_THE_INDEX:
                yield at, Misfit(f"{said}: {item.error.reason}", said)
            else:
                problem = f"{self.endpoint.shown} answers {item.status}: {item.error.type}."
            if problem and self._key:
                break  # a later version of the document may have arrived, and must be sent after it
        if problem:
            raise Unavailable(problem)

    def _answers_to(self, items: list[bytes]) -> list[_Item]:
        answer = self.endpoint.post(b"".join(b'{"%s":%s' % (self._action, item) for item in items), LINES)
        try:
            found = [
                item for each in msgspec.json.decode(answer, type=_Answer).items for item in each.values()
            ]
        except msgspec.DecodeError:
            found = []
        if len(found) != len(items):
            raise Unavailable(f"{self.endpoint.shown} does not answer as Elasticsearch does. Check the URL.")
        return found


def _bulk_url(address: Address) -> str:
    host, port = address.host_and_port(_USUAL_PORT)
    if not address.path.strip("/"):
        raise AgentError(f"{address}: the URL needs an index, as in {address}/events.")
    login = (
        f"{quote(address.user, safe='')}:{quote(address.password or '', safe='')}@" if address.user else ""
    )
    scheme, host = "https" if address.scheme.endswith("s") else "http", f"[{host}]" if ":" in host else host
    return f"{scheme}://{login}{host}:{port}/{quote(address.path.strip('/'))}/_bulk?{_ANSWER}"


def _id_for(key: tuple[Any, ...]) -> str:
    """The key's value itself, or its digest if no id can be that value."""
    text = jsontext.as_text(key[0] if len(key) == 1 else list(key))
    return text if 0 < len(text.encode()) <= _LONGEST_ID else digest_of(text.encode())
