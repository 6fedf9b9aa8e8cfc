"""The `parse` step for a log of unknown layout."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from itertools import chain, count

from agent.formats.logs.layout import Layout
from agent.formats.logs.walk import Part
from agent.plugins import Registry
from agent.plugins.blame import FAULTS
from agent.sdk import Column

_BY_ANCHOR = {"time": "timestamp", "level": "level"}
_VALUES_SEEN = 20


@dataclass(frozen=True)
class _Look:
    """A name for a field, with the regular expressions that its values and its neighbours must fit."""

    name: str
    every_value: str | None = None
    some_value: str | None = None
    before: str = ""
    after: str = ""
    most_values: int = _VALUES_SEEN

    def fits(self, before: str, values: list[str], after: str) -> bool:
        every, some = self.every_value, self.some_value
        if every and not (values and all(re.fullmatch(every, value) for value in values)):
            return False
        if some and not any(re.search(some, value) for value in values):
            return False
        placed = re.search(f"(?:{self.before})$", before) and re.match(self.after, after)
        return bool(placed) and len(values) <= self.most_values


_LOOKS = (  # the first that fits gives the name
    _Look("line_number", every_value=r"\d+", before=r"[_)]:"),
    _Look("pid", every_value=r"\d+", before=r"[\[(#]"),
    _Look("pid", every_value=r"\d+", most_values=14),
    _Look("number", every_value=r"\d+"),
    _Look("file", every_value=r".*\.(py|go|cc?|cpp|h|java|rs|js|rb|php|cs)(:\d+)?"),
    _Look("level_code", every_value="[VDIWEF]"),
    _Look("logger", every_value=r"\w+(\.\w+)+", before=r"\[", after=r"(?![\[(])"),
    _Look("thread", some_value="(?i)main|thread|pool|worker|exec", before=r"\["),
    _Look("context", before=r"\["),
    _Look("program", after=r"[\[(]"),
    _Look("logger", after=r"[\] ]*[:-]"),
    _Look("logger", some_value=r"\."),
    _Look("field"),
)


def patterns_for(
    layout: Layout, lines: list[str], registry: Registry, is_taken: Callable[[str], bool]
) -> list[str]:
    """The full pattern, then any simpler ones that some lines need."""
    names: dict[int, str] = {}

    def free(wanted: str) -> str:
        numbered = (f"{wanted}_{number}" for number in count(2))
        return next(
            name for name in chain([wanted], numbered) if name not in names.values() and not is_taken(name)
        )

    for place, part in sorted(enumerate(layout.parts), key=lambda pair: not pair[1].anchor):
        if part.is_field:
            names[place] = free(_BY_ANCHOR.get(part.anchor or "") or _name(layout.parts, place, registry))
    message = free("detail" if is_taken("message") else "message")
    patterns: list[str] = []
    for text, pattern in layout.patterns(names, message).items():
        unmatched = [line for line in lines if pattern.read(line) is None]
        if len(unmatched) < len(lines):
            patterns.append(text)
            lines = unmatched
    return patterns


def _name(parts: tuple[Part, ...], place: int, registry: Registry) -> str:
    """From the key before it, else from what recognizers make of it, else from its looks and its neighbours."""
    values = list(dict.fromkeys(filter(None, parts[place].values)))[:_VALUES_SEEN]
    before, after = (
        "".join(part.text or "_" for part in side).replace("%(", "")
        for side in (parts[:place], parts[place + 1 :])
    )
    if key := re.search(r"([A-Za-z]+)(?:=\"?|:? ?)$", before):
        return key[1]
    if after.startswith("@"):
        return "user"
    return _meaning(values, registry) or next(
        look.name for look in _LOOKS if look.fits(before, values, after)
    )


def _meaning(values: list[str], registry: Registry) -> str | None:
    column = Column("", values)
    for recognizer in reversed(registry.recognizers.values()) if values else ():
        registry.announce_plugin(recognizer)
        try:
            column.shares = {recognizer.short_name: 1.0}
            if all(map(recognizer.test, values)) and recognizer.judge(column):
                return re.sub("[{}:]", "_", recognizer.short_name)
        except FAULTS:
            continue  # it is reported when the field's column is matched
    return None
