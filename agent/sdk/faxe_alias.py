"""Installed as the top-level module `faxe`, which is where FAXE nodes import their base class from."""

from agent.sdk.faxe import Faxe
from agent.sdk.points import Batch, Point

__all__ = ["Batch", "Faxe", "Point"]
