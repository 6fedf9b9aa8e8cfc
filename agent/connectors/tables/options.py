"""How a table takes events."""

from collections.abc import Mapping
from typing import NamedTuple, Self

from agent.errors import AgentError, did_you_mean
from agent.values.addresses import fields_in, switch_in

MODES = APPEND, UPSERT, REPLACE_FILE = "append", "upsert", "replace_file"
LOADING_OPTIONS = ("mode", "key", "again")
USUAL_TABLE = "events"


class Loading(NamedTuple):
    mode: str
    key: list[str]
    again: bool
    """Whether a file is loaded although the table has had it."""

    @classmethod
    def of(cls, output: str, options: Mapping[str, str]) -> Self:
        mode, key = options.get("mode", APPEND), fields_in(output, options, "key")
        if mode not in MODES:
            hint = did_you_mean(mode, MODES) or f" The modes are {', '.join(MODES)}."
            raise AgentError(f"{output}: there is no mode {mode!r}.{hint}")
        if bool(key) != (mode == UPSERT):
            raise AgentError(f"{output}: mode=upsert and key go together, as in mode=upsert&key=id.")
        return cls(mode, key, switch_in(output, options, "again", False))
