"""`agent enrich` on an input that never ends, and `agent scrutinize` on a sample of one."""

import hashlib
import signal
import time
from contextlib import closing, suppress
from pathlib import Path

from agent.cli.account import Account
from agent.cli.files import remark
from agent.connectors.addresses import Address
from agent.connectors.contract import Delivery, Input, Messages, Output, Progress
from agent.connectors.files.positions import FollowedInput
from agent.connectors.known import is_live, local_path, open_live, shown_name
from agent.errors import SourceError
from agent.formats import expand
from agent.limits import Limits
from agent.runtime.feeds.carrier import Carrier, Task
from agent.runtime.feeds.envelopes import SHIPPER_FIELD, lines_among
from agent.runtime.loop import Patience, flow_until_stopped
from agent.runtime.running import Running, digest_of_steps
from agent.runtime.states import States

_SAMPLE_MESSAGES = 2000


def name_of_run(source: str, output: str | None) -> str | None:
    """The same again for the same two ends, so that a run goes on from the last. A look at a topic leaves no trace."""
    ends = [
        shown_name(each) if is_live(each) else str(Path(each).absolute()) for each in (source, output or "")
    ]
    table = Address.of(output).options.get("table", "") if output and is_live(output) else ""
    return output and "agent-" + hashlib.sha256(repr([*ends, table]).encode()).hexdigest()[:10]


class LiveRun:
    def __init__(self, running: Running, source: str, name: str | None, state: Path | None) -> None:
        self._running, self._source, self._name, self._folder = running, source, name, state
        self._key, self._steps = f"({name or shown_name(source)})", digest_of_steps(running.pipeline)
        self._states = States(state) if state else None
        kept = self._states.get(self._key) if self._states else None
        self._state = kept.state if kept and kept.steps == self._steps else None

    def run(self, output: Output, account: Account, field: str | None) -> None:
        """Until SIGINT or SIGTERM. An input that is wrong from the start is a mistake, and is not waited for."""
        patience = Patience(account.complain)
        self._carrier = Carrier(shown_name(self._source), field, output, account.note)
        self._carrier.tally = account.tally
        with closing(self._opened()) as source:
            first = [source.take()]
            for number in (signal.SIGINT, signal.SIGTERM):
                signal.signal(number, lambda *_: _stop(patience))
            flow_until_stopped(
                source, self._deliver, patience, lambda: first.pop() if first else source.take()
            )
        if self._states:
            self._states.close()

    def _opened(self) -> Input:
        if is_live(self._source):
            return open_live(self._source, self._name)
        path = local_path(self._source)
        path.stat()
        digest = hashlib.sha256(repr([self._name, str(path.absolute())]).encode()).hexdigest()[:10]
        return FollowedInput(path, self._folder and self._folder / "positions" / f"({digest}).json")

    def _deliver(self, delivery: Delivery) -> Progress | None:
        if delivery == Messages():
            return None
        carried = self._carrier.carry(Task(delivery, b"", self._running, self._state))
        if carried.ran.state is not None:
            if self._states:
                self._states.put(self._key, self._steps, carried.ran.state)
            self._state = carried.ran.state
        return carried.progress


def _stop(patience: Patience) -> None:
    """The batch in hand is finished first, unless the signal comes again."""
    if patience.stopping.is_set():
        raise KeyboardInterrupt
    patience.stopping.set()


def sample_of_live(
    url: str, field: str | None, seconds: float, size: int, limits: Limits
) -> tuple[bytes, dict[str, str]]:
    """Its messages as lines, and the type of each field that a feed would add to them."""
    payloads: list[bytes] = []
    with closing(open_live(url, None, is_sample=True)) as source, suppress(KeyboardInterrupt):
        metadata = dict.fromkeys(source.metadata, "text") | ({SHIPPER_FIELD: "object"} if field else {})
        remark(f"Listening to {shown_name(url)} for up to {seconds:g} s. Ctrl-C ends that sooner.")
        deadline = time.monotonic() + seconds
        while time.monotonic() < deadline and len(payloads) < _SAMPLE_MESSAGES and size > 0:
            messages = source.take()
            assert isinstance(messages, Messages)
            lines = _whole_ones(lines_among(messages, field, limits) if field else messages, limits)
            payloads, size = payloads + lines, size - sum(map(len, lines))
            source.acknowledge(None)
    if not payloads:
        held = f" with a {field}" if field else ""
        raise SourceError(
            f"{shown_name(url)}: no message{held} came in {seconds:g} s. --wait sets how long to listen."
        )
    return b"\n".join(payloads) + b"\n", metadata


def _whole_ones(messages: Messages, limits: Limits) -> list[bytes]:
    whole = (each for place, each in enumerate(messages.payloads) if place not in messages.faults)
    return [expand(each, limits).rstrip(b"\r\n") for each in whole if each.strip()]
