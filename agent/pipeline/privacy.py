"""What the other steps mean for a mask: those that change its fields, and those that hold values for later."""

from collections.abc import Iterator
from dataclasses import replace

from agent.pipeline.abilities import (
    Absorbs,
    Converts,
    CopiesValues,
    Derives,
    Emits,
    HasEffects,
    Masks,
    MovesFields,
    NeedsNeighbours,
    Relocates,
    Removes,
    RunsPlugins,
    Unpacks,
)
from agent.pipeline.expressions import parsed
from agent.pipeline.placed import Placed, walk
from agent.pipeline.step import Environment, Step
from agent.schema import Field, Schema
from agent.schema.model import overlap
from agent.schema.paths import path_text


def masked_later(steps: list[Placed]) -> list[tuple[Placed, list[tuple[str, str]]]]:
    """Each step, with the fields that later masks hide: the mask's name for each, and its address at that step."""
    found, later = [], list[tuple[str, str]]()
    for placed in reversed(list(walk(steps))):
        step = placed.step
        found.append((placed, list(later)))
        if isinstance(step, Relocates):
            later += [(name, old) for name, address in later for old in step.addresses_before(address)]
        if isinstance(step, Masks):
            later += [(name, name) for name in step.masked_fields]
        later = list(dict.fromkeys(later))
    return found[::-1]


def may_change(step: Step, address: str) -> bool:
    """Whether a step may change a field. A suggested pipeline has many that do not, and they cost a mask nothing."""
    if isinstance(step, Converts | Unpacks | Masks) and not step.model_dump().get("overwrite"):
        return isinstance(step, Converts) and address in step.needs
    return True


def masks_too_late(steps: list[Placed], schema: Schema, environment: Environment) -> Iterator[str]:
    """Give a problem for each step that keeps text which may hold a value that a masked field no longer has.

    A mask knows a field's earlier values only for the record in hand.
    """
    replaced_by: dict[str, str] = {}
    for (number, step, *_), later in masked_later(steps):
        replaced = sorted(replaced_by.keys() & {name for name, _ in later})
        if replaced and _keeps_other_text(step, {address for _, address in later}, schema, environment):
            yield (
                f"step {number} ({step.kind}): the text that it keeps may hold the value that {replaced[0]!r} had "
                f"before step {replaced_by[replaced[0]]}, which a later mask cannot know. "
                f"Put the mask before {step.kind}."
            )
        replaced_by |= {name: number for name, address in later if _may_replace(step, address)}


def _keeps_other_text(step: Step, masked: set[str], schema: Schema, environment: Environment) -> bool:
    if isinstance(step, HasEffects):
        return isinstance(step, Emits) and step.emits(environment)
    texts = (each for each in schema.borrowed if each.step == step.kind and each.may_be_text)
    return any(each.has_spread or each.address not in masked for each in texts)


def _may_replace(step: Step, address: str) -> bool:
    """Whether the field's value may be gone afterwards. One that is only converted or moved is still found."""
    if isinstance(step, CopiesValues) and not isinstance(step, Relocates):
        return _share_a_field([address], list(step.copied))
    if isinstance(step, Removes):
        return _share_a_field([address], step.needs)
    may_touch_any = isinstance(step, MovesFields | HasEffects) and not isinstance(step, Relocates | Absorbs)
    return may_touch_any or bool(step.model_dump().get("overwrite"))


def with_spread(step: Step, before: Schema, after: Schema) -> Schema:
    """Mark in the schema `after` the borrowed fields whose values the step may copy or move."""
    if not (before.borrowed and isinstance(step, Derives | MovesFields | HasEffects)):
        return after
    read = step.needs + [address for text in step.expressions for address in parsed(text).fields]
    spread = {
        each._replace(has_spread=True)
        for each in before.borrowed
        if not isinstance(step, Derives) or _share_a_field([each.address], read)
    }
    return replace(after, borrowed=after.borrowed | spread)


def masks_bearing_on(step: Step, before: Schema, after: Schema) -> list[str]:
    """The digests of the earlier masks without which the step's state would show what they hide.

    They are part of that state's meaning, so that nothing from before such a mask comes out after it.
    A node may have kept any value. Any other step that `Emits` looks after this itself, and keeps its state.
    """
    if isinstance(step, RunsPlugins):
        return sorted(mask.digest for mask in before.masks)
    borrowed = after.borrowed - before.borrowed
    if not (isinstance(step, NeedsNeighbours) and borrowed) or isinstance(step, Emits):
        return []
    originals = (
        path_text(path)
        for address in step.needs
        for path in before.made_from.get(before.listed_path(address), ())
    )
    read, keeps_text = [*step.needs, *originals], any(each.may_be_text for each in borrowed)
    return sorted(
        mask.digest
        for mask in before.masks
        if keeps_text or not mask.fields or _share_a_field(list(mask.fields), read)
    )


def _share_a_field(some: list[str], others: list[str]) -> bool:
    return any(overlap(Field(one).keys, Field(other).keys) for one in some for other in others)
