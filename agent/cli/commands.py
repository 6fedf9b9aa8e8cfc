"""The commands and their options. Each imports its work only when it runs, so that `--help` is quick."""

import atexit
import gc
import io
import os
import sys
from pathlib import Path
from typing import Any, NoReturn

import click

from agent.cli.options import Size, chosen_setup, option, pipelines_folder, shared_options
from agent.errors import AgentError
from agent.settings import Settings
from agent.values.addresses import without_passwords
from agent.values.text.printable import printable_lines

MISTAKE, INTERRUPTED = 2, 130

_field_option = click.option(
    "--field", metavar="NAME", help="With a URL, the field that holds each message's line."
)


@click.group(
    invoke_without_command=True,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110},
)
@click.version_option(package_name="scrutinizer-agent", prog_name="agent")
@option("--host", default="127.0.0.1", help="The address to serve on. Any but loopback needs a token.")
@option(
    "--port",
    type=click.IntRange(0, 65535),
    default=5580,
    metavar="N",
    help="The port to serve on; 0 takes a free one.",
)
@option("--workers", type=click.IntRange(1), metavar="N", show_default="the cores", help="Worker processes.")
@option(
    "--timeout",
    type=click.FloatRange(0, min_open=True),
    default=30,
    metavar="SECONDS",
    help="How long a request, or one batch of its records, may work.",
)
@option(
    "--max-queue",
    type=click.IntRange(0),
    default=64,
    metavar="N",
    help="The most requests that may wait for a worker.",
)
@option(
    "--max-held",
    type=Size(),
    metavar="N",
    show_default="8 times --max-body, and at least 64M",
    help="The most bytes in all waiting bodies and unread replies.",
)
@option(
    "--max-stateful",
    type=click.IntRange(0),
    default=16,
    metavar="N",
    help="The most pipelines with a worker of their own.",
)
@option(
    "--state",
    type=click.Path(path_type=Path),
    metavar="DIR",
    show_default=".state in --pipelines",
    help="Where saved pipelines keep their state, and feeds their positions and failures.",
)
@option(
    "--feeds",
    type=click.Path(exists=True, dir_okay=False, path_type=Path),
    metavar="FILE",
    help="The feeds to run: for each, a pipeline, an input and an output.",
)
@option("--reload", is_flag=True, help="Pick up changed plug-ins and pipelines without a signal.")
@option("--drift/--no-drift", default=True, help="Whether to watch saved pipelines for drift.")
@shared_options
@click.pass_context
def agent(
    context: click.Context, /, workers: int | None, state: Path | None, max_held: int | None, **serving: Any
) -> None:
    """Say what a feed is, and turn it into typed events. With no command, serve HTTP.

    The options below can also be set as variables: --max-body is AGENT_MAX_BODY.
    """
    if context.invoked_subcommand is None:
        from agent.server.run import serve

        cores = len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1
        setup, folder = chosen_setup(), pipelines_folder()
        state, workers = state or folder / ".state", workers or cores
        max_held = max_held or max(8 * setup.limits.max_body, 64 << 20)
        serve(Settings(setup, folder, state, workers=workers, max_held=max_held, **serving))


@agent.command()
@click.argument("files", nargs=-1, required=True, metavar="FILE...")
@click.option("--json", "as_json", is_flag=True, help="Print the report that POST /scrutinize gives.")
@click.option("--save", metavar="PIPELINE", help="Write the pipeline to this .yaml or .json file.")
@click.option("--cases", metavar="FOLDER", help="With --save, put the sample there as a case for agent test.")
@click.option(
    "--target",
    metavar="TARGET",
    help="Map the fields onto ecs, a JSON Schema's file, or a table: a postgresql:// URL or a .sqlite file.",
)
@click.option(
    "--set",
    "answers",
    multiple=True,
    metavar="NAME=VALUE",
    help="Answer a question or override a guess, as a query parameter would.",
)
@click.option(
    "--sample", type=Size(), default="16M", show_default=True, help="How much of a large file to read."
)
@click.option(
    "--wait",
    type=click.FloatRange(0, min_open=True),
    default=10,
    show_default=True,
    metavar="SECONDS",
    help="With a URL, how long to listen.",
)
@_field_option
@shared_options
def scrutinize(**chosen: Any) -> None:
    """Say what FILE is, and write its pipeline; for several files or a folder, one for all.

    FILE may be - for standard input, or a kafka://, mqtt:// or syslog:// URL to listen to.
    """
    from agent.cli.scrutinize import run

    run(chosen_setup(), **chosen)


@agent.command()
@click.argument("pipeline")
@click.argument("inputs", nargs=-1, metavar="[INPUT]...")
@click.option(
    "--output",
    "outputs",
    metavar="TARGET",
    multiple=True,
    help="A .jsonl, .csv, .parquet or .sqlite file; a URL, such as postgresql://; or a route, as {to: ..., when: ...}. "
    "May be repeated. With --cluster, a new folder.",
)
@click.option(
    "--max-failed",
    metavar="N",
    help="Hold a file back whole if more of its records fail: a number, or such as 5%.",
)
@click.option(
    "--errors",
    metavar="TARGET",
    help="Add failed records here, not to standard error. Give the file as an INPUT to send them again.",
)
@click.option(
    "--append", is_flag=True, help="Add to the file of --output as a feed does, and do not replace it."
)
@click.option("--follow", is_flag=True, help="Go on reading a file as it grows, or a folder as it fills.")
@_field_option
@click.option(
    "--state",
    type=click.Path(file_okay=False, path_type=Path),
    metavar="DIR",
    help="With --follow or a URL, where to keep the position and the pipeline's state for the next run.",
)
@click.option(
    "--cluster",
    metavar="ADDRESS",
    help="Run on this Dask scheduler, or on this machine's cores with 'local'.",
)
@click.option(
    "--piece",
    type=Size(),
    default="32M",
    show_default=True,
    help="With --cluster, the size that files are cut to.",
)
@shared_options
def enrich(**chosen: Any) -> None:
    """Run PIPELINE (a file, a saved name or DFS text) on each INPUT, and write JSON lines or to --output.

    An INPUT is a file, a folder, - for standard input, or a kafka://, mqtt:// or syslog:// URL.
    """
    from agent.cli.enriching.command import run
    from agent.cli.enriching.job import Job

    sys.exit(run(chosen_setup(), pipelines_folder(), Job(**chosen)))


@agent.command()
@click.argument("pipeline")
@click.argument("files", nargs=-1, required=True, metavar="FILE...")
@click.option("--json", "as_json", is_flag=True, help="Print the report that the service gives.")
@click.option("--save", metavar="PIPELINE", help="Write the revision to this .yaml or .json file.")
@click.option("--set", "answers", multiple=True, metavar="NAME=VALUE", help="Answer a question.")
@shared_options
def drift(**chosen: Any) -> None:
    """Say how FILEs differ from PIPELINE's sample, and revise it for them. The status is 1 if they do."""
    from agent.cli.drift import run

    sys.exit(run(chosen_setup(), pipelines_folder(), **chosen))


@agent.command()
@click.argument("pipeline")
@click.argument("sample", required=False)
@click.option(
    "--format",
    "form",
    type=click.Choice(["jsonschema", "postgresql", "duckdb", "sqlite"]),
    default="jsonschema",
    show_default=True,
)
@click.option("--table", default="events", show_default=True, help="The table's name, or the schema's title.")
@shared_options
def export(**chosen: Any) -> None:
    """Print a schema for PIPELINE's output. If its fields show only when it runs, give a SAMPLE too."""
    from agent.cli.export import run

    run(chosen_setup(), pipelines_folder(), **chosen)


@agent.command()
@click.argument("pipeline")
@click.argument("cases", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.option("--update", is_flag=True, help="Write what each input gives as what is expected of it.")
@shared_options
def test(**chosen: Any) -> None:
    """Run PIPELINE on each input in the folder CASES. The status is 1 if one does not give what is expected."""
    from agent.cli.checking.testing import run

    sys.exit(run(chosen_setup(), pipelines_folder(), **chosen))


@agent.command()
@click.argument("pipeline")
@click.argument("file", default="-")
@click.option(
    "--record",
    type=click.IntRange(0),
    default=0,
    metavar="INDEX",
    help="The record's index, from 0, as in errors.",
)
@click.option("--raw", is_flag=True, help="Show the record before its mask too.")
@click.option(
    "--clock",
    type=click.Path(exists=True, dir_okay=False, path_type=Path),
    help="A file that says when each record arrives, as a test case's does.",
)
@click.option("--json", "as_json", is_flag=True, help="Print what POST /trace gives.")
@shared_options
def trace(**chosen: Any) -> None:
    """Show one record of FILE, or of standard input, after each step of PIPELINE."""
    from agent.cli.checking.trace import run

    run(chosen_setup(), pipelines_folder(), **chosen)


@agent.command()
@shared_options
def schema() -> None:
    """Print the JSON Schema of a pipeline, for an editor."""
    from agent.pipeline.documents.jsonschema import pipeline_schema
    from agent.runtime.documents import indented_json

    formats = chosen_setup().load().registry.format_names
    click.echo(indented_json(pipeline_schema(formats)), nl=False)


@agent.command()
@shared_options
def check() -> None:
    """Load every plug-in and saved pipeline, run the plug-ins' examples, and list all problems."""
    from agent.cli.check import run

    sys.exit(run(chosen_setup(), pipelines_folder(must_exist=True)))


def main() -> None:
    os.environ.setdefault(
        "PYDANTIC_DISABLE_PLUGINS", "__all__"
    )  # the search for them reads every installed package
    gc.set_threshold(500_000)  # modules leave no garbage, and each collection would look at all of them
    atexit.register(gc.freeze)  # or Python collects garbage once more as it exits
    try:
        sys.exit(agent.main(prog_name="agent", standalone_mode=False))
    except click.ClickException as error:
        error.show(text := io.StringIO())
        click.echo(printable_lines(without_passwords(text.getvalue())), err=True, nl=False)
        sys.exit(MISTAKE)
    except click.Abort:
        sys.exit(INTERRUPTED)
    except AgentError as error:
        _end_with(*error.problems)
    except OSError as error:
        place = f"{error.filename}: " if error.filename else ""
        _end_with(f"{place}{error.strerror or error}.")


def _end_with(*problems: str) -> NoReturn:
    for problem in problems:
        click.echo(printable_lines(f"agent: {without_passwords(problem)}"), err=True)
    sys.exit(MISTAKE)
