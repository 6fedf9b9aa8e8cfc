"""Writing a report or a pipeline for people to read."""

from typing import Any

import msgspec

from agent.connectors.files.places import OnDisk
from agent.pipeline import to_yaml
from agent.values import jsontext


def indented_json(value: Any) -> bytes:
    return msgspec.json.format(jsontext.encode(value)) + b"\n"


def save_pipeline(document: Any, name: str, yaml: str | None = None) -> None:
    """Write the pipeline as JSON if the name ends in `.json`, and else as YAML. `yaml` is that text, if it is known."""
    with OnDisk(name).writing() as file:
        file.write(
            indented_json(document) if name.endswith(".json") else (yaml or to_yaml(document)).encode()
        )
