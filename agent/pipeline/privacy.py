"""What a step that holds values from one event to the next means for the masks around it."""

from dataclasses import replace

from agent.pipeline.abilities import Derives, Emits, HasEffects, MovesFields, NeedsNeighbours
from agent.pipeline.expressions import parsed
from agent.pipeline.step import Step
from agent.schema import Field, Schema
from agent.schema.model import overlap
from agent.schema.paths import path_text


def with_spread(step: Step, before: Schema, after: Schema) -> Schema:
    """`after`, in which the borrowed fields that the step may copy or move are marked."""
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
    A step that `Emits` would lose records if its state were reset, and so looks after that itself.
    """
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
