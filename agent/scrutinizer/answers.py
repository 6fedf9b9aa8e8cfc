"""Refusing the user's answers that name no column or suggestion, or that do not suit their column."""

from collections.abc import Iterator

from agent.errors import AgentError, did_you_mean
from agent.scrutinizer.columns.study import Study, reachable
from agent.scrutinizer.columns.values import TIMES
from agent.scrutinizer.options import Options
from agent.scrutinizer.report import Suggestion
from agent.values.numeric.numbers import NUMBERS

_ABOUT = {
    "dates or times": (TIMES, ("format", "order", "language", "year", "century", "day_zero", "zone")),
    "numbers": (NUMBERS, ("decimal", "negative")),
}


def check_answers(options: Options, studies: list[Study], suggested: list[Suggestion]) -> None:
    """An answer that names nothing must not pass as if it had been heard."""
    every = list(reachable(studies))
    fields = {"timestamp", *(study.field for study in every), *(study.report.name for study in studies)}
    ids = [suggestion.id for suggestion in suggested]
    problems = {
        parameter: f"The sample has no column {name!r}.{did_you_mean(name, fields)}"
        for name, answers in options.answers.items()
        for parameter in answers.parameters(name)
        if name not in fields
    }
    problems |= {
        f"apply={name}": f"There is no suggestion {name!r}.{did_you_mean(name, ids)}"
        for name in options.settings.apply
        if name not in ids
    }
    problems |= dict(entry for study in every for entry in _unsuitable(study, options))
    if problems:
        raise AgentError(*dict.fromkeys(problems.values())).blaming(problems)


def _unsuitable(study: Study, options: Options) -> Iterator[tuple[str, str]]:
    """The parameter of each answer that is for another type of column, with the reason."""
    answers = options.answers.get(study.field)
    found = study.reading.type if study.reading else study.report.type
    if answers is None or answers.type or found == "empty":
        return
    for what, (types, names) in _ABOUT.items():
        for name in names if found not in types else ():
            if getattr(answers, name) is not None:
                problem = f"The {name} of {study.field} is for {what}, and the column holds {found}. Give its type too."
                yield f"{name}.{study.field}", problem
