"""The `parse` step for a log of unknown layout."""

import re
from collections.abc import Callable
from itertools import chain, count

from agent.errors import Misfit
from agent.formats.logs.layout import Layout, pattern_text
from agent.formats.logs.walk import Part
from agent.plugins import Registry
from agent.plugins.blame import FAULTS
from agent.sdk import Column
from agent.values.linepattern import compile_pattern

_BY_ANCHOR = {"time": "timestamp", "level": "level"}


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
    ending = f"%{{{message}}}"
    if layout.message_at is not None:
        names[layout.message_at], ending = message, ""
    patterns: list[str] = []
    for parts in (layout.parts, layout.through("time", "level"), layout.through("time")):
        text = pattern_text(parts, names) + ending
        try:
            pattern = compile_pattern(text)
        except Misfit:
            continue
        unmatched = [line for line in lines if pattern.read(line) is None]
        if parts and len(unmatched) < len(lines):
            patterns.append(text)
            lines = unmatched
    return patterns


def _name(parts: tuple[Part, ...], place: int, registry: Registry) -> str:
    """From the key before it, else from what recognizers make of it, else from its looks and its neighbours."""
    values = list(dict.fromkeys(filter(None, parts[place].values)))[:20]
    before, after = (
        "".join(part.text or "_" for part in side).replace("%(", "")
        for side in (parts[:place], parts[place + 1 :])
    )

    def all_like(pattern: str) -> bool:
        return bool(values) and all(re.fullmatch(pattern, value) for value in values)

    if key := re.search(r"([A-Za-z]+)(?:=\"?|:? ?)$", before):
        return key[1]
    if after.startswith("@"):
        return "user"
    if meaning := _meaning(values, registry):
        return meaning
    if all_like(r"\d+"):
        return (
            "line_number"
            if re.search(r"[_)]:$", before)
            else "pid"
            if len(values) < 15 or before.endswith(("[", "(", "#"))
            else "number"
        )
    if all_like(r".*\.(py|go|cc?|cpp|h|java|rs|js|rb|php|cs)(:\d+)?"):
        return "file"
    if all_like(r"[VDIWEF]"):
        return "level_code"
    if before.endswith("[") and not all_like(r"\w+(\.\w+)+"):
        return (
            "thread"
            if any(re.search(r"(?i)main|thread|pool|worker|exec", value) for value in values)
            else "context"
        )
    if after.startswith(("[", "(")):
        return "program"
    return (
        "logger"
        if after.lstrip("] ").startswith((":", "-")) or any("." in value for value in values)
        else "field"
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
