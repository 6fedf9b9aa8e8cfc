"""The tables of an HTML page."""

import re
from collections.abc import Iterator
from typing import TYPE_CHECKING

from agent.errors import SourceError
from agent.formats.tables.names import unique_names
from agent.formats.workbooks.book import Book, book_of_sheets
from agent.formats.workbooks.markup import Markup
from agent.formats.workbooks.notes import Place, Range, check_grid
from agent.formats.workbooks.sheets import Sheet, sheet_of_cells
from agent.limits import Limits

if TYPE_CHECKING:
    from selectolax.lexbor import LexborHTMLParser, LexborNode

_OPENING = re.compile(
    r"(?is)\s*+(?:(?:<\?xml.*?>|<!--.*?-->)\s*+)*+"
    r"<(?:!doctype html|html|head|body|meta|style|div|section|center|font|span|p|b|br|h[1-6]|table)[\s/>]"
)
_IN_A_CELL = re.compile(r'(?im)</table>(?:"?[,;]|"\r?$)')  # of a delimited file
_HIDDEN = re.compile(r"(?i)display\s*:\s*none")
_A_ROW = re.compile(r"(?i)<tr\b[^<>]*+>\s*+<t[dh]\b")
_WIDEST_SPAN, _TALLEST_SPAN = 1000, 65534  # as browsers have it
_LINE_BREAK = "\u2028"  # stands for a line break while the page's own blanks are folded
_BLANKS = re.compile(r"[ \t\r\n\f]+")


class Html(Markup):
    """The tables of a page. Each is a [sheet](#workbooks), named by its caption or id, or else as `table 2`."""

    names = ("html",)
    title = "An HTML table"

    @classmethod
    def opens(cls, text: str) -> bool:
        return bool(_OPENING.match(text) and _A_ROW.search(text) and not _IN_A_CELL.search(text))

    def parsed(self, text: str, limits: Limits) -> Book:
        from selectolax.lexbor import LexborHTMLParser

        page = LexborHTMLParser(text)
        page.strip_tags(["script", "style", "template"])
        _keep_what_is_shown(page)
        tables = list(_tables_in(page.root)) if page.root else []
        if not tables:
            raise SourceError("The page has no table.")
        rows = list(map(_rows_of, tables))
        lower = text.lower()
        cut_off = (
            _text_of(rows[-1].pop()) if rows[-1] and lower.rfind("</table") < lower.rfind("<tr") else None
        )
        names = unique_names([_name_of(table, number) for number, table in enumerate(tables, start=1)])
        book = book_of_sheets(self.format, [_sheet(*each, limits) for each in zip(names, rows, strict=True)])
        book.cut_off = cut_off
        book.figures_of_a_table = 1  # a page break may leave one row in a table of its own
        return book


def _keep_what_is_shown(page: "LexborHTMLParser") -> None:
    """Keep a hidden sort key, a footnote's number or an old price from becoming part of a figure."""
    for part in reversed(page.css("td [hidden], th [hidden], td [style], th [style]")):
        if "hidden" in part.attributes or _HIDDEN.search(part.attributes.get("style") or ""):
            part.remove()
    for small in page.css("td sup, th sup, td sub, th sub"):
        follows_a_figure = small.prev is None or small.prev.text()[-1:].isdigit()
        if follows_a_figure and small.text().lstrip("-\u2212")[:1].isdigit():
            small.insert_before("^" if small.tag == "sup" else "_")
    for struck in page.css("td s, td del, td strike"):
        struck.insert_before(_LINE_BREAK)
        struck.insert_after(_LINE_BREAK)
    for block in page.css("td br, th br, td p, td div, td li, td td"):
        block.insert_before(_LINE_BREAK)


def _tables_in(root: "LexborNode") -> Iterator["LexborNode"]:
    """A table in a cell of another is that cell's text, unless the other only lays the page out."""
    inside = set[int]()
    for table in root.css("table"):
        if table.mem_id not in inside and not _is_layout(table):
            inside.update(inner.mem_id for inner in table.css("table"))
            yield table


def _is_layout(table: "LexborNode") -> bool:
    """Whether the table has no header cells, and no more cells of its own than the tables inside it have."""
    own = [cell.tag for row in _rows_of(table) for cell in _cells_of(row)]
    return "th" not in own and 2 * len(own) <= len(table.css("td, th"))


def _rows_of(table: "LexborNode") -> list["LexborNode"]:
    return [row for section in table.iter() for row in section.iter() if row.tag == "tr"]


def _cells_of(row: "LexborNode") -> list["LexborNode"]:
    return [child for child in row.iter() if child.tag in ("td", "th")]


def _name_of(table: "LexborNode", number: int) -> str:
    caption = table.css_first("caption")
    return (caption and _text_of(caption)) or table.id or f"table {number}"


def _text_of(node: "LexborNode") -> str:
    lines = (line.strip() for line in _BLANKS.sub(" ", node.text()).split(_LINE_BREAK))
    return "\n".join(filter(None, lines))


def _sheet(name: str, rows: list["LexborNode"], limits: Limits) -> Sheet:
    """A cell that spans others is a merged cell."""
    cells: dict[Place, str] = {}
    merged: list[Range] = []
    covered_until: dict[int, int] = {}  # by column, the last row that a cell above reaches
    for row, line in enumerate(_with_the_foot_last(rows)):
        column = 0
        for cell in _cells_of(line):
            while covered_until.get(column, -1) >= row:
                column += 1
            width, height = _span(cell, "colspan", _WIDEST_SPAN), _span(cell, "rowspan", _TALLEST_SPAN)
            check_grid(row, column + width, limits)
            if text := _text_of(cell):
                cells[row, column] = text
            if height > 1:
                merged.append(((row, column), (row + height - 1, column)))
                covered_until |= dict.fromkeys(range(column, column + width), row + height - 1)
            column += width
    return sheet_of_cells(name, cells, merged, limits)


def _with_the_foot_last(rows: list["LexborNode"]) -> list["LexborNode"]:
    """A page may write a table's foot above its body."""
    return sorted(rows, key=lambda row: row.parent is not None and row.parent.tag == "tfoot")


def _span(cell: "LexborNode", attribute: str, most: int) -> int:
    digits = re.match(r"\s*([0-9]{1,6})", cell.attributes.get(attribute) or "")
    return max(1, min(most, int(digits[1]))) if digits else 1
