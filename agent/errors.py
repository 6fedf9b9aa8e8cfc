"""Everything that the agent raises on purpose. The edges turn these into HTTP or terminal text."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from difflib import get_close_matches
from typing import Any, Self


class AgentError(Exception):
    """A request that cannot run at all. Each problem says where, what, and what to do."""

    status = 400
    parameters: Sequence[str] = ()
    """The answers that do not fit the sample, as the query has them. `apply` comes with its value."""

    def __init__(self, *problems: str) -> None:
        super().__init__(*problems)
        self.problems = list(problems)

    def blaming(self, parameters: Iterable[str]) -> Self:
        self.parameters = list(parameters)
        return self

    def __str__(self) -> str:
        return "\n".join(self.problems)


class PluginError(AgentError):
    status = 422


class PipelineError(AgentError):
    status = 422


class SourceError(AgentError):
    status = 422


class UnsupportedError(SourceError):
    status = 415


class UnknownFormatError(UnsupportedError):
    """The data is text, but in no format that the agent knows."""


class FailedRecords(AgentError):
    """Records have failed in a call of the library, and its caller has not asked to keep the others."""

    failures: Sequence[dict[str, Any]] = ()
    """The first few failures."""


class DataWarning(UserWarning):
    """Something about the data that a caller of the library should know."""


class OpenQuestion(DataWarning):
    """The data can be read in more than one way. The text gives the argument for each reading."""


class NotFoundError(AgentError):
    status = 404


class LimitError(AgentError):
    status = 413


class Unavailable(AgentError):
    """The other end is down, or lets nothing in. It is worth trying again."""

    status = 503


class Busy(Unavailable):
    """Nothing is wrong: long work has paused, and can go on at once."""

    status = 425


class Locked(Busy):
    """Nothing is wrong yet: another writer has the table for now."""

    status = 423


def is_only_busy(error: AgentError) -> bool:
    """Whether the error is `Busy`. The status tells, as an error that comes from a worker has lost its class."""
    return error.status in (Busy.status, Locked.status)


class Refusal(AgentError):
    """An error whose status does not follow from its class, such as one that a worker reported."""

    def __init__(self, status: int, *problems: str) -> None:
        super().__init__(*problems)
        self.status = status


def internal_error() -> Refusal:
    return Refusal(500, "The agent failed. Its log has the place, under this request's id.")


class Misfit(ValueError):
    """One value or record that cannot be handled. It costs that record alone."""

    def __init__(self, message: str = "", redacted: str | None = None) -> None:
        self.args = (message,)  # as the base class would, but sooner: misfits are raised by the million
        self.redacted = redacted
        """The reason, with nothing from the record: no value, key, count or line, and no other code's text.

        Records that fail for one cause share it. None if the message has not been vouched for.
        """

    @classmethod
    def without_values(cls, message: str) -> "Misfit":
        """A misfit whose message holds nothing from the record."""
        return cls(message, message)

    @classmethod
    def of_value(cls, value: object, predicate: str) -> "Misfit":
        """The predicate, such as "is not a date", holds nothing from the record."""
        return cls(f"{shown(value)} {predicate}", f"the value {predicate}")

    @classmethod
    def of_line(cls, number: int, predicate: str) -> "Misfit":
        return cls(f"line {number} {predicate}", f"the line {predicate}")

    @classmethod
    def about(cls, subject: str, stand_in: str, predicate: str) -> "Misfit":
        """The subject may hold something from the record, so the redacted reason has `stand_in` in its place."""
        return cls(f"{subject} {predicate}", f"{stand_in} {predicate}")

    def after(self, lead: str) -> "Misfit":
        """This misfit with words in front, which must hold nothing from the record."""
        return Misfit(f"{lead}{self}", self.redacted and lead + self.redacted)

    def in_field(self, address: str) -> "Misfit":
        """This misfit with the field's address in its redacted reason, which has no value to show the field by."""
        return Misfit(str(self), self.redacted and f"{address}: {self.redacted}")


def attempt(convert: Callable[[Any], Any], value: Any) -> Any:
    """The converted value; or the class `Misfit` if the value does not fit, as None may be a result."""
    try:
        return convert(value)
    except Misfit:
        return Misfit


def as_a_sentence(text: str) -> str:
    return text if text.endswith((".", "?")) else f"{text}."


def did_you_mean(name: str, known: Iterable[str]) -> str:
    """A sentence to append to an error, or nothing if no known name is close."""
    by_lower = {candidate.lower(): candidate for candidate in known}
    close = get_close_matches(name.lower(), by_lower, n=1)
    return f" Did you mean {by_lower[close[0]]}?" if close else ""


def shown(value: object) -> str:
    """A value quoted for a message, cut short if it is long."""
    text = repr(value[:60] if isinstance(value, str) else value)
    return text if len(text) <= 60 else text[:57] + "..."


@contextmanager
def naming(name: str) -> Iterator[None]:
    """Put the file's name in front of any `SourceError`."""
    try:
        yield
    except SourceError as error:
        is_named = str(error).startswith(f"{name}/")  # as a file inside it
        raise SourceError(str(error) if is_named else f"{name}: {error}") from None
