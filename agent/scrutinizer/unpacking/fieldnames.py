"""Naming the fields of a layout that was inferred. A name says only what the data show; otherwise it is neutral."""

import re
from collections.abc import Container, Sequence
from dataclasses import dataclass, field

from agent.formats.logs.layout import Layout
from agent.formats.logs.walk import Part
from agent.plugins import Registry
from agent.plugins.blame import FAULTS
from agent.sdk import Column
from agent.values.levels import are_levels
from agent.values.messages.names import free_name
from agent.values.messages.tokens import SHAPES

_BY_ANCHOR = {"time": "timestamp", "level": "level"}
_VALUES_SEEN = 20
_KEY = re.compile(r"(?<![\w.-])(?>[\w.-]*?(?=[A-Za-z]))([\w.-]++)(?:=\"?|:? ?)$")
_NEUTRAL = ("number", "field")


@dataclass(frozen=True)
class _Look:
    """A name for a field, with the regular expressions that its values and its neighbours must fit.

    In `before`, an earlier field stands as its name in braces. In `after`, any field stands as `_`.
    """

    name: str
    every_value: str = ".*"
    some_value: str = ""
    before: str = ""
    after: str = ""
    only_in_headers: bool = False

    def fits(self, before: str, values: list[str], after: str) -> bool:
        return bool(
            all(re.fullmatch(self.every_value, value) for value in values)
            and any(re.search(self.some_value, value) for value in values)
            and re.search(f"(?:{self.before})$", before)
            and re.match(self.after, after)
        )


_LOOKS = (  # the first that fits gives the name
    _Look("port", r"\d{1,5}", before=r"\{(?:ipv[46]|client)\w*\}\]?:"),
    _Look("line_number", r"\d+", before=r"\{file\w*\}(?:\(\{\w+\}\))?:"),
    _Look("pid", r"\d+", before=r"\{program\w*\}[\[(]", after=r"[\])](?:%\))?:"),
    _Look("status", r"[1-5]\d\d", before=r'\{http_request\w*\}" '),
    _Look("timestamp", SHAPES["time"]),
    _Look("user", after="@"),
    _Look("number", r"[-+]?[\d.,]+"),
    _Look("file", r"\S*\.(py|go|cc?|cpp|h|java|rs|js|rb|php|cs)([:.]\d+)?", only_in_headers=True),
    _Look("level_code", "[VDIWEF]", only_in_headers=True),
    _Look("program", r"[\w./-]+", after=r"[\[(]_[\])](?:%\))?:"),
    _Look(
        "logger",
        r"[\w$]+(?:(?:\.|::)(?!\d)[\w$]+)*",
        some_value=r"[^\W\d](?:\.|::)[^\W\d]",
        only_in_headers=True,
    ),
    _Look("thread", some_value="(?i)main|thread|pool|worker|exec", before=r"\["),
    _Look("context", before=r"\["),
    _Look("tag", r"[\w.-]+", after=r":(?: |$)"),
)


@dataclass
class Namer:
    """Names the fields of all the layouts of one column. They share a neutral name only as long as they start alike."""

    registry: Registry
    taken: Container[str]
    _neutral: dict[tuple[str, ...], str] = field(default_factory=dict)
    """Each neutral name, by all that stands before its field."""

    def free(self, wanted: str, own: Container[str] = ()) -> str:
        return free_name(wanted, _AnyOf(self.taken, own, self._neutral.values()))

    @property
    def message(self) -> str:
        return self.free("detail" if "message" in self.taken else "message")

    def names(self, layout: Layout) -> dict[int, str]:
        """By the place of each field."""
        names: dict[int, str] = {}
        wanted = [part.text for part in layout.parts]
        for place, part in sorted(enumerate(layout.parts), key=lambda pair: not pair[1].anchor):
            if part.is_field and place != layout.message_at:
                wanted[place] = _BY_ANCHOR.get(part.anchor or part.kind or "") or self._name(
                    layout, place, names
                )
                start = tuple(wanted[: place + 1])
                names[place] = self._neutral.get(start) or self.free(
                    wanted[place], [self.message, *names.values()]
                )
                if wanted[place] in _NEUTRAL:
                    self._neutral[start] = names[place]
        return names

    def _name(self, layout: Layout, place: int, names: dict[int, str]) -> str:
        part = layout.parts[place]
        values = list(dict.fromkeys(filter(None, part.values)))[:_VALUES_SEEN]
        before, after = _around(layout.parts, place, names)
        if key := _KEY.search(before):
            return key[1]
        if not layout.has("level") and are_levels(part.values):
            return "level"
        meaning = self._meaning(values)
        if layout.is_positional and meaning in ("ipv4", "ipv6"):
            return "ip"  # its cell may hold the other kind next
        looks = (look for look in _LOOKS if not (look.only_in_headers and layout.is_positional))
        return meaning or next((look.name for look in looks if look.fits(before, values, after)), "field")

    def _meaning(self, values: list[str]) -> str | None:
        column = Column("", values, is_a_part=True)
        for recognizer in reversed(self.registry.recognizers.values()) if values else ():
            self.registry.announce_plugin(recognizer)
            try:
                column.shares = {recognizer.short_name: 1.0}
                if all(map(recognizer.test, values)) and recognizer.judge(column) and not recognizer.in_logs:
                    return re.sub("[{}:]", "_", recognizer.short_name)
            except FAULTS:
                continue  # it is reported when the field's column is matched
        return None


def _around(parts: Sequence[Part], place: int, names: dict[int, str]) -> tuple[str, str]:
    before = "".join(part.text or f"{{{names.get(at, '')}}}" for at, part in enumerate(parts[:place]))
    after = "".join(part.text or "_" for part in parts[place + 1 :])
    return before.replace("%(", ""), after.replace("%(", "")


class _AnyOf:
    def __init__(self, *containers: Container[str]) -> None:
        self._containers = containers

    def __contains__(self, name: object) -> bool:
        return any(name in each for each in self._containers)
