"""Suites for pytest that hold an input or an output to its contract. The built-in ones pass them too."""

from agent.testing.inputs import InputContract
from agent.testing.outputs import OutputContract

__all__ = ["InputContract", "OutputContract"]
