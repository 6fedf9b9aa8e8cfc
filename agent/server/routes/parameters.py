"""Reading a request's parameters, with a sentence for each that is wrong."""

from typing import Annotated

from fastapi import Path, Query
from starlette.requests import Request

from agent.errors import AgentError
from agent.runtime.saved.folder import NAME

Name = Annotated[str, Path(examples=["orders"], json_schema_extra={"pattern": f"^{NAME.pattern}$"})]
FeedName = Annotated[str, Path(examples=["web"])]
Raw = Annotated[
    bool, Query(description="Give failed records and set-aside lines back, although the pipeline masks.")
]
End = Annotated[bool, Query(description="The input ends with this request, so open windows close.")]

_LONGEST_INDEX = 16  # digits


def content_type_of(request: Request) -> str:
    return request.headers.get("content-type", "")


def flag(request: Request, name: str) -> bool:
    answer = request.query_params.get(name, "false").lower() if request.scope["query_string"] else "false"
    if answer not in ("true", "false"):
        raise AgentError(f"The parameter {name} must be true or false.")
    return answer == "true"


def index(request: Request, name: str) -> int:
    given = request.query_params.get(name, "0")
    if not (given.isascii() and given.isdigit() and len(given) < _LONGEST_INDEX):
        raise AgentError(f"The parameter {name} must be an index, from 0.")
    return int(given)
