"""Linux audit records."""

import re
from typing import Any

from agent.sdk import CountFormat, LogLayout, read_pairs

_RECORD = re.compile(
    r"(?:audit: )?(?:node=(\S++) )?type=(\S++) (?:msg=)?audit\((\d{9,10}\.\d{3}):(\d{1,18})\):? ?(.*)",
    re.DOTALL,
)
_EPOCH = CountFormat("epoch_ms")


class AuditRecord(LogLayout):
    """The epoch in `audit(…)` is the record's time. Records of one event share their `serial`."""

    short_name = "audit_record"
    long_name = "Linux audit record"
    text_true = "is a Linux audit record"
    named_by_data = True
    # These are hexadecimal.
    text_fields = ("arch", "a0", "a1", "a2", "a3", "mode", "proctitle", "saddr", "cap_fp", "cap_fi")
    examples = {
        'type=CWD msg=audit(1710407702.260:31): cwd="/srv"': {
            "type": "CWD",
            "timestamp": "2024-03-14T09:15:02.260Z",
            "serial": 31,
            "cwd": "/srv",
        }
    }
    near_misses = ("type=CWD msg=started cwd=/srv",)

    def read(self, line: str) -> dict[str, Any] | None:
        match = _RECORD.fullmatch(line)
        if not (match and (moment := _EPOCH.read(match[3].replace(".", "")))):
            return None
        header = {"node": match[1]} if match[1] else {}
        header |= {"type": match[2], "timestamp": moment, "serial": int(match[4])}
        pairs, lead = read_pairs(match[5].replace("\x1d", " "))  # that parts the names which auditd adds
        own = {f"record_{key}" if key in header else key: value for key, value in pairs.items()}
        return header | ({"text": lead.strip()} if lead.strip() else {}) | own
