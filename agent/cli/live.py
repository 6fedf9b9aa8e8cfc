"""`agent enrich` on an input that never ends."""

import hashlib
import re
import signal
from contextlib import ExitStack, closing, suppress
from pathlib import Path

from agent.cli.account import Account
from agent.cli.files import remark
from agent.connectors.addresses import Address
from agent.connectors.contract import POSITION, Receiver, Subscriber
from agent.connectors.known import is_live, local_path, open_receiver, shown_name
from agent.engine import Engine
from agent.engine.inputs import Input
from agent.engine.outputs import Output
from agent.engine.retry import Retry
from agent.engine.states import Read
from agent.engine.store import Store
from agent.errors import AgentError, Unavailable
from agent.pipeline import Pipeline
from agent.pipeline.state.contract import Entries
from agent.runtime.feeds.arrivals import Handed, MessageInput
from agent.runtime.feeds.followed import open_followed
from agent.runtime.states import StateFolder, say_lost
from agent.runtime.upgrade import upgrade_command

# They say how to connect, and not where events go. A new password or timeout must not load everything again.
_OF_THE_CONNECTION = re.compile(
    r"ssl.*|sasl\..*|gss.*|krb.*|require.*|.*password|passfile|channel_binding|ca|cert|key|mechanism"
    r"|.*timeout|keepalives.*|.*\.ms|.*application_name|target_session_attrs|load_balance_hosts"
)


class EndlessRun:
    def __init__(self, pipeline: Pipeline, source: str, target: str | None, field: str | None) -> None:
        self._pipeline, self._source, self._target, self._field = pipeline, source, target, field
        self._name = name_of_run(source, target)
        self._receiver: Receiver | None = None

    def run(self, output: Output, account: Account, folder: Path | None) -> None:
        """Until SIGINT or SIGTERM. An input that is wrong from the start is a mistake, and is not waited for."""
        retry = Retry(account.complain)
        with ExitStack() as stack:
            state = stack.enter_context(closing(_state_in(folder))) if folder else None
            store = self._store_in(state) if state else None
            source = self._open(state, store.entries if store else lambda scope: {}, stack)
            engine = stack.enter_context(
                closing(Engine(self._pipeline, source, account.outputs(output), store))
            )
            say_lost("command", engine.lost_states)
            for number in (signal.SIGINT, signal.SIGTERM):
                signal.signal(number, lambda *_: _stop(retry))
            try:
                account.follow(engine, retry)
                self._deliver_the_rest(engine, account)
            finally:
                if not store:
                    self._fail_the_rest(account)

    def _store_in(self, state: StateFolder) -> Store:
        owner, source = f"command {self._name or shown_name(self._source)}", self._source
        earlier = name_of_run(source, self._target, only_table=True)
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
        receiver = open_receiver(self._source, Subscriber(self._name, position=read(POSITION), spool=spool))
        self._receiver = stack.enter_context(closing(receiver))
        receiver.receive()  # it gives the same messages again until they are acknowledged
        if receiver.problem:
            remark(f"warning: {receiver.problem}")
        return self._input_from(receiver, read(POSITION))

    def _input_from(self, receiver: Receiver, position: Entries) -> Input:
        return MessageInput(receiver, shown_name(self._source), self._field, self._pipeline, position)

    def _deliver_the_rest(self, engine: Engine, account: Account) -> None:
        """Of what nobody would send again, for as long as the output is up."""
        with suppress(Unavailable):
            while self._receiver and self._receiver.stop() and self._receiver.backlog:
                _step(engine, account)

    def _fail_the_rest(self, account: Account) -> None:
        """With no --state, there is nowhere else for it to wait."""
        receiver, handed = self._receiver, Handed()
        with closing(Engine(self._pipeline, self._input_from(handed, {}), account.outputs(None))) as engine:
            engine.tally = account.tally
            while receiver and receiver.stop() and (messages := receiver.receive()).payloads:
                handed.messages = messages.given_up("the agent stopped before the output took this")
                _step(engine, account)
                receiver.acknowledge()


def _step(engine: Engine, account: Account) -> None:
    done = engine.step()
    for outcome in done if isinstance(done, list) else ():
        account.note(outcome)


def name_of_run(source: str, target: str | None, only_table: bool = False) -> str | None:
    """The same again for the same two ends, so that a run goes on from the last. A look at a topic leaves no trace.

    State of version 1 is under a name that took no other option than the table into account.
    """
    ends = [
        shown_name(each) if is_live(each) else str(Path(each).absolute()) for each in (source, target or "")
    ]
    options = dict(Address.of(target).options) if target and is_live(target) else {}
    table = options.pop("table", "")
    others = sorted(
        each for each in options.items() if not (only_table or _OF_THE_CONNECTION.fullmatch(each[0]))
    )
    return target and f"agent-{_digest(*ends, table, *others)}"


def _digest(*parts: object) -> str:
    return hashlib.sha256(repr(list(parts)).encode()).hexdigest()[:10]


def _state_in(folder: Path) -> StateFolder:
    if (state := StateFolder(folder)).problem:
        raise AgentError(f"{state.problem}.")
    return state


def _stop(retry: Retry) -> None:
    """The batch in hand is finished first, unless the signal comes again."""
    if retry.is_stopping:
        raise KeyboardInterrupt
    retry.stop()
