"""What HTTP's own specifications ask."""

import gzip
import json
import zlib
from http import HTTPStatus

import pytest

TABLE = "id,town\n1,Łódź\n2,Plzeň\n"
TOWNS = [{"id": "1", "town": "Łódź"}, {"id": "2", "town": "Plzeň"}]
PIPELINE = "source: {format: delimited, encoding: utf-8}"


@pytest.fixture
def agent(served):
    served.save("towns", PIPELINE)
    return served


def form(*parts):
    """Each part is its headers, then its data."""
    body = b"".join(b"--b\r\n%s\r\n\r\n%s\r\n" % (head.encode(), data) for head, data in parts) + b"--b--\r\n"
    return {"content": body, "headers": {"content-type": "multipart/form-data; boundary=b"}}


def file_part(data, content_type, name="t.csv"):
    return (
        f'Content-Type: {content_type}\r\ncontent-disposition: form-data; name="file"; filename="{name}"',
        data,
    )


PIPELINE_PART = ('Content-Disposition: form-data; name="pipeline"', PIPELINE.encode())
WITH_A_FILE = form(PIPELINE_PART, file_part(TABLE.encode(), "text/csv"))


@pytest.mark.parametrize(
    ("coding", "pack"), [("gzip", gzip.compress), ("Deflate", zlib.compress), ("identity", bytes)]
)
@pytest.mark.parametrize(
    ("method", "path", "sent"),
    [
        ("POST", "/scrutinize", {"content": TABLE.encode()}),
        ("POST", "/enrich/towns", {"content": TABLE.encode()}),
        ("POST", "/enrich", {"content": json.dumps({"pipeline": [], "events": TOWNS}).encode()}),
        ("PUT", "/pipelines/towns", {"content": PIPELINE.encode()}),
        *(("POST", path, WITH_A_FILE) for path in ("/enrich", "/trace", "/export", "/preview", "/download")),
    ],
)
def test_content_encoding_is_honoured(agent, coding, pack, method, path, sent):
    plain, headers = agent.http.request(method, path, **sent), sent.get("headers", {})
    packed = agent.http.request(
        method, path, content=pack(sent["content"]), headers=headers | {"content-encoding": coding}
    )
    assert (packed.status_code, packed.text) == (200, plain.text)


@pytest.mark.parametrize(
    ("coding", "body", "status"),
    [
        ("gzip", gzip.compress(b"id\n1\n") + gzip.compress(b"2\n" * 300_000), 200),
        ("br", b"id\n1\n", 415),
        ("gzip", b"id\n1\n", 422),
        ("deflate", zlib.compress(b"id\n1\n")[:-2], 422),
        ("gzip", gzip.compress(b"") * 10_001, 422),
        ("gzip", gzip.compress(b" " * (1 << 20)) * 65, 413),
    ],
    ids=["two streams", "unknown", "not so", "cut short", "endless", "too large"],
)
def test_a_coded_body_is_read_whole_or_refused(agent, coding, body, status):
    reply = agent.post("/enrich/towns", content=body, headers={"content-encoding": coding})
    assert reply.status_code == status
    assert status != 200 or reply.json()["counts"]["emitted"] == 300_001


@pytest.mark.parametrize("charset", ["windows-1250", '"ISO-8859-2"', "utf-16"])
def test_a_declared_charset_is_honoured(agent, charset):
    data, declared = TABLE.encode(charset.strip('"')), f"text/csv; charset={charset}"
    sent = {"content": data, "headers": {"content-type": declared}}
    report = agent.post("/scrutinize", **sent).json()
    assert ([event["town"] for event in report["preview"]], report["questions"]) == (["Łódź", "Plzeň"], [])
    assert agent.post("/enrich/towns", **sent).json()["events"] == TOWNS
    assert agent.post("/enrich", **form(PIPELINE_PART, file_part(data, declared))).json()["events"] == TOWNS
    series = form(file_part(data, declared), file_part(TABLE.encode(), "text/csv", "other.csv"))
    assert agent.post("/scrutinize", **series).json()["columns"][1]["distinct"] == 2
    inline = json.dumps({"pipeline": [], "events": TOWNS}, ensure_ascii=False).encode(charset.strip('"'))
    headers = {"content-type": f"application/json; charset={charset}"}
    assert agent.post("/enrich", content=inline, headers=headers).json()["events"] == TOWNS


def test_the_query_goes_before_a_charset_and_an_unknown_one_is_refused(agent):
    sent = {"content": TABLE.encode("cp1250"), "headers": {"content-type": "text/csv; charset=klingon"}}
    assert agent.post("/scrutinize", **sent).status_code == 415
    assert agent.post("/scrutinize?encoding=cp1250", **sent).json()["preview"][0]["town"] == "Łódź"


def test_a_parts_name_is_that_of_its_disposition(agent):
    head = 'Content-Disposition: form-data; name="file"\r\nContent-Type: text/csv; name=t.csv'
    assert agent.post("/scrutinize", **form((head, TABLE.encode()))).json()["records"] == 2


@pytest.mark.parametrize(
    ("method", "path", "status"),
    [
        ("GET", "/enrich", 405),
        ("GET", "/enrich/towns", 405),
        ("POST", "/enrich/none", 404),
        ("POST", "/scrutinize", 422),
    ],
)
def test_a_problem_has_the_title_of_its_status(agent, method, path, status):
    reply = agent.http.request(method, path)
    problem = reply.json()
    assert (problem["type"], problem["title"], problem["status"]) == (
        "about:blank",
        HTTPStatus(status).phrase,
        status,
    )
    assert reply.headers.get("allow") == ("POST" if status == 405 else None)


def test_the_service_starts_on_a_python_without_memfd(start, tmp_path):
    (tmp_path / "sitecustomize.py").write_text("import os\nvars(os).pop('memfd_create', None)")
    assert start(env={"PYTHONPATH": str(tmp_path)}).enrich([], TOWNS).json()["events"] == TOWNS
