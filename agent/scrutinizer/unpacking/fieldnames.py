"""Naming the fields of a layout that was inferred. A name says only what the data show; otherwise it is neutral."""

import re
from collections.abc import Collection, Hashable, Sequence
from dataclasses import dataclass, field

from agent.formats.logs.layout import Layout
from agent.formats.logs.parts import Part
from agent.formats.logs.walk import mostly
from agent.plugins import Registry
from agent.plugins.blame import FAULTS
from agent.scrutinizer.unpacking.forms import FORMS, VALUES_SEEN
from agent.sdk import Column, Recognizer
from agent.values.levels import are_levels
from agent.values.messages.names import free_name
from agent.values.names.words import spread

_BY_ANCHOR = {"time": "timestamp", "level": "level", "trace": "trace"}
_KEY = re.compile(r"(?<![\w.-])(?>[\w.-]*?(?=[A-Za-z]))([\w.-]++)(?:=\"?|:?\s?)$")
_FIGURE = re.compile(r"[-+]?[\d.,]+")
_NEUTRAL = ("number", "field", "context", "tag")
_ADDRESSES = ("ip", "port", "endpoint")


@dataclass
class Namer:
    """Names the fields of all the layouts of one column, so that a name means one thing in all of them."""

    registry: Registry
    taken: Collection[str]
    _shared: dict[Hashable, str] = field(default_factory=dict)
    """The names that layouts may share, such as `number`, by the traits that give another field the name too."""

    def free(self, wanted: str, own: Collection[str] = ()) -> str:
        return free_name(wanted, {*self.taken, *own, *self._shared.values()})

    @property
    def message(self) -> str:
        return self.free("detail" if "message" in self.taken else "message")

    def names(self, layout: Layout) -> dict[int, str]:
        """The name of each of the layout's fields, by its place."""
        wanted, names = self._wanted(layout), dict[int, str]()
        for place in sorted(wanted, key=lambda place: not layout.parts[place].anchor):
            own, traits = [self.message, *names.values()], _traits(layout.parts, wanted, place)
            shared = (name for name in map(self._shared.get, traits) if name and name not in own)
            names[place] = next(shared, None) or self.free(wanted[place], own)
            self._shared = dict.fromkeys(traits, names[place]) | self._shared
        return names

    def _wanted(self, layout: Layout) -> dict[int, str]:
        """A name for each field: by its anchor or its key, or else by its values and then by any form that it has."""
        fields = {
            at: part for at, part in enumerate(layout.parts) if part.is_field and at != layout.message_at
        }
        stated = {at: name for at in fields if (name := _stated_name(layout, at))}
        values = {at: list(filter(None, part.values)) for at, part in fields.items() if at not in stated}
        wanted = {at: stated.get(at) or self._by_values(spread(values[at], VALUES_SEEN)) for at in fields}
        _name_by_forms(layout, values, wanted)
        return wanted

    def _by_values(self, values: list[str]) -> str:
        if not values:
            return "field"
        column = Column("", list(dict.fromkeys(values)), is_a_part=True)
        for recognizer in reversed(self.registry.recognizers.values()):
            if not recognizer.in_logs and self._means(recognizer, values, column):
                return re.sub("[{}:]", "_", recognizer.short_name)
        return "number" if all(map(_FIGURE.fullmatch, values)) else "field"

    def _means(self, recognizer: Recognizer, values: list[str], column: Column) -> bool:
        self.registry.announce_plugin(recognizer)
        column.shares = {recognizer.short_name: 1.0}
        try:
            is_a_match = mostly(map(recognizer.test, values), recognizer.min_share)
            return is_a_match and bool(recognizer.judge(column))
        except FAULTS:
            return False  # it is reported when the field's column is matched


def _stated_name(layout: Layout, place: int) -> str | None:
    part = layout.parts[place]
    if name := _BY_ANCHOR.get(part.anchor or part.kind or ""):
        return name
    if key := _KEY.search(_around(layout.parts, place, {})[0]):
        return key[1]
    return "level" if not layout.has("level") and are_levels(part.values) else None


def _name_by_forms(layout: Layout, values: dict[int, list[str]], wanted: dict[int, str]) -> None:
    """Put better names into `wanted`. `values` has the values of each field that may get one."""
    for form in FORMS:
        for place in () if form.only_in_headers and layout.is_positional else values:
            if (
                re.fullmatch(form.was, wanted[place])
                and form.fits_values(values[place])
                and form.fits_between(*_around(layout.parts, place, wanted))
            ):
                wanted[place] = form.name


def _traits(parts: Sequence[Part], wanted: dict[int, str], place: int) -> list[Hashable]:
    """Layouts share a neutral name as long as they start alike; and an address's, also if they have as many."""
    name = wanted[place]
    start = tuple(wanted.get(at, part.text) for at, part in enumerate(parts[: place + 1]))
    if name not in _ADDRESSES:
        return [start] if name in _NEUTRAL else []
    alike = [at for at in wanted if wanted[at] == name]
    return [start, (name, alike.index(place), len(alike))]


def _around(parts: Sequence[Part], place: int, names: dict[int, str]) -> tuple[str, str]:
    """The parts before a field and those after it, written as a `Form` sees them."""
    shown = [
        f"{{{names.get(at, '')}}}" if part.is_field else "\t" if part.wide else part.text
        for at, part in enumerate(parts)
    ]
    before, after = (re.sub("%[()]", "", "".join(some)) for some in (shown[:place], shown[place + 1 :]))
    return before, after
