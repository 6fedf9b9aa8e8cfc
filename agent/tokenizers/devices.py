"""Syslog as network devices write it: with a counter, or with a code that says what has happened."""

import re
from typing import Any

from agent.sdk import is_level, syntax
from agent.tokenizers.syslog import PRIORITY, Syslog3164Decoder, priority_fields

_LONGEST_HEADER = 250
_PRIORITY = re.compile(PRIORITY)
_TAG = re.compile(r"(?<![^\s:>])%([A-Z][A-Z0-9_]*+(?:-[A-Za-z][\w.]*+){0,3}-[0-7]-(\w++)) ?:")
_PIECE = re.compile(
    rf"[ :]*+(?:[*.]?(?=[^ :]*+[ T].{{0,20}}\d:\d\d:)(?P<timestamp>{syntax.TIME})|(?P<sequence>\d++)(?=: )"
    r"|(?P<program>[\w./-]++)\[(?P<pid>\d++)\]|(?P<name>[\w./@<>-]++))(?![^ :])"
)
_CODE = re.compile(r"([A-Z][A-Z0-9]++(?:_[A-Z0-9]++){1,9}): (.*)", re.DOTALL)
_HEADER = ("timestamp", "host", "program", "pid", "sequence", "device_time", "origin")


class DeviceSyslog(Syslog3164Decoder):
    """Devices put their counter, name and clock in any order before a tag such as `%LINK-3-UPDOWN:`."""

    short_name = "device_syslog"
    long_name = "Syslog line of a network device"
    text_true = "is a syslog line with a counter or a code"
    text_fields = ("code",)
    near_misses = ("Jan  1 00:00:03 gate1 cron[812]: done", "the log says %LINK-3-UPDOWN: port 2 is up")
    examples = {
        "71: sw2: *Mar  1 09:00:03.120: %LINK-3-UPDOWN: port 2 is up": {
            "timestamp": "Mar  1 09:00:03.120",
            "host": "sw2",
            "program": None,
            "pid": None,
            "sequence": "71",
            "tag": "LINK-3-UPDOWN",
            "code": "UPDOWN",
            "message": "port 2 is up",
        }
    }

    def decode_together(self, texts: list[str]) -> None:
        """The way of plain syslog would miss a device's fields."""

    def read(self, line: str) -> dict[str, Any] | None:
        if fields := _tagged(line):
            return fields
        if (fields := super().read(line)) is None:
            return None
        if (fields["program"] or "").isdigit() and not fields["pid"]:
            fields["program"], fields["sequence"] = None, fields["program"]
        if coded := _CODE.fullmatch(fields["message"]):
            fields["code"], fields["message"] = coded.groups()
        return fields

    def is_sure(self, fields: dict[str, Any]) -> bool:
        if "tag" in fields:
            return True
        sender = fields["program"] or fields.get("sequence")
        return ("sequence" in fields or "code" in fields) and super().is_sure(fields | {"program": sender})


def _tagged(line: str) -> dict[str, Any] | None:
    if "%" not in line or not (tag := _TAG.search(line, 0, _LONGEST_HEADER)):
        return None
    priority = _PRIORITY.match(line)
    header = _header(line[priority.end() if priority else 0 : tag.start()].rstrip(" :") + ": ")
    if header is None or not (priority or header["timestamp"]):
        return None
    rest = {"tag": tag[1], "code": tag[2], "message": line[tag.end() :].strip()}
    return priority_fields(priority[1] if priority else None) | header | rest


def _header(text: str) -> dict[str, Any] | None:
    """The header's fields, or None if the header has a piece for which there is no field."""
    found: dict[str, str] = {}
    start = 0
    while text[start:] != ": ":
        if not (piece := _PIECE.match(text, start)) or is_level(piece["name"] or ""):
            return None
        start = piece.end()
        for kind, value in filter(lambda pair: pair[1], piece.groupdict().items()):
            choices = _fields_for(kind, is_last=text[start:] == ": ")
            if not (name := next((each for each in choices if each not in found), None)):
                return None
            found[name] = value
    return dict.fromkeys(_HEADER[:4]) | {name: found[name] for name in _HEADER if name in found}


def _fields_for(kind: str, is_last: bool) -> tuple[str, ...]:
    """A relay puts its own time and its name for the device first."""
    if kind == "name":
        return ("host", "program" if is_last else "origin")
    return ("timestamp", "device_time") if kind == "timestamp" else (kind,)
