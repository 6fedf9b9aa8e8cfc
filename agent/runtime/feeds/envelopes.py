"""Taking a log's line out of what a shipper wrapped it in. The rest is kept beside the line's own fields."""

from msgspec.structs import replace

from agent.connectors.contract import Messages
from agent.errors import Misfit
from agent.formats import JSON_EVENTS, Records
from agent.formats.messages import MessageReader
from agent.limits import Limits
from agent.schema import Field
from agent.tokenizers.syslog import split_message
from agent.values import jsontext
from agent.values.jsontext import Event

SHIPPER_FIELD = "shipper"


def lines_among(messages: Messages, field: str, limits: Limits) -> Messages:
    if messages.is_given_up:  # kept as lines all the same, or the pipeline could not take them again
        sound = replace(messages, faults={}, is_given_up=False)
        return lines_among(sound, field, limits).given_up(messages.faults[0])
    if messages.are_syslog:
        return replace(lines_in(_syslog_headers(messages), field), are_syslog=True)
    reader = MessageReader(JSON_EVENTS, limits, are_records=False)
    return lines_in(reader.read(messages.payloads, messages.faults, messages.metadata), field)


def _syslog_headers(messages: Messages) -> Records:
    out = Records()
    for place, payload in enumerate(messages.payloads):
        line = payload.decode(errors="surrogateescape")
        if place in messages.faults:
            out.fail(line, Misfit.without_values(messages.faults[place]))
            continue
        fields = split_message(line)
        try:
            jsontext.encode(fields | {"message": None})
        except UnicodeError:
            out.fail(line, Misfit.without_values("the message's syslog header is not UTF-8"))
        else:
            out.add(line, fields)
    return out


def lines_in(envelopes: Records, field: str) -> Messages:
    lines, wanted = Messages(are_records=True), Field(field)
    events = dict(zip(envelopes.places(), envelopes.events, strict=True))
    for place, given in enumerate(envelopes.inputs):
        line = _take_out(wanted, events[place]) if place in events else None
        rest = {SHIPPER_FIELD: events[place]} if line is not None and events[place] else {}
        if line is None:
            lines.faults[place] = envelopes.redacted.get(place) or envelopes.faults.get(
                place, f"the record has no {field!r} to hold its line"
            )
        text = given if line is None else line
        lines.payloads.append(envelopes.undecoded.get(place) or text.encode(errors="surrogateescape"))
        lines.metadata.append(envelopes.metadata.get(place, {}) | rest)
    return lines


def _take_out(field: Field, envelope: Event) -> str | None:
    values = [holder.pop(key) for holder, key in field.slots(envelope)[:1]]
    return jsontext.as_text(values[0]) if values and values[0] is not None else None
