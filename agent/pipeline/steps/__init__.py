"""The built-in steps, by the name that a pipeline gives them."""

from pkgutil import resolve_name

from agent.pipeline.step import Step

_CLASSES = (
    "unpack:TokenizerEnricher",
    "parse:Parse",
    "logs.layouts:Layouts",
    "logs.params:Params",
    "unpack:Split",
    "cast:Cast",
    "timestamp:Timestamp",
    "compute:Set",
    "reshape:Rename",
    "reshape:RenameAll",
    "reshape:Drop",
    "mapping.step:Map",
    "nesting:Keep",
    "nesting:Flatten",
    "nesting:Explode",
    "reshape:FileName",
    "lookups.lookup:Lookup",
    "filter:Filter",
    "dedupe:Dedupe",
    "windows.step:Window",
    "bykey.changes:Changes",
    "bykey.previous:Previous",
    "bykey.carry:Carry",
    "bykey.duration:Duration",
    "bykey.silence:Silence",
    "branches:Switch",
    "branches:Try",
    "masking.mask:Mask",
    "group:Group",
    "nodes.node:Node",
)
STEPS: dict[str, type[Step]] = {
    step.kind: step for step in (resolve_name(f"{__name__}.{name}") for name in _CLASSES)
}
