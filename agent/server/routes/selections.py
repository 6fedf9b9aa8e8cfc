"""Which failures a request means. Whatever is not understood is refused, or it might select them all."""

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

_REPEATABLE = {"id": "ids", "reason": "reasons"}  # each parameter, with the list that it adds to


class FailureQuery(BaseModel):
    """A query with neither `ids` nor `reasons` selects all failures."""

    model_config = ConfigDict(extra="forbid")

    ids: Ids = Field(default=[], description="The ids of failures.")
    reasons: Ids = Field(default=[], description="The ids of reasons.")
    until: Number = Field(
        default=LAST, description="The `until` of a listing, to spare the failures that came later."
    )

    @property
    def selection(self) -> Selection:
        given = self.model_dump(exclude_unset=True)  # an empty list selects nothing
        return Selection(given.get("ids"), given.get("reasons"), until=self.until)


class ReplayQuery(FailureQuery):
    force: bool = Field(
        default=False, description="Also replay failures that might be misread, or come twice."
    )


class ListQuery(FailureQuery):
    after: Number = Field(default=0, description="The `next` of the page before.")
    limit: int = Field(default=100, ge=0, le=1000)
    format: Literal["json", "jsonl"] = Field(
        default="json", description="`jsonl` gives all failures as a file."
    )
    raw: bool = Field(default=False, description="Show the records, although a pipeline masks.")

    @property
    def selection(self) -> Selection:
        return replace(super().selection, after=self.after)


Model = TypeVar("Model", bound=FailureQuery)


def read_query(model: type[Model], request: Request, body: bytes = b"") -> Model:
    """Read the model from the query string and a JSON body together."""
    given: dict[str, Any] = {}
    for key, value in request.query_params.multi_items():
        if (name := _REPEATABLE.get(key, key)) in _REPEATABLE.values():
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


def as_parameters(model: type[FailureQuery]) -> dict[str, Any]:
    """The model's fields as query parameters, for the OpenAPI document."""
    singular = {plural: name for name, plural in _REPEATABLE.items()}
    fields = model.model_json_schema()["properties"]
    return {
        "parameters": [
            {"name": singular.get(name, name), "in": "query", "schema": schema}
            for name, schema in fields.items()
        ]
    }
