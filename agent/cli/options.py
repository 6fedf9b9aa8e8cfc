"""The options that every command shares. They work before or after a subcommand."""

from collections.abc import Callable
from dataclasses import fields
from pathlib import Path
from typing import Any, TypeVar

import click

from agent.errors import AgentError
from agent.limits import Limits, bytes_in
from agent.settings import Setup

Command = TypeVar("Command", bound=Callable[..., Any])

_FOLDER = click.Path(exists=True, file_okay=False)


class Size(click.ParamType[int]):
    name = "size"

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> int:
        try:
            return bytes_in(value)
        except ValueError as error:
            self.fail(str(error), param, ctx)


def option(name: str, **settings: Any) -> Callable[[Command], Command]:
    """An option that also reads its AGENT_ variable."""
    variable = "AGENT_" + name.partition("/")[0].lstrip("-").replace("-", "_").upper()
    settings.setdefault("show_default", True)
    return click.option(name, envvar=variable, **settings)


def _remember(context: click.Context, parameter: click.Parameter, value: Any) -> None:
    """A value that was typed beats one from the environment, on whichever side of the subcommand it stands."""
    shared, name = context.meta.setdefault("agent", {}), parameter.name or ""
    typed = context.get_parameter_source(name) is click.core.ParameterSource.COMMANDLINE
    if name == "path" and typed and name in shared:
        shared[name] += value
    elif typed or name not in shared:
        shared[name] = value


def shared_options(command: Command) -> Command:
    declared: dict[str, dict[str, Any]] = {
        "--path": {
            "multiple": True,
            "type": click.Path(),
            "metavar": "ENTRY",
            "help": "A folder, zip or wheel of plug-ins. May be repeated.",
        },
        "--config": {
            "type": _FOLDER,
            "metavar": "DIR",
            "help": "A folder whose properties files replace the built-in ones.",
        },
        "--pipelines": {
            "type": click.Path(file_okay=False),
            "default": "pipelines",
            "metavar": "DIR",
            "help": "Where saved pipelines are kept.",
        },
        "--lookups": {
            "type": _FOLDER,
            "metavar": "DIR",
            "help": "The only folder that lookup steps may read.",
        },
    }
    for limit in fields(Limits):
        kind = Size() if limit.name in ("max_body", "max_growth") else click.IntRange(1)
        declared["--" + limit.name.replace("_", "-")] = {
            "type": kind,
            "default": limit.default,
            "metavar": "N",
            "help": f"The most {limit.metadata['help']}.",
        }
    for name, settings in reversed(declared.items()):
        command = option(name, expose_value=False, callback=_remember, **settings)(command)
    return command


def chosen_setup() -> Setup:
    shared = click.get_current_context().meta["agent"]
    limits = Limits(**{limit.name: shared[limit.name] for limit in fields(Limits)})
    return Setup(tuple(shared["path"]), shared["config"], str(Path.cwd()), shared["lookups"], limits)


def pipelines_folder(must_exist: bool = False) -> Path:
    """`must_exist` applies only to a folder that the user has named."""
    context = click.get_current_context()
    folder = Path(context.meta["agent"]["pipelines"])
    sources = {each.get_parameter_source("pipelines") for each in (context, context.find_root())}
    if must_exist and sources != {click.core.ParameterSource.DEFAULT} and not folder.is_dir():
        raise AgentError(f"--pipelines {folder}: there is no such folder.")
    return folder
