"""Saying where in a plug-in an exception came from."""

import os
import sys
import traceback
from collections.abc import Callable
from pathlib import Path
from types import FrameType
from typing import Any, TypeVar

from agent.errors import Misfit

Result = TypeVar("Result")

FAULTS = (Exception, SystemExit)  # a plug-in's sys.exit() must not end the agent


def class_name(kind: type) -> str:
    """The name that a properties file or a pipeline uses for a class."""
    is_listed = getattr(sys.modules.get("agent.tokenizers"), kind.__qualname__, None) is kind
    return f"{'agent.tokenizers' if is_listed else kind.__module__}.{kind.__qualname__}"


def is_built_in(kind: type) -> bool:
    return kind.__module__.startswith("agent.")


def in_this_process(call: Callable[[Any], Result], argument: Any) -> Result:
    """Call a plug-in. If it forks, the child ends when it leaves the call, and never goes on as a second agent."""
    process, status = os.getpid(), 1
    try:
        result, status = call(argument), 0
        return result
    except SystemExit as leaving:
        status = leaving.code if isinstance(leaving.code, int) else int(leaving.code is not None)
        raise
    finally:
        if os.getpid() != process:
            os._exit(status)


def blame(error: BaseException, module: str) -> str:
    """The exception, with the last file and line of the plug-in that it passed through."""
    if isinstance(error, Misfit) and module.startswith("agent."):
        return str(error)
    if isinstance(error, SyntaxError) and error.filename:
        return f"SyntaxError: {error.msg} ({Path(error.filename).name}, line {error.lineno})"
    text = f"{type(error).__name__}: {error}".encode(errors="backslashreplace").decode()
    return text + _place_of(error, module)


def as_misfit(error: BaseException, module: str) -> Misfit:
    """A plug-in's own text may quote the record, so the reason is only the exception's class and place."""
    *_, (raiser, _) = traceback.walk_tb(error.__traceback__)
    reason = error.redacted if isinstance(error, Misfit) and _package_of(raiser) == "agent" else None
    return Misfit(
        blame(error, module), reason or f"it raises {type(error).__name__}{_place_of(error, module)}"
    )


def _place_of(error: BaseException, module: str) -> str:
    package = module.partition(".")[0]
    if own := [at for at in traceback.walk_tb(error.__traceback__) if _package_of(at[0]) == package]:
        frame, line = own[-1]
        return f" ({Path(frame.f_code.co_filename).name}, line {line})"
    file = getattr(sys.modules.get(module), "__file__", None)
    return f" ({Path(file).name})" if file else ""


def _package_of(frame: FrameType) -> str:
    return str(frame.f_globals.get("__name__")).partition(".")[0]
