"""`agent check`."""

from pathlib import Path

import click

from agent.errors import AgentError, PluginError
from agent.pipeline import Pipeline
from agent.plugins.examples import check_examples
from agent.runtime.saved import check_saved, read_saved, saved_files
from agent.settings import Setup


def run(setup: Setup, folder: Path) -> int:
    problems: list[str] = []
    try:
        environment = setup.load(problems)
    except PluginError as error:
        click.echo(error)
        return 1
    registry = environment.registry
    examples, failures = check_examples(registry)
    problems += [*registry.warnings, *registry.path.unreadable(), *failures]
    saved = saved_files(folder)
    for files in saved.values():
        try:
            check_saved(text := read_saved(files), environment)
            Pipeline(text, environment)  # which also runs each node's init
        except AgentError as error:
            problems += [f"{files[0]}: {problem}" for problem in error.problems]
    for problem in problems:
        click.echo(problem)
    inventory = registry.inventory()
    counted = [
        f"{len(inventory[kind])} {kind.replace('_', ' ')}"
        for kind in ("recognizers", "split_counters", "tokenizers", "nodes")
    ]
    verdict = f"{len(problems)} problem{'s' * (len(problems) != 1)}" if problems else "no problems"
    click.echo(
        f"Checked {', '.join(counted)}, {examples} examples and {len(saved)} saved pipelines: {verdict}."
    )
    return int(bool(problems))
