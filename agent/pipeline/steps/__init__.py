"""The built-in steps, by the name that a pipeline gives them."""

from agent.pipeline.step import Step
from agent.pipeline.steps.convert import Cast, Timestamp
from agent.pipeline.steps.filter import Filter
from agent.pipeline.steps.lookup import Lookup
from agent.pipeline.steps.mask import Mask
from agent.pipeline.steps.node import Batching, Node
from agent.pipeline.steps.reshape import Drop, Rename
from agent.pipeline.steps.unpack import Parse, Split, TokenizerEnricher

_ALL: tuple[type[Step], ...] = (
    TokenizerEnricher, Parse, Split, Cast, Timestamp, Rename, Drop, Lookup, Filter, Mask, Batching, Node,
)  # fmt: skip
STEPS = {step.kind: step for step in _ALL}
