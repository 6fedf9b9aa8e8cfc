"""Takes an input through a pipeline into its outputs. It knows no process, socket or clock but through contracts."""

from agent.engine.engine import Engine

__all__ = ["Engine"]
