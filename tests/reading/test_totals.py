"""Totals, headings and headers, as reports and statistics have them."""

import pytest

from tests.helpers import events_of, scrutinize, through

LANDS = "Austria,8038,5757\nBelgium,3728,3054\nCroatia,2719,563\nDenmark,311,37\nEstonia,15,600\n"


def test_headings_nest_by_their_indent():
    data = (
        "account,sum\nIncome,\n  Sales,1205\n  Fees,432\nTotal Income,1637\nCosts,\n  Payroll,\n    Wages,500\n"
        "    Pension,41\n  Total Payroll,541\n  Rent,121\nTotal Costs,662\n"
    )
    groups = [event["group"] for event in events_of(data)]
    assert groups == ["Income", "Income", "Costs > Payroll", "Costs > Payroll", "Costs"]


def test_a_heading_that_its_total_passes_over_may_have_been_a_record():
    data = (
        "account,sum\nCare,\nAlder,559\nBirch,\nCedar,733\nTotal Care,1292\n"
        "Roads,\nElm,518\nFir,203\nTotal Roads,721\nParks,\nOak,880\nYew,11\nTotal Parks,891\n"
    )
    [error] = through(data)[1]["errors"]
    assert "line 4 was taken for a heading" in error["message"]


def test_a_total_may_lead_each_group():
    data = "year,land,sum\n2021,Total,1003\n2021,AT,440\n2021,BE,563\n2022,Total,1555\n2022,AT,777\n2022,BE,778\n"
    assert [event["sum"] for event in events_of(data)] == [440, 563, 777, 778]


def test_a_last_row_with_a_name_of_its_own_is_a_total_if_it_adds_up_exactly():
    report, result = through(f"land,in,out\n{LANDS}Union,14811,10011\n")
    assert (report["source"]["total_labels"], len(result["events"])) == (["Union"], 5)
    assert len(events_of(f"land,in,out\n{LANDS}Union,14811,10012\n")) == 6


def test_years_below_the_names_of_groups_are_part_of_the_header():
    data = ",Exports,,Imports,\nLand,2022,2023,2022,2023\nAustria,985,1495,858,694\nBelgium,12,13,14,15\n"
    assert list(events_of(data)[0]) == [
        "Land",
        "Exports 2022",
        "Exports 2023",
        "Imports 2022",
        "Imports 2023",
    ]


def test_a_header_of_other_years_starts_another_table():
    report = scrutinize(f"Land,2022,2023\n{LANDS}\nLand,2020,2021\n{LANDS}")
    assert (report["source"]["other_tables"], len(report["preview"])) == ([["Land", "2020", "2021"]], 5)


@pytest.mark.parametrize("unit", ["£000", "£'000", "000s", "EUR million", "mg/L"])
def test_a_row_of_units_is_part_of_the_header(unit):
    data = f"day,site,flow\n,,{unit}\n2024-04-01,Alder,8320.73\n2024-04-02,Birch,12.5\n"
    assert events_of(data)[0] == {"day": "2024-04-01", "site": "Alder", f"flow {unit}": 8320.73}


def test_several_rows_that_overflow_do_not_join_two_aligned_columns():
    rows = [f"A{n:<6} {'Alder Ltd' if n % 2 else 'Elm':<12}{n * 111:>9}" for n in range(20)]
    long = [
        "B1      Birchwood-Cedarwood 1",
        "B2      Elmwood-Sycamorelea 2",
        "B3      Birch and Cedars Co 3",
    ]
    _, result = through("\n".join([f"{'Account'} {'Name':<12}{'Due':>9}", *rows, *long]) + "\n")
    assert result["errors"][0]["message"] == "line 22 has a value that crosses a column's edge"
    assert result["events"][-1] == {"Account": "A19", "Name": "Alder Ltd", "Due": 2109}
    assert [error["input"] for error in result["errors"]] == long


def test_a_dash_in_a_row_of_units_is_no_unit():
    data = "part,count,cost\n,-,$\nbolt,40,0.5\nnut,25,1.5\n"
    assert events_of(data)[0] == {"part": "bolt", "count": 40, "cost $": 0.5}


def test_a_first_heading_in_the_last_column_is_not_a_unit():
    data = "sum,day\n,Rent\n10.5,2024-03-14\n11.5,2024-03-15\n,Travel\n1.5,2024-03-16\n2.5,2024-03-17\n"
    assert events_of(data)[0] == {"sum": 10.5, "day": "2024-03-14", "group": "Rent"}


def test_text_that_spills_into_a_column_of_figures_fails_although_a_blank_is_at_the_edge():
    rows = [f"A{n:<6} {'Alder':<12}{n * 111:>9}" for n in range(20)]
    long = [f"B{n:<6} Birch and Cedar Ltd {n}" for n in range(3)]
    _, result = through("\n".join([f"Account {'Name':<12}{'Due':>9}", *rows, *long]) + "\n")
    assert (result["events"][-1]["Due"], [error["input"] for error in result["errors"]]) == (2109, long)
