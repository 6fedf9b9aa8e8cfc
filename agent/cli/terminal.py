"""What the commands that report share: showing text and questions, and taking answers."""

import shlex
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Any, BinaryIO

from rich.console import Console
from rich.text import Text

from agent.errors import AgentError
from agent.values import jsontext


@contextmanager
def console_on(out: BinaryIO) -> Iterator[Console]:
    """A console does not escape control codes, so give it data only through `plain`."""
    with open(out.fileno(), "w", encoding="utf-8", closefd=False) as text:
        yield Console(file=text, highlight=False, width=None if text.isatty() else 120)


def plain(value: Any, style: str = "") -> Text:
    """The value as text in which neither markup nor a terminal's control codes take effect."""
    text = "" if value is None else jsontext.as_text(value)
    return Text("".join(sign if sign.isprintable() else repr(sign)[1:-1] for sign in text), style)


def show(console: Console, text: str, style: str = "") -> None:
    console.print(plain(text, style), soft_wrap=True)


def set_flag(name: str, value: object) -> str:
    return f"--set {shlex.quote(f'{name}={value}')}"


def show_questions(questions: list[dict[str, Any]], console: Console) -> None:
    for question in questions:
        console.print()
        show(console, question["text"], "bold magenta")
        for choice in question["choices"]:
            flags = " ".join(set_flag(name, value) for name, value in choice["query"].items())
            show(console, f"  {flags or '(as it is)'}    {choice['label']}")


def query_of(answers: Iterable[str]) -> list[tuple[str, str]]:
    return list(map(_name_and_value, answers))


def _name_and_value(answer: str) -> tuple[str, str]:
    """A column's name may hold an equals sign; a source's value may too."""
    if "=" not in answer:
        raise AgentError(f"--set {answer} needs a value, as in --set {answer}=VALUE.")
    name, _, value = answer.rpartition("=") if "." in answer.partition("=")[0] else answer.partition("=")
    return name, value
