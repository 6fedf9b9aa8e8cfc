"""Opening the example URLs of users' connectors. Nothing is read from them or sent to them."""

from collections.abc import Iterator
from contextlib import closing

from agent.connectors.plugged.session import Session
from agent.errors import AgentError, Misfit
from agent.plugins import Registry
from agent.plugins.blame import class_name, is_built_in
from agent.sdk import Connector
from agent.values.addresses import Address, with_variables, without_passwords


def check_connector_examples(registry: Registry) -> tuple[int, list[str]]:
    """How many examples ran, and what went wrong."""
    kinds = [kind for kind in registry.connectors if not is_built_in(kind)]
    count = sum(len(kind.examples) + len(kind.near_misses) for kind in kinds)
    return count, [
        f"{class_name(kind)}: {without_passwords(problem)}" for kind in kinds for problem in _problems(kind)
    ]


def _problems(kind: type[Connector]) -> Iterator[str]:
    for url in kind.examples:
        if error := _error_in_opening(kind, url):
            yield f"{url!r} cannot be opened: {error}"
    for url in kind.near_misses:
        error = _error_in_opening(kind, url)
        is_refused = error is not None and isinstance(error.__context__, Misfit | None)
        if not is_refused:
            yield f"{url!r} is a near miss, and open does not refuse it with Misfit"


def _error_in_opening(kind: type[Connector], url: str) -> AgentError | None:
    try:
        if (address := Address.of(with_variables(url))).scheme != kind.scheme:
            raise AgentError(f"It does not start with {kind.scheme}://.")
        with closing(Session(kind, address, is_endless=False)) as session:
            session.run(lambda connector: None)
    except AgentError as error:
        return error
    return None
