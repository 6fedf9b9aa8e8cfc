"""Whether events that waited through a revision of the feed's pipeline may still pass its masks and the route's."""

from typing import Self

from msgspec import Struct

from agent.pipeline import Pipeline
from agent.pipeline.abilities import Masks
from agent.schema.paths import path_text

OUT_OF_REACH = "an earlier version of the feed's pipeline made it, so a mask might miss its values"


class PipelineFacts(Struct):
    """What is stored of a version of the feed's pipeline, for the events that it made."""

    version: str
    fields: list[str] | None
    """The addresses of the events' fields. None if they show only when the pipeline runs."""
    masks: list[str]
    """A digest of each step that masks."""

    @classmethod
    def of(cls, pipeline: Pipeline) -> Self:
        schema = pipeline.schema
        masks = [each.digest for each in pipeline.steps_that(Masks)]
        return cls(pipeline.version, None if schema.unknown else list(map(path_text, schema.fields)), masks)

    def may_follow(self, earlier: "PipelineFacts", route_masks: bool) -> bool:
        """Whether events that the earlier version made may go on to a route under this version.

        A mask may have moved from the route to the feed, or a field have been renamed along with its mask.
        """
        if earlier.version == self.version:
            return True
        if not set(self.masks) <= set(earlier.masks):
            return False
        if not route_masks:
            return True
        if self.fields is None or earlier.fields is None:
            return False
        return set(earlier.fields) <= set(self.fields)
