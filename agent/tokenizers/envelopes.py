"""What a transport puts before a sender's own line."""

import re
from typing import Any

from agent.sdk import LogLayout, is_mostly_pairs
from agent.tokenizers.syslog import PRIORITY, priority_fields

_PRIORITY = re.compile(rf"{PRIORITY} ?(.*)", re.DOTALL)
_TOPIC = re.compile(r"(/?[$\w][\w.:-]*+(?>(?:/[\w.:$@-]++)+)) ++(\S.*)", re.DOTALL)
_SERVICE = re.compile(r"([a-z][\w.-]*[-_]\d{1,3}) ++\|(?: (.*))?", re.DOTALL)


class Priority(LogLayout):
    """Syslog's priority with no header after it, as firewalls and routers send."""

    short_name = "syslog_priority"
    long_name = "Line behind a syslog priority"
    text_true = "starts with a syslog priority"
    message_field = "message"
    in_cells = False
    examples = {
        "<189>action=deny port=23": {
            "priority": 189,
            "facility": 23,
            "severity": "notice",
            "message": "action=deny port=23",
        }
    }
    near_misses = ("<192>action=deny port=23", "<b>deny</b>")

    def read(self, line: str) -> dict[str, Any] | None:
        match = _PRIORITY.fullmatch(line)
        return match and priority_fields(match[1]) | {"message": match[2].strip()}


class Topic(LogLayout):
    """A topic and its message, as `mosquitto_sub -v` prints them."""

    short_name = "mqtt_message"
    long_name = "MQTT topic with its payload"
    text_true = "is an MQTT topic and its payload"
    message_field = "payload"
    in_cells = False
    examples = {'hall/2/heat {"c": -4.5}': {"topic": "hall/2/heat", "payload": '{"c": -4.5}'}}
    near_misses = ("src/main.c has changed", '2024/03/17 {"c": 1}')

    def read(self, line: str) -> dict[str, Any] | None:
        match = _TOPIC.fullmatch(line)
        is_a_date = match and not re.search(r"[^\W\d]", match[1])
        return {"topic": match[1], "payload": match[2].strip()} if match and not is_a_date else None

    def is_sure(self, fields: dict[str, Any]) -> bool:
        """A path and a word could be anything."""
        return fields["payload"].startswith(('{"', '{ "', "[{")) or is_mostly_pairs(fields["payload"])


class Service(LogLayout):
    """A service's name and its line, as `docker compose logs` prints them."""

    short_name = "service_line"
    long_name = "Line behind a service's name"
    text_true = "starts with a service's name and a bar"
    message_field = "message"
    in_cells = False
    examples = {"web-1  | ready for work": {"program": "web-1", "message": "ready for work"}}
    near_misses = ("bin-1 | bolts | 40",)

    def read(self, line: str) -> dict[str, Any] | None:
        match = _SERVICE.fullmatch(line)
        return match and {"program": match[1], "message": match[2] or ""}

    def is_sure(self, fields: dict[str, Any]) -> bool:
        """A table's row has more bars, or one short value."""
        return "|" not in fields["message"] and (
            fields["message"].count(" ") > 1 or fields["message"][:2] == '{"'
        )
