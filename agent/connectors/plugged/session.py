"""One instance of a user's connector, from its `open` to its `close`."""

from collections.abc import Callable
from contextlib import suppress
from typing import Generic, TypeVar

from agent.errors import AgentError, Misfit, PluginError, Unavailable
from agent.plugins.blame import FAULTS, blame, in_this_process
from agent.sdk import Connector
from agent.values.addresses import Address

Kind = TypeVar("Kind", bound=Connector)
Result = TypeVar("Result")


class Session(Generic[Kind]):
    """The connector opens when it is first used, and again after a fault."""

    def __init__(self, kind: type[Kind], address: Address, is_endless: bool) -> None:
        address.check_options(kind.options)
        self.kind, self.address, self._is_endless = kind, address, is_endless
        self._open: Kind | None = None

    def run(self, work: Callable[[Kind], Result]) -> Result:
        try:
            if self._open is None:
                self._open = self.kind()
                self._open.address = self.address
                in_this_process(self.kind.open, self._open)
            return in_this_process(work, self._open)
        except FAULTS as error:
            self.close()
            raise self._reported(error) from None

    def _reported(self, error: BaseException) -> AgentError:
        """An outage is waited for. So is a bug, unless the input ends: such a run can be repeated after a fix."""
        is_meant = isinstance(error, Misfit | Unavailable)
        sentence = self.address.sentence(error if is_meant else blame(error, self.kind.__module__))
        is_an_outage = isinstance(error, OSError | Unavailable)
        return Unavailable(sentence) if is_an_outage or self._is_endless else PluginError(sentence)

    def close(self) -> None:
        connector, self._open = self._open, None
        if connector is not None:
            with suppress(*FAULTS):  # nothing depends on it, and it may never have opened
                connector.close()
