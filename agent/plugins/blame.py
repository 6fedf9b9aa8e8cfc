"""Saying where in a plug-in an exception came from."""

import os
import sys
import traceback
from collections.abc import Callable
from pathlib import Path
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
    frames = list(traceback.walk_tb(error.__traceback__))
    package = module.partition(".")[0]
    own = [at for at in frames if str(at[0].f_globals.get("__name__")).partition(".")[0] == package]
    text = f"{type(error).__name__}: {error}".encode(errors="backslashreplace").decode()
    if own:
        frame, line = own[-1]
        return f"{text} ({Path(frame.f_code.co_filename).name}, line {line})"
    file = getattr(sys.modules.get(module), "__file__", None)
    return f"{text} ({Path(file).name})" if file else text
