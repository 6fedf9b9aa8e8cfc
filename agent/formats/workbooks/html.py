"""The tables of an HTML page."""

import re
from typing import TYPE_CHECKING

from agent.errors import SourceError
from agent.formats.tables.names import unique_names
from agent.formats.workbooks.book import Book, ListedBook
from agent.formats.workbooks.markup import Markup
from agent.formats.workbooks.notes import Place, check_grid
from agent.formats.workbooks.sheets import ListedSheet, Sheet
from agent.limits import Limits

if TYPE_CHECKING:
    from selectolax.lexbor import LexborNode

_OPENING = re.compile(
    r"(?is)\s*+(?:(?:<\?xml.*?>|<!--.*?-->)\s*+)*+<(?:!doctype html|html|head|body|meta|style|div|h[1-6]|table)\b"
)
_A_ROW = re.compile(r"(?i)<tr\b[^<>]*+>\s*+<t[dh]\b")
_WIDEST_SPAN, _TALLEST_SPAN = 1000, 65534  # as browsers have it
_LINE_BREAK = "\u2028"  # stands for one while the page's own blanks are folded
_BLANKS = re.compile(r"[ \t\r\n\f]+")


class Html(Markup):
    """The tables of a page. Each is a [sheet](#workbooks), named by its caption or id, or else as `table 2`."""

    names = ("html",)
    title = "An HTML table"

    @classmethod
    def opens(cls, text: str) -> bool:
        return bool(_OPENING.match(text) and _A_ROW.search(text))

    def parsed(self, text: str, limits: Limits) -> Book:
        from selectolax.lexbor import LexborHTMLParser

        page = LexborHTMLParser(text)
        page.strip_tags(["script", "style", "template"])
        for block in page.css("td br, th br, td p, td div, td li"):
            block.insert_before(_LINE_BREAK)
        # A table that holds another only lays the page out.
        tables = [table for table in page.css("table") if len(table.css("table")) == 1]
        if not tables:
            raise SourceError("The page has no table.")
        rows = [table.css("tr") for table in tables]
        lower = text.lower()
        cut_off = (
            _text_of(rows[-1].pop()) if rows[-1] and lower.rfind("</table") < lower.rfind("<tr") else None
        )
        names = unique_names([_name_of(table, number) for number, table in enumerate(tables, start=1)])
        book = ListedBook(self.format, [_sheet(*each, limits) for each in zip(names, rows, strict=True)])
        book.cut_off = cut_off
        return book


def _name_of(table: "LexborNode", number: int) -> str:
    caption = table.css_first("caption")
    return (caption and _text_of(caption)) or table.id or f"table {number}"


def _text_of(node: "LexborNode") -> str:
    lines = (line.strip() for line in _BLANKS.sub(" ", node.text()).split(_LINE_BREAK))
    return "\n".join(filter(None, lines))


def _sheet(name: str, rows: list["LexborNode"], limits: Limits) -> Sheet:
    """A cell that spans others is a merged cell."""
    cells: dict[Place, str] = {}
    merged: list[tuple[Place, Place]] = []
    covered_until: dict[int, int] = {}  # by column, the last row that a cell above reaches
    for row, line in enumerate(_with_the_foot_last(rows)):
        column = 0
        for cell in (child for child in line.iter() if child.tag in ("td", "th")):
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
    return ListedSheet(name, cells, merged, limits)


def _with_the_foot_last(rows: list["LexborNode"]) -> list["LexborNode"]:
    """A page may write it above the body."""
    return sorted(rows, key=lambda row: row.parent is not None and row.parent.tag == "tfoot")


def _span(cell: "LexborNode", attribute: str, most: int) -> int:
    digits = re.match(r"\s*([0-9]{1,6})", cell.attributes.get(attribute) or "")
    return max(1, min(most, int(digits[1]))) if digits else 1
