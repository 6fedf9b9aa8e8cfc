"""Installed as the top-level module `faxe`, which is where FAXE nodes import their base class from."""

from agent.sdk.faxe import Faxe

__all__ = ["Faxe"]
