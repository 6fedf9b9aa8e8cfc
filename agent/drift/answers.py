"""The query parameters of a drift report: the answers to its questions."""

from collections.abc import Iterable
from dataclasses import dataclass, field

from agent.errors import AgentError, shown
from agent.formats.text import is_text_encoding
from agent.plugins import Registry
from agent.scrutinizer.options import Answers, read_options


@dataclass
class DriftAnswers:
    aliases: dict[str, str] = field(default_factory=dict)
    """The new name of each field that is gone. Empty if it has none."""
    insisted: set[str] = field(default_factory=set)
    """The edits to take although they fail some records."""
    encoding: str | None = None
    columns: dict[str, Answers] = field(default_factory=dict)


def read_answers(query: Iterable[tuple[str, str]], registry: Registry) -> DriftAnswers:
    answers, others = DriftAnswers(), []
    for name, value in query:
        option, dot, subject = name.partition(".")
        if name == "encoding":
            answers.encoding = _known(value)
        elif not dot:
            raise AgentError(
                f"There is no parameter {name!r}. An answer is OPTION.FIELD, as the questions give it."
            )
        elif option == "alias":
            answers.aliases[subject] = value
        elif option == "take":
            answers.insisted |= {subject} if value == "true" else set()
        else:
            others.append((name, value))
    answers.columns = read_options(others, registry).answers
    return answers


def _known(encoding: str) -> str:
    if not is_text_encoding(encoding):
        raise AgentError(f"There is no encoding {shown(encoding)}. Give one such as cp1252.")
    return encoding
