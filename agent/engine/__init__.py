"""The engine takes an input through a pipeline into outputs. It knows no process, socket or clock itself."""

from agent.engine.engine import Engine

__all__ = ["Engine"]
