"""MQTT's topic filters."""


def unshared(topic_filter: str) -> str:
    """Without the `$share/GROUP/` of a shared subscription."""
    return topic_filter.split("/", 2)[-1] if topic_filter.startswith("$share/") else topic_filter
