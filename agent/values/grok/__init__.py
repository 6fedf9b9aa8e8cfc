"""Grok: regular expressions with named building blocks, as Logstash and Vector read them."""

from agent.values.grok.compiler import Grok, read_definitions

__all__ = ["Grok", "read_definitions"]
