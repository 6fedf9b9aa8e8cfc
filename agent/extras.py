"""The clients that are installed only by those who need them."""

from collections.abc import Iterator
from contextlib import contextmanager

from agent.errors import AgentError


class MissingExtra(AgentError):
    status = 501


@contextmanager
def needing(extra: str, subject: str) -> Iterator[None]:
    """Around the import of a module that uses an extra's client."""
    try:
        yield
    except ImportError:
        raise MissingExtra(
            f"{subject} needs a package that is not installed. In the agent's clone, run: pip install '.[{extra}]'"
        ) from None
