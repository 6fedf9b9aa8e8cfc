"""Within one log, a name in `params` means one thing."""

from pathlib import Path

import duckdb
import pytest

from agent.errors import PipelineError
from agent.pipeline import to_yaml
from agent.values.jsontext import encode
from tests.helpers import enrich, scrutinize, through
from tests.later.test_drift import report_on
from tests.logs.test_messages import log
from tests.running import command

SAVED_BY_A_RELEASE = Path(__file__).parents[1] / "stored/0.2.0/messages/pipeline.yaml"
LOGINS = [
    "Failed password for invalid user {user} from {address} port {port} ssh2",
    "Failed password for {user} from {address} port {port} ssh2",
    "Accepted publickey for {user} from {address} port {port} ssh2",
    "Invalid user {user} from {address}",
    "Connection closed by {address} port {port} [preauth]",
    "Connection closed by authenticating user {user} {address} port {port} [preauth]",
    "Disconnecting invalid user {user} {address} port {port}: Too many failures",
    "Unable to negotiate with {address} port {port}: no matching cipher found",
    "authentication failure; logname= uid=0 ruser= rhost={address}  user={user}",
]


def params_in(result):
    return [event["params"] for event in result["events"]]


def options_in(pipeline):
    return next(step["params"] for step in pipeline["steps"] if "params" in step)


@pytest.mark.parametrize("times", [1, 3])
def test_a_login_has_one_name_for_its_address_port_and_user(times):
    forms = LOGINS * times
    users = ["root", "testing", "host", "kv1"] * len(forms)
    values = [{"user": users[n], "address": f"192.0.2.{n}", "port": 500 + n} for n in range(len(forms))]
    found = params_in(through(log(*map(str.format_map, forms, values)))[1])
    for form, wanted, params in zip(forms, values, found, strict=True):
        named = {"user": params.get("user"), "address": params.get("from"), "port": params.get("from_port")}
        assert named == {key: value if f"{{{key}}}" in form else None for key, value in wanted.items()}


def test_the_same_addresses_get_one_name_in_messages_of_no_template_too():
    forms = ("hello from 192.0.2.{}:80", "banned peer 192.0.2.{}")
    pipeline = scrutinize(log(*(form.format(n) for n in (1, 2) for form in forms)))["pipeline"]
    assert options_in(pipeline)["addresses"] == {"peer": "from"}
    later = enrich(pipeline, log("lost our peer 192.0.2.9:81 today", "lost peer 7"))
    assert params_in(later) == [{"from": "192.0.2.9", "from_port": 81}, {"peer": 7}]


@pytest.mark.parametrize(
    "forms",
    [
        ("hello from 192.0.2.{0}", "sent to 192.0.2.{0}"),
        ("hello from 192.0.2.{0} via 192.0.2.{0}",),
        ("hello from 127.0.0.1", "we listen on 127.0.0.1"),
        ("hello from 192.0.2.{0}", "so kvetna 192.0.2.{0}", "user kvetna left"),
    ],
)
def test_other_roles_and_private_words_are_not_merged(forms):
    pipeline = scrutinize(log(*(form.format(n) for n in (1, 2) for form in forms)))["pipeline"]
    assert "addresses" not in options_in(pipeline)
    assert b"kvetna" not in encode(pipeline)


def test_a_vague_slot_takes_the_name_that_its_values_have_elsewhere():
    forms = ("made volume vol_{}", "vol_{} is full", "no room for vol_{} now")
    found = params_in(through(log(*(form.format(n) for n in (1, 2) for form in forms)))[1])
    assert found == [{"volume": "vol_1"}] * 3 + [{"volume": "vol_2"}] * 3


def test_digits_among_hexadecimal_values_stay_text():
    pipeline = scrutinize(log("it has flags=40000100 now", "it has flags=4000a100 now"))["pipeline"]
    assert params_in(enrich(pipeline, log("now flags=10 n=10"))) == [{"flags": "10", "n": 10}]


@pytest.mark.parametrize("comment", ["", "# ours\n"])
def test_a_step_of_the_last_release_keeps_its_names_through_a_revision(comment):
    later = log(*(f"reset by 192.0.2.{n} port 22, 4 5" for n in (1, 2)))
    report = report_on(comment + SAVED_BY_A_RELEASE.read_text(), later)
    new = "reset by %{by:ipv4} port %{port:number}, %{number:number} %{number_2:number}"
    assert [each.template for each in report.templates] == [new]
    assert options_in(report.pipeline).keys() == {"field", "templates"}
    lines = [line.strip(" -'") for line in report.pipeline_yaml.splitlines()]
    assert set(options_in(report.pipeline)["templates"]) <= set(lines)


def test_a_revision_names_its_templates_as_the_step_does():
    sample = log(
        *(form.format(n) for n in (1, 2) for form in ("hello from 192.0.2.{}", "ban peer 192.0.2.{}"))
    )
    report = report_on(scrutinize(sample)["pipeline"], log(*["we lost a peer 192.0.2.9, 4 5"] * 2))
    assert (
        report.templates[0].template == "we lost a peer %{from:ipv4}, %{numbers[]:number} %{numbers[]:number}"
    )


def test_a_long_template_is_on_one_line():
    long = "we have " * 30 + "%{n:number}"
    assert to_yaml({"templates": [long, "up"]}) == f"templates:\n- {long}\n- up\n"


def test_lists_reach_parquet(tmp_path):
    (tmp_path / "a.log").write_text(log("we saw it, 1, 2.5", "we saw it, 3, 007"))
    (tmp_path / "p.yaml").write_text(to_yaml(scrutinize((tmp_path / "a.log").read_text())["pipeline"]))
    done = command("enrich", tmp_path / "p.yaml", tmp_path / "a.log", "--output", tmp_path / "a.parquet")
    assert done.returncode == 0, done.stderr
    rows = duckdb.sql(f"select params->>'$.numbers[1]' from '{tmp_path / 'a.parquet'}'").fetchall()
    assert rows == [("2.5",), ("007",)]


def test_the_options_of_roles_are_refused_without_it():
    with pytest.raises(PipelineError, match="need naming: roles"):
        enrich({"params": {"text": ["flags"]}}, [])
