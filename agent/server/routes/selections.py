"""Which failures a request means. Whatever is not understood is refused, as it might be taken for all."""

from typing import Annotated, Any, Literal, TypeVar

from msgspec.structs import replace
from pydantic import BaseModel, ConfigDict, Field
from starlette.requests import Request

from agent.errors import AgentError
from agent.runtime.waiting.table import LAST, Selection
from agent.validation import one_or_more, validated
from agent.values import jsontext

Ids = Annotated[list[Annotated[str, Field(max_length=100)]], one_or_more(str)]
Number = Annotated[int, Field(ge=0, le=LAST)]

_IN_A_QUERY = {"id": "ids", "reason": "reasons"}  # where they may be repeated


class Some(BaseModel):
    """With neither `ids` nor `reasons`, all."""

    model_config = ConfigDict(extra="forbid")

    ids: Ids = Field(default=[], description="Of failures.")
    reasons: Ids = Field(default=[], description="The ids of reasons.")
    until: Number = Field(
        default=LAST, description="As a list gave it, to spare the failures that came later."
    )

    @property
    def selection(self) -> Selection:
        ids, reasons = (
            getattr(self, key) if key in self.model_fields_set else None for key in ("ids", "reasons")
        )
        return Selection(ids, reasons, until=self.until)


class ToReplay(Some):
    force: bool = Field(default=False, description="Also replay those that might be misread, or come twice.")


class ToList(Some):
    after: Number = Field(default=0, description="The `next` of the page before.")
    limit: int = Field(default=100, ge=0, le=1000)
    format: Literal["json", "jsonl"] = Field(default="json", description="`jsonl` gives them all, as a file.")
    raw: bool = Field(default=False, description="Show the records, although a pipeline masks.")

    @property
    def selection(self) -> Selection:
        return replace(super().selection, after=self.after)


Asked = TypeVar("Asked", bound=Some)


def asked_for(model: type[Asked], request: Request, body: bytes = b"") -> Asked:
    """From the query, and from a JSON body."""
    given: dict[str, Any] = {}
    for key, value in request.query_params.multi_items():
        if (name := _IN_A_QUERY.get(key, key)) in _IN_A_QUERY.values():
            given.setdefault(name, []).append(value)
        else:
            given[name] = value
    try:
        given |= jsontext.decode(body).items() if body.strip() else {}
    except (*jsontext.DECODE_ERRORS, AttributeError):
        raise AgentError('The body must be empty, or a JSON object such as {"ids": [...]}.') from None
    problems: list[str] = []
    if (asked := validated(model, given, "The request", problems)) is None:
        raise AgentError(*problems)
    return asked


def in_a_query(model: type[Some]) -> dict[str, Any]:
    """For the API's description."""
    singular = {plural: name for name, plural in _IN_A_QUERY.items()}
    fields = model.model_json_schema()["properties"]
    return {
        "parameters": [
            {"name": singular.get(name, name), "in": "query", "schema": schema}
            for name, schema in fields.items()
        ]
    }
