"""HTML tables and Excel 2003's XML."""

import pytest

from agent.errors import SourceError
from tests.helpers import enrich, events_of, scrutinize, through

STOCK = [{"part": "bolt & nut", "qty": 1200, "code": "007"}, {"part": "pin", "qty": 35, "code": "012"}]
TABLE = """<table id="stock"><tr><th>part<th>qty<th>code
<tr><td><b>bolt</b> &amp;
   nut<td>1200<td>007
<tr><td>pin<script>var a = 1</script><td>35<td>012</table>"""
BOOK = """<?xml version="1.0"?>
<Workbook xmlns="urn:schemas-microsoft-com:office:spreadsheet" xmlns:ss="urn:schemas-microsoft-com:office:spreadsheet">
<Worksheet ss:Name="Stock"><Table>
<Row><Cell><Data ss:Type="String">part</Data></Cell><Cell><Data ss:Type="String">price</Data></Cell>
<Cell><Data ss:Type="String">due</Data></Cell></Row>
<Row><Cell><Data ss:Type="String">bolt</Data><Comment><Data>ask first</Data></Comment></Cell>
<Cell><Data ss:Type="Number">0.10000000000000001</Data></Cell>
<Cell><Data ss:Type="DateTime">2024-03-05T00:00:00.000</Data></Cell></Row>
<Row><Cell><Data ss:Type="String">pin</Data></Cell>
<Cell ss:Index="3"><Data ss:Type="DateTime">2024-04-06T00:00:00.000</Data></Cell></Row>
</Table></Worksheet></Workbook>"""


@pytest.mark.parametrize(
    "page", ["{}", "<p>Stock{}", "<!DOCTYPE html><h1>Stock</h1>{}<p>End", "<table><tr><td>Menu<td>{}</table>"]
)
def test_a_table_is_found_in_its_page(page):
    assert events_of(page.format(TABLE)) == STOCK


def test_cells_that_span_others():
    page = """<table><tr><th rowspan=2>site<th colspan=2>2024<tr><th>in<th>out
    <tr><td rowspan=2>north<td>1<td>2<tr><td>3<td>4</table>"""
    assert events_of(page) == [
        {"site": "north", "2024 in": 1, "2024 out": 2},
        {"site": "north", "2024 in": 3, "2024 out": 4},
    ]


def test_of_two_tables_one_is_asked_about():
    rows = "<tr><td>north<td>4<tr><td>south<td>9<tr><td>east<td>2<tr><td>west<td>5"
    page = f"{TABLE}<table><caption>Sites</caption><tr><th>site<th>staff{rows}</table>"
    assert [choice["query"]["sheet"] for choice in scrutinize(page)["questions"][0]["choices"]] == [
        "stock",
        "Sites",
    ]
    assert events_of(page, {"sheet": "Sites"})[1] == {"site": "south", "staff": 9}


def test_a_page_declares_its_encoding():
    page = "<meta charset=koi8-r><table><tr><th>site<th>n<tr><td>Тверь<td>1</table>"
    assert events_of(page.encode("koi8-r")) == [{"site": "Тверь", "n": 1}]


def test_excel_2003():
    report, result = through(BOOK)
    assert report["source"]["format"] == "spreadsheetml"
    assert result["events"] == [
        {"part": "bolt", "price": 0.1, "due": "2024-03-05"},
        {"part": "pin", "price": None, "due": "2024-04-06"},
    ]


@pytest.mark.parametrize(
    ("whole", "cut_at"), [(TABLE, "5<td>012"), (BOOK, "<Cell ss:Index")], ids=["html", "xml"]
)
def test_the_row_in_which_a_file_is_cut_off_fails(whole, cut_at):
    counts = enrich(scrutinize(whole)["pipeline"], whole.partition(cut_at)[0])["counts"]
    assert (counts["emitted"], counts["failed"]) == (1, 1)


def test_entities_are_refused():
    with pytest.raises(SourceError):
        scrutinize(BOOK.replace("<Workbook", '<!DOCTYPE a [<!ENTITY b "c">]><Workbook'))


@pytest.mark.parametrize(
    ("cell", "text"),
    [
        ("12<sup>1</sup>", "12^1"),
        ("<s>10</s>8", "10\n8"),
        ("<table>" + "<tr><td>a<td>b" * 9 + "</table>", "\n".join("ab" * 9)),
        ('<span style="display: none">7002</span>120', "120"),
        ("<table><tr><td>old<td>new</table>", "old\nnew"),
    ],
)
def test_a_cell_is_read_as_it_is_shown(cell, text):
    events = events_of(TABLE.replace("</table>", f"<tr><td>{cell}<td>4<td>099</table>"))
    assert events == [*STOCK, {"part": text, "qty": 4, "code": "099"}]


def test_a_row_in_a_further_table_is_not_lost():
    page = TABLE + "<table><tr><td>cap<td>9<td>013</table>"
    assert enrich(scrutinize(TABLE)["pipeline"], page)["counts"]["failed"] == 1
    longer = page.removesuffix("</table>") + "<tr><td>nut<td><td></table>"
    assert "Several sheets" in scrutinize(longer)["questions"][0]["text"]
