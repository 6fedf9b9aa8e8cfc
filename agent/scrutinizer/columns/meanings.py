"""Which recognizers a column matches, and which of them it means."""

from collections.abc import Iterator
from contextlib import contextmanager

from agent.plugins import Registry
from agent.plugins.blame import FAULTS, blame, class_name, is_built_in
from agent.scrutinizer.columns.study import Study
from agent.scrutinizer.report import Match
from agent.sdk import NumberRecognizer, Recognizer, SplitCounter
from agent.values.nulls import is_null_marker

_GIVE_UP_AFTER = 8  # values tried without one success


class Faults:
    """The warnings of a study. A plug-in that throws is named once, and the report goes on without it."""

    def __init__(self, registry: Registry) -> None:
        self.registry = registry
        self.warnings: dict[object, str] = {}

    def note(self, plugin: object, study: Study, error: BaseException) -> None:
        kind = type(plugin)
        self.warnings.setdefault(
            kind, f"{class_name(kind)} failed on the column {study.field}: {blame(error, kind.__module__)}"
        )

    @contextmanager
    def guarding(self, plugin: Recognizer | SplitCounter, study: Study) -> Iterator[None]:
        self.registry.announce_plugin(plugin)
        try:
            yield
        except FAULTS as error:
            self.note(plugin, study, error)
        self.registry.announce("")


def find_matches(study: Study, faults: Faults) -> None:
    # The commonest values go first, so that giving up early costs the least.
    cells = sorted(zip(study.view.cells, study.weights, strict=True), key=lambda pair: -pair[1])
    cells = [(cell, weight) for cell, weight in cells if cell]
    markers = {cell for cell, _ in cells if is_null_marker(cell)}
    matches = []
    for recognizer in faults.registry.recognizers.values() if cells else ():
        if not is_built_in(type(recognizer)):
            faults.registry.announce_plugin(recognizer)
        try:
            if match := _match(recognizer, study, cells, markers):
                study.view.shares[match.name] = match.matched / match.tested
                matches.append(match)
        except FAULTS as error:
            faults.note(recognizer, study, error)
    faults.registry.announce("")
    study.report.matches = matches


def _match(
    recognizer: Recognizer, study: Study, cells: list[tuple[str, int]], markers: set[str]
) -> Match | None:
    """Counts are of cells: each distinct value is tested once and counted as often as it occurs."""
    test = recognizer.test
    if isinstance(recognizer, NumberRecognizer) and study.numbers:
        numbers, test_number = study.numbers, recognizer.test_number
        test = lambda cell: cell in numbers and test_number(numbers[cell])  # noqa: E731
    word = study.view.says(recognizer.header_words) if recognizer.header_words else None
    needed = min(recognizer.min_share, recognizer.min_share_with_header) if word else recognizer.min_share
    matched = tested = 0
    for tried, (cell, weight) in enumerate(cells):
        if test(cell):
            matched += weight
        elif cell in markers:
            continue
        elif not matched and not word and tried >= _GIVE_UP_AFTER:
            return None
        tested += weight
    if not tested or matched < needed * tested:
        return None
    return Match.model_construct(
        name=recognizer.short_name,
        text=recognizer.text_true,
        matched=matched,
        tested=tested,
        header_word=word,
    )


def find_meaning(study: Study, faults: Faults) -> None:
    """The strongest claim wins, but a user's recognizer goes ahead of any built-in."""
    claims = []
    for match in study.report.matches:
        recognizer = faults.registry.recognizers[match.name]
        with faults.guarding(recognizer, study):
            if verdict := recognizer.judge(study.view):
                match.evidence, match.strength = str(verdict.reason), round(float(verdict.strength), 2)
                claims.append(
                    ((not is_built_in(type(recognizer)), match.strength, match.matched), recognizer)
                )
    if claims:
        study.meaning = max(claims, key=lambda claim: claim[0])[1]
        study.report.meaning = study.meaning.short_name
    kept = [match for match in study.report.matches if match.matched or match.evidence]
    study.report.matches = sorted(
        kept, key=lambda match: (match.name != study.report.meaning, -(match.strength or 0))
    )
