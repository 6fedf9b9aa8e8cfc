from decimal import Decimal

import pytest
from hypothesis import given
from hypothesis import strategies as st

from agent.values.numeric.numbers import Notation
from tests.helpers import as_csv, column, enrich, events_of, scrutinize, through


@pytest.mark.parametrize(
    ("written", "expected"),
    [
        (["1.480,50", "-36,9"], [1480.5, -36.9]),
        (["1,480.50", "+2"], [1480.5, 2]),
        (["1 480,5", "12\u202f000"], [1480.5, 12000]),
        (["1'480.5", "3"], [1480.5, 3]),
        (["12,34,567", "1,000"], [1234567, 1000]),
        (["(12.50)", "3.10", "4.25-", "−1.5"], [-12.5, 3.1, -4.25, -1.5]),
        (["1.5e3", "2E-2", "1.99e+006"], [1500, 0.02, 1990000]),
        (["5%", "12.5 %"], [5, 12.5]),
        (["$1,200.00", "-$3.50", "$(2.00)"], [1200, -3.5, -2]),
        (["3,50 €", "1.200,00 €"], [3.5, 1200]),
        (["１２", "－６．５"], [12, -6.5]),
        (["0", "1", "1"], [0, 1, 1]),
        (["3", "NA", "", "null"], [3, None, None, None]),
        (["9007199254740993", "7300000000000000123"], [9007199254740993, 7300000000000000123]),
        (["0.12345678901234567890", "1.5"], [Decimal("0.12345678901234567890"), 1.5]),
        (["Yes", "no", "n/a"], [True, False, None]),
    ],
)
def test_conversions(written, expected):
    _, values, questions = column(written)
    assert (values, questions) == (expected, [])
    assert [isinstance(value, bool) for value in values] == [isinstance(value, bool) for value in expected]


@pytest.mark.parametrize(
    "written",
    [
        ["02139", "10027"],
        ["004.60", "250.1"],
        ["31E40072", "12345678"],
        ["12E3", "4501"],
        ["1.1", "1.10", "1.2"],
        ["+441632960001", "+441632960002"],
        ["KE", "NA", "NO"],
        ["F", "F"],
        ["N", "N"],
        ["5%", "$6", "7 €"],
        ["192.168.100.200", "172.116.100.100"],
    ],
)
def test_what_only_looks_like_a_number_stays_as_written(written):
    assert column(written)[1] == written


def test_a_postal_code_stays_text_even_with_no_leading_zero():
    assert column(["10027", "94110"], "zip")[1] == ["10027", "94110"]


@pytest.mark.parametrize(
    ("written", "mark", "value"), [("1,250", ",", 1.25), ("1,250", ".", 1250), ("1.250", ",", 1250)]
)
def test_a_lone_separator_is_asked_about(written, mark, value):
    report, values, [question] = column([written] * 2)
    assert report["type"] in ("integer", "decimal")
    assert values == [written] * 2
    assert {"decimal.x": mark} in [choice["query"] for choice in question["choices"]]
    assert column([written] * 2, decimal=mark)[1] == [value] * 2


def test_another_column_can_show_that_a_point_is_decimal():
    assert events_of(as_csv(a=["1.250", "3.475"], b=["0.5", "2.25"]))[0]["a"] == 1.25


def test_one_misfit_is_listed_and_stops_the_cast():
    written = [*map(str, range(1, 3000)), "n.b."]
    report, values, _ = column(written)
    assert (report["type"], report["misfits"], values) == (
        "integer",
        [{"row": 2999, "value": "n.b."}],
        written,
    )
    assert column(written, type="integer")[1] == list(range(1, 3000))


@pytest.mark.parametrize(
    ("sample", "later"), [("40", "17.5"), ("40", "007"), ("5%", "5"), ("$5", "€5"), ("1.5", "1,5")]
)
def test_a_later_misfit_goes_to_errors(sample, later):
    result = enrich(scrutinize(as_csv(x=[sample] * 3))["pipeline"], as_csv(x=[sample, later]))
    assert [(error["index"], error["step"]) for error in result["errors"]] == [(1, "cast")]


def test_json_values_keep_their_type_but_times_are_read():
    report, result = through(
        '{"a": "12", "b": 3, "at": "17 March 2024"}\n{"a": "13", "b": 4.5, "at": "18 March 2024"}\n'
    )
    assert result["events"][0] == {"a": "12", "b": 3, "at": "2024-03-17"}
    assert [column["type"] for column in report["columns"]] == ["text", "decimal", "date"]
    assert {"id": "cast:a", "applied": False}.items() <= report["suggestions"][1].items()


@given(
    st.lists(
        st.decimals(-(10**22), 10**22, places=2) | st.decimals(-1, 1, places=25), min_size=1, max_size=8
    ),
    st.sampled_from([",.", ".,", " ,", "'."]),
)
def test_numbers_can_be_written_back(numbers, marks):
    written = [f"{number:,f}".translate(str.maketrans(",.", marks)) for number in numbers]
    assert [Decimal(str(value)) for value in column(written)[1]] == numbers


@given(
    st.lists(st.text("019.,-e\n", max_size=4) | st.sampled_from(["7", "-0", "0.10"]), max_size=3),
    st.sampled_from(".,"),
)
def test_reading_numbers_together_agrees_with_reading_them_one_by_one(texts, mark):
    notation = Notation(mark)
    if together := notation.read_together(texts):
        assert repr(together) == repr(list(map(notation.read, texts)))


def test_a_null_marker_may_be_a_number():
    assert enrich("|cast('a').type('integer').nulls('-999')", [{"a": "-999"}, {"a": "1"}])["events"] == [
        {"a": None},
        {"a": 1},
    ]


@given(
    st.lists(
        st.text("0123456789.,-+eE", min_size=1, max_size=7).filter(lambda text: text.strip(".,-+eE")),
        min_size=1,
        max_size=5,
    )
)
def test_no_conversion_loses_a_digit(written):
    report, values, _ = column(written)
    for text, value in zip(written, values, strict=True):
        if not isinstance(value, str):
            mantissa = "".join(filter(str.isdigit, text.lower().partition("e")[0]))
            assert "".join(map(str, Decimal(str(value)).as_tuple().digits)).strip("0") == mantissa.strip(
                "0"
            ), report["format"]


@pytest.mark.parametrize(
    "values",
    [
        ["950000", "1.2 b", "870000", "640000"],
        ["34", "6 mo", "27", "51"],
        ["941**", "94107", "10001", "100**"],
        ["12 A", "14 A", "3 A"],
    ],
)
def test_a_size_an_age_a_hidden_digit_or_a_seat_is_no_flag_or_unit(values):
    assert column(values)[1] == values


def test_a_header_that_speaks_of_a_code_anywhere_is_asked_about():
    _, values, [question] = column(["250.00", "401.90"], "code_diagnosis")
    assert (values, question["column"]) == (["250.00", "401.90"], "code_diagnosis")


def test_what_a_spreadsheet_was_told_is_text_stays_text():
    assert events_of('item,part\na,="1.10"\nb,="2.20"\n')[0]["part"] == "1.10"
