"""A user's output."""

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
        refused = self._session.run(partial(self._checked, events)) if self._checks else {}
        self.written += (event for place, event in enumerate(events) if place not in refused)
        return refused

    def _checked(self, events: Events, output: sdk.Output) -> Refused:
        refused = {}
        for place, event in enumerate(events):
            try:
                output.check(jsontext.copy_of(event))
            except Misfit as misfit:
                refused[place] = self._without_secrets(misfit)
        return refused

    def send(self, written: list[Event], batch: BatchId) -> Refused:
        return self._session.run(partial(self._sent, written, batch)) if written else {}

    def _sent(self, written: list[Event], batch: BatchId, output: sdk.Output) -> Refused:
        """Each half has a sender of its own, as an output may take a batch's id for the key of its events."""
        try:
            output.send(jsontext.copy_of(written), batch)
        except Misfit as misfit:
            if not (half := len(written) // 2):
                return {0: self._without_secrets(misfit)}
            first = self._sent(written[:half], batch._replace(sender=f"{batch.sender}.1"), output)
            second = self._sent(written[half:], batch._replace(sender=f"{batch.sender}.2"), output)
            return first | {half + place: why for place, why in second.items()}
        return {}

    def _without_secrets(self, misfit: Misfit) -> Misfit:
        address = self._session.address
        return Misfit(address.sentence(misfit).rstrip("."), f"{address} refuses the event")

    def close(self) -> None:
        self._session.close()


class _Remembering(_Plugged, RemembersBatches):
    def last_batch(self, sender: str) -> int:
        return self._session.run(lambda output: int(output.last_batch(sender) or 0))

    def _sent(self, written: list[Event], batch: BatchId, output: sdk.Output) -> Refused:
        """The batch is never parted. Once a part had its number, a kill would lose the rest."""
        try:
            output.send(jsontext.copy_of(written), batch)
        except Misfit as misfit:
            raise Misfit(f"{misfit}. An output with last_batch can refuse an event only in check") from None
        return {}
