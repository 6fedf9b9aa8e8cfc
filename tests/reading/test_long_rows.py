"""Rows with more cells than their header: further columns, R's row names, or a delimiter inside a value."""

import pytest

from tests.helpers import enrich, events_of, scrutinize


def table(header, fitting, long, fitting_rows):
    rows = [*map(fitting.format, "abcdefghijkl"[:fitting_rows]), *map(long.format, "mnopqrs")]
    return "\n".join([header, *rows, ""])


def answers_in(report):
    [question] = [each for each in report["questions"] if "further cells" in each["text"]]
    return {choice["label"]: choice["query"] for choice in question["choices"]}


@pytest.mark.parametrize("fitting_rows", [0, 1, 3, 12])
@pytest.mark.parametrize(
    ("header", "fitting", "long", "column", "value"),
    [
        ("name,qty,price", "car{},1,30", "van{},2,21,50", "price", 21.5),
        ("name,load,city", "car{},20,York", "van{},21,5,Leeds", "load", 21.5),
        ("name,amount", "car{},950", "van{},2,201.50", "amount", 2201.5),
        ("name,price,", "car{},30,", "van{},21,50,", "price", 21.5),
        ("city,name,age", "York,Ann {},31", "Town {},Smith, John,42", "name", "Smith, John"),
        ("id,note", "A{},fine", "B{},late, again", "note", "late, again"),
    ],
)
def test_a_value_with_an_unquoted_comma_fails_its_row_until_an_answer_names_its_column(
    header, fitting, long, column, value, fitting_rows
):
    text = table(header, fitting, long, fitting_rows)
    report = scrutinize(text)
    counts = enrich(report["pipeline"], text)["counts"]
    assert (counts["emitted"], counts["failed"]) == (fitting_rows, 7)
    answers = answers_in(report)
    assert next(iter(answers)).startswith("Damage")
    [query] = [query for label, query in answers.items() if label.startswith(f"Part of {column}")]
    events = events_of(text, query)
    assert (len(events), events[-1][column]) == (fitting_rows + 7, value)
    assert list(events[-1]) == header.replace('"', "").rstrip(",").split(",")


def test_a_word_in_a_column_of_figures_shows_a_shift_under_any_delimiter():
    text = table("id;note;qty", "A{};fine;3", "B{};late;again;4", 9)
    assert enrich(scrutinize(text)["pipeline"], text)["counts"]["failed"] == 7


def test_shifted_rows_fail_under_a_source_that_names_no_columns():
    text = table("name,price", "car{},30", "van{},21,50", 1)
    counts = enrich({"source": {"format": "delimited"}}, text)["counts"]
    assert (counts["emitted"], counts["failed"]) == (1, 7)


def test_further_cells_that_shift_nothing_are_kept_and_asked_about():
    text = table("name,x,y", "car{},1,30", "van{},2,41,checked", 9)
    assert events_of(text)[-1] == {"name": "vans", "x": 2, "y": 41, "column_4": "checked"}
    assert next(iter(answers_in(scrutinize(text)))).startswith("Further columns")


def test_one_long_row_is_damage_and_needs_no_question():
    text = "name,price\n" + "".join(f"car{name},30\n" for name in "abcdefghijkl") + "van,21,50\n"
    assert scrutinize(text)["questions"] == []


def test_row_names_that_could_be_torn_numbers_are_read_after_an_answer():
    text = table("mpg,cyl,hp", "car{},25.5,6", "van{},20.5,4,60", 1)
    answer = answers_in(scrutinize(text))["The first cell names its row, as in R"]
    events = enrich(scrutinize(text, answer)["pipeline"], text)["events"]
    assert (len(events), events[-1]) == (7, {"column_1": "vans", "mpg": 20.5, "cyl": 4, "hp": 60})


def test_rs_quoted_form_is_read_as_r_means_it_and_asked_about():
    text = '"height","weight"\n"1",58,115\n"2",59,118\n"3",60,120\n'
    assert events_of(text)[0] == {"column_1": 1, "height": 58, "weight": 115}
    assert next(iter(answers_in(scrutinize(text)))).endswith("as in R")


@pytest.mark.parametrize(
    ("header", "fitting", "long"),
    [
        ("name,city,note", "Ann {},York,ok", "Smith, Bo {},York,"),
        ("name,price,note", "Ann {},30,ok", "Bo {},21,50,"),
        ("name,price,discount", "Ann {},30,", "Bo {},21,50,"),
    ],
)
@pytest.mark.parametrize("fitting_rows", [3, 12])
def test_a_shifted_row_fails_although_its_last_cell_is_blank(header, fitting, long, fitting_rows):
    text = table(header, fitting, long, fitting_rows)
    counts = enrich(scrutinize(text)["pipeline"], text)["counts"]
    assert (counts["emitted"], counts["failed"]) == (fitting_rows, 7)


def test_a_later_file_of_mostly_shifted_rows_fails_them_although_their_last_cell_is_blank():
    pipeline = scrutinize("name,city,note\nAnn,York,ok\nBob,Leeds,\nCid,Hull,late\n")["pipeline"]
    result = enrich(pipeline, "name,city,note\nSmith, Ann,York,\nJones, Bob,Leeds,\nCid,Hull,ok\n")
    assert ([event["name"] for event in result["events"]], len(result["errors"])) == (["Cid"], 2)
    assert enrich(pipeline, "name,city,note\nSmith, Ann,York,\nJones, Bob,Leeds,\n")["counts"]["failed"] == 2


@pytest.mark.parametrize(
    "text",
    [
        "name\tqty\tdiscount\nAnn\t1\t\nBob\t2\t10\t\nCid\t3\t5\n",
        "name;qty;price\nAnn;2;50;\n",
        "id,count,note\n1,390,,,\n2,704,\n3,550,\n4,241,,,\n5,545,,,\n6,364,,,\n",
    ],
)
def test_delimiters_too_many_that_can_have_torn_nothing_are_padding(text):
    assert len(events_of(text)) == text.count("\n") - 1


def test_answers_leave_padding_alone():
    text = table("id;note;city;", "A{};late;York;", "B{};late;again;York;", 7)
    damage = answers_in(scrutinize(text))["Damage: such rows fail"]
    assert enrich(scrutinize(text, damage)["pipeline"], text)["counts"]["failed"] == 7
    text = "name,price\n" + "".join(f"car{name},21,\nvan{name},21,50,\n" for name in "abcs")
    events = events_of(text, answers_in(scrutinize(text))["Part of price, as in 21,50"])
    assert (events[0], events[-1]) == ({"name": "cara", "price": 21}, {"name": "vans", "price": 21.5})


def test_an_index_with_a_blank_header_does_not_make_a_later_files_first_column_row_names():
    pipeline = scrutinize(",a,b\n0,1,5\n1,2,6\n2,3,7\n")["pipeline"]
    assert [(each["a"], each["b"]) for each in enrich(pipeline, "a,b\n1,21,\n2,22,\n")["events"]] == [
        (1, 21),
        (2, 22),
    ]
    assert enrich(pipeline, "a,b\n1,21,50\n2,22,50\n")["events"] == []


@pytest.mark.parametrize(
    ("rows", "amounts"),
    [
        ("Gas,1,200\nRent,2,500\n", []),
        ("Gas,1,200\nOil,7\nRent,2,500.50\nFuel,12,000\nTax,9\nFee,3\n", [7, 9, 3]),
    ],
)
def test_a_number_with_an_unquoted_comma_fails_its_row_and_is_not_torn(rows, amounts):
    text, clean = f"item,amount\n{rows}", scrutinize("item,amount\nRent,100\nPower,20\n")["pipeline"]
    for pipeline in (clean, scrutinize(text)["pipeline"]):
        result = enrich(pipeline, text)
        assert [event["amount"] for event in result["events"]] == amounts
        assert len(result["errors"]) == rows.count("\n") - len(amounts)


def test_longer_rows_of_a_later_file_have_no_row_names_unless_the_sample_had():
    later = "mpg\tcyl\nsaloon\t20.5\t4\nvan\t18\t6\n"
    assert enrich(scrutinize("mpg\tcyl\n20.5\t4\n18\t6\n")["pipeline"], later)["counts"]["failed"] == 2
    assert enrich(scrutinize(later)["pipeline"], later)["events"][1] == {
        "column_1": "van",
        "mpg": 18,
        "cyl": 6,
    }


def test_torn_numbers_are_not_taken_for_row_names_beside_quotes_or_a_blank_header():
    def amounts(sample, text):
        return [event["amount"] for event in enrich(scrutinize(sample)["pipeline"], text)["events"]]

    rows = [f'"car{name}",950\n' for name in "abc"] + [f'"van{name}",2,201\n' for name in "abcdefg"]
    quoted = '"name","amount"\n' + "".join(rows)
    assert amounts(quoted, quoted) == [950] * 3
    clean = ",amount,qty\n" + "".join(f"car{name},200,0\n" for name in "abcdefghij")
    assert amounts(clean, clean.replace(",200,", ",1,200,")) == []


DISCOUNTS = "name,price,discount\nAnn,20,5\nBob,30,\nCid,12,\n"


@pytest.mark.parametrize(
    ("sample", "later"),
    [
        (DISCOUNTS, "name,price,discount\nAnn,21,50,\nBob,30,25,\n"),
        (DISCOUNTS, "name,price,discount\nAnn,21,50,\n"),
        (DISCOUNTS, "Ann,21,50,\nBob,30,25,\n"),
        ("Ann,20,5\nBob,30,\nCid,12,\nDan,9,1\n", "Ann,21,50,\nBob,30,25,\n"),
        ("name,price,discount\nAnn,20,5,\nBob,30,,\nCid,12,,\n", "name,price,discount\nAnn,21,50,,\n"),
        ("name,city,note\nAnn,York,ok\nBob,Hull,\n", '"name","city","note"\n"a","Ann","York",""\n'),
    ],
)
def test_a_new_blank_cell_fails_its_row_where_the_samples_last_column_may_be_blank(sample, later):
    result = enrich(scrutinize(sample)["pipeline"], later)
    assert result["events"] == []
    assert "cells, not 3" in result["errors"][0]["message"]


@pytest.mark.parametrize(
    ("sample", "later"),
    [
        (DISCOUNTS, "name,price,discount\nAnn,21,50,\nBob,30,,\n"),
        (DISCOUNTS, "name,price,discount,\nAnn,21,50,\n"),
        ("name,price,discount\nAnn,20,5,\nBob,30,,\nCid,12,,\n", "name,price,discount\nAnn,21,50,\n"),
        ("name,price,discount\nAnn,20,5\nBob,30,1\n", "name,price,discount\nAnn,21,50,\nBob,30,25,\n"),
    ],
)
def test_a_blank_cell_is_padding_where_the_sample_the_header_or_another_row_shows_it(sample, later):
    result = enrich(scrutinize(sample)["pipeline"], later)
    assert (result["events"][0], result["errors"]) == ({"name": "Ann", "price": 21, "discount": 50}, [])


def test_rows_that_end_in_a_blank_fail_beside_shifted_rows_of_their_width():
    text = "name,price,qty\n" + "".join(f"car{name},21,50,\nvan{name},9,25,3\n" for name in "abcd")
    assert enrich(scrutinize(text)["pipeline"], text)["counts"]["failed"] == 8


def test_a_shifted_row_fails_among_padded_rows_although_its_last_value_is_blank():
    text = table("name,price,note", "car{},30,,", "van{},21,50,,", 3)
    counts = enrich(scrutinize(text)["pipeline"], text)["counts"]
    assert (counts["emitted"], counts["failed"]) == (3, 7)


@pytest.mark.parametrize("fitting_rows", [0, 3, 12])
def test_shifted_text_fails_after_a_spreadsheet_has_padded_the_other_rows(fitting_rows):
    text = table("name,city,", "Ann {},York,", "Smith, Bo {},York", fitting_rows)
    report = scrutinize(text)
    counts = enrich(report["pipeline"], text)["counts"]
    assert (counts["emitted"], counts["failed"]) == (fitting_rows, 7)
    further = answers_in(report)["Further columns, with no name"]
    assert events_of(text, further)[-1]["column_3"] == "York"


def test_a_column_with_no_name_is_kept_and_asked_about_if_it_could_be_torn_numbers():
    text = table("name,price,", "car{},30,", "van{},21,50", 5)
    assert events_of(text)[-1] == {"name": "vans", "price": 21, "column_3": 50}
    damage = answers_in(scrutinize(text))["Damage: such rows fail"]
    counts = enrich(scrutinize(text, damage)["pipeline"], text)["counts"]
    assert (counts["emitted"], counts["failed"]) == (5, 7)


def test_a_column_of_notes_with_no_name_needs_no_question():
    text = table("name,x,y,", "car{},1,30,", "van{},2,41,checked", 5)
    assert (scrutinize(text)["questions"], events_of(text)[-1]["column_4"]) == ([], "checked")


@pytest.mark.parametrize(
    ("header", "fitting", "long"),
    [("name,price", "car{},21,", "van{},21,50,"), ("price,name", "3.5,Ann", "4.5,Lee, Bo, Jr")],
)
def test_a_header_and_its_rows_are_no_title_above_more_rows_that_are_long(header, fitting, long):
    text = table(header, fitting, long, 3)
    report = scrutinize(text)
    result = enrich(report["pipeline"], text)
    assert (result["counts"]["emitted"], result["counts"]["failed"]) == (3, 7)
    assert list(result["events"][0]) == header.split(",")
    further = answers_in(report)["Further columns, with no name"]
    assert len(events_of(text, further)) == 10


@pytest.mark.parametrize(
    "title",
    [
        "Station,Leeds\nLatitude,53.8\nLongitude,-1.5\n",
        "Name,Balance\nAnn,1200\n",
        "Report,Sales\nYear,2020\nMonth,3\n",
    ],
)
def test_labelled_values_above_records_with_no_header_are_a_title_until_an_answer(title):
    text = title + "".join(f"{name},4.5,61,1012\n" for name in ("Bob", "Cid", "Dan", "Eve"))
    assert [event["column_1"] for event in events_of(text)] == ["Bob", "Cid", "Dan", "Eve"]
    [question] = scrutinize(text)["questions"]
    assert len(events_of(text, question["choices"][0]["query"])) == 4
    answered = scrutinize(text, question["choices"][1]["query"])["pipeline"]["source"]
    assert answered["columns"][:2] == title.split("\n")[0].split(",")


def test_right_aligned_cells_with_a_delimiter_at_their_end_are_a_table():
    rows = (f"{name:>9},{number:>9},\n" for number, name in enumerate(["Hal", "Ann", "Bob"] * 10))
    assert events_of("name,id\n" + "".join(rows))[1] == {"name": "Ann", "id": 1}


def test_no_row_passes_in_a_later_file_of_mostly_shifted_rows_that_a_spreadsheet_has_padded():
    later = "name,price,discount,\nAnn,21,50,5\nBob,30,25,\nCid,12,75,5\nDan,9,10,\nEve,8,40,2\n"
    result = enrich(scrutinize(DISCOUNTS)["pipeline"], later)
    assert (result["events"], len(result["errors"])) == ([], 5)


def test_notes_beside_a_later_table_fail_only_their_own_rows():
    later = "name,price,discount,\nAnn,21,5,\nBob,30,,check\nCid,12,,\nDan,9,,check\nEve,8,,\n"
    events = enrich(scrutinize(DISCOUNTS)["pipeline"], later)["events"]
    assert [event["name"] for event in events] == ["Ann", "Cid", "Eve"]
    later = "name,price,discount,\nAnn,21.5,5,\nBob,30,5,check\n"
    assert [event["name"] for event in enrich(scrutinize(DISCOUNTS)["pipeline"], later)["events"]] == ["Ann"]


def test_the_samples_padding_lets_no_shifted_row_pass_in_a_file_that_has_none():
    pipeline = scrutinize("name,city,note\nAnn,York,ok,\nBob,Hull,,\nCid,Bath,,\n")["pipeline"]
    result = enrich(pipeline, "name,city,note\nDan,York,ok\nEve,Hull,\nSmith, Jo,Leeds,\nFay,Bath,\n")
    assert [event["name"] for event in result["events"]] == ["Dan", "Eve", "Fay"]


@pytest.mark.parametrize(
    "later",
    [
        "name,price,discount\nAnn,20.5,5,\nBob,21.5,5,\n",
        "name,discount,price\nAnn,5,20,\nBob,5,21,\n",
    ],
)
def test_new_padding_passes_where_no_row_can_have_shifted_into_it(later):
    assert [event["discount"] for event in enrich(scrutinize(DISCOUNTS)["pipeline"], later)["events"]] == [
        5,
        5,
    ]


@pytest.mark.parametrize(
    "text",
    [
        "sample,lead,zinc,\nS1,1.5,3.1,\nS2,ND,4.2,below limit\nS3,2.5,3.3,\nS4,2.1,3.0,\n",
        "id,amount,paid,\n1,10.5,yes,\n2,TBC,,unsent\n3,12.5,,\n4,TBC,,unsent\n5,9.5,yes,\n",
        "id,name,amount,\n1, Ann,1.5,est\n2, Bob,2.5,\n3, Cid,3.5,\n",
        "id,amount,\n5,10.5,\n6,11.5, checked\n7,12.5,\n",
    ],
)
def test_a_column_of_remarks_with_no_name_is_kept(text):
    events = events_of(text)
    assert (len(events), len(events[0])) == (text.count("\n") - 1, text.split("\n")[0].count(",") + 1)


def test_a_row_that_ends_in_a_blank_fails_among_long_rows_of_its_width():
    pipeline = scrutinize("qty;count;discount\n17;690;5\n45;891;\n")["pipeline"]
    later = '"qty";"count";"discount"\n"1";17;690;5\n"2";45;891;\n"3";77;749;10\n"4";53;105;5\n'
    assert enrich(pipeline, later)["counts"]["failed"] == 4


def test_a_last_column_that_is_blank_in_any_file_of_a_series_may_be_blank():
    files = {"a.csv": "name,price,discount\nAnn,20,5\nBob,30,1\n", "b.csv": DISCOUNTS}
    result = enrich(scrutinize(files)["pipeline"], "name,price,discount\nAnn,21,50,\nBob,30,25,\n")
    assert (result["events"], len(result["errors"])) == ([], 2)
