"""Following XML through its elements. A document that declares entities is refused, and nothing is ever fetched."""

import re
from functools import cache
from html.entities import name2codepoint
from typing import Any
from xml.parsers import expat

from agent.errors import Misfit, SourceError
from agent.limits import Limits

ElementPath = tuple[str, ...]

_SLICE = 1 << 13  # bytes; each further root takes a new parser, which is fed the rest of the slice again
_BETWEEN = "\x1f"
_NIL = "http://www.w3.org/2001/XMLSchema-instance\x1fnil"
_PAST_THE_ROOT = expat.errors.codes[expat.errors.XML_ERROR_JUNK_AFTER_DOC_ELEMENT]
_START_TAG = re.compile(rb"""<(?>(?:[^>"']++|"[^"]*+"|'[^']*+')*)""")
_ENTITY = re.compile(rb"&([^#;][^;]*+);")
_PREDEFINED = ("amp", "lt", "gt", "quot", "apos")


class Element:
    __slots__ = ("all_text", "attributes", "children", "line", "path", "texts")

    def __init__(self, path: ElementPath, line: int, attributes: dict[str, str]) -> None:
        self.path, self.line, self.attributes = path, line, attributes
        self.texts: list[str] = []
        self.children: dict[str, list[Any]] = {}
        self.all_text: list[str] = []


class _UnknownEntityError(Exception):
    pass


class XmlWalker:
    """Follows one root after another. A namespace keeps the prefix that it was first written with."""

    def __init__(self, limits: Limits) -> None:
        self.limits = limits
        self.open: list[Element] = []
        self._element_prefixes: dict[str, str] = {}
        self._attribute_prefixes: dict[str, str] = {}
        self._lines_before = self._fed = 0
        self._since_root, self._has_a_dtd = b"", False
        self._parser = self._new_parser()

    def closed(self, element: Element) -> None:
        """Take an element whose end tag has come."""
        raise NotImplementedError

    def read(self, text: str, final: bool) -> Misfit | None:
        """Parse a piece of text, and return what is wrong with the document, if anything is."""
        data = text.encode()
        try:
            for start in range(0, len(data) or 1, _SLICE):
                self._feed(data[start : start + _SLICE], final and start + _SLICE >= len(data))
        except expat.ExpatError as error:
            where = f"line {self._lines_before + error.lineno}, column {error.offset}"
            fault = "the XML is malformed or cut short"
            return Misfit(f"{fault}: {expat.ErrorString(error.code)}: {where}", fault)
        except _UnknownEntityError:
            fault = "the XML has an entity that only its DTD knows, which is not fetched"
            return Misfit(f"{fault}: line {self._line}", fault)
        return None

    @property
    def _line(self) -> int:
        return self._lines_before + self._parser.CurrentLineNumber

    def _feed(self, data: bytes, final: bool) -> None:
        while True:
            self._fed += len(data)
            self._since_root = data if self.open else self._since_root + data
            try:
                self._parser.Parse(data, final)
                return
            except expat.ExpatError as error:
                if error.code != _PAST_THE_ROOT:
                    raise
                data = self._since_root[self._parser.ErrorByteIndex - self._fed :]
                self._lines_before += error.lineno - 1
                self._fed, self._since_root, self._has_a_dtd = 0, b"", False
                self._parser = self._new_parser()

    def _new_parser(self) -> "expat.XMLParserType":
        parser = expat.ParserCreate("utf-8", _BETWEEN)
        parser.namespace_prefixes = parser.buffer_text = True
        parser.StartElementHandler, parser.EndElementHandler = self._start, self._end
        parser.CharacterDataHandler, parser.EntityDeclHandler = self._data, _refuse_entities
        parser.ExternalEntityRefHandler, parser.SkippedEntityHandler = self._stand_in_for_dtd, _unknown_entity
        parser.SetParamEntityParsing(expat.XML_PARAM_ENTITY_PARSING_ALWAYS)
        return parser

    def _stand_in_for_dtd(self, context: str | None, *_: str | None) -> int:
        """Nearly all that external DTDs declare are the standard names of characters."""
        self._has_a_dtd, inner = True, self._parser.ExternalEntityParserCreate(context)
        inner.EntityDeclHandler = None
        return inner.Parse(_standard_entities(), True)

    def _start(self, tag: str, attributes: dict[str, str]) -> None:
        opened = self.open
        if len(opened) >= self.limits.max_depth:
            self.limits.check("max_depth", len(opened) + 1, "The nesting of the XML")
        name = _name(tag, self._element_prefixes) if _BETWEEN in tag else tag
        path = (*opened[-1].path, name) if opened else (name,)
        line = self._lines_before + self._parser.CurrentLineNumber
        opened.append(Element(path, line, attributes and self._named(attributes)))

    def _named(self, attributes: dict[str, str]) -> dict[str, str]:
        if self._has_a_dtd:
            self._check_entities()
        if _BETWEEN not in "".join(attributes):
            return attributes
        attributes = {key: value for key, value in attributes.items() if not key.startswith(_NIL)}
        named = {_name(key, self._attribute_prefixes): value for key, value in attributes.items()}
        if len(named) < len(attributes):  # one prefix has stood for two namespaces
            return {_name(key, {}): value for key, value in attributes.items()}
        return named

    def _check_entities(self) -> None:
        """In an attribute, expat silently drops an entity that it does not know."""
        tag = _START_TAG.match(self._parser.GetInputContext() or b"")
        for name in _ENTITY.findall(tag[0]) if tag else ():
            if (text := name.decode()) not in name2codepoint and text not in _PREDEFINED:
                raise _UnknownEntityError

    def _data(self, text: str) -> None:
        element = self.open[-1]
        element.texts.append(text)
        element.all_text.append(text)

    def _end(self, tag: str) -> None:
        self.closed(self.open.pop())


def _name(written: str, prefixes: dict[str, str]) -> str:
    if _BETWEEN not in written:
        return written
    uri, local, *prefix = written.split(_BETWEEN)
    first = prefixes.setdefault(uri, "".join(prefix))
    return f"{first}:{local}" if first else local


@cache
def _standard_entities() -> bytes:
    return "".join(
        f'<!ENTITY {name} "&#{code};">' for name, code in name2codepoint.items() if name not in _PREDEFINED
    ).encode()


def _refuse_entities(*_: object) -> None:
    raise SourceError("The XML declares entities, which are never expanded. Remove its DOCTYPE.")


def _unknown_entity(*_: object) -> None:
    raise _UnknownEntityError
