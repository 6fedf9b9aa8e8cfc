"""Finding and loading plug-ins."""

from agent.plugins.loader import load_registry
from agent.plugins.registry import Registry

__all__ = ["Registry", "load_registry"]
