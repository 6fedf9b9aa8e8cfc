"""The built-in steps, by the name that a pipeline gives them."""

from collections.abc import Iterator, Mapping
from functools import cache
from pkgutil import resolve_name

from agent.pipeline.step import Step

_CLASSES = {
    "tokenizer enricher": "unpack:TokenizerEnricher",
    "parse": "parse:Parse",
    "layouts": "logs.layouts:Layouts",
    "params": "logs.params:Params",
    "split": "unpack:Split",
    "cast": "cast:Cast",
    "timestamp": "timestamp:Timestamp",
    "set": "compute:Set",
    "rename": "reshape:Rename",
    "rename all": "reshape:RenameAll",
    "drop": "reshape:Drop",
    "map": "mapping.step:Map",
    "keep": "nesting:Keep",
    "flatten": "nesting:Flatten",
    "explode": "nesting:Explode",
    "file name": "reshape:FileName",
    "lookup": "lookups.lookup:Lookup",
    "filter": "filter:Filter",
    "dedupe": "dedupe:Dedupe",
    "window": "windows.step:Window",
    "changes": "bykey.changes:Changes",
    "previous": "bykey.previous:Previous",
    "carry": "bykey.carry:Carry",
    "duration": "bykey.duration:Duration",
    "silence": "bykey.silence:Silence",
    "switch": "branches:Switch",
    "try": "branches:Try",
    "mask": "masking.mask:Mask",
    "batch": "group:Group",
    "node": "nodes.node:Node",
}


@cache
def _step_called(kind: str) -> type[Step]:
    step: type[Step] = resolve_name(f"{__name__}.{_CLASSES[kind]}")
    return step


class _Steps(Mapping[str, type[Step]]):
    """A step is imported when it is first asked for, as a command would spend a sixth of its start on the others."""

    def __getitem__(self, kind: str) -> type[Step]:
        return _step_called(kind)

    def __iter__(self) -> Iterator[str]:
        return iter(_CLASSES)

    def __len__(self) -> int:
        return len(_CLASSES)


STEPS = _Steps()
