import gzip

import pytest

from agent.errors import SourceError, UnsupportedError
from tests.helpers import enrich, events_of, scrutinize, through

ROWS = [["id", "item", "price"], ["1", "Hinge", "2.5"], ["2", "Door stop", "14.25"], ["3", "Rail", "7.0"]]
EVENTS = [
    {"id": 1, "item": "Hinge", "price": 2.5},
    {"id": 2, "item": "Door stop", "price": 14.25},
    {"id": 3, "item": "Rail", "price": 7.0},
]


def written(delimiter=",", end="\n", quote="", rows=ROWS):
    return "".join(delimiter.join(f"{quote}{cell}{quote}" for cell in row) + end for row in rows)


CLEAN = written()


@pytest.mark.parametrize("end", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize("quote", ["", '"', "'"])
@pytest.mark.parametrize("delimiter", [",", ";", "\t", "|", ", ", "||", "|~|", "::", "\x01", "§", " | ", "#"])
def test_any_dialect_gives_the_same_events(delimiter, quote, end):
    assert events_of(written(delimiter, end, quote)) == EVENTS


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-be", "cp1252"])
def test_encodings(encoding):
    report, result = through("stop;label\n1;Dépôt de Besançon\n2;Entrepôt côté forêt\n".encode(encoding))
    assert result["events"][0] == {"stop": 1, "label": "Dépôt de Besançon"}
    assert [question["column"] for question in report["questions"]] == [None] * (encoding == "cp1252")


def test_the_encoding_question_offers_what_the_guess_misses():
    data = "id;miasto\n1;Łódź\n2;Gdańsk\n".encode("cp1250")
    [choice] = [c for c in scrutinize(data)["questions"][0]["choices"] if "Łódź" in c["label"]]
    assert events_of(data, choice["query"])[1]["miasto"] == "Gdańsk"


@pytest.mark.parametrize(
    ("text", "reasons"),
    [
        ("Stock list\nPrinted 2024-05-02\n\n" + CLEAN, ["title", "title"]),
        ("Stock list,,\n,,\n" + CLEAN + ",,\n", ["title"]),
        ("Account:,4711\nOwner:,Depot\n\n" + CLEAN, ["title", "title"]),
        ("sep=;\n" + written(";"), ["title"]),
        ("# made by stock\n" + CLEAN.replace("3,", "# a remark\n3,"), ["comment", "comment"]),
        (CLEAN + "Total,,23.75\n\nPrinted by the stock system\n", ["total", "footer"]),
        (CLEAN + "\nname,town,phone\nNorthworks,Leeds,none given\n", ["another table"] * 2),
        (CLEAN.replace("2,D", "\n\n2,D"), []),
        (CLEAN.replace("3,", "id,item,price\n3,"), ["repeated header"]),
        (CLEAN + "\nSuppliers\nname,town\nNorthworks,Leeds\n", ["another table"] * 3),
        ("```csv\n" + CLEAN + "```\n", ["rule", "rule"]),
    ],
)
def test_what_is_not_a_record_is_listed(text, reasons):
    report, result = through(text)
    assert result["events"] == EVENTS
    assert [entry["why"] for entry in result["set_aside"]] == reasons
    assert report["proof"]["set_aside"] == result["set_aside"]
    assert all(text.split("\n")[entry["line"] - 1] == entry["text"] for entry in result["set_aside"])


@pytest.mark.parametrize(
    ("text", "names", "records"),
    [
        ("1,Hinge,2.5\n2,Rail,7.0\n", ["column_1", "column_2", "column_3"], 2),
        ("north,,south,\nx,y,x,y\n1,2,3,4\n5,6,7,8\n", ["north x", "north y", "south x", "south y"], 2),
        ("item,mass\n,kg\nHinge,1.5\nRail,2.5\n", ["item", "mass kg"], 2),
        ("id,,id\n1,2,3\n4,5,6\n", ["id", "column_2", "id_2"], 2),
        ("name,age,score\nAl,TBD,later\nBo,31,5.5\nCy,42,6.1\nDi,25,7.2\n", ["name", "age", "score"], 4),
        ("Al,NA,NA\nBo,31,5.5\nCy,42,6.1\n", ["column_1", "column_2", "column_3"], 3),
        (
            "name,age,score\nBo,31,5.5\nCy,42,6.1\n\nAl,unknown,pending\nDi,25,7.2\n",
            ["name", "age", "score"],
            4,
        ),
        ('note\nsaid,"hi"\nplain\nmore\n', ["note"], 3),
        ("name\nDoe, Jane\nRoe, Rick\n", ["name"], 2),
        ("a@example.org\nb@example.org\nc@example.org\n", ["column_1"], 3),
        ("mac\n00:00:5e:00:53:01\n00:00:5e:00:53:0a\n", ["mac"], 2),
        ('"x" "y"\n"1" 5.1 3.5\n"2" 4.9 3.1\n', ["column_1", "x", "y"], 2),
        ("team\nWater Services\nPublic Works\nLand Bank\n", ["team"], 3),
        ("Work group\nWater Services\nPublic Works\n", ["Work group"], 2),
        ("day\n25 April 2021\n9 August 2020\n", ["day"], 2),
        ("sunset\n17:30:47\n19:10:13\n", ["sunset"], 2),
        ("status\tscore\n200\t\n200\t\n", ["status", "score"], 2),
        ("29.2;\n40.3;\n30.4;4\n35.1;1\n27.0;4\n", ["column_1", "column_2"], 5),
        (
            "NY,Feb 23 18:46:51 2020 GMT,Year\nNJ,Feb 24 13:14:06 2024 GMT,Week\n",
            ["column_1", "column_2", "column_3"],
            2,
        ),
        ("Stock list\nid qty price\n1 4 2.5\n2 7 3.5\n", ["id", "qty", "price"], 2),
        ("Opening time\n02:21 PM\n09:38 AM\n", ["Opening time"], 2),
        ("office\nParks & Gardens\nRoads & Bridges\nArts & Sport\n", ["office"], 3),
        ("zone,colour\nAB,#9bcc06\nAB,#5172aa\nBC,#6699cc\nBC,#e7eddf\n", ["zone", "colour"], 4),
        ("a,A\n1,2\n", ["a", "A"], 1),
        ("site,owner\nharbour,North Team\nannex,South Team\n", ["site", "owner"], 2),
        ("country,2019,2020\nChad,1.5,2.5\nPeru,3.5,4.5\n", ["country", "2019", "2020"], 2),
        ("quantity\n140\n25\n", ["quantity"], 2),
        ("price\n1,5\n2,25\n13,75\n", ["price"], 3),
        ("id,item\n", ["id", "item"], 0),
        ("a#b c#d, e#1\nf#g h#i, j#2\nk#l m#n, o#3\n", [f"column_{n}" for n in range(1, 5)], 3),
    ],
)
def test_headers(text, names, records):
    report = scrutinize(text)
    assert ([column["name"] for column in report["columns"]], report["records"]) == (names, records)


@pytest.mark.parametrize(
    ("row", "item"),
    [
        ('2,"Door, 8"" wide",14.25', 'Door, 8" wide'),
        ('2,"Door, 8\\" wide",14.25', 'Door, 8" wide'),
        ('2,"Door, 8" wide",14.25', 'Door, 8" wide'),
        ('2,"Door\r\nstop",14.25', "Door\r\nstop"),
        ('2,"Door stop,14.25', '"Door stop'),
        ("2,C:\\doors\\new,14.25", "C:\\doors\\new"),
    ],
)
def test_quotes_and_escapes(row, item):
    events = events_of(CLEAN.replace("2,Door stop,14.25", row))
    assert events == [EVENTS[0], EVENTS[1] | {"item": item}, EVENTS[2]]


def test_two_stray_quotes_do_not_swallow_the_rows_between_them():
    events = events_of(
        'sku\ttitle\tstock\nA1\tShelf\t4\nA2\t"Oak frame\t12\nA3\tUnit\t7\nA4\tMirror 24"\t3\n'
    )
    assert [event["title"] for event in events] == ["Shelf", '"Oak frame', "Unit", 'Mirror 24"']


def test_a_short_row_and_a_long_one_fail_alone():
    _, result = through(CLEAN + "4,Bolt\n5,Nut,small,0.5\n6,Pin,0.25\n")
    assert result["events"] == [*EVENTS, {"id": 6, "item": "Pin", "price": 0.25}]
    assert [(error["index"], error["input"]) for error in result["errors"]] == [
        (3, "4,Bolt"),
        (4, "5,Nut,small,0.5"),
    ]


def test_long_rows_can_keep_their_cells():
    assert events_of(CLEAN + "4,Nut,0.5,spare\n", {"long_rows": "keep"})[3]["column_4"] == "spare"


@pytest.mark.parametrize(
    "later",
    [
        "A longer\ntitle block\nthan before\n\n" + CLEAN,
        written(rows=[row[::-1] for row in ROWS]),
        CLEAN.replace("id,item,price", "ID, Item ,PRICE"),
        written(rows=ROWS[1:]),
        gzip.compress(CLEAN.encode(), mtime=0),
    ],
)
def test_a_source_outlives_its_sample(later):
    pipeline = scrutinize("Stock list\n\n" + CLEAN)["pipeline"]
    assert enrich(pipeline, later)["events"] == EVENTS


def test_a_new_column_passes_through():
    events = enrich(scrutinize(CLEAN)["pipeline"], "id,colour,item,price\n1,red,Hinge,2.5\n")["events"]
    assert events == [EVENTS[0] | {"colour": "red"}]


def test_a_record_that_holds_a_columns_name_is_no_header():
    pipeline = scrutinize("key,value\ncolour,red\nsize,large\n")["pipeline"]
    assert enrich(pipeline, "shape,round\nkind,value\nmass,round\n")["counts"]["emitted"] == 3


def test_a_piece_from_the_middle_of_a_feed_keeps_the_records_above_its_header():
    assert enrich(scrutinize(CLEAN)["pipeline"], written(rows=ROWS[1:]) + CLEAN)["events"] == EVENTS * 2


@pytest.mark.parametrize(("sample", "later"), [("utf-8", "cp1252"), ("cp1252", "utf-8")])
def test_bytes_in_another_encoding_fail_and_are_never_garbled(sample, later):
    text = "id,town\n1,Besançon\n2,Leeds\n"
    result = enrich(scrutinize(text.encode(sample))["pipeline"], text.encode(later))
    assert result["events"] == [{"id": 2, "town": "Leeds"}]
    assert "encoding" in result["errors"][0]["message"]


def test_utf16_under_a_utf8_pipeline_is_refused():
    with pytest.raises(SourceError, match="The data is utf-16"):
        enrich(scrutinize(CLEAN)["pipeline"], CLEAN.encode("utf-16"))


def test_a_sample_cut_in_mid_record_is_understood():
    report = scrutinize((CLEAN + '4,"Café').encode()[:-1])
    assert [column["type"] for column in report["columns"]] == ["integer", "text", "decimal"]


def test_one_key_can_be_overridden_and_the_rest_is_detected():
    report = scrutinize("Stock list\n\n" + written(";"), {"header_rows": "0"})
    assert (report["source"]["delimiter"], report["source"]["skip_rows"], report["records"]) == (";", 2, 4)


@pytest.mark.parametrize(
    ("data", "named"),
    [
        (b"%PDF-1.7\n1 0 obj", "pdf"),
        (b"\x89PNG\r\n\x1a\n\0\0", "image/png"),
    ],
)
def test_binaries_are_named(data, named):
    with pytest.raises(UnsupportedError, match=named):
        scrutinize(data)


ALIGNED = """\
Qty  Part                  Remark         Cost
2    Hex bolt M6           zinc plated    1.50
10   Spring washer                       12.25
1    Drive belt long type                 7.00
"""


def test_aligned_columns_with_blanks_and_spaces():
    assert events_of(ALIGNED)[1] == {"Qty": 10, "Part": "Spring washer", "Remark": None, "Cost": 12.25}


def test_aligned_columns_are_measured_anew():
    wider = "Qty    Part     Remark   Cost\n1000   Nut M4   loose    0.10\n"
    events = enrich(scrutinize(ALIGNED)["pipeline"], wider)["events"]
    assert events == [{"Qty": 1000, "Part": "Nut M4", "Remark": "loose", "Cost": 0.1}]


def test_packed_columns_need_only_their_widths():
    events = events_of("AB123x\nCD456y\n", {"widths": "2,3,1", "header_rows": 0})
    assert list(events[1].values()) == ["CD", 456, "y"]


def test_a_closing_balance_is_a_footer():
    _, result = through(
        "day;text;ref;sum\n25.03.2024;Rent;a;1,50\n26.03.2024;Tea;b;2,50\n\nEndsaldo;;;4,00\n"
    )
    assert (result["events"][1]["day"], result["set_aside"][0]["why"]) == ("2024-03-26", "footer")


def test_a_title_over_a_table_with_no_header_is_found_anew():
    pipeline = scrutinize("Stock list\n\n" + written(rows=ROWS[1:]))["pipeline"]
    for title in ("", "A longer\ntitle\nthan before\n"):
        assert enrich(pipeline, title + written(rows=ROWS[1:]))["counts"] == {
            "received": 3,
            "emitted": 3,
            "failed": 0,
            "dropped": 0,
        }


def test_rows_with_another_delimiter_fail():
    result = enrich(scrutinize("a,b,c\nx,y,z\n")["pipeline"], "p;q;r\n")
    assert "separated by ';'" in result["errors"][0]["message"]


def test_a_gzipped_sample_may_be_cut_short_but_a_feed_may_not():
    cut = gzip.compress((CLEAN + "".join(f"{n},Nut,1.5\n" for n in range(5000))).encode())[:3000]
    report = scrutinize(cut)
    assert report["source"]["columns"] == ROWS[0]
    with pytest.raises(SourceError, match="cut short"):
        enrich(report["pipeline"], cut)


def test_the_question_about_stacked_tables_says_which_was_read_and_counts_only_records():
    stock = "".join(f"bolt {letter},{n}.5,{n + 3}\n" for n, letter in enumerate("abcdefghi"))
    text = f"Sales\nregion,units\nNorth,4\nSouth,7\nEast,2\n\nStock\nitem,price,held\n{stock}Total,40.5,63\n"
    [question] = scrutinize(text)["questions"]
    assert "the one at line 8 was read" in question["text"]
    labels = [choice["label"] for choice in question["choices"]]
    assert labels == ["line 8, 9 rows: item, price, held", "line 2, 3 rows: region, units"]
    assert [len(events_of(text, choice["query"])) for choice in question["choices"]] == [9, 3]


def test_a_word_in_brackets_that_other_records_have_too_is_no_unit():
    rows = [
        f"site {letter},Town {letter},{10 + place}" for place, letter in enumerate("abcdefghijklmnopqrst")
    ]
    text = "\n".join(["site,town,staff", "mill,Leeds,(blank)", *rows, "yard,York,(blank)", ""])
    assert events_of(text, {"type.staff": "text"})[0] == {"site": "mill", "town": "Leeds", "staff": "(blank)"}


def test_when_a_column_changes_its_form_each_row_fails_and_a_repeated_header_is_still_set_aside():
    rows = [f"{number},bolt,{number}.5\n" for number in range(1, 3001)]
    pipeline = scrutinize("id,item,price\n" + "".join(rows[:50]))["pipeline"]
    changed = [*rows[:1000], *(f"A-{row}" for row in rows[1000:])]
    changed[2500:2500] = ["id,item,price\n"]
    result = enrich(pipeline, "id,item,price\n" + "".join(changed))
    assert result["counts"] == {"received": 3000, "emitted": 1000, "failed": 2000, "dropped": 0}
    assert [each["line"] for each in result["set_aside"]] == [2502]


def test_a_row_with_a_comma_in_place_of_the_delimiter_is_told_so():
    [error] = enrich(scrutinize("part;qty\nbolt;4\nnut;7\n")["pipeline"], "part;qty\npin,4\ncap;2\n")[
        "errors"
    ]
    assert "delimiter" in error["message"]
