"""Optional dependencies, which are installed as extras."""

from collections.abc import Iterator
from contextlib import contextmanager

from agent.errors import AgentError


class MissingExtra(AgentError):
    status = 501


@contextmanager
def needing(extra: str, subject: str) -> Iterator[None]:
    """Turn a failed import into an error that says which extra to install."""
    try:
        yield
    except ImportError:
        raise MissingExtra(
            f"{subject} needs a package that is not installed. In the agent's clone, run: pip install '.[{extra}]'"
        ) from None
