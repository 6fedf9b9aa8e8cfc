"""The built-in steps, by the name that a pipeline gives them."""

from pkgutil import resolve_name

from agent.pipeline.step import Step

_CLASSES = (
    "unpack:TokenizerEnricher",
    "unpack:Parse",
    "logs.layouts:Layouts",
    "logs.params:Params",
    "unpack:Split",
    "cast:Cast",
    "timestamp:Timestamp",
    "reshape:Rename",
    "reshape:RenameAll",
    "reshape:Drop",
    "reshape:FileName",
    "lookup:Lookup",
    "filter:Filter",
    "masking.mask:Mask",
    "group:Group",
    "node:Node",
)
STEPS: dict[str, type[Step]] = {
    step.kind: step for step in (resolve_name(f"{__name__}.{name}") for name in _CLASSES)
}
