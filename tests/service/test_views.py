"""The routes that the page is drawn from."""

import json

from tests.helpers import scrutinize

MASKED = json.dumps({"steps": [{"cast": {"field": "n", "type": "integer"}}, {"mask": {"fields": "ip"}}]})


def test_a_pipeline_that_masks_shows_no_raw_record_unasked(served):
    form = {"pipeline": MASKED, "file": '{"n": "x", "ip": "192.0.2.1"}\n{"n": "1", "ip": "192.0.2.1"}'}
    for route in ("/preview?start=0", "/preview/record?record=1", "/download?format=errors"):
        hidden, shown = (served.post(f"{route}&raw={raw}", files=form) for raw in ("false", "true"))
        assert (hidden.status_code, "192.0.2.1" in hidden.text, "192.0.2.1" in shown.text) == (
            200,
            False,
            True,
        )


def test_pages_of_rows_join_up_across_batches_and_files(served):
    data = "".join(json.dumps({"n": "x" if n % 7 == 0 else n, "pad": "p" * 9000}) + "\n" for n in range(70))
    form = [("pipeline", "|cast('n').type('integer')"), ("file", ("a", data)), ("file", ("b", data))]
    rows = [
        row
        for start in (0, 50, 100)
        for row in served.post(f"/preview?start={start}", files=form).json()["rows"]
    ]
    assert [(row["file"], row["index"], bool(row["error"])) for row in rows] == [
        (file, n, n % 7 == 0) for file in (0, 1) for n in range(70)
    ]


def test_an_event_that_parquet_refuses_refuses_the_download(served):
    form = {"pipeline": json.dumps(scrutinize('{"n": 1}')["pipeline"]), "file": '{"n": "many"}'}
    assert "does not fit the table" in served.post("/download?format=parquet", files=form).json()["detail"]


def test_a_refusal_names_the_answers_that_do_not_fit(served):
    reply = served.post(
        "/scrutinize?order.gone=dmy&zone.a=UTC&apply=mask:ipv4&type.b=text", content="a,b\nx,1\n"
    )
    assert reply.json()["parameters"] == ["order.gone", "apply=mask:ipv4", "zone.a"]


def test_the_report_counts_each_layout():
    lines = [f"2025-03-01 10:00:0{n} INFO shop: order {n} paid" for n in range(6)]
    lines += [f'192.0.2.{n} - - [17/Mar/2025:09:00:0{n} +0100] "GET /a HTTP/1.1" 200 51' for n in range(4)]
    assert [each["count"] for each in scrutinize("\n".join(lines))["layouts"]] == [6, 4]


def test_each_example_in_the_api_docs_works(served):
    paths = served.get("/openapi.json").json()["paths"]
    for route in ("/export", "/enrich", "/scrutinize", "/trace"):
        for kind, described in paths[route]["post"]["requestBody"]["content"].items():
            if example := described.get("example"):
                body = example if isinstance(example, str) else json.dumps(example)
                assert served.post(route, content=body, headers={"content-type": kind}).status_code == 200
