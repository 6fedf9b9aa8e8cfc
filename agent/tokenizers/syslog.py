"""Syslog lines, as RFC 3164 and RFC 5424 define them."""

import re
from typing import Any

from agent.sdk import FieldTokenizer, Misfit, add_pair, syntax

_SEVERITIES = ("emerg", "alert", "crit", "err", "warning", "notice", "info", "debug")
_ISO = f"{syntax.ISO_DATE}T{syntax.ISO_CLOCK}(?:{syntax.ISO_OFFSET})?"
_OLD = re.compile(
    rf"(?:<([0-9]{{1,3}})> ?)?([A-Z][a-z]{{2}} [ 0-9]?[0-9](?: [0-9]{{4}})? {syntax.ISO_CLOCK}|{_ISO})"
    r" (?:([\w.:-]*[\w.])(?: |$))?"
    r"(?:([^\s\[\]:]++(?:(?: [\w.-]++){1,3}(?=\[[0-9]+\]:))?)(?:\[([^\]\s]++)\])?(?::(?: |$)|(?<=\])(?= \()))?(.*)",
    re.DOTALL,
)
_VALUE = r'(?>(?:[^"\\]++|\\.)*)'
_ELEMENT = rf'\[([^\s\]="]++)((?>(?: [^\s\]="]++="{_VALUE}")*))\]'
_NEW = re.compile(
    rf"<([0-9]{{1,3}})>1 ({_ISO}|-) (\S++) (\S++) (\S++) (\S++) (?P<data>-|(?>(?:{_ELEMENT})+))(?: (?P<text>.*))?",
    re.DOTALL,
)


def _priority(written: str | None) -> dict[str, Any]:
    if written is None:
        return {}
    facility, severity = divmod(int(written), 8)
    return {"priority": int(written), "facility": facility, "severity": _SEVERITIES[severity]}


class Syslog3164Decoder(FieldTokenizer):
    """BSD syslog, with or without its priority. The time stays as written, as it seldom has a year."""

    examples = {
        "Jan  1 00:00:03 gate1 cron[812]: done": {
            "timestamp": "Jan  1 00:00:03",
            "host": "gate1",
            "program": "cron",
            "pid": "812",
            "message": "done",
        }
    }

    def decode(self, value: Any) -> dict[str, Any] | None:
        if not isinstance(value, str) or not value:
            return None
        match = _OLD.fullmatch(value)
        if match is None:
            raise Misfit("the line is not RFC 3164 syslog")
        priority, time, host, program, pid, message = match.groups()
        header = {"timestamp": time, "host": host, "program": program, "pid": pid}
        return _priority(priority) | header | {"message": message.strip()}


class Syslog5424Decoder(FieldTokenizer):
    """Syslog with structured data, which becomes an object of objects. A `-` is null."""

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

    def decode(self, value: Any) -> dict[str, Any] | None:
        if not isinstance(value, str) or not value:
            return None
        match = _NEW.fullmatch(value)
        if match is None:
            raise Misfit("the line is not RFC 5424 syslog")
        fields = _priority(match[1])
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
