"""Says what a feed is, and returns a pipeline proved on a sample of it.

Nothing heavy is imported until it is used, so that `agent --help` and `from faxe import Faxe` are quick.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from agent.errors import AgentError, DataWarning, FailedRecords, OpenQuestion

if TYPE_CHECKING:
    from agent.library.functions import enrich, read, scrutinize
    from agent.library.pipeline import Pipeline
    from agent.library.table import Table
    from agent.limits import Limits
    from agent.plugins import load_registry

__all__ = [
    "AgentError",
    "DataWarning",
    "FailedRecords",
    "Limits",
    "OpenQuestion",
    "Pipeline",
    "Table",
    "enrich",
    "load_registry",
    "read",
    "scrutinize",
]

_MODULES = {
    "enrich": "library.functions",
    "read": "library.functions",
    "scrutinize": "library.functions",
    "Pipeline": "library.pipeline",
    "Table": "library.table",
    "Limits": "limits",
    "load_registry": "plugins",
}

# Hidden from type checkers, which would otherwise take any misspelt name.
if not TYPE_CHECKING:

    def __getattr__(name: str) -> Any:
        if name not in _MODULES:
            raise AttributeError(f"module 'agent' has no attribute {name!r}")
        return getattr(import_module(f"agent.{_MODULES[name]}"), name)

    def __dir__() -> list[str]:
        return __all__
