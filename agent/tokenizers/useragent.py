"""Browsers, systems and devices, by the rules of the ua-parser project."""

from functools import lru_cache
from typing import Any

from agent.sdk import FieldTokenizer

_LONGEST = 1024  # characters that are looked at; the rules are slow on more, and no browser sends as many


class UserAgentDecoder(FieldTokenizer):
    """An HTTP User-Agent to its browser, system and device. What the rules do not know is null."""

    typed = prefixed = on_request = True
    declared_fields = {
        "browser": "text",
        "browser_version": "text",
        "os": "text",
        "os_version": "text",
        "device": "text",
        "is_bot": "boolean",
    }
    examples = {
        "Mozilla/5.0 (X11; Linux x86_64; rv:128.0) Gecko/20100101 Firefox/128.0": {
            "browser": "Firefox",
            "browser_version": "128.0",
            "os": "Linux",
            "os_version": None,
            "device": None,
            "is_bot": False,
        },
        "-": None,
    }

    def decode(self, value: Any) -> dict[str, Any] | None:
        text = value.strip('" ')[:_LONGEST] if isinstance(value, str) else ""  # grok leaves a log's quotes on
        return None if text in ("", "-") else dict(_parts(text))


@lru_cache(maxsize=4096)
def _parts(text: str) -> dict[str, Any]:
    import ua_parser

    found = ua_parser.parse(text)
    browser, system, device = found.user_agent, found.os, found.device and found.device.family
    return {
        "browser": browser and browser.family,
        "browser_version": _version(browser),
        "os": system and system.family,
        "os_version": _version(system),
        "device": device,
        "is_bot": device == "Spider",
    }


def _version(part: Any) -> str | None:
    return part and (".".join(filter(None, (part.major, part.minor, part.patch, part.patch_minor))) or None)
