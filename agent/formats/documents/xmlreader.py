"""Reading XML's records."""

import codecs
import re
from collections import Counter
from collections.abc import Container
from typing import Any, NamedTuple

from agent.errors import Misfit, SourceError
from agent.formats.documents.envelope import ELSEWHERE, are_alike
from agent.formats.documents.xmlwalker import Element, Path, Walker
from agent.formats.reader import Records, TextReader
from agent.formats.setaside import SetAsideBound
from agent.formats.text import Decoder, is_text_encoding, is_unicode
from agent.limits import Limits
from agent.values import jsontext
from agent.values.jsontext import Event

VALUE_ATTRIBUTES = ("value", "val", "v")

_DECLARATION = re.compile(r"""<\?xml [^>]{0,80}encoding=['"]([\w-]+)""")
_STRAYS_HELD = 100  # until the records are known, to compare them with
_RECORDS_HELD = 10_000  # until their parent ends, as some of its fields may follow them


class XmlKeys(NamedTuple):
    path: Path
    lists: list[str]
    envelope: list[str]
    named_by: dict[str, str]
    parents: list[str]
    only_one: list[str]
    most_set_aside: int | None


class _Stray(NamedTuple):
    """An element that stands beside the records, or has their name in another place."""

    element: Element
    value: Any

    @property
    def path(self) -> str:
        return "/".join(self.element.path)


class _Builder(Walker):
    def __init__(self, keys: XmlKeys, limits: Limits, shown: dict[str, Any]) -> None:
        super().__init__(limits)
        self._bound = SetAsideBound(keys.most_set_aside, shown)
        self._in_a_row: Counter[str] = Counter()  # strays since the last record
        self._too_many: set[str] = set()
        self.out = Records()
        self.path, self._keys = keys.path, keys
        self._parents = [
            keys.path[:length] for length in range(1, len(keys.path)) if keys.path[length - 1] in keys.parents
        ]
        self.records = 0
        self._ended: str | None = None  # an element that the sample had only one of
        self.like_records: set[str] = set()
        self.lists = set(keys.lists)
        """With those that have repeated inside a record."""
        self._strays: list[_Stray] = []
        self._seen: Counter[str] = Counter()
        self._fields: set[str] | None = None  # of the first record
        self._held: list[tuple[Event, int, list[Element]]] = []  # records, each with its line and parents
        self._of_parents: list[tuple[Element, _Stray]] = []
        self._given_out: set[Element] = set()  # open parents, some of whose records could wait no longer

    @property
    def has_new_lists(self) -> bool:
        return not self.lists.issubset(self._keys.lists)

    def closed(self, element: Element) -> None:
        path = element.path
        if path == self.path:
            self._take_record(element)
        elif path[: len(self.path)] == self.path or self._is_in_a_stray(path):
            self._add_to(self.open[-1], element, self._value(element))
            self.open[-1].all_text += element.all_text
        elif path not in self._parents:
            self._note_end(path)
            self._take_stray(element)
        else:
            self._end_parent(element)

    def _note_end(self, path: Path) -> None:
        if path == self.path[: len(path)] and path[-1] in self._keys.only_one and self.records:
            self._ended = path[-1]

    def _end_parent(self, parent: Element) -> None:
        if parent.attributes and not any(parent in parents for *_, parents in self._held[-1:]):
            self.out.put_aside(
                parent.line, f"{'/'.join(parent.path)}: {jsontext.as_text(parent.attributes)}", "envelope"
            )
        if parent.path == self._parents[0]:
            self.release()

    def _take_record(self, element: Element) -> None:
        event = self.event(element)
        self._fields, self.records = self._fields or set(event), self.records + 1
        self._in_a_row.clear()
        if self._ended:
            advice = "To keep the fields of each, move it from the source's only_one to its parents"
            self.out.fail(
                jsontext.as_text(event),
                Misfit.without_values(f"the record is in a second {self._ended}. {advice}"),
                line=element.line,
            )
            return
        self._forget_blanks()
        if not self._parents:
            self.out.add(jsontext.encode(event).decode(), event, element.line)
            return
        self._held.append((event, element.line, [each for each in self.open if each.path in self._parents]))
        if len(self._held) >= _RECORDS_HELD:
            self.release()

    def _take_stray(self, element: Element) -> None:
        stray = _Stray(element, self._value(element))
        if element.path[:-1] in self._parents and element.path != self.path[: len(element.path)]:
            self._of_parents.append((self.open[-1], stray))
            if self.open[-1] in self._given_out and stray.value is not None:
                late = "follows records that have come out without it. Move it above them"
                fault = Misfit.about(f"{stray.path} at line {element.line}", "an element", late)
                self.out.fail(jsontext.as_text(stray.value), fault, line=element.line)
        elif stray.value is not None:
            self._strays.append(stray)
            self._count(stray)
        self._seen[stray.path] += stray.value is not None
        self._forget_blanks()
        if len(self._strays) > _STRAYS_HELD + (self._bound.most or 0):
            self.settle()
        if len(self._of_parents) > _RECORDS_HELD:
            self.release()

    def _count(self, stray: _Stray) -> None:
        self._in_a_row[stray.path] += 1
        could_be_records = self._in_a_row[stray.path] > 1 or isinstance(stray.value, dict)
        if could_be_records and not self._bound.allows(self._in_a_row[stray.path]):
            self._too_many.add(stray.path)

    def release(self) -> None:
        """Give out the records that waited for their parents' fields. A parent with no records is set aside."""
        with_records = {id(parent): parent for *_, parents in self._held for parent in parents}
        self._hand_over(with_records)
        values = ((key, self._value(parent)) for key, parent in with_records.items())
        fields = {key: jsontext.encode(value) for key, value in values if value is not None}
        for event, line, parents in self._held:
            # Each event has a copy, as steps change events in place.
            for parent in (each for each in parents if id(each) in fields):
                name = parent.path[-1]
                event[f"../{name}" if name in event else name] = jsontext.decode(fields[id(parent)])
            self.out.add(jsontext.encode(event).decode(), event, line)
        self._given_out = {*self._given_out, *with_records.values()}.intersection(self.open)
        self._held, self._of_parents = [], []

    def _hand_over(self, with_records: Container[int]) -> None:
        for parent, stray in self._of_parents:
            if id(parent) in with_records and not self._is_misplaced(stray):
                self._add_to(parent, stray.element, stray.value)
            elif stray.value is not None:
                self._strays.append(stray)

    def _is_misplaced(self, stray: _Stray) -> bool:
        """Whether a parent's child is like the records, and the sample did not show it to be none."""
        if not (isinstance(stray.value, dict) and are_alike(stray.value, self._fields or set())):
            return False
        self.like_records.add(stray.path)
        return stray.path not in self._keys.envelope

    def settle(self) -> None:
        """Fail the strays that are probably records under another name, and set the others aside."""
        for stray in self._strays:
            has_fields, repeats = isinstance(stray.value, dict), self._seen[stray.path] > 1
            if has_fields or repeats:
                self.like_records.add(stray.path)
            if fault := self._why_not_aside(stray, repeats):
                given = stray.value if has_fields else {self.path[-1]: stray.value}
                self.out.fail(jsontext.as_text(given), fault, line=stray.element.line)
            else:
                self.out.put_aside(
                    stray.element.line, f"{stray.path}: {jsontext.as_text(stray.value)}", "envelope"
                )
        self._strays = []

    def _why_not_aside(self, stray: _Stray, repeats: bool) -> Misfit | None:
        element = f"the element {stray.path} at line {stray.element.line}"
        if stray.path not in self._keys.envelope and self._is_a_record(stray, repeats):
            return Misfit.about(element, "an element", f"is not at {'/'.join(self.path)}. {ELSEWHERE}")
        if stray.path in self._too_many:
            return self._bound.fault(f"the count of {element}", "the count of an element")
        return None

    def _is_a_record(self, stray: _Stray, repeats: bool) -> bool:
        if not isinstance(stray.value, dict):
            return repeats and self._fields in (None, {self.path[-1]})
        return repeats or self._fields is None or are_alike(stray.value, self._fields)

    def _is_in_a_stray(self, path: Path) -> bool:
        """An element with the records' name is taken whole, wherever it stands. So is any other at their depth."""
        name, depth = self.path[-1], len(self.path)
        if path == self.path[: len(path)]:
            return False
        if name in path[1:-1] or (len(path) > depth and path[-1] != name):
            return True
        holder = path[:-1]
        is_off_the_way = holder != self.path[: len(holder)] and path[-1] != name
        return is_off_the_way and any(holder[: len(parent)] == parent for parent in self._parents)

    def _add_to(self, holder: Element, element: Element, value: Any) -> None:
        """Under its own name, or the one that an attribute gives it."""
        name, named_by = element.path[-1], self._keys.named_by
        attribute = named_by and named_by.get(self._address(element.path))
        if attribute and isinstance(value, dict) and (given := element.attributes.get(attribute)):
            name, rest = given, {key: item for key, item in value.items() if key != attribute}
            is_plain = len(rest) == 1 and next(iter(rest)).lower() in ("text", *VALUE_ATTRIBUTES)
            value = next(iter(rest.values())) if is_plain else rest or None
        if name in holder.children and not attribute and element.path[: len(self.path)] == self.path:
            self.lists.add(self._address(element.path))
        holder.children.setdefault(name, []).append(value)

    def _address(self, path: Path) -> str:
        """As the source's keys name an element: from the record, or from the parent that it is in."""
        if path[: len(self.path)] == self.path:
            return "/".join(path[len(self.path) :])
        depth = max((len(parent) for parent in self._parents if path[: len(parent)] == parent), default=1)
        return "/".join(path[depth - 1 :])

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
            fields[name] = values if len(values) > 1 or self._is_a_list(element, name) else values[0]
        if text.strip():
            fields["#text" if "text" in fields else "text"] = "".join(element.all_text).strip()
        return fields

    def _is_a_list(self, element: Element, name: str) -> bool:
        return bool(self._keys.lists) and self._address((*element.path, name)) in self._keys.lists


class XmlReader(TextReader):
    def __init__(self, decoder: Decoder, keys: XmlKeys, limits: Limits, checks_encoding: bool) -> None:
        super().__init__(decoder, limits)
        self._checks_encoding = checks_encoding
        self._builder = _Builder(keys, limits, self.shown)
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
                f"The XML says that it is {declared_in(text)}, and not {self.decoder.encoding}. "
                "Set the source's encoding to that, or its check_encoding to false."
            )
        self._started = self._started or bool(text)
        self._builder.out, before = out, self._builder.records
        fault = self._builder.read(text, final)
        if fault or final:
            self._finish()
        if fault:
            # XML has no way to find the next record after a fault, so the rest goes back unread.
            self._broken = True
            name, done = self._builder.path[-1], self._builder.records - before
            pieces = text.split(f"</{name}>", done) if text.count(f"</{name}>") >= done else [text]
            out.fail(pieces[-1].strip() or text, fault)

    def _finish(self) -> None:
        builder = self._builder
        builder.release()
        builder.settle()
        self.shown["envelope"] = sorted(builder.like_records)
        if builder.has_new_lists:
            self.shown["lists"] = sorted(builder.lists)


def declared_in(start: str) -> str | None:
    declared = _DECLARATION.match(start)
    return declared[1].lower() if declared else None


def declares_another(start: str, encoding: str) -> bool:
    """Among legacy encodings, nothing else shows that one is wrong. Unicode shows by itself."""
    declared = declared_in(start)
    if not declared or not is_text_encoding(declared) or is_unicode(declared) or is_unicode(encoding):
        return False
    return codecs.lookup(declared).name not in (codecs.lookup(encoding).name, "ascii")
