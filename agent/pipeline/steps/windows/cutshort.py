"""The windows that were open when their step was edited or removed. No step can finish them, so each fails."""

from collections.abc import Iterator, Set
from typing import Any

from msgspec import Struct

from agent.errors import Misfit
from agent.pipeline.running.made import CUT_SHORT, UNFINISHED
from agent.pipeline.state.contract import Entries, Unfinished
from agent.pipeline.state.keyed import shared_in
from agent.schema import FieldType, Schema
from agent.schema.paths import Path

OPEN = "open"
"""The key, among a window step's shared figures, of the number of its open windows."""

_WHY = "an edit of the pipeline cut this window short, so it may lack events"
_KEY_LEFT_OUT = "its key is left out, as the mask that came after the step has gone"
_UNSEEN_BY_A_MASK = "its key has not come since a mask was added or changed"


class StoredWindow(Struct, frozen=True):
    """What is stored beside a window step's state, so that the state can be read once the step has gone."""

    maker: str
    """The step's name among the pipeline's `Emitters`."""
    options: dict[str, Any]
    key_paths: list[list[str]]
    """Where the events had the fields of `by`: `a.b` may be one key, or two."""
    masks_before: list[str]
    masks_after: list[str]
    """The digests of the pipeline's masks."""


def count_open_windows(entries: Entries) -> int:
    return int(shared_in(entries).get(OPEN, 0))


def cut_short(stored: StoredWindow, entries: Entries, masks: Set[str]) -> Iterator[tuple[str, Unfinished]]:
    """Gives the failure of each open window, after the name for its `made_by`.

    `masks` are the digests of today's masks. A failure is kept from view only while the pipeline masks,
    so a key that a mask would have hidden is left out if no mask remains.
    """
    # Here, so that a process which cuts no window short is spared the imports.
    from agent.pipeline.steps.windows.plan import Plan
    from agent.pipeline.steps.windows.step import Window
    from agent.pipeline.steps.windows.windows import Windows

    keys: dict[Path, FieldType] = {tuple(path): FieldType("mixed") for path in stored.key_paths}
    plan = Plan(Window.model_validate(stored.options), Schema(keys, "the step has gone"))
    (windows := Windows(plan)).resume(entries)
    has_a_new_mask = not masks <= {*stored.masks_before, *stored.masks_after}
    is_unmasked = bool(stored.masks_after) and not masks
    for start, summary, key in windows.open_windows():
        if has_a_new_mask or is_unmasked:
            summary = plan.without_single_values(summary)
        values = [None] * len(key.values) if is_unmasked else key.values
        made = plan.event_of(start, summary, key.kind, values)
        if isinstance(made, Unfinished):
            yield stored.maker + UNFINISHED, made._replace(fault=made.fault.after(f"{_WHY}; "))
        elif key.values and (is_unmasked or key.predates_a_mask):
            why = f"{_WHY}; {_KEY_LEFT_OUT if is_unmasked else _UNSEEN_BY_A_MASK}"
            yield stored.maker + UNFINISHED, Unfinished(Misfit.without_values(why), made)
        else:
            yield stored.maker + CUT_SHORT, Unfinished(Misfit.without_values(_WHY), made)
