"""A sample of a broker's or a port's messages, for `agent scrutinize`."""

import time
from contextlib import closing, suppress

from agent.cli.files import remark
from agent.connectors.contract import Messages, Subscriber
from agent.connectors.known import Connectors, open_receiver
from agent.connectors.names import shown_name
from agent.errors import SourceError
from agent.formats import expand
from agent.limits import Limits
from agent.pipeline import Environment
from agent.runtime.feeds.envelopes import SHIPPER_FIELD, lines_among

_SAMPLE_MESSAGES = 2000


def sample_of_live(
    url: str, field: str | None, seconds: float, size: int, environment: Environment
) -> tuple[bytes, dict[str, str]]:
    """The messages that come, as lines; and the type of each field that a feed would add to them."""
    payloads: list[bytes] = []
    fault, limits, connectors = None, environment.limits, Connectors.of(environment.registry)
    with (
        closing(open_receiver(url, Subscriber(is_sample=True), connectors)) as source,
        suppress(KeyboardInterrupt),
    ):
        metadata = dict.fromkeys(source.metadata, "text") | ({SHIPPER_FIELD: "object"} if field else {})
        remark(f"Listening to {shown_name(url)} for up to {seconds:g} s. Ctrl-C ends that sooner.")
        deadline = time.monotonic() + seconds
        while time.monotonic() < deadline and len(payloads) < _SAMPLE_MESSAGES and size > 0:
            messages = source.receive()
            fault = next(iter(messages.faults.values()), fault)
            lines = _sound_payloads(lines_among(messages, field, limits) if field else messages, limits)
            payloads, size = payloads + lines, size - sum(map(len, lines))
            source.acknowledge()
            time.sleep(max(0, min(source.rest_seconds, deadline - time.monotonic())))
    if fault and not payloads:
        raise SourceError(f"{shown_name(url)}: {fault}.")
    if not payloads:
        held = f" with a {field}" if field else ""
        raise SourceError(
            f"{shown_name(url)}: no message{held} came in {seconds:g} s. --wait sets how long to listen."
        )
    return b"\n".join(payloads) + b"\n", metadata


def _sound_payloads(messages: Messages, limits: Limits) -> list[bytes]:
    whole = (each for place, each in enumerate(messages.payloads) if place not in messages.faults)
    return [expand(each, limits).rstrip(b"\r\n") for each in whole if each.strip()]
