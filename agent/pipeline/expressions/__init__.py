"""Expressions: a subset of Python's, built into closures. Nothing here reaches `eval`."""

from agent.pipeline.expressions.expression import Expression, Written, evaluated, parsed

__all__ = ["Expression", "Written", "evaluated", "parsed"]
