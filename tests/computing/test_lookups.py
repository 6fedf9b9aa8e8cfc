import pytest
from mmdb_writer import MMDBWriter
from netaddr import IPSet

from agent.errors import PipelineError
from tests.geo import write_database
from tests.helpers import enrich

NETWORKS = "network,name\n10.0.0.0/8,wide\n10.1.2.3,one\n10.1.0.0/16,narrow\n2001:db8::/32,six\n"
CIDR, RANGE = {"key": "network", "match": "cidr"}, {"key": "low", "to": "high", "match": "range"}


@pytest.fixture
def looked_up(tmp_path):
    """For each value, the name that it finds; or `fails`."""

    def run(table, options, values):
        (tmp_path / "table.csv").write_text(table)
        step = {"lookup": {"field": "v", "file": "table.csv"} | options}
        results = [enrich(step, [{"v": value}], lookups=tmp_path) for value in values]
        return [result["events"][0].get("name") if result["events"] else "fails" for result in results]

    return run


@pytest.mark.parametrize(
    ("table", "options", "expected"),
    [
        (
            NETWORKS,
            CIDR,
            {
                "10.1.2.3": "one",
                "10.1.2.4": "narrow",
                "10.2.0.0": "wide",
                "11.0.0.0": None,
                "2001:DB8::1": "six",
                "::ffff:10.1.0.1": "narrow",
                "::a01:1": None,
                "-": None,
                "gate": "fails",
            },
        ),
        (
            "low,high,name\n10,19.5,teen\n,9,small\n100,,big\n",
            RANGE,
            {
                -5: "small",
                9: "small",
                9.5: None,
                "10": "teen",
                19.5: "teen",
                10**30: "big",
                "many": "fails",
                True: "fails",
            },
        ),
        (
            "low,high,name\n0,0.3,a\n0.3,1,b\n",
            {"key": "low", "until": "high", "match": "range"},
            {0.29: "a", 0.3: "b", 1: None},
        ),
        ("low,high,name\n10.0.0.9,10.0.0.100,a\n", RANGE, {"10.0.0.20": "a", "10.0.0.101": None, 7: "fails"}),
        ("low,high,name\n167772160,167772415,a\n", RANGE, {"10.0.0.255": "a", "10.0.1.0": None}),
        (
            "low,high,name\n2024-01-01,2024-03-31,first\n",
            RANGE,
            {"2024-03-31T23:00:00Z": "first", "2024-04-01": None},
        ),
    ],
)
def test_rows_are_found(looked_up, table, options, expected):
    assert looked_up(table, options, expected) == list(expected.values())


@pytest.mark.parametrize(
    ("table", "options", "reason"),
    [
        (NETWORKS + "10.9.9.9/8,again\n", CIDR, "two different rows"),
        (NETWORKS + "office,x\n", CIDR, "'office' is not a network"),
        ("low,high,name\n0,10,a\n10,20,b\n", RANGE, "give until instead of to"),
        ("low,high,name\n0,10,a\n2,3,b\n", RANGE, "overlap"),
        ("low,high,name\n5,1,a\n", RANGE, "ends before it starts"),
        ("low,high,name\n1,2024-01-01,a\n", RANGE, "mix dates and numbers"),
        ("low,top,name\n1,2,a\n", RANGE, "set the option to"),
        ("low,high,name\n1,2,a\n", {"key": "low", "match": "range"}, "either to or until"),
    ],
)
def test_a_table_that_could_give_a_wrong_row_is_refused(looked_up, table, options, reason):
    with pytest.raises(PipelineError, match=reason):
        looked_up(table, options, [1])


def test_a_maxmind_database(tmp_path):
    write_database(tmp_path / "cities.mmdb")

    def run(*addresses, **options):
        step = {"lookup": {"field": "ip", "file": "cities.mmdb"} | options}
        return enrich(step, [{"ip": address} for address in addresses], lookups=tmp_path)

    assert run("192.0.2.9")["events"][0]["location"] == {"latitude": 53.8, "longitude": -1.55}
    result = run(
        "2001:db8::1",
        "::ffff:198.51.100.1",
        "10.0.0.1",
        "gate",
        columns={"town": "city.names.en"},
        prefix="geo_",
    )
    assert [event.get("geo_town") for event in result["events"]] == ["Recife", "Osaka", None]
    assert "not an IP address" in result["errors"][0]["message"]
    assert run("192.0.2.9", columns={"geo.code": "country.iso_code"})["events"][0]["geo"] == {"code": "GB"}
    with pytest.raises(PipelineError, match=r"Did you mean country\.iso_code"):
        run(columns="country.isocode")
    (tmp_path / "cities.mmdb").write_bytes(b"not one")
    with pytest.raises(PipelineError, match="not a MaxMind database"):
        run()


def test_a_large_database_refuses_a_misspelt_column_and_takes_a_rare_one(tmp_path):
    writer = MMDBWriter()
    for n in range(600):
        record = {"country": {"iso_code": "GB"}, "n": n} | ({"carrier": "Alder"} if n == 599 else {})
        writer.insert_network(IPSet([f"10.{n // 256}.{n % 256}.0/24"]), record)
    writer.to_db_file(str(tmp_path / "large.mmdb"))

    def run(column):
        step = {"lookup": {"field": "ip", "file": "large.mmdb", "columns": {"found": column}}}
        return enrich(step, [{"ip": "10.2.87.1"}], lookups=tmp_path)

    assert run("carrier")["events"][0]["found"] == "Alder"
    with pytest.raises(PipelineError, match=r"Did you mean country\.iso_code"):
        run("country.iso_cod")
