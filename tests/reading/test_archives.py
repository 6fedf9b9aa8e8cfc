"""Compressed files, archives, and what a folder's paths say."""

import bz2
import gzip
import io
import json
import lzma
import tarfile
import zipfile

import pytest

import agent
from agent.errors import LimitError, SourceError, UnsupportedError
from agent.formats.containers.compression import zstd
from agent.limits import Limits
from tests.helpers import enrich, events_of, scrutinize, through, workbook
from tests.running import command, eventually, lines_in

MARCH, APRIL = b"part,qty\nbolt,1\nnut,2\n", b"qty;part\n3;pin\n4;cap\n"
PARTS = [{"part": part, "qty": qty} for qty, part in enumerate(["bolt", "nut", "pin", "cap"], start=1)]
COMPRESSIONS = [gzip.compress, bz2.compress, lzma.compress, zstd.compress]


def zipped(files):
    with zipfile.ZipFile(out := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, data in files.items():
            archive.writestr(name, data)
    return out.getvalue()


def tarred(files, kind=tarfile.REGTYPE):
    with tarfile.open(fileobj=(out := io.BytesIO()), mode="w") as archive:
        for name, data in files.items():
            entry = tarfile.TarInfo(name)
            entry.size, entry.type = len(data), kind
            archive.addfile(entry, io.BytesIO(data))
    return out.getvalue()


ARCHIVES = [zipped, tarred, lambda files: lzma.compress(tarred(files))]


def put(folder, files):
    for name, data in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(data)


def events_printed(done):
    return [json.loads(line) for line in done.stdout.splitlines()]


def save(folder, pipeline):
    (folder / "p.json").write_text(json.dumps(pipeline))


@pytest.mark.parametrize("compress", COMPRESSIONS)
def test_a_compressed_file_is_read_and_one_that_is_cut_short_is_refused(compress):
    assert events_of(compress(MARCH)) == PARTS[:2]
    with pytest.raises(SourceError, match="damaged or cut short"):
        enrich(scrutinize(MARCH)["pipeline"], compress(MARCH)[:-6])


@pytest.mark.parametrize("pack", [*COMPRESSIONS, lambda data: zipped({"a": data[:6000], "b": data[6000:]})])
def test_expansion_is_limited(pack):
    with pytest.raises(LimitError):
        agent.scrutinize(pack(b"1\n" * 6000), limits=Limits(max_body=10_000))


@pytest.mark.parametrize("pack", ARCHIVES)
def test_the_files_of_an_archive_are_a_series(pack):
    report, result = through(
        pack({"1.csv": MARCH, "2.csv.gz": gzip.compress(APRIL), "__MACOSX/._1.csv": b"\0"})
    )
    assert [file["name"] for file in report["files"]] == ["1.csv", "2.csv.gz"]
    assert result["events"] == PARTS


def test_a_workbook_in_a_zip_is_not_taken_for_an_archive():
    assert events_of(zipped({"a.xlsx": workbook(a=[["part", "qty"], ["bolt", 1], ["nut", 2]])})) == PARTS[:2]


@pytest.mark.parametrize("pack", ARCHIVES)
def test_the_command_names_the_file_of_a_failure_and_can_send_it_again(tmp_path, pack):
    put(tmp_path, {"all": pack({"1.csv": MARCH, "2.csv": b"part,qty\npin,3.5\ncap,4\n"})})
    save(tmp_path, scrutinize(MARCH)["pipeline"])
    done = command("enrich", "p.json", "all", "--errors", "failed.jsonl", cwd=tmp_path)
    assert [event["part"] for event in events_printed(done)] == ["bolt", "nut", "cap"]
    assert [(each["file"], each["input"]) for each in lines_in(tmp_path / "failed.jsonl")] == [
        ("all/2.csv", "pin,3.5")
    ]
    (tmp_path / "p.json").write_text((tmp_path / "p.json").read_text().replace("integer", "decimal"))
    again = command("enrich", "p.json", "failed.jsonl", cwd=tmp_path)
    assert events_printed(again) == [{"part": "pin", "qty": 3.5}]


@pytest.mark.parametrize(
    ("data", "reason"),
    [
        (zipped({"a.csv": MARCH})[:-30], "damaged, cut short or locked"),
        (tarred({"a.csv": MARCH, "b.csv": MARCH})[:1024], "tar file is damaged"),
        (tarred({"a.csv": MARCH, "b.csv": MARCH}).replace(b"b.csv", b"c.csv"), "tar file is damaged"),
        (tarred({"a.csv": MARCH}) * 2, "Data follows the end"),
        (tarred({"a.csv": MARCH})[:1024] + tarred({"a.csv": APRIL}), "holds a.csv twice"),
        (tarred({"a.csv": b""}, tarfile.LNKTYPE), "is a hard link"),
        (zipped({}), "has no files"),
        (zipped({".hidden": MARCH}), "has no files"),
    ],
    ids=[
        "zip cut",
        "tar cut between files",
        "tar's header",
        "two tars",
        "a name twice",
        "link",
        "empty",
        "only hidden",
    ],
)
def test_no_file_of_an_archive_is_lost_in_silence(data, reason):
    with pytest.raises(SourceError, match=reason):
        enrich([], data)


def test_an_archive_in_an_archive_is_refused():
    with pytest.raises(SourceError, match=r"inner\.zip: .* inside another"):
        enrich([], zipped({"inner.zip": zipped({"a.csv": MARCH})}))


def test_a_feed_gives_each_record_of_an_archive_once_although_it_is_killed(feeds, tmp_path):
    count, files = 30_000, 4
    tables = {
        f"{file}.csv": b"n,who\n" + b"".join(b"%d,user%d\n" % (file * count + n, n) for n in range(count))
        for file in range(files)
    }
    put(tmp_path, {"drop/all.zip": zipped(tables)})
    pipeline = scrutinize(tables["0.csv"][:2000].rpartition(b"\n")[0])["pipeline"]
    pipeline["steps"].append({"mask": {"fields": ["who"]}})
    out, feed = tmp_path / "out.jsonl", {"from": "drop", "to": "out.jsonl"}
    first = feeds(pipeline, f=feed)
    eventually(lambda: out.exists() and out.stat().st_size)
    first.process.kill()
    first.process.wait()
    feeds(pipeline, f=feed)
    eventually(lambda: b'"n":%d,' % (files * count - 1) in out.read_bytes(), 60)
    assert lines_in(out) == [{"n": n, "who": "***"} for n in range(files * count)]


PARTITIONED = {
    "t/country=DE/day=2024-03-01/a.csv": MARCH,
    "t/country=Cura%C3%A7ao/day=__HIVE_DEFAULT_PARTITION__/a.csv": b"part,qty\npin,3\n",
    "t/_SUCCESS": b"",
}
WITH_PARTITIONS = [
    PARTS[2] | {"country": "Curaçao", "day": None},
    *(part | {"country": "DE", "day": "2024-03-01"} for part in PARTS[:2]),
]


def test_a_folder_named_as_a_partition_is_a_column_and_no_drift(feeds, tmp_path):
    put(tmp_path, PARTITIONED)
    command("scrutinize", "t", "--save", "p.yaml", cwd=tmp_path)
    assert events_printed(command("enrich", "p.yaml", "t", cwd=tmp_path)) == WITH_PARTITIONS
    assert command("drift", "p.yaml", "t", cwd=tmp_path).stdout.startswith("No drift in 3 records")
    feeds((tmp_path / "p.yaml").read_text(), f={"from": "t", "to": "out.jsonl"}).wait_for(3)
    assert sorted(lines_in(tmp_path / "out.jsonl"), key=str) == sorted(WITH_PARTITIONS, key=str)


def test_the_same_bytes_in_another_partition_or_a_further_level_are_other_records(feeds, tmp_path):
    pipeline = scrutinize(zipped({"country=DE/a.csv": MARCH}))["pipeline"]
    put(tmp_path, {"t/country=DE/a.csv": MARCH, "t/country=DE/copy.csv": MARCH, "t/country=FR/a.csv": MARCH})
    put(tmp_path, {f"deeper/country=DE/month={month}/a.csv": MARCH for month in ("03", "04")})
    running = feeds(pipeline, f={"from": "t", "to": "out.jsonl"}, g={"from": "deeper", "to": "months.jsonl"})
    running.wait_for(4)
    eventually(lambda: len(lines_in(tmp_path / "months.jsonl")) >= 4)
    assert [event["country"] for event in lines_in(tmp_path / "out.jsonl")] == ["DE", "DE", "FR", "FR"]
    assert [event["month"] for event in lines_in(tmp_path / "months.jsonl")] == ["03", "03", "04", "04"]


def test_a_path_that_lacks_a_partition_is_warned_of_and_a_mask_hides_its_value(tmp_path):
    put(tmp_path, {"t/who=Larchwood/a.csv": MARCH, "a.csv": MARCH})
    pipeline = scrutinize(tmp_path / "t")["pipeline"]
    assert "no folder who=" in enrich(pipeline, MARCH)["warnings"][0]
    pipeline["steps"].append({"mask": {"fields": ["who"]}})
    put(
        tmp_path,
        {"t/who=Larchwood/a.csv": b"Stock\n" + MARCH + b"pin,x\n", "p.json": json.dumps(pipeline).encode()},
    )
    (tmp_path / "t.zip").write_bytes(
        zipped({"who=Larchwood/a.csv": (tmp_path / "t/who=Larchwood/a.csv").read_bytes()})
    )
    for name in ("t", "t.zip"):
        done = command("enrich", "p.json", name, cwd=tmp_path)
        assert ("1 failed" in done.stderr, "Larchwood" in done.stdout + done.stderr) == (True, False)


def test_a_partition_is_a_column_in_an_archive_too():
    assert events_of(zipped(PARTITIONED)) == WITH_PARTITIONS


@pytest.mark.parametrize(
    ("log", "kind"), [("_delta_log/0.json", "Delta Lake"), ("metadata/v1.metadata.json", "Iceberg")]
)
def test_a_table_that_keeps_overwritten_rows_is_refused_by_name(tmp_path, log, kind):
    put(tmp_path, {"t/a.csv": MARCH, f"t/{log}": b"{}", "p.yaml": b"steps: []"})
    for done in (command("scrutinize", "t", cwd=tmp_path), command("enrich", "p.yaml", "t", cwd=tmp_path)):
        assert (done.stdout, f"a table of {kind}" in done.stderr) == ("", True)
    with pytest.raises(UnsupportedError, match=kind):
        scrutinize(zipped({"a.csv": MARCH, log: b"{}"}))


def test_a_file_that_a_series_leaves_out_stays_out():
    notes = (
        b"These are the parts that we sold in the spring, as you asked.\nPlease tell us if any are missing.\n"
    )
    result = through(zipped({"1.csv": MARCH, "2.csv": APRIL, "README": notes}))[1]
    assert (result["events"], result["errors"]) == (PARTS, [])
    assert [(entry["why"], entry["file"]) for entry in result["set_aside"]] == [("skipped file", "README")]
