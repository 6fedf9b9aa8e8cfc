"""The operator's file of feeds. Besides the command line, it is the only place that names hosts."""

from contextlib import closing
from pathlib import Path
from typing import Annotated, Any

from msgspec import Struct
from pydantic import BaseModel, BeforeValidator, ConfigDict
from pydantic import Field as Option

from agent.connectors.contract import Subscriber
from agent.connectors.known import Connectors, open_output, open_receiver
from agent.connectors.names import is_a_service, is_a_users, is_live, local_path, shown_name
from agent.engine.loads import MaxFailed
from agent.errors import AgentError
from agent.limits import Limits, bytes_in
from agent.pipeline.documents.yamltext import read_yaml
from agent.runtime.ends import check_ends, refuse_a_stream
from agent.runtime.failures import open_errors
from agent.runtime.routes.queues import route_owner
from agent.runtime.routes.route import Route, routes_of
from agent.runtime.saved.folder import NAME, SUFFIXES
from agent.runtime.states import feed_owner
from agent.runtime.watching.alerts import open_hook
from agent.validation import validated
from agent.values.addresses import path_and_options, with_variables, without_passwords
from agent.values.durations import seconds_in


class FeedOptions(BaseModel):
    model_config = ConfigDict(extra="forbid")

    pipeline: str = Option(description="The name of a [saved pipeline](operating.md#saved-pipelines).")
    from_: str | None = Option(
        default=None,
        alias="from",
        description="The [input](connectors.md#inputs). Left out, the feed [takes requests](#over-http).",
    )
    to: Any = Option(description="The [output](connectors.md#outputs), or a list of [routes](#routes).")
    errors: str | None = Option(
        default=None,
        description="An output that gets a copy of each failure; by default `failed/NAME.jsonl` under `--state`.",
    )
    field: str | None = Option(
        default=None,
        description="The key that holds the line, if records come in [a shipper's envelope](#a-shippers-envelope).",
    )
    max_failed: Annotated[str, BeforeValidator(str)] | None = Option(
        default=None,
        description="A number of records, or a share such as `5%`. A file with more failures is "
        "[held back](loading.md#bad-files), and a feed with more is [failing](mending.md#states).",
    )
    expect_every: Annotated[float, BeforeValidator(seconds_in)] | None = Option(
        default=None,
        description="A time such as `26h`. A feed that gets no record for so long is [late](mending.md#states).",
    )
    alerts: str | None = Option(
        default=None, description="A URL that [alerts](mending.md#alerts) are posted to."
    )
    failure_room: Annotated[int, BeforeValidator(bytes_in)] = Option(
        default="1G",
        validate_default=True,
        description="The disk space for [waiting failures](mending.md#failures-wait). When it is full, the feed holds.",
    )


class Feed(Struct, frozen=True):
    """A feed's settings, with the variables filled in and the paths absolute."""

    name: str
    pipeline: str
    input: str | None
    routes: list[Route]
    errors: str
    spare: str
    """The file under `--state`, which also takes the failures that `errors` refuses."""
    field: str | None = None
    max_failed: str | None = None
    failure_room: int = 0
    expect_every: float | None = None
    alerts: str | None = None
    route: Route | None = None
    """If given, this stands for the part of the feed that takes events from that route's queue to its output."""

    @property
    def owner(self) -> str:
        """The owner of its state in the store."""
        return route_owner(feed_owner(self.name), self.route.id) if self.route else feed_owner(self.name)

    @property
    def key(self) -> str:
        """The name by which workers know the feed's engine."""
        return f"{self.name} to {self.route.id}" if self.route else self.name

    @property
    def pipelines(self) -> list[str]:
        """The names of the feed's own pipeline, and of those of all its routes."""
        return [self.pipeline, *(each.pipeline for each in self.routes if each.pipeline is not None)]

    @property
    def own_pipeline(self) -> str | None:
        """The name of the pipeline that this part's engine runs. A route may have none."""
        return (self.route or self).pipeline

    @property
    def stream_name(self) -> str:
        """The name that failures give as their `file`. It is empty if the feed reads files."""
        return self.shown_input if self.input is None or is_live(self.input) else ""

    @property
    def has_queues(self) -> bool:
        return bool(self.routes[0].id)

    @property
    def shown(self) -> str:
        return f"{self.name} to {self.route.shown}" if self.route else self.name

    @property
    def shown_route(self) -> str | None:
        return self.route.shown if self.route else None

    @property
    def shown_input(self) -> str:
        return shown_name(self.input) if self.input else f"/feeds/{self.name}"

    def __repr__(self) -> str:
        return f"Feed({self.name!r})"


def read_feeds(file: Path, state: Path, limits: Limits, connectors: Connectors) -> list[Feed]:
    """Reads and checks the file, and says all that is wrong at once. Nothing is connected to."""
    problems: list[str] = []
    try:
        given = read_yaml(file.read_text("utf-8-sig", "replace"), limits)
    except OSError as error:
        raise AgentError(f"{file} cannot be read: {error.strerror}.") from None
    except AgentError as error:
        raise AgentError(without_passwords(f"{file}: {error}")) from None
    if not isinstance(given, dict):
        raise AgentError(f"{file}: it must be a map from each feed's name to its pipeline, from and to.")
    feeds = []
    for name, options in given.items():
        if not NAME.fullmatch(name := str(name)):
            problems.append(
                f"{name!r}: a feed's name is up to 100 letters, digits, dots, hyphens and underscores."
            )
        try:
            if valid := validated(FeedOptions, options, name, problems):
                feeds.append(feed := _feed_of(name, valid, file.absolute().parent, state))
                _check(feed, connectors)
        except AgentError as error:
            problems += [f"{name}: {problem}" for problem in error.problems]
    if problems:
        raise AgentError(*(without_passwords(f"{file}: {problem}") for problem in problems))
    return feeds


def _feed_of(name: str, options: FeedOptions, folder: Path, state: Path) -> Feed:
    """Fills in the variables, and takes each path to be from `folder`."""

    def absolute(path: str) -> str:
        if path == "-":
            raise AgentError("a feed cannot use -. Name a file or a URL.")
        return path if is_live(path) else str(folder / local_path(path))

    def output(target: str) -> str:
        if is_a_service(filled := with_variables(target)):
            return filled
        path, _ = path_and_options(filled)
        return absolute(path) + filled.removeprefix(path)

    own_file = str(state.absolute() / "failed" / f"{name}.jsonl")
    return Feed(
        name,
        options.pipeline,
        input=options.from_ and absolute(with_variables(options.from_)),
        routes=routes_of(options.to, "to", output),
        errors=output(options.errors) if options.errors else own_file,
        spare=own_file,
        field=options.field,
        max_failed=options.max_failed,
        failure_room=options.failure_room,
        expect_every=options.expect_every,
        alerts=options.alerts and with_variables(options.alerts),
    )


def _check(feed: Feed, connectors: Connectors) -> None:
    for pipeline in feed.pipelines:
        if not NAME.fullmatch(pipeline) or pipeline.endswith(SUFFIXES):
            raise AgentError(
                f"pipeline is a name in --pipelines, with no folder or suffix: {Path(pipeline).stem}."
            )
    check_ends(feed.input, [each.target.name for each in feed.routes], feed.errors, feed.field)
    if feed.max_failed is not None:
        MaxFailed.of(feed.max_failed)
    if feed.alerts is not None:
        open_hook(feed.alerts)
    _check_connectors(feed, connectors)


def _check_connectors(feed: Feed, connectors: Connectors) -> None:
    if feed.input and is_a_users(feed.input):
        open_receiver(feed.input, Subscriber(), connectors).close()
    is_a_stream = not feed.input or is_live(feed.input) or Path(feed.input).is_file()
    for route in feed.routes:
        with closing(open_output(route.target, is_endless=True, connectors=connectors)) as output:
            if is_a_stream:
                refuse_a_stream(output)
    open_errors(feed.errors, connectors).close()
