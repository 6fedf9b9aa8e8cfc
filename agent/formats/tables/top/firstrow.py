"""Whether the first row of a table of words is its header, by what the words mean."""

from agent.formats.sample import Sample
from agent.formats.tables.cells import Row, column_of, is_usual_name
from agent.sdk import Recognizer

_MOST_CELLS = 0.6
_ROWS_SEEN = 20
_SHORTEST = 4  # `id` is a language and a state, and so is nearly any pair of letters
_MOST_COLUMNS = 8  # in a wider table, the forms of the cells have told already


def has_known_names(first: Row, sample: Sample) -> bool:
    """Whether some cell is made of words that headers often have."""
    known = {word for each in sample.registry.recognizers.values() for word in each.header_words}
    return any(is_usual_name(cell) or cell.strip().lower() in known for cell in first.cells)


def means_what_its_column_does(first: Row, body: list[Row], sample: Sample) -> bool:
    """Whether some recognizer accepts both a cell of the first row and most of the cells below it."""
    for place, cell in enumerate(map(str.strip, first.cells[:_MOST_COLUMNS])):
        column = list(filter(None, map(str.strip, column_of(body[:_ROWS_SEEN], place))))
        recognizers = sample.registry.recognizers.values() if len(cell) >= _SHORTEST and column else ()
        if any(_takes_all(recognizer, cell, column, sample) for recognizer in recognizers):
            return True
    return False


def _takes_all(recognizer: Recognizer, cell: str, column: list[str], sample: Sample) -> bool:
    passes = sample.registry.passes
    if not passes(recognizer, cell) or passes(recognizer, "Description"):  # any word would pass
        return False
    return sum(passes(recognizer, other) for other in column) >= _MOST_CELLS * len(column)
