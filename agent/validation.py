"""Checking options against their model, with a sentence for each thing that is wrong."""

from typing import Annotated, Any, Literal, TypeVar

from pydantic import BaseModel, BeforeValidator, ValidationError

from agent.errors import did_you_mean

Model = TypeVar("Model", bound=BaseModel)
DayZero = Annotated[
    Literal[1900, 1904], BeforeValidator(lambda year: int(year) if year in ("1900", "1904") else year)
]
"""The year from which a spreadsheet counts its days. A query gives it as text."""


def listed(value: Any) -> Any:
    """A single text as a list of one; anything else as it is."""
    return [value] if isinstance(value, str) else value


def one_or_more(item: Any) -> BeforeValidator:
    """A validator for an option that is a list of texts, and also takes a single text."""
    return BeforeValidator(listed, json_schema_input_type=item | list[item])


def validated(model: type[Model], given: Any, where: str, problems: list[str]) -> Model | None:
    """The model, or None with a sentence in `problems` for each thing that is wrong."""
    try:
        return model.model_validate({} if given is None else given)
    except ValidationError as failure:
        known = [info.alias or name for name, info in model.model_fields.items()]
        for error in failure.errors():
            option = ".".join(map(str, error["loc"]))
            if error["type"] == "extra_forbidden":
                hint = did_you_mean(str(error["loc"][-1]), known) or f" It takes: {', '.join(known)}."
                problems.append(f"{where}: there is no option {option!r}.{hint}")
            elif error["type"] == "missing":
                problems.append(f"{where}: the option {option!r} is missing.")
            elif error["type"] == "model_type":
                problems.append(
                    f"{where}: {option or 'it'} must be a map of options, such as {{{known[0]}: ...}}."
                )
            else:
                message = error["msg"].removeprefix("Value error, ").rstrip(".")
                message = "it must be a whole number" if error["type"] == "int_parsing" else message
                problems.append(f"{where}: {option + ': ' if option else ''}{message}.")
        return None
