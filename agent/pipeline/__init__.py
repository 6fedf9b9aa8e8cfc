"""Pipelines: the document, its steps, and the runner."""

from agent.pipeline.documents.document import Document, read_document
from agent.pipeline.documents.yamltext import to_yaml
from agent.pipeline.pipeline import Pipeline
from agent.pipeline.running.outcome import Outcome
from agent.pipeline.running.run import Run
from agent.pipeline.step import Environment

__all__ = ["Document", "Environment", "Outcome", "Pipeline", "Run", "read_document", "to_yaml"]
