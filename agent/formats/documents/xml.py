"""XML. A document that declares entities is refused, so none is ever expanded or fetched."""

from collections import Counter
from dataclasses import dataclass, field
from typing import Any
from xml.etree.ElementTree import ParseError

from defusedxml import DefusedXmlException
from defusedxml.ElementTree import DefusedXMLParser

from agent.errors import SourceError
from agent.formats.format import Source
from agent.formats.reader import Reader, Records
from agent.formats.text import Decoder
from agent.limits import Limits
from agent.values import jsontext

Path = tuple[str, ...]


@dataclass
class _Element:
    path: Path
    line: int
    attributes: dict[str, str]
    texts: list[str] = field(default_factory=list)
    children: dict[str, list[Any]] = field(default_factory=dict)
    all_text: list[str] = field(default_factory=list)


class _Walker:
    """Follows the parser through the elements, with their names as the document writes them."""

    def __init__(self, limits: Limits) -> None:
        self.limits = limits
        self.open: list[_Element] = []
        self._prefixes = {"http://www.w3.org/XML/1998/namespace": "xml"}
        self._parser: Any = DefusedXMLParser(target=self, encoding="utf-8")

    def read(self, text: str, final: bool) -> str | None:
        """What is wrong with the document, if anything is."""
        try:
            self._parser.feed(text.encode())
            if final:
                self._parser.close()
        except DefusedXmlException:
            raise SourceError(
                "The XML declares entities, which are never expanded. Remove its DOCTYPE."
            ) from None
        except ParseError as error:
            return f"the XML is malformed or cut short: {error}"
        return None

    def start_ns(self, prefix: str, uri: str) -> None:
        self._prefixes[uri] = prefix

    def start(self, tag: str, attributes: dict[str, str]) -> None:
        self.limits.check("max_depth", len(self.open) + 1, "The nesting of the XML")
        path = (*(self.open[-1].path if self.open else ()), self._name(tag))
        named = {self._name(key): value for key, value in attributes.items()}
        self.open.append(_Element(path, self._parser.parser.CurrentLineNumber, named))

    def data(self, text: str) -> None:
        self.open[-1].texts.append(text)
        self.open[-1].all_text.append(text)

    def end(self, tag: str) -> None:
        self.closed(self.open.pop())

    def closed(self, element: _Element) -> None:
        raise NotImplementedError

    def _name(self, tag: str) -> str:
        uri, _, local = tag.lstrip("{").rpartition("}")
        return f"{self._prefixes[uri]}:{local}" if self._prefixes.get(uri) else local


class _Census(_Walker):
    """Counts elements by path, and notes those that repeat within one parent."""

    def __init__(self, limits: Limits) -> None:
        super().__init__(limits)
        self.counts: Counter[Path] = Counter()
        self.values: Counter[Path] = Counter()
        self.repeating: set[Path] = set()
        self.structured: set[Path] = set()

    def closed(self, element: _Element) -> None:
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


class _Builder(_Walker):
    def __init__(self, source: Source, limits: Limits) -> None:
        super().__init__(limits)
        self.out = Records()
        self.path = tuple(source.record_path or ())
        self._lists = {(*self.path, *name.split("/")) for name in source.lists or ()}

    def closed(self, element: _Element) -> None:
        if element.path == self.path:
            event = self.event(element)
            self.out.add(jsontext.encode(event).decode(), event)
            if self.open and not "".join(self.open[-1].texts).strip():
                self.open[-1].texts, self.open[-1].all_text = [], []
        elif element.path[: len(self.path)] == self.path:
            self.open[-1].children.setdefault(element.path[-1], []).append(self._value(element))
            self.open[-1].all_text += element.all_text
        elif (value := self._value(element)) is not None:
            self.out.put_aside(
                element.line, f"{'/'.join(element.path)}: {jsontext.as_text(value)}", "envelope"
            )

    def event(self, element: _Element) -> jsontext.Event:
        value = self._value(element)
        return value if isinstance(value, dict) else {element.path[-1]: value}

    def _value(self, element: _Element) -> Any:
        text = "".join(element.texts)
        if not element.children and not element.attributes:
            return text.strip() or None
        taken = {*element.children, "text"} if text.strip() else element.children
        fields: dict[str, Any] = {
            f"@{key}" if key in taken else key: value for key, value in element.attributes.items()
        }
        for name, values in element.children.items():
            fields[name] = values if len(values) > 1 or (*element.path, name) in self._lists else values[0]
        if text.strip():
            fields["#text" if "text" in fields else "text"] = "".join(element.all_text).strip()
        return fields


class XmlReader(Reader):
    def __init__(self, source: Source, limits: Limits) -> None:
        super().__init__(source, limits)
        if not source.record_path:
            raise SourceError("A source of the format xml needs record_path, such as [stock, item].")
        self._builder = _Builder(source, limits)
        self._started = self._broken = False
        self._decoder = Decoder(source.encoding)

    def feed(self, text: str, out: Records, final: bool) -> None:
        if self._broken:
            if text:
                out.fail(text, "this follows the fault in the XML, and cannot be read")
            return
        if fault := self._decoder.fault(text):
            raise SourceError(f"The XML cannot be read: {fault}.")
        text = text if self._started else text.lstrip()
        self._started = self._started or bool(text)
        self._builder.out = out
        if fault := self._builder.read(text, final):
            # XML has no way to find the next record after a fault, so the rest goes back unread.
            self._broken = True
            name = self._builder.path[-1]
            done = len(out.inputs)
            pieces = text.split(f"</{name}>", done) if text.count(f"</{name}>") >= done else [text]
            out.fail(pieces[-1].strip() or text, fault)


def detect_xml(text: str, source: Source, limits: Limits) -> Source:
    census = _Census(limits)
    fault = census.read(text.lstrip().encode(errors="replace").decode(), True)
    if not census.counts:
        raise SourceError(f"No element can be read: {fault}. If it is not XML, give its format.")
    source = source.filled(format="xml", record_path=list(_record_path(census)))
    path = tuple(source.record_path or ())
    lists = sorted(
        "/".join(inner[len(path) :]) for inner in census.repeating if inner[: len(path)] == path != inner
    )
    return source.filled(lists=lists) if lists else source


def _record_path(census: _Census) -> Path:
    """The repeating element that holds the most values, and of equals the outermost."""
    total = max(census.values.values())
    repeating = [
        path
        for path in census.repeating
        if census.values[path] > total * (0.3 if path in census.structured else 0.9)
    ]
    if repeating:
        return max(sorted(repeating), key=lambda path: (census.values[path], -len(path)))
    # One record: go down through elements that hold nothing but one other.
    whole = [path for path in census.structured if census.values[path] == total]
    return max(whole, key=len) if whole else min(census.counts, key=len)
