"""A Parquet file from a command, together with a mask, a second output and a kill."""

import json

import pyarrow.parquet as pq

from tests.helpers import scrutinize
from tests.running import command, eventually, in_background, lines_in

ROWS = 12_000  # several batches


def table(prices):
    rows = (f"{n},desk{n}@example.org,ask desk{n}@example.org,{price}\n" for n, price in enumerate(prices))
    return "id,email,note,price\n" + "".join(rows)


def test_it_has_what_json_lines_have_under_a_mask_and_a_type_that_widens_late(tmp_path):
    (tmp_path / "in.csv").write_text(table(["2.5"] * ROWS + ["n/a!", "1234567.125"]))
    pipeline = scrutinize(table(["2.5"] * 30), {"apply": "mask:email"})["pipeline"]
    (tmp_path / "p.json").write_text(json.dumps(pipeline))
    outputs = ["--output", "out.parquet", "--output", "out.jsonl", "--errors", "errors.jsonl"]
    command("enrich", "p.json", "in.csv", *outputs, cwd=tmp_path)
    rows = pq.read_table(tmp_path / "out.parquet").to_pylist()
    assert rows == lines_in(tmp_path / "out.jsonl")
    assert (len(rows), len(lines_in(tmp_path / "errors.jsonl"))) == (ROWS + 1, 1)
    assert rows[-1] == {"id": ROWS + 1, "email": "***", "note": "ask ***", "price": 1234567.125}


def test_a_kill_leaves_the_earlier_file_as_it_was(tmp_path, plugins):
    stall = """
        import pathlib, time
        from faxe import Faxe

        class Stall(Faxe):
            stateless = True

            def handle_point(self, point):
                if point["data"]["id"] == "11000":
                    pathlib.Path("stalled").touch()
                    time.sleep(60)
                self.emit(point)
        """
    line = ["--path", plugins(stall=stall), "enrich", "@stall()", "in.csv", "--output", "out.parquet"]
    (tmp_path / "in.csv").write_text(table(["1"] * 10))
    command(*line, cwd=tmp_path)
    (tmp_path / "in.csv").write_text(table(["2"] * ROWS))
    with in_background(*line, cwd=tmp_path):
        eventually((tmp_path / "stalled").exists)
    assert pq.read_table(tmp_path / "out.parquet")["price"].to_pylist() == ["1"] * 10
