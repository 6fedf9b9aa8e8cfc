"""Bytes to records. Each format's module holds its detection and its reader."""

from agent.formats.detect import detect
from agent.formats.format import Source
from agent.formats.reader import Reader, Records
from agent.formats.stream import RecordStream, expand, read_all

__all__ = ["Reader", "RecordStream", "Records", "Source", "detect", "expand", "read_all"]
