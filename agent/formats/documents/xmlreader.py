"""Reading XML's records."""

import codecs
import re
from typing import TYPE_CHECKING, Any

from agent.errors import Misfit, SourceError
from agent.formats.documents.xmlstrays import Stray, Strays
from agent.formats.documents.xmlvalues import ElementValues
from agent.formats.documents.xmlwalker import Element, ElementPath, XmlWalker
from agent.formats.reader import Records, TextReader
from agent.formats.text import is_text_encoding, is_unicode
from agent.limits import Limits
from agent.values import jsontext
from agent.values.jsontext import Event

if TYPE_CHECKING:
    from agent.formats.documents.xml import Xml

_DECLARATION = re.compile(r"""<\?xml [^>]{0,80}encoding=['"]([\w-]+)""")
_RECORDS_HELD = 10_000  # until their parent ends, as some of its fields may follow them


class _Builder(XmlWalker):
    """Sorts each element that ends into a record, a part of one, a parent of records, or a stray."""

    def __init__(self, source: "Xml", limits: Limits, shown: dict[str, Any]) -> None:
        super().__init__(limits)
        self.out, self.records = Records(), 0
        self.path = path = tuple(source.record_path or ())
        self._only_one, self._shown = source.only_one, shown
        self._parents = [
            path[:length] for length in range(1, len(path)) if path[length - 1] in source.parents
        ]
        self._values, self._strays = ElementValues(source, path, self._parents), Strays(source, shown)
        self._ended: str | None = None  # an element that the sample had only one of
        self._held: list[tuple[Event, int, list[Element]]] = []  # records, each with its line and parents
        self._of_parents: list[tuple[Element, Stray]] = []
        self._given_out: set[Element] = set()  # open parents, some of whose records could wait no longer

    def closed(self, element: Element) -> None:
        path = element.path
        if path == self.path:
            self._take_record(element)
        elif path[: len(self.path)] == self.path or self._is_in_a_stray(path):
            self._values.add_child(self.open[-1], element, self._values.of(element))
            self.open[-1].all_text += element.all_text
        elif path in self._parents:
            self._end_parent(element)
        else:
            if path == self.path[: len(path)] and path[-1] in self._only_one and self.records:
                self._ended = path[-1]
            self._take_stray(element)

    def finish(self) -> None:
        self._release_records()
        self._strays.release(self.out)
        self._shown["envelope"] = sorted(self._strays.like_records)
        if self._values.repeated - self._values.lists:
            self._shown["lists"] = sorted(self._values.repeated | self._values.lists)

    def _end_parent(self, parent: Element) -> None:
        if parent.attributes and not any(parent in parents for *_, parents in self._held[-1:]):
            text = f"{'/'.join(parent.path)}: {jsontext.as_text(parent.attributes)}"
            self.out.put_aside(parent.line, text, "envelope")
        if parent.path == self._parents[0]:
            self._release_records()

    def _take_record(self, element: Element) -> None:
        value = self._values.of(element)
        event = value if isinstance(value, dict) else {element.path[-1]: value}
        self.records += 1
        self._strays.note_record(event)
        if self._ended:
            advice = "To keep the fields of each, move it from the source's only_one to its parents"
            fault = Misfit.without_values(f"the record is in a second {self._ended}. {advice}")
            self.out.fail(jsontext.as_text(event), fault, line=element.line)
            return
        self._forget_blanks()
        if not self._parents:
            self.out.add(jsontext.encode(event).decode(), event, element.line)
            return
        self._held.append((event, element.line, [each for each in self.open if each.path in self._parents]))
        if len(self._held) >= _RECORDS_HELD:
            self._release_records()

    def _take_stray(self, element: Element) -> None:
        stray = Stray(element, self._values.of(element))
        if element.path[:-1] in self._parents and element.path != self.path[: len(element.path)]:
            self._of_parents.append((self.open[-1], stray))
            if self.open[-1] in self._given_out and stray.value is not None:
                late = "follows records that have come out without it. Move it above them"
                fault = Misfit.about(f"{stray.path} at line {element.line}", "an element", late)
                self.out.fail(jsontext.as_text(stray.value), fault, line=element.line)
        elif stray.value is not None:
            self._strays.add(stray)
        self._strays.seen[stray.path] += stray.value is not None
        self._forget_blanks()
        if self._strays.is_full:
            self._strays.release(self.out)
        if len(self._of_parents) > _RECORDS_HELD:
            self._release_records()

    def _release_records(self) -> None:
        """Give out the records that waited for their parents' fields. A parent with no records is set aside."""
        with_records = {parent for *_, parents in self._held for parent in parents}
        self._fill_parents(with_records)
        values = ((parent, self._values.of(parent)) for parent in with_records)
        fields = {parent: jsontext.encode(value) for parent, value in values if value is not None}
        for event, line, parents in self._held:
            # Each event has a copy, as steps change events in place.
            for parent in filter(fields.__contains__, parents):
                name = parent.path[-1]
                event[f"../{name}" if name in event else name] = jsontext.decode(fields[parent])
            self.out.add(jsontext.encode(event).decode(), event, line)
        self._given_out = (self._given_out | with_records).intersection(self.open)
        self._held, self._of_parents = [], []

    def _fill_parents(self, with_records: set[Element]) -> None:
        for parent, stray in self._of_parents:
            if parent in with_records and not self._strays.is_misplaced_record(stray):
                self._values.add_child(parent, stray.element, stray.value)
            elif stray.value is not None:
                self._strays.held.append(stray)

    def _is_in_a_stray(self, path: ElementPath) -> bool:
        """An element with the records' name is taken whole, wherever it stands. So is any other at their depth."""
        name, depth = self.path[-1], len(self.path)
        if path == self.path[: len(path)]:
            return False
        if name in path[1:-1] or (len(path) > depth and path[-1] != name):
            return True
        holder = path[:-1]
        is_off_the_way = holder != self.path[: len(holder)] and path[-1] != name
        return is_off_the_way and any(holder[: len(parent)] == parent for parent in self._parents)

    def _forget_blanks(self) -> None:
        """The blanks between records would otherwise pile up in the element around them."""
        if self.open and not "".join(self.open[-1].texts).strip():
            self.open[-1].texts, self.open[-1].all_text = [], []


class XmlReader(TextReader):
    def __init__(self, source: "Xml", limits: Limits) -> None:
        super().__init__(source.decoder(), limits)
        self._checks_encoding = source.check_encoding
        self._builder = _Builder(source, limits, self.shown)
        self._started = self._broken = False

    def read(self, text: str, out: Records, final: bool) -> None:
        if self._broken:
            if text:
                out.fail(text, Misfit.without_values("this follows the fault in the XML, and cannot be read"))
            return
        if fault := self.decoder.fault(text):
            raise SourceError(f"The XML cannot be read: {fault}.")
        text = text if self._started else text.lstrip()
        if self._checks_encoding and not self._started and declares_another(text, self.decoder.encoding):
            raise SourceError(
                f"The XML says that it is {_declared_in(text)}, and not {self.decoder.encoding}. "
                "Set the source's encoding to that, or its check_encoding to false."
            )
        self._started = self._started or bool(text)
        self._builder.out, before = out, self._builder.records
        fault = self._builder.read(text, final)
        if fault or final:
            self._builder.finish()
        if fault:
            # XML has no way to find the next record after a fault, so the rest goes back unread.
            self._broken = True
            name, done = self._builder.path[-1], self._builder.records - before
            pieces = text.split(f"</{name}>", done) if text.count(f"</{name}>") >= done else [text]
            out.fail(pieces[-1].strip() or text, fault)


def _declared_in(start: str) -> str | None:
    declared = _DECLARATION.match(start)
    return declared[1].lower() if declared else None


def declares_another(start: str, encoding: str) -> bool:
    """Whether the XML declares another legacy encoding. Nothing else would show that; Unicode shows by itself."""
    declared = _declared_in(start)
    if not declared or not is_text_encoding(declared) or is_unicode(declared) or is_unicode(encoding):
        return False
    return codecs.lookup(declared).name not in (codecs.lookup(encoding).name, "ascii")
