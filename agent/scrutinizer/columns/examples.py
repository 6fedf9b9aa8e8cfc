"""Running the whole-column examples that recognizers carry."""

from agent.plugins import Registry
from agent.plugins.blame import class_name
from agent.scrutinizer.columns.meanings import Faults
from agent.scrutinizer.columns.siblings import Level, study_siblings
from agent.scrutinizer.columns.store import ColumnStore
from agent.sdk import ColumnExample


def check_column_examples(registry: Registry) -> tuple[int, list[str]]:
    """Give how many examples ran, and what went wrong. All recognizers compete for each, as in a report."""
    cases = [(each, example) for each in registry.recognizers.values() for example in each.column_examples]
    faults, problems = Faults(registry), []
    for recognizer, example in cases:
        meaning = _meaning_of(example, faults)
        if (meaning == recognizer.short_name) != example.means:
            wanted = f", not {recognizer.short_name}" if example.means else ", but should not"
            column = f"{example.header!r} over {list(example.cells)!r}"
            problems.append(f"{class_name(type(recognizer))}: {column} means {meaning or 'nothing'}{wanted}")
    return len(cases), [*problems, *faults.warnings.values()]


def _meaning_of(example: ColumnExample, faults: Faults) -> str | None:
    store = ColumnStore()
    for header, cells in {example.header: example.cells, **example.beside}.items():
        store.add(range(len(cells)), [{header: cell} for cell in cells])
    studies = study_siblings(store, Level(len(example.cells), textual=True), {}, faults)
    return studies[example.header].report.meaning if example.cells else None
