"""Field paths, and the one model of types."""

from agent.schema.model import TEXT, FieldType, Parts, Schema
from agent.schema.paths import Field

__all__ = ["TEXT", "Field", "FieldType", "Parts", "Schema"]
