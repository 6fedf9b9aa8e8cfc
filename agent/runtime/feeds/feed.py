"""The operator's file of feeds. Besides the command line, it is the only place that names hosts."""

import re
from collections.abc import Hashable
from pathlib import Path
from typing import Any

from msgspec import Struct
from pydantic import BaseModel, ConfigDict
from pydantic import Field as Option

from agent.connectors.addresses import Address, with_variables, without_passwords
from agent.connectors.files.reading import holds_no_data
from agent.connectors.known import brokers_of, is_live, local_path, open_output, shown_name
from agent.connectors.mqtt.topics import unshared
from agent.errors import AgentError
from agent.limits import Limits
from agent.pipeline.documents.yamltext import read_yaml
from agent.runtime.failures import open_errors
from agent.runtime.saved import NAME, SUFFIXES
from agent.validation import validated


class FeedOptions(BaseModel):
    model_config = ConfigDict(extra="forbid")

    pipeline: str = Option(description="The name of a [saved pipeline](operating.md#saved-pipelines).")
    from_: str | None = Option(
        default=None,
        alias="from",
        description="The [input](connectors.md#inputs). Left out, the feed [takes requests](#over-http).",
    )
    to: str = Option(description="The [output](connectors.md#outputs).")
    errors: str | None = Option(
        default=None,
        description="An output for failed records; by default `failed/NAME.jsonl` under `--state`.",
    )
    field: str | None = Option(
        default=None,
        description="The field that holds the line, if each record is [a shipper's](#a-shippers-envelope).",
    )


class Feed(Struct, frozen=True):
    """With its variables filled in, and its paths absolute."""

    name: str
    pipeline: str
    input: str | None
    output: str
    errors: str
    spare: str
    """The file under `--state`, which also takes the failures that `errors` refuses."""
    field: str | None = None

    @property
    def shown_input(self) -> str:
        return shown_name(self.input) if self.input else f"/feeds/{self.name}"

    def __repr__(self) -> str:
        return f"Feed({self.name!r})"


def read_feeds(file: Path, state: Path, limits: Limits) -> list[Feed]:
    """All that is wrong is said at once. Nothing is connected to."""
    problems: list[str] = []
    try:
        given = read_yaml(file.read_text("utf-8-sig", "replace"), limits)
    except AgentError as error:
        raise AgentError(without_passwords(f"{file}: {error}")) from None
    if not isinstance(given, dict) or not given:
        raise AgentError(f"{file}: it must be a map from each feed's name to its pipeline, from and to.")
    feeds = [_checked(str(name), options, file, state, problems) for name, options in given.items()]
    if problems:
        raise AgentError(*(without_passwords(f"{file}: {problem}") for problem in problems))
    return list(filter(None, feeds))


def _checked(name: str, given: Any, file: Path, state: Path, problems: list[str]) -> Feed | None:
    if not NAME.fullmatch(name):
        problems.append(
            f"{name!r}: a feed's name is up to 100 letters, digits, dots, hyphens and underscores."
        )
    if (options := validated(FeedOptions, given, name, problems)) is None:
        return None
    if not NAME.fullmatch(options.pipeline) or options.pipeline.endswith(SUFFIXES):
        problems.append(
            f"{name}: pipeline is a name in --pipelines, with no folder or suffix: {Path(options.pipeline).stem}."
        )

    def resolved(target: str) -> str:
        if (target := with_variables(target)) == "-":
            raise AgentError("a feed cannot use -. Name a file or a URL.")
        return target if is_live(target) else str(file.absolute().parent / local_path(target))

    own = str(state.absolute() / "failed" / f"{name}.jsonl")
    try:
        source, errors = (
            options.from_ and resolved(options.from_),
            options.errors and resolved(options.errors),
        )
        feed = Feed(name, options.pipeline, source, resolved(options.to), errors or own, own, options.field)
        check_ends(feed.input, [feed.output, feed.errors], feed.field)
        open_output(feed.output, is_endless=True).close()
        open_errors(feed.errors).close()
    except AgentError as error:
        problems.append(f"{name}: {error}")
        return None
    return feed


def check_ends(source: str | None, targets: list[str], field: str | None) -> None:
    """What is written must not be read again, nor events and failures mixed."""
    if field and source and not is_live(source):
        raise AgentError("field is for a broker, syslog or requests. For a file, let the pipeline unpack it.")
    if len(set(map(_place, targets))) < len(targets):
        raise AgentError("The events and the failures must go to different places.")
    if source and any(_is_read(target, source) for target in targets):
        raise AgentError("The input would take in what is written. Write somewhere else.")


def _place(name: str) -> Hashable:
    if not is_live(name):
        return Path(name).resolve()
    address = Address.of(name)
    return frozenset(brokers_of(address)), address.path, frozenset(address.options.items())


def _is_read(target: str, source: str) -> bool:
    if is_live(target) or is_live(source):
        return is_live(target) and is_live(source) and _is_its_topic(Address.of(target), Address.of(source))
    written, read = Path(target).resolve(), Path(source).resolve()
    return written.is_relative_to(read) and not holds_no_data(written.relative_to(read))


def _is_its_topic(target: Address, source: Address) -> bool:
    topics = (
        re.escape(unshared(source.path))
        .replace(r"\+", "[^/]*")
        .replace(r"/\#", "(/.*)?")
        .replace(r"\#", ".*")
    )
    return (
        not brokers_of(target).isdisjoint(brokers_of(source))
        and re.fullmatch(topics, target.path) is not None
    )
