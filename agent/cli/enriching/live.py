"""`agent enrich` on an input that never ends."""

import hashlib
import re
import signal
from contextlib import ExitStack, closing, suppress
from pathlib import Path

from agent.cli.enriching.account import Account
from agent.cli.enriching.destination import Destination
from agent.cli.files import remark
from agent.connectors.contract import POSITION, Receiver, Subscriber
from agent.connectors.known import Connectors, open_receiver
from agent.connectors.names import is_live, local_path, options_of, shown_name
from agent.connectors.targets import is_http
from agent.engine import Engine
from agent.engine.inputs import Input
from agent.engine.outputs import Outputs
from agent.engine.retry import Retry
from agent.engine.states import Read
from agent.engine.store import Database, Store
from agent.errors import AgentError, Unavailable
from agent.pipeline import Pipeline
from agent.pipeline.state.contract import Entries
from agent.runtime.feeds.arrivals import HandedMessages, MessageInput
from agent.runtime.feeds.files.followed import open_followed
from agent.runtime.states import StateFolder, say_lost
from agent.runtime.upgrade import upgrade_command
from agent.values.addresses import path_and_options

# They say how to connect or write, and not where events go. A new password or mode must not load everything again.
_OF_THE_CONNECTION = re.compile(
    r"ssl.*|sasl\..*|gss.*|krb.*|require.*|.*password|passfile|channel_binding|ca|cert|key|mechanism"
    r"|.*timeout|keepalives.*|.*\.ms|.*application_name|target_session_attrs|load_balance_hosts|mode|again|apostrophes"
)


class EndlessRun:
    def __init__(self, pipeline: Pipeline, source: str, targets: list[str], field: str | None) -> None:
        self._pipeline, self._source, self._targets, self._field = pipeline, source, targets, field
        self._name = name_of_run(source, targets[0] if targets else None)
        self._receiver: Receiver | None = None

    def run(
        self, destination: Destination, account: Account, folder: Path | None, scratch: Database | None
    ) -> None:
        """Runs until SIGINT or SIGTERM. An input that is wrong from the start is refused, and not waited for."""
        retry = Retry(account.complain)
        with ExitStack() as stack:
            state = stack.enter_context(closing(_state_in(folder))) if folder else None
            store = self._store_in(state) if state else Store(scratch, "command") if scratch else None
            outputs = destination.open(state.hold() if state else scratch, store.owner if store else "")
            stack.enter_context(closing(destination))
            source = self._open(state, store.entries if store else lambda scope: {}, stack)
            if self._receiver:
                self._receiver.checks_the_line = any(each.emitters for each in destination.pipelines)
            engine = stack.enter_context(closing(Engine(self._pipeline, source, outputs, store)))
            say_lost("command", engine.lost_states)
            for number in (signal.SIGINT, signal.SIGTERM):
                signal.signal(number, lambda *_: _stop(retry))
            try:
                with destination.delivering(engine, retry):
                    account.follow(engine, retry)
                    self._deliver_the_rest(engine)
                    if not state:
                        _emit_what_is_held(engine)
            finally:
                if self._receiver and not state:
                    self._fail_the_rest(account, outputs._replace(events=None))

    def _store_in(self, state: StateFolder) -> Store:
        """A run with several outputs is named after the one that has state, so that they may be reordered."""
        source, names = self._source, [name_of_run(self._source, each) for each in self._targets]
        self._name = next((each for each in names if not state.store(f"command {each}").is_new), self._name)
        owner = f"command {self._name or shown_name(source)}"
        earlier = name_of_run(source, self._targets[0] if self._targets else None, only_table=True)
        path = source if is_live(source) else str(local_path(source).absolute())
        upgrade_command(
            state, owner, f"({earlier or shown_name(source)})", f"({_digest(earlier, path)}).json"
        )
        return state.store(owner)

    def _open(self, state: StateFolder | None, read: Read, stack: ExitStack) -> Input:
        if not is_live(self._source):
            (path := local_path(self._source)).stat()
            return stack.enter_context(closing(open_followed(path.absolute(), self._pipeline, read)))
        spool = state.spool(f"({_digest(self._name, shown_name(self._source))})") if state else None
        subscriber = Subscriber(self._name, position=read(POSITION), spool=spool)
        receiver = open_receiver(self._source, subscriber, Connectors.of(self._pipeline.environment.registry))
        self._receiver = stack.enter_context(closing(receiver))
        receiver.receive()  # it gives the same messages again until they are acknowledged
        if receiver.problem:
            remark(f"warning: {receiver.problem}")
        return self._input_from(receiver, read(POSITION))

    def _input_from(self, receiver: Receiver, position: Entries) -> Input:
        return MessageInput(receiver, shown_name(self._source), self._field, self._pipeline, position)

    def _deliver_the_rest(self, engine: Engine) -> None:
        """Delivers the messages that nobody would send again, for as long as the output is up."""
        with suppress(Unavailable):
            while self._receiver and self._receiver.stop() and self._receiver.backlog:
                engine.step()

    def _fail_the_rest(self, account: Account, outputs: Outputs) -> None:
        """Fails the messages that are left, since with no --state they have nowhere to wait."""
        receiver, handed = self._receiver, HandedMessages()
        with closing(Engine(self._pipeline, self._input_from(handed, {}), outputs)) as engine:
            account.listen_to(engine)
            while receiver and receiver.stop() and (messages := receiver.receive()).payloads:
                handed.messages = messages.given_up("the agent stopped before the output took this")
                engine.step()
                receiver.acknowledge()


def _emit_what_is_held(engine: Engine) -> None:
    """Ends the input, since with no --state no later run goes on from this one."""
    if engine.pipeline.emitters and not engine.is_held_up:
        engine.end_the_input()
        engine.step()


def name_of_run(source: str, target: str | None, only_table: bool = False) -> str | None:
    """Gives the same name for the same two ends, so that a run goes on from the last. With no output, None.

    State of version 1 is under a name that took no other option than the table into account.
    """
    where, options = _without_options(target or ""), options_of(target or "")
    ends = [shown_name(source) if is_live(source) else str(Path(source).absolute()), where]
    table = options.pop("table", "")
    others = sorted(
        each for each in options.items() if not (only_table or _OF_THE_CONNECTION.fullmatch(each[0]))
    )
    return target and f"agent-{_digest(*ends, table, *others)}"


def _without_options(target: str) -> str:
    if is_http(target):
        return target
    return shown_name(target) if is_live(target) else str(Path(path_and_options(target)[0]).absolute())


def _digest(*parts: object) -> str:
    return hashlib.sha256(repr(list(parts)).encode()).hexdigest()[:10]


def _state_in(folder: Path) -> StateFolder:
    if (state := StateFolder(folder)).problem:
        raise AgentError(f"{state.problem}.")
    return state


def _stop(retry: Retry) -> None:
    """The first signal lets the batch in hand finish, and the second does not."""
    if retry.is_stopping:
        raise KeyboardInterrupt
    retry.stop()
