"""Where a limit or a cut falls."""

import pytest

from agent.formats import Records
from agent.formats.tables.names import is_sentence
from tests.helpers import column, enrich, scrutinize, through, workbook
from tests.reading.test_properties import read


@pytest.mark.parametrize("first", ["plain", '"two\nlines"', '"three\nshort\nlines"'])
def test_the_judge_does_not_stop_inside_a_quoted_cell(first):
    text = f"id,note\n0,{first}\n" + "".join(f'{n},"one\ntwo\nthree"\n' for n in range(1, 120))
    terms = scrutinize(text)["readings"][0]["terms"]
    assert (terms["coverage"], terms["regularity"]) == (1, 1)


def test_a_quoted_cell_waits_for_its_next_piece():
    pieces = [b"id,note\n" + b"1,plain\n" * 300 + b'2,"one\n', b'two"\n']
    assert read(pieces, {"format": "delimited"})[1][-1] == {"id": "2", "note": "one\ntwo"}


def test_the_rest_of_a_batch_keeps_what_is_known_of_its_records():
    rest = Records(inputs=["a", "b", "c"], held=[{}, {}, {}], numbers=[3, 8, 20], mended={0, 2}).after(1)
    assert ([rest.number_of(0), rest.number_of(1)], rest.mended) == ([8, 20], {1})


def test_a_clean_table_needs_one_trial():
    assert len(scrutinize("id,part\n1,hex bolt\n2,wing nut\n")["readings"]) == 1


def test_names_over_figures_make_blanks_a_likelier_delimiter():
    def separation(header):
        return scrutinize(f"{header}\nbolt 4 9\nnut 7 8\n", {"delimiter": " "})["readings"][0]["terms"][
            "separation"
        ]

    assert separation("part low high") > separation("pin 1 2")


def test_a_name_of_several_words_has_at_most_fifty_characters():
    assert [is_sentence("a " + "b" * length) for length in (48, 49)] == [False, True]


def test_a_hand_written_number_of_title_lines_is_obeyed():
    result = enrich({"source": {"format": "lines", "skip_rows": 1}}, "2024-03-17 09:00:01 opened\nnext\n")
    assert result["events"] == [{"line": "next"}]


def test_a_half_empty_line_of_a_new_title_is_no_record():
    table = "part,count,low,high\nbolt,1,2,3\nnut,4,5,6\n"
    result = enrich(scrutinize(table)["pipeline"], "Year,2024,,\n" + table)
    assert (result["errors"], [entry["why"] for entry in result["set_aside"]]) == ([], ["title"])


def test_twenty_misfits_are_shown_and_all_are_counted():
    report = column([*map(str, range(250)), *["soon"] * 22])[0]
    assert (len(report["misfits"]), report["misfit_count"]) == (20, 22)


def test_a_split_says_how_many_cells_it_holds_for():
    splits = column([*(f"a{n}|b" for n in range(9)), "c"])[0]["splits"]
    assert [(split["count"], split["share"]) for split in splits] == [(2, 0.9)]


def test_whole_numbers_typed_as_text_among_a_workbooks_decimals():
    report, result = through(workbook(stock=[("part", "weight"), ("bolt", 1.5), ("nut", "3"), ("pin", 2.25)]))
    assert (report["columns"][1]["type"], [event["weight"] for event in result["events"]]) == (
        "decimal",
        [1.5, 3, 2.25],
    )
