"""A user's output."""

import uuid
from functools import partial

from agent import sdk
from agent.connectors.plugged.session import Session
from agent.engine.outputs import BatchId, Buffered, Output, RemembersBatches
from agent.errors import Misfit
from agent.schema import Schema
from agent.schema.cells import Refused
from agent.values import jsontext
from agent.values.addresses import Address
from agent.values.columns import Events
from agent.values.jsontext import Event

_IGNORES_THE_SENDER = (
    "last_batch gives a number for a sender that has sent nothing. It must count only that sender's batches"
)


def plugged_output(kind: type[sdk.Output], address: Address, is_endless: bool) -> Output:
    remembers = kind.last_batch is not sdk.Output.last_batch
    return (_Remembering if remembers else _Plugged)(kind, address, is_endless)


class _Plugged(Buffered[Event]):
    """The user's code gets copies, as a batch may have to be sent again."""

    def __init__(self, kind: type[sdk.Output], address: Address, is_endless: bool) -> None:
        super().__init__()
        self._session = Session(kind, address, is_endless)
        self._checks = kind.check is not sdk.Output.check

    def prepare(self, schema: Schema) -> None:
        self._session.run(lambda output: None)

    def write(self, events: Events) -> Refused:
        refused = self._session.run(partial(self._refusals_of_check, events)) if self._checks else {}
        self.written += (event for place, event in enumerate(events) if place not in refused)
        return refused

    def _refusals_of_check(self, events: Events, output: sdk.Output) -> Refused:
        refused = {}
        for place, event in enumerate(events):
            try:
                output.check(jsontext.copy_of(event))
            except Misfit as misfit:
                refused[place] = self._without_secrets(misfit)
        return refused

    def send(self, written: list[Event], batch: BatchId) -> Refused:
        return self._session.run(partial(self._send_through, written, batch)) if written else {}

    def _send_through(self, written: list[Event], batch: BatchId, output: sdk.Output) -> Refused:
        """Each half has a sender of its own, as an output may take a batch's id for the key of its events."""
        try:
            output.send(jsontext.copy_of(written), batch)
        except Misfit as misfit:
            if not (half := len(written) // 2):
                return {0: self._without_secrets(misfit)}
            first = self._send_through(written[:half], batch._replace(sender=f"{batch.sender}.1"), output)
            second = self._send_through(written[half:], batch._replace(sender=f"{batch.sender}.2"), output)
            return first | {half + place: why for place, why in second.items()}
        return {}

    def _without_secrets(self, misfit: Misfit) -> Misfit:
        address = self._session.address
        return Misfit(address.sentence(misfit).rstrip("."), f"{address} refuses the event")

    def close(self) -> None:
        self._session.close()


class _Remembering(_Plugged, RemembersBatches):
    _heeds_the_sender = False
    """Whether `last_batch` has been seen to tell one sender from another."""

    def last_batch(self, sender: str) -> int:
        return self._session.run(partial(self._checked_last_batch, sender))

    def _checked_last_batch(self, sender: str, output: sdk.Output) -> int:
        """Another sender's number would make the engine skip a batch, or take its own state for an old backup."""
        number = int(output.last_batch(sender) or 0)
        if number and not self._heeds_the_sender:
            if int(output.last_batch(f"{uuid.uuid4().hex}/events") or 0):
                raise Misfit(_IGNORES_THE_SENDER)
            self._heeds_the_sender = True
        return number

    def _send_through(self, written: list[Event], batch: BatchId, output: sdk.Output) -> Refused:
        """The batch is never parted. Once a part had its number, a kill would lose the rest."""
        try:
            output.send(jsontext.copy_of(written), batch)
        except Misfit as misfit:
            raise Misfit(f"{misfit}. An output with last_batch can refuse an event only in check") from None
        return {}
