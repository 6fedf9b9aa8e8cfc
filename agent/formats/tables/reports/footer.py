"""Which rows may be a table's footer, and of what kind. They are its footer only if no record follows them."""

from agent.formats.tables.cells import Row, is_word
from agent.formats.tables.columns import TableColumns
from agent.formats.tables.reports.totals import Looks, has_a_label, is_called_total
from agent.formats.tables.source import FooterKind
from agent.values.text.syntax import is_figure

_CELLS_OF_A_FULL_ROW = 4


def may_be_a_footer(row: Row, columns: TableColumns, after_gap: bool, is_parted: bool) -> bool:
    """`is_parted` says that a gap, a total or another possible footer stands between the last record and the row."""
    if columns.width == 1 or not columns.previous:
        return _is_a_nil_return(row, columns)
    if row.fault and not after_gap and "  " in row.text.strip():
        return False  # the row is laid out in columns, and has overflowed
    first = row.cells[0]
    if is_called_total([first]):
        return 0 in columns.figures or after_gap or row.filled < sum(map(bool, columns.previous))
    if _is_a_total_by_its_gaps(row, columns):
        return True
    if _lacks_even_its_first_cell(row, columns):
        return is_word("".join(row.cells))
    if 0 in columns.figures and row.filled <= max(1, len(columns.names) / 2):
        return is_word(first)  # such as a closing balance under a column of dates
    return _is_a_remark(row, columns, is_parted) and is_word(first)


def _is_a_total_by_its_gaps(row: Row, columns: TableColumns) -> bool:
    """Whether the row has only amounts and perhaps a total's label, although each record says what it is of.

    It need not add up, as the file may be a part of the table. But with no label, it must reach the sum.
    """
    described = {0, *columns.words}.intersection(columns.always_filled)
    descriptions = (row.cells[place] for place in described if place < len(row.cells))
    if not described or any(cell.strip() and not has_a_label([cell]) for cell in descriptions):
        return False
    cells = ["" if has_a_label([cell]) else cell.strip() for cell in row.cells]
    if not any(cells) or not all(map(is_figure, filter(None, cells))):
        return False
    gaps = len(columns.always_filled) - row.filled
    if has_a_label(row.cells):
        return gaps > 0
    return gaps > 1 and (
        columns.totals.are_exceeded_by(cells) or columns.totals.add_up_to(cells, Looks.PLAINLY)
    )


def _lacks_even_its_first_cell(row: Row, columns: TableColumns) -> bool:
    are_records_full = all(columns.previous) and columns.width >= _CELLS_OF_A_FULL_ROW
    return are_records_full and row.filled == 1 and not row.cells[0].strip()


def _is_a_nil_return(row: Row, columns: TableColumns) -> bool:
    """Whether the row is a sentence in place of any records, such as `No payments this month`."""
    return columns.width > 1 and not columns.previous and row.filled == 1 and len(row.text.split()) > 1


def _is_a_remark(row: Row, columns: TableColumns, is_parted: bool) -> bool:
    first = row.cells[0]
    if row.filled == 1:
        is_sentence = " " in first.strip() and (" " not in columns.previous[0] or ":" in first)
        return is_parted or (len(row.cells) == 1 and is_sentence)
    if row.is_prose:
        return is_parted and bool(columns.figures) and not any(map(is_figure, row.cells))
    is_label = 0 in columns.figures or first.rstrip().endswith(":")
    return is_parted and len(row.cells) < columns.width and is_label


def footer_kind(row: Row, columns: TableColumns, after_gap: bool) -> FooterKind:
    if row.filled == 1 or row.is_prose:
        could_be_cut_off = not (after_gap or _is_a_nil_return(row, columns)) and (
            0 not in columns.figures or row.fault
        )
        return "remark" if could_be_cut_off else "note"
    has_a_records_form = 0 not in columns.figures and len(row.cells) >= len(columns.names)
    return "total" if has_a_records_form else "summary"
