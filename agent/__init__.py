"""Says what a feed is, and returns a pipeline proved on a sample of it.

Nothing heavy is imported until it is used, so that `agent --help` and `from faxe import Faxe` are quick.
"""

from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from agent.library import enrich, load_registry, scrutinize

__all__ = ["enrich", "load_registry", "scrutinize"]


def __getattr__(name: str) -> Any:
    if name not in __all__:
        raise AttributeError(f"module 'agent' has no attribute {name!r}")
    from agent import library

    return getattr(library, name)
