import datetime
import io
import struct
import zipfile

import openpyxl
import pytest
import xlwt
from odf.opendocument import OpenDocumentSpreadsheet
from odf.table import CoveredTableCell, Table, TableCell, TableRow
from odf.text import P
from openpyxl.utils.datetime import MAC_EPOCH
from pyxlsbwriter import XlsbWriter

from agent.errors import LimitError, SourceError
from tests.helpers import enrich, events_of, scrutinize, through, workbook

PARTS = [["part", "qty"], ["bolt", 1], ["nut", 2], ["pin", 3], ["cap", 4]]
EVENTS = [{"part": part, "qty": qty} for part, qty in PARTS[1:]]
STOCK = [
    ["Stock list"],
    [],
    ["n", "code", "day", "price"],
    [1, "007", datetime.date(2024, 3, 1), 1.234],
    [2, "010", datetime.date(2024, 3, 2), "2,5"],
]


def test_xlsx_takes_the_first_sheet_with_a_table():
    _, result = through(workbook(cover=[["Exported today"]], stock=STOCK))
    assert result["events"] == [
        {"n": 1, "code": "007", "day": "2024-03-01", "price": 1.234},
        {"n": 2, "code": "010", "day": "2024-03-02", "price": 2.5},
    ]
    assert result["set_aside"] == [{"line": 1, "text": "Stock list", "why": "title"}]


def test_xlsx_sheet_by_name_with_an_error_cell():
    data = workbook(stock=STOCK, other=[[], [None, "a", "b"], [None, 1, "#DIV/0!"]])
    assert events_of(data, {"sheet": "other"}) == [{"a": 1, "b": "#DIV/0!"}]
    with pytest.raises(SourceError, match="Did you mean other"):
        scrutinize(data, {"sheet": "othr"})


@pytest.mark.parametrize(
    ("number_format", "number", "expected"),
    [
        ("00000", 2139, "02139"),
        ("00000\\-0000", 21391234, "02139-1234"),
        ('000"-"00', 1234567, "12345-67"),
        ("00000", 2139.5, 2139.5),
        ("0.00", 2139, 2139),
    ],
)
def test_xlsx_codes_keep_the_zeros_that_their_format_shows(number_format, number, expected):
    book, out = openpyxl.Workbook(), io.BytesIO()
    book.active.append(["place", "code"])
    book.active.append(["depot", number])
    book.active["B2"].number_format = number_format
    book.save(out)
    assert events_of(out.getvalue()) == [{"place": "depot", "code": expected}]


def test_xlsx_formula_that_was_never_calculated_is_kept_as_text():
    data = workbook(sums=[["n", "small"], [1, "=A2<2"], [2, "=A3<2"]])
    assert events_of(data) == [{"n": 1, "small": "=A2<2"}, {"n": 2, "small": "=A3<2"}]


def test_a_small_workbook_with_a_huge_grid_is_refused():
    book, out = openpyxl.Workbook(), io.BytesIO()
    book.active["A1"] = book.active["XFD1000000"] = 1
    book.save(out)
    with pytest.raises(LimitError, match="--max-body"):
        scrutinize(out.getvalue())


def test_another_office_file_is_named():
    out = io.BytesIO()
    with zipfile.ZipFile(out, "w") as archive:
        archive.writestr("[Content_Types].xml", "<Types/>")
    with pytest.raises(SourceError, match="no workbook"):
        scrutinize(out.getvalue())


def test_a_cover_and_its_contents_are_passed_over():
    contents = [["Sheet", "Title"], ["Notes", "Notes on the table"], ["Table 1", "Parts in stock"]]
    report, result = through(workbook(cover=[["Stock"], ["By the stores"]], contents=contents, table=PARTS))
    assert (result["events"], report["questions"]) == (EVENTS, [])
    renamed = workbook(contents=contents, april=PARTS)
    assert enrich(report["pipeline"], renamed)["events"] == EVENTS


def test_a_hidden_sheet_is_read_only_by_name():
    def hide(book):
        book["old"].sheet_state = "hidden"

    data = workbook(hide, old=[["key", "n"], *[["a", 9]] * 20], new=PARTS)
    assert events_of(data) == EVENTS
    assert len(events_of(data, {"sheet": "old"})) == 20


def test_sheets_that_are_alike_are_asked_about():
    data = workbook(may=PARTS, june=PARTS[:2])
    report, result = through(data)
    assert result["events"] == EVENTS
    assert [choice["query"]["sheet"] for choice in report["questions"][0]["choices"]] == ["may", "*", "june"]
    assert [event["sheet"] for event in events_of(data, {"sheet": "*"})] == [*["may"] * 4, "june"]


def test_a_further_sheet_of_records_in_a_later_workbook_fails():
    result = enrich(scrutinize(workbook(may=PARTS))["pipeline"], workbook(may=PARTS, june=PARTS[:2]))
    assert result["events"] == EVENTS
    assert [error["input"] for error in result["errors"]] == [EVENTS[0]]


def test_a_cell_merged_downward_stands_in_each_row_but_not_in_the_header():
    def merge(book):
        for cells in ("A1:A2", "B1:C1", "A3:A4"):
            book["a"].merge_cells(cells)

    rows = [["Region", "Sales"], [None, "Units", "Value"], ["North", 1, 2], [None, 3, 4], [None, 5, 6]]
    events = events_of(workbook(merge, a=rows))
    assert [event["Region"] for event in events] == ["North", "North", None]
    assert list(events[0]) == ["Region", "Sales Units", "Sales Value"]


def test_a_negative_duration():
    rows = [["id", "balance"], [1, datetime.timedelta(minutes=-90)], [2, datetime.timedelta(hours=30)]]
    assert [event["balance"] for event in events_of(workbook(a=rows))] == ["-1:30:00", "30:00:00"]


def test_midnight_keeps_its_columns_type_even_alone():
    midnight, noon = datetime.datetime(2024, 3, 1), datetime.datetime(2024, 3, 1, 12)
    report, result = through(workbook(a=[["id", "at"], [1, midnight], [2, noon]]))
    later = enrich(report["pipeline"], workbook(a=[["id", "at"], [1, midnight]]))
    assert result["events"][0] == later["events"][0] == {"id": 1, "at": "2024-03-01T00:00:00"}


def test_plain_serials_count_from_the_workbooks_own_year():
    rows = [["id", "date"], [1, 43844], [2, 43845]]
    report, result = through(workbook(lambda book: setattr(book, "epoch", MAC_EPOCH), a=rows))
    assert result["events"][0]["date"] == "2024-01-15"
    assert events_of(workbook(a=rows))[0]["date"] == "2020-01-14"
    assert enrich(report["pipeline"], workbook(a=rows))["counts"]["failed"] == 2


def test_a_styled_empty_cell_far_away_costs_nothing():
    def style(book):
        book["a"]["XFD1000000"].number_format = "0.00"

    assert events_of(workbook(style, a=PARTS)) == EVENTS


def test_flags_among_numbers():
    events = events_of(workbook(a=[["land", "rate"], ["AT", 1.5], ["BE", "2.5 p"], ["BG", 3]]))
    assert [(event["rate"], event["rate_flag"]) for event in events] == [(1.5, None), (2.5, "p"), (3, None)]


def xls(cells, from_1904=False):
    book, out = xlwt.Workbook(), io.BytesIO()
    book.dates_1904, sheet = from_1904, book.add_sheet("a")
    for (row, column), value in cells.items():
        sheet.write(row, column, value)
    book.save(out)
    return out.getvalue()


def placed(rows):
    return {(row, column): value for row, values in enumerate(rows) for column, value in enumerate(values)}


def ods(*rows):
    book, table, out = OpenDocumentSpreadsheet(), Table(name="a"), io.BytesIO()
    for cells in rows:
        table.addElement(row := TableRow())
        for cell in cells:
            row.addElement(cell)
    book.spreadsheet.addElement(table)
    book.write(out)
    return out.getvalue()


def ods_cell(value, shown=None, **more):
    typed = {"valuetype": "string"} if isinstance(value, str) else {"valuetype": "float", "value": value}
    cell = TableCell(**typed, **more)
    cell.addElement(P(text=shown or str(value)))
    return cell


def test_each_kind_of_workbook_is_read_under_one_pipeline(tmp_path):
    with XlsbWriter(str(tmp_path / "a.xlsb")) as writer:
        writer.add_sheet("a")
        writer.write_sheet(PARTS)
    kinds = {
        "xlsx": workbook(a=PARTS),
        "xls": xls(placed(PARTS)),
        "xlsb": (tmp_path / "a.xlsb").read_bytes(),
        "ods": ods(*(map(ods_cell, row) for row in PARTS)),
    }
    pipeline = scrutinize(kinds["xlsx"])["pipeline"]
    for name, data in kinds.items():
        assert scrutinize(data)["source"]["format"] == name
        assert enrich(pipeline, data)["events"] == EVENTS


def test_xls_has_its_date_system():
    data = xls(placed([["id", "date"], [1, 43844], [2, 43845]]), from_1904=True)
    assert events_of(data)[0]["date"] == "2024-01-15"


def test_ods_has_its_merged_cells_and_codes():
    data = ods(
        map(ods_cell, ["region", "code"]),
        [ods_cell("North", numberrowsspanned=2), ods_cell(2139, "02139")],
        [CoveredTableCell(), ods_cell(77, "00077")],
    )
    assert events_of(data) == [{"region": "North", "code": "02139"}, {"region": "North", "code": "00077"}]


def test_a_huge_grid_is_refused_in_xls_and_ods():
    far = [[TableCell(numbercolumnsrepeated=16_000), ods_cell(1)] for _ in range(600)]
    for data in (xls({(0, 0): 1, (65_535, 255): 1}), ods(*far)):
        with pytest.raises(LimitError, match="--max-body"):
            scrutinize(data)


@pytest.mark.parametrize("whole", [workbook(a=PARTS), xls(placed(PARTS))], ids=["xlsx", "xls"])
def test_a_workbook_with_bytes_missing_is_refused(whole):
    for damaged in (whole[:200] + whole[201:], whole[: len(whole) // 3]):
        with pytest.raises(SourceError):
            scrutinize(damaged)


def test_a_hidden_sheet_does_not_stand_in_for_one_whose_columns_have_changed():
    def hide(book):
        book["old"].sheet_state = "hidden"

    later = workbook(hide, new=[["item", "count"], ["bolt", 7]], old=PARTS)
    result = enrich(scrutinize(workbook(a=PARTS))["pipeline"], later)
    assert (result["events"], result["counts"]["failed"]) == ([], 1)


def test_a_further_sheet_of_figures_under_other_names_fails():
    pipeline = scrutinize(workbook(may=PARTS))["pipeline"]
    later = workbook(may=PARTS, june=[["item", "count"], *PARTS[1:]])
    assert "other_sheets" in enrich(pipeline, later)["errors"][0]["message"]
    pipeline["source"]["other_sheets"] = 1
    assert enrich(pipeline, later)["errors"] == []


def formatted_xlsx(number_format, numbers, _folder):
    def style(book):
        for cell in book["a"]["B"][1:]:
            cell.number_format = number_format

    return workbook(style, a=[["id", "x"], *enumerate(numbers)])


def formatted_xls(number_format, numbers, _folder):
    book, out = xlwt.Workbook(), io.BytesIO()
    sheet = book.add_sheet("a")
    for row, (key, value) in enumerate([["id", "x"], *enumerate(numbers)]):
        sheet.write(row, 0, key)
        sheet.write(row, 1, value, xlwt.easyxf(num_format_str=number_format))
    book.save(out)
    return out.getvalue()


def formatted_xlsb(number_format, numbers, folder):
    """The writer has fixed styles, so they are replaced by one for all cells, in the records of [MS-XLSB]."""

    def record(kind, body=b""):
        return bytes([kind] if kind < 128 else [kind % 128 + 128, kind // 128]) + bytes([len(body)]) + body

    written = struct.pack("<HI", 164, len(number_format)) + number_format.encode("utf-16-le")
    formats = record(615, struct.pack("<I", 1)) + record(44, written) + record(616)
    styles = record(617, struct.pack("<I", 4)) + record(47, struct.pack("<HH12x", 0, 164)) * 4 + record(618)
    with XlsbWriter(str(folder / "a.xlsb")) as writer:
        writer.add_sheet("a")
        writer.write_sheet([["id", "x"], *zip("ab", numbers, strict=True)])
    out = io.BytesIO()
    with zipfile.ZipFile(folder / "a.xlsb") as old, zipfile.ZipFile(out, "w") as new:
        for name in old.namelist():
            new.writestr(name, formats + styles if name == "xl/styles.bin" else old.read(name))
    return out.getvalue()


@pytest.mark.parametrize("formatted", [formatted_xlsx, formatted_xls, formatted_xlsb])
@pytest.mark.parametrize(
    ("number_format", "numbers", "expected"),
    [
        ("00000", [2139, 77], ["02139", "00077"]),
        ("h:mm", [-0.0625, 1.25], ["-1:30:00", "30:00:00"]),
        ("yyyy-mm-dd hh:mm", [45352, 45353], ["2024-03-01T00:00:00", "2024-03-02T00:00:00"]),
    ],
)
def test_a_number_format_means_the_same_in_each_kind(formatted, number_format, numbers, expected, tmp_path):
    assert [event["x"] for event in events_of(formatted(number_format, numbers, tmp_path))] == expected
