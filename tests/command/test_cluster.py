"""A real scheduler and two worker processes, on loopback."""

import gzip
import io
import json
import subprocess
import sys
from contextlib import contextmanager

import boto3
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from tests import services
from tests.helpers import EXAMPLES
from tests.running import command, environment, eventually, in_background

FRAGILE = """
import os, pathlib, signal
from faxe import Faxe

class Fragile(Faxe):
    stateless = True
    options = staticmethod(lambda: [("fuse", "string")])

    def init(self, args):
        self.fuse = pathlib.Path(args["fuse"])

    def handle_point(self, point):
        if point["data"]["n"] == 1500 and self.fuse.exists():
            self.fuse.unlink()
            os.kill(os.getpid(), signal.SIGKILL)
        self.emit(point)
"""


@contextmanager
def dask(folder, *arguments, env=None):
    line = [
        sys.executable,
        "-m",
        "dask",
        *arguments,
        "--host",
        "127.0.0.1",
        "--no-dashboard",
        "--dashboard-address",
        "127.0.0.1:0",
    ]
    with subprocess.Popen(line, cwd=folder, env=environment(env), stderr=subprocess.DEVNULL) as process:
        try:
            yield process
        finally:
            process.kill()


@contextmanager
def scheduler(folder):
    file = folder / "scheduler.json"
    with dask(folder, "scheduler", "--port", "0", "--scheduler-file", file):
        yield json.loads(eventually(lambda: file.exists() and file.read_text(), 60))["address"]


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    folder = tmp_path_factory.mktemp("cluster")
    with scheduler(folder) as address:
        worker = ("worker", address, "--no-nanny", "--nthreads", "1")
        with dask(folder, *worker) as one, dask(folder, *worker) as other:
            yield address, [one, other]


def both_ways(folder, address, *arguments):
    """Run on the cluster and then in one process, and check that nothing differs."""
    spread = command(
        "enrich",
        *arguments,
        "--errors",
        "e1",
        "--cluster",
        address,
        "--output",
        "out",
        "--piece",
        "9001",
        cwd=folder,
    )
    single = command("enrich", *arguments, "--errors", "e2", cwd=folder)
    parts = sorted((folder / "out").glob("*.jsonl"))
    assert b"".join(part.read_bytes() for part in parts) == single.stdout.encode(), spread.stderr
    assert (folder / "e1").read_bytes() == (folder / "e2").read_bytes()
    assert (spread.returncode, spread.stderr) == (single.returncode, single.stderr)
    assert {file.name for file in (folder / "out").iterdir()} == {
        "_JOB",
        "_SUCCESS",
        *(part.name for part in parts),
    }
    return len(parts), json.loads((folder / "out/_SUCCESS").read_text())["counts"]


def table(count):
    return "Stock\n\nn,note\n" + "".join(
        f'{n if n % 700 != 699 else "bad"},"line\né {n}, more"\n' for n in range(count)
    )


@pytest.mark.parametrize(
    "text",
    [
        table(3000),
        (EXAMPLES / "orders.log").read_text() * 30,
        (EXAMPLES / "firewall.jsonl").read_text() * 20 + "{oops\n",
        json.dumps({"data": [{"n": n} for n in range(4000)]}),
    ],
    ids=["quoted line breaks", "stack traces", "json lines", "envelope"],
)
def test_parts_equal_one_process(cluster, tmp_path, text):
    (tmp_path / "in").write_text(text, "utf-8")
    (tmp_path / "in.gz").write_bytes(gzip.compress(text.encode()))
    command("scrutinize", "in", "--sample", "8K", "--save", "p.yaml", cwd=tmp_path)
    parts, counts = both_ways(tmp_path, cluster[0], "p.yaml", "in", "in.gz")
    assert parts > 5
    assert counts["emitted"] > 500


def test_a_folder_that_a_job_has_used_is_refused_and_its_errors_are_kept(cluster, tmp_path):
    (tmp_path / "in").write_text("n\n1\nbad\n")
    job = ("|cast('n').type('integer')", "in", "--output", "out", "--errors", "failed")
    assert on_cluster(cluster, *job, cwd=tmp_path).returncode == 1
    errors = (tmp_path / "failed").read_text()
    again = on_cluster(cluster, *job, cwd=tmp_path)
    assert (again.returncode, "not an empty folder" in again.stderr) == (2, True)
    assert (tmp_path / "failed").read_text() == errors != ""


def test_a_series_with_variants_and_totals(cluster, tmp_path):
    (tmp_path / "in").mkdir()
    (tmp_path / "in" / "a.csv").write_text("part,cost\n" + "bolt,1.5\n" * 3000 + "Total,4500.0\n")
    (tmp_path / "in" / "b.csv").write_text("Part;Cost\n" + "nut;1.200,25\n" * 3000)
    command("scrutinize", "in", "--set", "apply=file_name", "--save", "p.yaml", cwd=tmp_path)
    parts, counts = both_ways(tmp_path, cluster[0], "p.yaml", "in")
    assert (parts > 4, counts["emitted"], counts["failed"]) == (True, 6000, 0)


def test_a_node_that_may_hold_state_is_refused(plugins, tmp_path):
    folder = plugins(fragile=FRAGILE.replace("stateless = True", ""))
    done = command(
        "enrich",
        "@fragile('x')",
        EXAMPLES / "orders.log",
        "--path",
        folder,
        "--cluster",
        "local",
        "--output",
        tmp_path / "out",
    )
    assert (done.returncode, "stateless = True" in done.stderr) == (2, True)


def test_local_needs_nothing_set_up(plugins, tmp_path):
    (tmp_path / "in").write_text(table(1000), "utf-8")
    arguments = ("|cast('n').type('integer') @fragile('absent')", "in", "--path", plugins(fragile=FRAGILE))
    assert both_ways(tmp_path, "local", *arguments)[1]["failed"] == 1


def test_plug_ins_and_lookups_travel_and_a_killed_worker_loses_nothing(cluster, plugins, tmp_path):
    address, workers = cluster
    (tmp_path / "in").write_text(table(3000), "utf-8")
    (tmp_path / "fuse").touch()
    (tmp_path / "names.csv").write_text("n,name\n2999,last\n")
    pipeline = f"|cast('n').type('integer') @fragile('{tmp_path / 'fuse'}') |lookup('n').file('names.csv')"
    _, counts = both_ways(
        tmp_path, address, pipeline, "in", "--path", plugins(fragile=FRAGILE), "--lookups", "."
    )
    assert counts == {"received": 3000, "emitted": 2996, "failed": 4, "dropped": 0}
    assert sorted(worker.poll() is None for worker in workers) == [False, True]
    assert '"name":"last"' in max((tmp_path / "out").glob("*.jsonl")).read_text("utf-8")


def test_parquet_parts_share_the_columns_that_any_needs(cluster, tmp_path):
    (tmp_path / "in").write_text(
        '{"n": 1, "cost": 1.5}\n' * 3000 + '{"n": 2, "cost": 1e-12, "late": [true]}\n'
    )
    command("enrich", "|cast('n').type('integer')", "in", "--output", "one.parquet", cwd=tmp_path)
    done = on_cluster(cluster, "|cast('n').type('integer')", "in", "--output", "out[1].parquet", cwd=tmp_path)
    parts = sorted((tmp_path / "out[1].parquet").iterdir())
    assert [part.name for part in parts[:3]] == ["_JOB", "_SUCCESS", "part-00000000.parquet"], done.stderr
    assert pa.concat_tables(map(pq.read_table, parts[2:])) == pq.read_table(tmp_path / "one.parquet")


def test_pieces_load_one_table(cluster, database, tmp_path):
    (tmp_path / "in").write_text(table(3000), "utf-8")
    on_cluster(cluster, "|cast('n').type('integer')", "in", "--output", database.url, cwd=tmp_path)
    assert database.rows("SELECT count(*), count(DISTINCT n) FROM events") == [(2996, 2996)]


def on_cluster(cluster, *arguments, **more):
    return command("enrich", *arguments, "--cluster", cluster[0], "--piece", "9001", **more)


def test_an_object_store(tmp_path):
    with (
        services.s3() as env,
        scheduler(tmp_path) as address,
        dask(tmp_path, "worker", address, "--no-nanny", "--nthreads", "1", env=env),
    ):
        store = boto3.client(
            "s3",
            "us-east-1",
            endpoint_url=env["AWS_ENDPOINT_URL"],
            aws_access_key_id="dummy",
            aws_secret_access_key="dummy",
        )
        store.create_bucket(Bucket="feeds")
        for key, body in (("in[1]/", ""), ("in[1]/a[1].csv", table(3000)), ("out[1]/", "")):
            store.put_object(Bucket="feeds", Key=key, Body=body)

        def run(*more):
            return command("enrich", "|cast('n').type('integer')", "s3://feeds/in[1]", *more, env=env)

        def contents(prefix):
            keys = [each["Key"] for each in store.list_objects_v2(Bucket="feeds", Prefix=prefix)["Contents"]]
            return {key: store.get_object(Bucket="feeds", Key=key)["Body"].read() for key in keys}

        spread = ("--cluster", address, "--piece", "9001")
        single, many = run(), run("--output", "s3://feeds/out[1]", *spread)
        parts = contents("out[1]/part")
        assert (len(parts) > 5, b"".join(parts.values()).decode()) == (True, single.stdout)
        said = [line for line in many.stderr.splitlines() if "no workers" not in line]  # it may start slowly
        assert said == single.stderr.splitlines()
        assert json.loads(contents("out[1]/")["out[1]/_SUCCESS"])["counts"]["emitted"] == 2996

        run("--output", "s3://feeds/all.parquet", *spread)
        written, parts = contents("all.parquet/"), contents("all.parquet/part")
        assert sum(pq.read_table(io.BytesIO(part)).num_rows for part in parts.values()) == 2996
        assert written.keys() - parts.keys() == {"all.parquet/_JOB", "all.parquet/_SUCCESS"}

        for more in ((), spread):
            assert "there is no bucket fedds" in run("--output", "s3://fedds/out", *more).stderr
        assert [bucket["Name"] for bucket in store.list_buckets()["Buckets"]] == ["feeds"]

        with services.limited_to("team/", env) as limited:
            command(
                "enrich",
                "|keep('n')",
                "--output",
                "s3://feeds/team/in/a.jsonl",
                stdin=b'{"n": 1}',
                env=limited,
            )
            assert command("enrich", "|keep('n')", "s3://feeds/team/in", env=limited).stdout == '{"n":1}\n'
        store.close()


def test_a_missing_backend_gets_a_sentence():
    done = command(
        "enrich", "|keep('n')", "gs://feeds/a.csv", "--cluster", "local", "--output", "gs://feeds/out"
    )
    assert (done.returncode, "gcsfs" in done.stderr) == (2, True)


def test_a_job_says_that_it_has_no_workers_and_runs_once_one_comes(tmp_path):
    (tmp_path / "in").write_text("n\n1\n")
    with (
        scheduler(tmp_path) as address,
        in_background(
            "enrich", "|keep('n')", "in", "--cluster", address, "--output", "out", cwd=tmp_path
        ) as job,
    ):
        assert "no workers" in job.stderr.readline()
        with dask(tmp_path, "worker", address, "--no-nanny"):
            assert job.wait(60) == 0
