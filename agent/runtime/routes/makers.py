"""Whether events that waited through a revision of the feed's pipeline may still pass its masks and the route's."""

import hashlib
from typing import Self

from msgspec import Struct

from agent.pipeline import Pipeline
from agent.pipeline.abilities import Masks
from agent.schema.paths import path_text

OUT_OF_REACH = "an earlier version of the feed's pipeline made it, so a mask might miss its values"


class Maker(Struct):
    """A version of the feed's pipeline."""

    version: str
    fields: list[str] | None
    """None if they show only when it runs."""
    masks: list[str]
    """A digest of each."""

    @classmethod
    def of(cls, pipeline: Pipeline) -> Self:
        schema = pipeline.schema
        masks = [
            hashlib.sha256(each.model_dump_json().encode()).hexdigest() for each in pipeline.steps_that(Masks)
        ]
        return cls(pipeline.version, None if schema.unknown else list(map(path_text, schema.fields)), masks)

    def may_follow(self, earlier: "Maker", route_masks: bool) -> bool:
        """A mask may have moved from the route to the feed, or a field have been renamed along with its mask."""
        if earlier.version == self.version:
            return True
        has_its_fields = None not in (self.fields, earlier.fields) and set(earlier.fields or ()) <= set(
            self.fields or ()
        )
        return set(self.masks) <= set(earlier.masks) and (has_its_fields or not route_masks)
