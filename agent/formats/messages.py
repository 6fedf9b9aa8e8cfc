"""Reading messages, such as a broker's. Each is an input of its own, so that a bad one cannot swallow the next."""

import re
from collections.abc import Iterator, Mapping, Sequence
from itertools import groupby

from agent.errors import AgentError, Misfit
from agent.formats.abilities import Envelope, HasTitle, ReadsMessages, WholeLines
from agent.formats.containers.compression import expand
from agent.formats.format import Format
from agent.formats.reader import Records, split_lines
from agent.formats.text import readable
from agent.limits import Limits
from agent.values.jsontext import Event

_QUOTED = re.compile(r""" ['"].*['"]""")  # a detail of the message in an input's fault, such as its topic


class MessageReader:
    """Reads one input's messages. Between batches, it only remembers which container lines will lack their start."""

    def __init__(self, source: Format, limits: Limits, are_records: bool) -> None:
        self.source, self._limits, self.are_records = source, limits, are_records
        self._quick = source if isinstance(source, ReadsMessages) else None
        self._shared = source.reader(limits) if isinstance(source, Envelope) else None

    def read(
        self,
        payloads: list[bytes],
        faults: Mapping[int, str],
        metadata: Sequence[Event],
        keeps_empty: bool = False,
    ) -> Records:
        """With `keeps_empty`, a message that has nothing but its metadata is a record all the same."""
        out = Records()
        texts = [
            None if place in faults else self._as_one_record(each) for place, each in enumerate(payloads)
        ]
        for are_plain, group in groupby(range(len(payloads)), key=lambda place: texts[place] is not None):
            places = list(group)
            if are_plain and self._quick:
                plain = self._quick.read_each([texts[place] or "" for place in places], self._limits)
                plain.metadata = dict(enumerate(map(metadata.__getitem__, places))) if metadata else {}
                out.extend(plain)
            else:
                for place in places:
                    own = metadata[place] if metadata else None
                    out.extend(self._read_one(payloads[place], faults.get(place), own, keeps_empty))
        for records in self._shared.feed(b"", final=True) if self._shared else ():
            out.extend(records)
        out.lines = []  # every message would be at line 1
        return out

    def _as_one_record(self, payload: bytes) -> str | None:
        """The message's text, if it plainly is one record. Most messages are, and those are read together."""
        if not self._quick:
            return None
        try:
            text = payload.decode().removesuffix("\n").removesuffix("\r")
        except UnicodeDecodeError:
            return None
        is_sound = (text.isascii() or self.source.encoding == "utf-8") and not text.startswith("\ufeff")
        is_one = self.are_records or not ("\n" in text or "\r" in text)
        return text if is_sound and is_one and text.strip() and self._quick.is_plain_record(text) else None

    def _read_one(
        self, payload: bytes, fault: str | None, metadata: Event | None, keeps_empty: bool
    ) -> Records:
        if fault is not None:
            out = _failed(payload, fault, _QUOTED.sub("", fault))
        elif keeps_empty and metadata and not payload.strip():
            out, text = Records(), payload.decode()
            out.add(text, {self.source.line_field: text} if isinstance(self.source, WholeLines) else {})
        else:
            out = self._read_as_a_file(payload)
        out.metadata = dict.fromkeys(range(len(out.inputs)), metadata) if metadata else {}
        return out

    def _read_as_a_file(self, payload: bytes) -> Records:
        out = Records()
        if not payload.strip():
            out.put_aside(1, "", "empty")
            return out
        try:
            for records in self._batches(expand(payload, self._limits)):
                out.extend(records)
        except AgentError as error:
            return _failed(payload, str(error).rstrip("."), "the message cannot be read")
        return out

    def _batches(self, data: bytes) -> Iterator[Records]:
        if self._shared:
            batches = [*self._shared.feed(data.rstrip(b"\n") + b"\n"), self._shared.flush()]
            yield from (_failing_joined_records(data, records) for records in batches)
        else:
            source, has_no_room_for_a_title = self.source, b"\n" not in data.strip()
            if has_no_room_for_a_title and isinstance(source, HasTitle):
                source = source.without_title()
            yield from source.read(data, self._limits)


def _failing_joined_records(message: bytes, records: Records) -> Records:
    """A record that was joined from several messages may be of several senders, so it fails with all its parts."""
    lines = set(split_lines(message.decode(errors="replace"))[0])
    joined = [place for place in records.places() if records.inputs[place].partition("\n")[0] not in lines]
    fault = Misfit.without_values("the line came in parts. If they belong together, send it again")
    records.fail_after_all(dict.fromkeys(joined, fault))
    return records


def _failed(payload: bytes, fault: str, redacted: str) -> Records:
    out, text = Records(), payload.decode(errors="surrogateescape")
    out.fail(readable(text), fault, redacted)
    out.undecoded = {0: payload} if out.inputs[0] != text else {}
    return out
