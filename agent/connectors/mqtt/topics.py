"""MQTT's topic filters."""

import re

_SHARED = re.compile(r"^\$(?:share/[^/]*|queue)/")


def unshared(topic_filter: str) -> str:
    """The filter without the `$share/GROUP/` of a shared subscription, or EMQX's `$queue/`."""
    return _SHARED.sub("", topic_filter)
