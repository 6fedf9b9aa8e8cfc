"""Syslog lines, as RFC 3164 and RFC 5424 define them."""

import re
from itertools import chain, repeat
from typing import Any

from agent.sdk import Entries, LogLayout, Misfit, add_pair, is_level, syntax

_SEVERITIES = ("emerg", "alert", "crit", "err", "warning", "notice", "info", "debug")
_ISO = f"{syntax.ISO_DATE}T{syntax.ISO_CLOCK}(?:{syntax.ISO_OFFSET})?"
_CLOCK = rf"(?:{syntax.ISO_CLOCK}| ?[0-9]{{1,2}}:[0-9]{{1,2}}:[0-9]{{1,2}})"  # perhaps without its zeros
PRIORITY = "<(0?[0-9]{1,2}|1[0-8][0-9]|19[01])>"
_HOST = r"[\w.:@/-]*[\w.]"
_TAG = r"[^\s\[\]:]++"
# A relay puts its own name for the sender before the name that the sender gave.
_RELAYED = (
    rf"(?=(?P=host) |[\w-]++(?:\.[\w-]++){{2,9}} |[a-z][a-z_-]*+[0-9.][\w.-]*+ {_TAG}\[[0-9]++\]:)"
    rf"[\w.-]++(?= {_TAG}(?:\[[0-9]++\]:|: ))"
)
_OLD = re.compile(
    rf"(?:{PRIORITY} ?)?([A-Z][a-z]{{2}} [ 0-9]?[0-9](?: [0-9]{{4}})? {_CLOCK}|{_ISO}):? ++"
    rf"(?:(?P<host>{_HOST})(?: ++|$)(?:({_RELAYED}) )?)?"
    rf"(?:(?!CEF: ?[0-9]\|)({_TAG}(?:(?: [\w.-]++){{1,3}}(?=\[[0-9]+\]:))?)(?:\[([^\]\s]++)\])?"
    r"(?::(?: |$)|(?<=\]):|(?<=\])(?= \()|(?<=[a-z]):(?=[A-Za-z]++ |\[)))?(.*)",
    re.DOTALL,
)
_VALUE = r'(?>(?:[^"\\]++|\\.)*)'
_ELEMENT = rf'\[([^\s\]="]++)((?>(?: [^\s\]="]++="{_VALUE}")*))\]'
_NEW = re.compile(
    rf"{PRIORITY}1 ({_ISO}|-) (\S++) (\S++) (\S++) (\S++) (?P<data>-|(?>(?:{_ELEMENT})+))(?: (?P<text>.*))?",
    re.DOTALL,
)


def priority_fields(written: str | None) -> dict[str, Any]:
    if written is None:
        return {}
    facility, severity = divmod(int(written), 8)
    return {"priority": int(written), "facility": facility, "severity": _SEVERITIES[severity]}


def _old_fields(line: str) -> dict[str, Any] | None:
    if (match := _OLD.fullmatch(line)) is None:
        return None
    priority, time, host, relayed_host, program, pid, message = match.groups()
    header = {"timestamp": time, "host": host, "program": program, "pid": pid}
    if relayed_host:
        header["relayed_host"] = relayed_host
    return priority_fields(priority) | header | {"message": message}


class _Syslog(LogLayout):
    """Senders of both forms share a port, so a feed that showed one may bring the other."""

    message_field = "message"

    def decode(self, value: Any) -> dict[str, Any] | None:
        try:
            return super().decode(value)
        except Misfit:
            line = value.strip()
            for form in (Syslog5424Decoder(), Syslog3164Decoder()):
                if form.test(line):
                    return form.read(line)
            raise


class Syslog3164Decoder(_Syslog):
    """BSD syslog, with or without its priority. The time stays as written, as it seldom has a year."""

    short_name = "syslog_3164"
    long_name = "BSD syslog line"
    text_true = "is an RFC 3164 syslog line"
    near_misses = ("2024-05-14T09:00:01Z INFO loader: started", "<192>Dec 31 17:15:41 gate1 cron: done")
    examples = {
        "Jan  1 00:00:03 gate1 cron[812]: done": {
            "timestamp": "Jan  1 00:00:03",
            "host": "gate1",
            "program": "cron",
            "pid": "812",
            "message": "done",
        }
    }

    def read(self, line: str) -> dict[str, Any] | None:
        if (fields := _old_fields(line)) is not None:
            fields["message"] = fields["message"].strip()
        return fields

    def decode_together(self, texts: list[str]) -> Entries | None:
        """The fields by column, if the lines all have a priority or all lack one."""
        matches = list(filter(None, map(_OLD.fullmatch, map(str.rstrip, texts, repeat("\r\n")))))
        if len(matches) < len(texts):
            return None
        parts: list[Any] = list(chain.from_iterable(map(re.Match.groups, matches)))
        priorities, times, hosts, relayed, programs, pids, messages = (
            parts[group :: _OLD.groups] for group in range(_OLD.groups)
        )
        if any(priorities) and not all(priorities):
            return None
        meanings = {written: priority_fields(written) for written in set(priorities)}
        entries: Entries = {
            name: [meanings[written][name] for written in priorities] for name in meanings[priorities[0]]
        }
        entries |= {"timestamp": times, "host": hosts, "program": programs, "pid": pids}
        if any(relayed):
            entries["relayed_host"] = {place: host for place, host in enumerate(relayed) if host}
        return entries | {"message": list(map(str.strip, messages))}

    def is_sure(self, fields: dict[str, Any]) -> bool:
        """Many logs start with a time. Syslog has a priority too, or a host and a program."""
        names = (fields["host"], fields.get("relayed_host"), fields["program"])
        if any(name and is_level(name.rpartition(".")[2]) for name in names):
            return False
        return (
            "priority" in fields
            or bool(fields["host"] and fields["program"])
            or fields["message"].startswith("CEF:")
        )


class Syslog5424Decoder(_Syslog):
    """Syslog with structured data, which becomes an object of objects. A `-` is null."""

    short_name = "syslog_5424"
    long_name = "Syslog line"
    text_true = "is an RFC 5424 syslog line"
    near_misses = ("<134>2 2024-07-15T12:00:00.250Z store1 backup 410 - - copy started",)
    examples = {
        r'<134>1 - store1 backup - RUN [job@1 label="a\]b"] started': {
            "priority": 134,
            "facility": 16,
            "severity": "info",
            "timestamp": None,
            "host": "store1",
            "program": "backup",
            "pid": None,
            "message_id": "RUN",
            "structured_data": {"job@1": {"label": "a]b"}},
            "message": "started",
        }
    }

    def read(self, line: str) -> dict[str, Any] | None:
        if (match := _NEW.fullmatch(line)) is None:
            return None
        fields = priority_fields(match[1])
        for group, name in enumerate(("timestamp", "host", "program", "pid", "message_id"), start=2):
            fields[name] = None if match[group] == "-" else match[group]
        elements: dict[str, dict[str, Any]] = {}
        for name, parameters in re.findall(_ELEMENT, match["data"], re.DOTALL):
            element = elements.setdefault(name, {})
            for key, text in re.findall(rf' ([^=]+)="({_VALUE})"', parameters, re.DOTALL):
                add_pair(element, key, re.sub(r'\\(["\\\]])', r"\1", text))
        fields["structured_data"] = elements or None
        fields["message"] = match["text"] and match["text"].removeprefix("\ufeff")
        return fields


def split_message(line: str) -> dict[str, Any]:
    """Whatever header a message from a syslog port has, if only a priority or none; and the rest, byte for byte."""
    if fields := Syslog5424Decoder().read(line) or _old_fields(line):
        return fields | {"message": fields["message"] or ""}
    priority = re.match(PRIORITY, line)
    return (
        priority_fields(priority[1]) | {"message": line[priority.end() :]} if priority else {"message": line}
    )
