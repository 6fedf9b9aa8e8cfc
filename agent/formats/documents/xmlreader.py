"""Reading XML. A document that declares entities is refused, so none is ever expanded or fetched."""

from collections import Counter
from dataclasses import dataclass, field
from typing import Any, NamedTuple
from xml.etree.ElementTree import ParseError

from defusedxml import DefusedXmlException
from defusedxml.ElementTree import DefusedXMLParser

from agent.errors import SourceError
from agent.formats.documents.envelope import ELSEWHERE, are_alike
from agent.formats.reader import Records, TextReader
from agent.formats.text import Decoder
from agent.limits import Limits
from agent.values import jsontext

Path = tuple[str, ...]

_STRAYS_HELD = 100  # until the records are known, to compare them with


@dataclass
class Element:
    path: Path
    line: int
    attributes: dict[str, str]
    texts: list[str] = field(default_factory=list)
    children: dict[str, list[Any]] = field(default_factory=dict)
    all_text: list[str] = field(default_factory=list)


class Walker:
    """Follows the parser through the elements, with their names as the document writes them."""

    def __init__(self, limits: Limits) -> None:
        self.limits = limits
        self.open: list[Element] = []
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
        self.open.append(Element(path, self._parser.parser.CurrentLineNumber, named))

    def data(self, text: str) -> None:
        self.open[-1].texts.append(text)
        self.open[-1].all_text.append(text)

    def end(self, tag: str) -> None:
        self.closed(self.open.pop())

    def closed(self, element: Element) -> None:
        raise NotImplementedError

    def _name(self, tag: str) -> str:
        uri, _, local = tag.lstrip("{").rpartition("}")
        return f"{self._prefixes[uri]}:{local}" if self._prefixes.get(uri) else local


class _Stray(NamedTuple):
    """An element that stands beside the records, or has their name in another place."""

    path: str
    line: int
    value: Any


class _Builder(Walker):
    def __init__(self, path: list[str], lists: list[str], envelope: list[str], limits: Limits) -> None:
        super().__init__(limits)
        self.out = Records()
        self.path = tuple(path)
        self._lists = {(*self.path, *name.split("/")) for name in lists}
        self._envelope = envelope
        self.like_records: set[str] = set()
        self._strays: list[_Stray] = []
        self._seen: Counter[str] = Counter()
        self._fields: set[str] | None = None  # of the first record

    def closed(self, element: Element) -> None:
        path = element.path
        if path == self.path:
            event = self.event(element)
            self.out.add(jsontext.encode(event).decode(), event)
            self._fields = self._fields or set(event)
            self._forget_blanks()
        elif path[: len(self.path)] == self.path or self._is_in_a_stray(path):
            self.open[-1].children.setdefault(path[-1], []).append(self._value(element))
            self.open[-1].all_text += element.all_text
        elif (value := self._value(element)) is not None:
            self._strays.append(_Stray("/".join(path), element.line, value))
            self._seen[self._strays[-1].path] += 1
            self._forget_blanks()
            if len(self._strays) > _STRAYS_HELD:
                self.settle()

    def settle(self) -> None:
        """Fail the strays that are probably records under another name, and set the others aside."""
        for stray in self._strays:
            has_fields, repeats = isinstance(stray.value, dict), self._seen[stray.path] > 1
            if has_fields or repeats:
                self.like_records.add(stray.path)
            if stray.path not in self._envelope and self._is_a_record(stray, repeats):
                where = f"the element {stray.path} at line {stray.line} is not at {'/'.join(self.path)}"
                event = stray.value if has_fields else {self.path[-1]: stray.value}
                self.out.fail(jsontext.as_text(event), f"{where}. {ELSEWHERE}")
            else:
                self.out.put_aside(stray.line, f"{stray.path}: {jsontext.as_text(stray.value)}", "envelope")
        self._strays = []

    def _is_a_record(self, stray: _Stray, repeats: bool) -> bool:
        if not isinstance(stray.value, dict):
            return repeats and self._fields in (None, {self.path[-1]})
        return repeats or self._fields is None or are_alike(stray.value, self._fields)

    def _is_in_a_stray(self, path: Path) -> bool:
        """An element with the records' name is taken whole, wherever it stands. So is any other at their depth."""
        name, depth = self.path[-1], len(self.path)
        return name in path[1:-1] or (len(path) > depth and path[-1] != name)

    def _forget_blanks(self) -> None:
        if self.open and not "".join(self.open[-1].texts).strip():
            self.open[-1].texts, self.open[-1].all_text = [], []

    def event(self, element: Element) -> jsontext.Event:
        value = self._value(element)
        return value if isinstance(value, dict) else {element.path[-1]: value}

    def _value(self, element: Element) -> Any:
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


class XmlReader(TextReader):
    def __init__(
        self, decoder: Decoder, path: list[str], lists: list[str], envelope: list[str], limits: Limits
    ) -> None:
        super().__init__(decoder, limits)
        self._builder = _Builder(path, lists, envelope, limits)
        self._started = self._broken = False

    def read(self, text: str, out: Records, final: bool) -> None:
        if self._broken:
            if text:
                out.fail(text, "this follows the fault in the XML, and cannot be read")
            return
        if fault := self.decoder.fault(text):
            raise SourceError(f"The XML cannot be read: {fault}.")
        text = text if self._started else text.lstrip()
        self._started = self._started or bool(text)
        self._builder.out = out
        fault = self._builder.read(text, final)
        done = len(out.events)
        if fault or final:
            self._builder.settle()
            self.shown["envelope"] = sorted(self._builder.like_records)
        if fault:
            # XML has no way to find the next record after a fault, so the rest goes back unread.
            self._broken = True
            name = self._builder.path[-1]
            pieces = text.split(f"</{name}>", done) if text.count(f"</{name}>") >= done else [text]
            out.fail(pieces[-1].strip() or text, fault)
