"""Whether an input and some outputs go together, in a feed or a command."""

import os
import re
from collections.abc import Iterable
from pathlib import Path

from agent.connectors.files.reading import holds_no_data
from agent.connectors.mqtt.topics import unshared
from agent.connectors.names import brokers_of, is_a_service, is_a_users, is_live
from agent.connectors.targets import is_http
from agent.engine.outputs import Output
from agent.errors import AgentError
from agent.runtime.routes.route import place_of_output
from agent.values.addresses import Address, path_and_options


def refuse_a_stream(output: Output) -> None:
    if output.takes_only_files:
        raise AgentError(
            "mode=replace_file needs whole files: a folder, or files that agent enrich is given."
        )


def check_ends(source: str | None, outputs: list[str], errors: str | None, field: str | None) -> None:
    """Refuses ends in which what is written would be read again, or events and failures would be mixed."""
    if field and source and not is_live(source):
        raise AgentError("field is for a broker, syslog or requests. For a file, let the pipeline unpack it.")
    if errors and place_of_output(errors) in map(place_of_output, outputs):
        raise AgentError("The events and the failures must go to different places.")
    lasting = [place_of_output(each) for each in outputs if not _passes_events_on(each)]
    if len(set(lasting)) < len(lasting):
        raise AgentError("Two outputs name the same table or file. Join their conditions with or.")
    if source and any(_is_read(target, source) for target in filter(None, [*outputs, errors])):
        raise AgentError("The input would take in what is written. Write somewhere else.")


def _passes_events_on(target: str) -> bool:
    return (
        is_http(target)
        or is_a_users(target)
        or target.lower().startswith(("kafka:", "kafkas:", "mqtt:", "mqtts:"))
    )


def _is_read(target: str, source: str) -> bool:
    if is_a_users(source):
        return place_of_output(target) == place_of_output(source)
    if is_a_service(target) or is_live(source):
        return is_live(target) and is_live(source) and _is_its_topic(Address.of(target), Address.of(source))
    written, read = Path(path_and_options(target)[0]).resolve(), Path(source).resolve()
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


def refuse_to_replace(target: str | None, option: str, inputs: Iterable[str | None]) -> None:
    if target is None or Path(target).is_char_device():
        return
    for name in filter(None, inputs):
        try:
            same = os.path.samestat(Path(target).stat(), os.fstat(0) if name == "-" else Path(name).stat())
        except OSError:
            same = Path(target).resolve() == Path(name[:4000]).absolute()
        if same:
            raise AgentError(
                f"{option} {target} would replace a file that this command uses. Choose another name."
            )
