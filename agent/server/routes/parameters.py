"""The parameters that several routes take, and how the OpenAPI document describes them."""

from typing import Annotated

from fastapi import Path, Query
from pydantic import BeforeValidator
from starlette.requests import Request

from agent.errors import AgentError
from agent.runtime.saved.folder import NAME


def _true_or_false(given: object) -> bool:
    """Stricter than pydantic, which would take `raw=y` for a wish to see unmasked values."""
    if (text := str(given).lower()) not in ("true", "false"):
        raise ValueError("it must be true or false")
    return text == "true"


Flag = Annotated[bool, BeforeValidator(_true_or_false)]
Name = Annotated[str, Path(examples=["orders"], json_schema_extra={"pattern": f"^{NAME.pattern}$"})]
FeedName = Annotated[str, Path(examples=["web"])]
Raw = Annotated[Flag, Query(description="Show records as they came, although the pipeline masks.")]
End = Annotated[Flag, Query(description="The input ends with this request, so open windows close.")]
RecordIndex = Annotated[int, Query(ge=0, le=10**12, description="The record's index, from 0.")]


def content_type_of(request: Request) -> str:
    return request.headers.get("content-type", "")


def flag_in(request: Request, name: str) -> bool:
    """Read a `Flag` of a request that has skipped FastAPI."""
    if not request.scope["query_string"]:
        return False
    try:
        return _true_or_false(request.query_params.get(name, False))
    except ValueError as error:
        raise AgentError(wrong_parameter(name, str(error))) from None


def wrong_parameter(name: str, reason: str) -> str:
    return f"The parameter {name}: {reason.removeprefix('Value error, ')}."
