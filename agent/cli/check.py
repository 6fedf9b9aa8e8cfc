"""`agent check`."""

from pathlib import Path

import click

from agent.connectors.plugged.examples import check_connector_examples
from agent.errors import AgentError, PluginError
from agent.pipeline import Pipeline
from agent.plugins.examples import check_examples
from agent.runtime.saved.folder import check_saved, read_saved, saved_files
from agent.scrutinizer.columns.examples import check_column_examples
from agent.scrutinizer.formatexamples import check_format_examples
from agent.settings import Setup
from agent.values.names.words import counted
from agent.values.text.printable import printable_lines


def run(setup: Setup, folder: Path) -> int:
    problems: list[str] = []
    try:
        environment = setup.load(problems)
    except PluginError as error:
        click.echo(printable_lines(str(error)))
        return 1
    registry = environment.registry
    problems += [*registry.warnings, *registry.path.unreadable()]
    examples = 0
    for check in (check_examples, check_column_examples, check_format_examples, check_connector_examples):
        count, failures = check(registry)
        examples += count
        problems += failures
    saved = saved_files(folder)
    for files in saved.values():
        try:
            check_saved(text := read_saved(files), environment)
            Pipeline(text, environment)  # which also runs each node's init
        except AgentError as error:
            problems += [f"{files[0]}: {problem}" for problem in error.problems]
    for problem in problems:
        click.echo(printable_lines(problem))
    loaded = [f"{len(names)} {kind}" for kind, names in registry.inventory().names().items()]
    verdict = counted(len(problems), "problem") if problems else "no problems"
    click.echo(
        f"Checked {', '.join(loaded)}, {examples} examples and {len(saved)} saved pipelines: {verdict}."
    )
    return int(bool(problems))
