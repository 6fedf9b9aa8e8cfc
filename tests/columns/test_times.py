import datetime
import time
from contextlib import suppress

import pytest
from hypothesis import given
from hypothesis import strategies as st

from agent.errors import AgentError, Misfit
from agent.values.times.format import TimeFormat
from tests.helpers import as_csv, column, enrich, events_of, scrutinize, through


@pytest.mark.parametrize(
    ("written", "iso"),
    [
        ("2022-09-02T09:35:56.123456789Z", "2022-09-02T09:35:56.123456789Z"),
        ("2007-11-22 19:26:29.397188-05", "2007-11-22T19:26:29.397188-05:00"),
        ("2024-03-10 02:30", "2024-03-10T02:30:00"),
        ("2009-W49-6", "2009-12-05"),
        ("2024-060", "2024-02-29"),
        ("20140801T204506Z", "2014-08-01T20:45:06Z"),
        ("20231128", "2023-11-28"),
        ("10/Feb/2010:16:24:27 +0900", "2010-02-10T16:24:27+09:00"),
        ("Wed Mar 13 2019 00:31:53 GMT-0700 (Pacific Daylight Time)", "2019-03-13T00:31:53-07:00"),
        ("Tue Jul  8 16:30:06 EDT 2008", "2008-07-08T16:30:06-04:00"),
        ("2024-07-01 12:00:00 Europe/London", "2024-07-01T12:00:00+01:00"),
        ("02-NOV-23 12.33.06.778869 AM", "2023-11-02T00:33:06.778869"),
        ("July 12th, 2019 at 12:02PM", "2019-07-12T12:02:00"),
        ("21 de marzo de 2013", "2013-03-21"),
        ("6 апреля 2022\u202fг.", "2022-04-06"),
        ("9 KASIM 2022", "2022-11-09"),
        ("2006年4月15日", "2006-04-15"),
        ("Mon 04/03/2024", "2024-03-04"),
        ("9:34 pm", "21:34:00"),
        ("2008-06", "2008-06"),
        ("1608207154.087", "2020-12-17T12:12:34.087Z"),
        ("1568539664041", "2019-09-15T09:27:44.041Z"),
        ("1700000000123456789", "2023-11-14T22:13:20.123456789Z"),
        ("/Date(1565192045000+0100)/", "2019-08-07T16:34:05.000+01:00"),
        ("43102", "2018-01-02"),
        ("43102.5000115741", "2018-01-02T12:00:01"),
    ],
)
def test_formats(written, iso):
    assert column([written], "date")[1:] == ([iso], [])


@pytest.mark.parametrize(
    ("name", "written"),
    [
        ("customer_id", ["1608207154", "1471992766"]),
        ("created_by", ["1034852725", "1903816624"]),
        ("time_ns", ["1234567890"]),
        ("sales_to_date", ["40001", "41002"]),
        ("ratio", ["1:10", "1:20"]),
        ("amount", ["43102", "45465"]),
        ("order", ["20230101", "20230102", "20230103"]),
        ("season", ["2009-10", "2010-11"]),
        ("grade", ["1600-5", "3156-5", "3796-5"]),
        ("x", ["1.2.10", "1.3.11"]),
        ("x", ["Invoice 2020-01-02"]),
    ],
)
def test_what_only_looks_like_a_time(name, written):
    assert column(written, name)[0]["type"] not in ("date", "time", "timestamp")


def test_one_late_value_settles_the_whole_column():
    assert column(["04/02/2023"] * 3000 + ["27/09/2023"])[1][0] == "2023-02-04"


def test_formats_may_be_mixed():
    assert column(["2017-06-26", "June 27, 2017", "6/28/2017"])[1] == [
        "2017-06-26",
        "2017-06-27",
        "2017-06-28",
    ]


@pytest.mark.parametrize(
    ("written", "answer", "iso"),
    [
        ("03/07/2022", {"order": "dmy"}, "2022-07-03"),
        ("03/07/2022", {"order": "mdy"}, "2022-03-07"),
        ("17/06/09", {"order": "ymd"}, "2017-06-09"),
        ("25-Nov-55", {"century": "1941"}, "1955-11-25"),
        ("2024-01-05 10:00:00 CST", {"zone": "Asia/Shanghai"}, "2024-01-05T10:00:00+08:00"),
        ("5 listopada 2020", {"order": "dmy", "language": "hr"}, "2020-10-05"),
    ],
)
def test_questions_and_their_answers(written, answer, iso):
    report, values, [question] = column([written])
    assert report["type"] in ("date", "timestamp")
    assert values == [written]
    assert {f"{key}.x": value for key, value in answer.items()} in [
        choice["query"] for choice in question["choices"]
    ]
    assert column([written], **answer)[1:] == ([iso], [])


def test_a_serial_day_under_a_vague_header_is_asked_about():
    assert len(column(["45385"], "booked")[2]) == 1
    assert column(["45385"], "booked", type="date")[1] == ["2024-04-03"]


def test_the_century_is_stated_and_kept():
    report = scrutinize(as_csv(x=["28-Nov-14"]))
    assert "1969 to 2068" in report["columns"][1]["assumption"]
    assert report["pipeline"]["steps"][0]["timestamp"]["century"] == 1969


def test_a_given_year_does_not_run_on_in_unsorted_dates():
    written = [f"{month} 20 08:00:00" for month in ("Jul", "Feb", "Dec", "Jan", "Oct", "Mar")]
    assert {value[:4] for value in column(written, year=2020)[1]} == {"2020"}


def test_a_zone_is_added_only_where_it_is_certain():
    pipeline = scrutinize(as_csv(x=["2024-07-01 12:00:00"]), {"zone.x": "Europe/Paris"})["pipeline"]
    result = enrich(pipeline, as_csv(x=["2024-07-01 12:00:00", "2024-03-31 02:30:00", "2024-10-27 02:30:00"]))
    assert [event["x"] for event in result["events"]] == ["2024-07-01T12:00:00+02:00"]
    assert len(result["errors"]) == 2


def test_date_and_time_columns_also_give_a_timestamp():
    [event] = events_of(as_csv(date=["25.03.2024"], time=["9:05"]))
    assert (event["date"], event["time"], event["timestamp"]) == (
        "2024-03-25",
        "09:05:00",
        "2024-03-25T09:05:00",
    )


@pytest.mark.parametrize(
    "query", [{"order.y": "dmy"}, {"zone.x": "Paris"}, {"format.x": "%Q"}, {"format.x": "%d/%m %M"}]
)
def test_an_answer_that_cannot_be_used_is_refused(query):
    with pytest.raises(AgentError):
        scrutinize(as_csv(x=["2024-07-01 12:00:00"]), query)


FORMATS = [
    "%Y-%m-%dT%H:%M:%S",
    "%d/%m/%Y %H:%M:%S",
    "%m/%d/%Y %I:%M:%S %p",
    "%a %b %d %H:%M:%S %Y",
    "%Y%m%d%H%M%S",
    "%d.%m.%y %H:%M:%S",
]
moments = st.datetimes(datetime.datetime(1970, 1, 1), datetime.datetime(2039, 1, 1)).map(
    lambda each: each.replace(microsecond=0)
)


@pytest.mark.parametrize("zone", ["America/New_York", "Asia/Kathmandu"])
def test_times_can_be_written_back_in_any_zone(zone):
    @given(st.lists(moments, min_size=1, max_size=6), st.sampled_from(FORMATS))
    def check(times, form):
        written = [each.strftime(form) for each in times]
        seconds = [700_000_000 + each.toordinal() * 1000 for each in times]
        report, result = through(as_csv(time=written, ts=seconds), {"delimiter": ",", "header_rows": 1})
        expected = written if report["questions"] else [each.isoformat() for each in times]
        assert [event["time"] for event in result["events"]] == expected
        epochs = (datetime.datetime.fromisoformat(event["ts"]) for event in result["events"])
        assert [each.timestamp() for each in epochs] == seconds

    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("TZ", zone)
        time.tzset()
        check()
    time.tzset()


@given(
    st.lists(st.sampled_from([*(f"%{letter}" for letter in "YymdbHIMSfpzjGVua%"), *" -:.%("]), max_size=9),
    st.text("0129 -:.JanPMZ", max_size=20),
)
def test_any_format_compiles_or_says_why(tokens, text):
    with suppress(Misfit):
        iso = TimeFormat("".join(tokens)).read(text)
        assert iso is None or iso[-1] in "0123456789Z"


def test_one_formats_order_does_not_settle_anothers():
    written = ["01/13/2024", "03.04.2024"]
    _, values, [question] = column(written)
    assert values == written
    answered = [events_of(as_csv(x=written), choice["query"])[1]["x"] for choice in question["choices"]]
    assert answered == ["2024-03-04", "2024-04-03"]


def test_a_duration_is_not_joined_to_a_date():
    assert "timestamp" not in events_of(as_csv(date=["2024-01-05"], talk_time=["00:02:10"]))[0]


@pytest.mark.parametrize("header", ["Sales per day", "daily_steps", "Day total"])
def test_an_amount_for_each_day_is_no_serial_date(header):
    assert column(["41000", "41377", "45901"], header)[1] == [41000, 41377, 45901]


def test_minutes_and_seconds_with_one_digit_are_kept():
    assert column(["0:06", "0:01", "1:12"], "TIME")[1] == ["0:06", "0:01", "1:12"]


def test_a_time_that_is_called_utc_is_not_moved_by_a_column_of_zones():
    data = "date_utc,time_utc,timezone\n2024-03-10,10:00:00,Europe/Paris\n2024-03-11,10:00:00,Asia/Tokyo\n"
    assert scrutinize(data)["preview"][0]["timestamp"] == "2024-03-10T10:00:00"


def test_times_in_an_hour_that_came_twice_fail_and_leave_their_column_its_type():
    text = "ts,n\n" + "".join(f"2024-10-27 {clock}:00,1\n" for clock in ("01:30", "02:30", "02:45", "03:30"))
    _, result = through(text, {"zone.ts": "Europe/Paris"})
    assert [event["ts"][11:] for event in result["events"]] == ["01:30:00+02:00", "03:30:00+01:00"]
    assert ["repeated_hour" in error["message"] for error in result["errors"]] == [True, True]
