"""Bytes to records. Each format's module holds its detection and its reader."""

from agent.sources.detect import detect
from agent.sources.model import Source
from agent.sources.reader import Reader, Records
from agent.sources.stream import RecordStream, expand, read_all

__all__ = ["Reader", "RecordStream", "Records", "Source", "detect", "expand", "read_all"]
