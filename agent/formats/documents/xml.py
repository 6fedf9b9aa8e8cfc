"""XML: finding the element that is a record."""

import re
from collections import Counter
from collections.abc import Iterator

from pydantic import Field as Option

from agent.errors import SourceError
from agent.formats.documents.nested import Nested
from agent.formats.documents.xmlreader import Element, Path, Walker, XmlReader
from agent.formats.format import CouldWin, Reading
from agent.formats.sample import Sample
from agent.limits import Limits

_OPENING = re.compile(r"\s*<(\?xml|!DOCTYPE|!--|[A-Za-z_][\w:.-]*(\s+[\w:.-]+=|\s*/?>\s*<))")
_DECLARATION = re.compile(rb"<\?xml [^>]{0,80}encoding=['\"]([\w-]+)")
# How many of a document's values a repeating element must hold, to be its records.
_SHARE_WITH_FIELDS, _SHARE_OF_TEXT_ALONE = 0.3, 0.9


class Xml(Nested):
    """The repeating element, with its attributes."""

    names = ("xml",)
    title = "XML"
    cuttable = False

    lists: list[str] | None = Option(
        default=None,
        title="Elements that are lists",
        description="XML elements that are always lists, as `a/b`.",
    )

    @classmethod
    def propose(cls, sample: Sample, could_win: CouldWin) -> Iterator[Reading]:
        if not (sample.insisted or _OPENING.match(sample.text)):
            return
        census = _Census(sample.limits)
        fault = census.read(sample.whole_text().lstrip().encode(errors="replace").decode(), True)
        if not census.counts:
            raise SourceError(f"No element can be read: {fault}. If it is not XML, give its format.")
        source = cls.around(sample, record_path=list(_record_path(census)))
        path = tuple(source.record_path or ())
        inside = (inner[len(path) :] for inner in census.repeating if inner[: len(path)] == path != inner)
        lists = sorted(map("/".join, inside))
        yield Reading(source.filled(lists=lists) if lists else source)

    @classmethod
    def declared_encoding(cls, data: bytes) -> str | None:
        declared = _DECLARATION.match(data)
        return declared[1].decode().lower() if declared else None

    def reader(self, limits: Limits) -> XmlReader:
        if not self.record_path:
            raise SourceError("A source of the format xml needs record_path, such as [stock, item].")
        return XmlReader(self.decoder(), self.record_path, self.lists or [], self.envelope, limits)


class _Census(Walker):
    """Counts elements by path, and notes those that repeat within one parent."""

    def __init__(self, limits: Limits) -> None:
        super().__init__(limits)
        self.counts: Counter[Path] = Counter()
        self.values: Counter[Path] = Counter()
        self.repeating: set[Path] = set()
        self.structured: set[Path] = set()

    def closed(self, element: Element) -> None:
        path = element.path
        self.counts[path] += 1
        for length in range(1, len(path) + 1):
            self.values[path[:length]] += len(element.attributes) + (not element.children)
        if element.children or element.attributes:
            self.structured.add(path)
        if self.open:
            if path[-1] in self.open[-1].children:
                self.repeating.add(path)
            self.open[-1].children[path[-1]] = []
            self.open[-1].texts = self.open[-1].all_text = []


def _record_path(census: _Census) -> Path:
    """The repeating element that holds the most values, and of equals the outermost."""
    total = max(census.values.values())
    repeating = [
        path
        for path in census.repeating
        if census.values[path]
        > total * (_SHARE_WITH_FIELDS if path in census.structured else _SHARE_OF_TEXT_ALONE)
    ]
    if repeating:
        return max(sorted(repeating), key=lambda path: (census.values[path], -len(path)))
    # One record: go down through elements that hold nothing but one other.
    whole = [path for path in census.structured if census.values[path] == total]
    return max(whole, key=len) if whole else min(census.counts, key=len)
