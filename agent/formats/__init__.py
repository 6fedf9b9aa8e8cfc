"""Bytes to records. Each format says of itself how it is recognised and read, and one judge weighs them."""

from agent.formats.containers.compression import expand
from agent.formats.detection.detect import Detection, detect, source_in
from agent.formats.format import Format
from agent.formats.known import FORMATS, JSON_EVENTS
from agent.formats.reader import Reader, Records

__all__ = [
    "FORMATS",
    "JSON_EVENTS",
    "Detection",
    "Format",
    "Reader",
    "Records",
    "detect",
    "expand",
    "source_in",
]
