"""A table in either database, loaded by the command."""

import json
import sqlite3
from contextlib import closing

import pytest

from tests.connectors.inprocess import command
from tests.running import lines_in


class Sqlite:
    def __init__(self, path):
        self.url = str(path)

    def rows(self, statement):
        with closing(sqlite3.connect(self.url, isolation_level=None)) as connection:
            if statement.startswith("CREATE"):
                return connection.executescript(statement) and None
            return connection.execute(statement).fetchall()

    def columns(self, table="events"):
        return {
            name: kind.lower()
            for name, kind in self.rows(f"SELECT name, type FROM pragma_table_info('{table}')")
        }


class Loader:
    def __init__(self, folder, database):
        self.folder, self.database, self.rows = folder, database, database.rows

    def put(self, name, content):
        """The first file gives the pipeline."""
        (path := self.folder / name).parent.mkdir(parents=True, exist_ok=True)
        path.write_text(
            content if isinstance(content, str) else "".join(json.dumps(each) + "\n" for each in content)
        )
        if not (self.folder / "p.yaml").exists():
            self.scrutinize(name)

    def scrutinize(self, name, *more):
        (self.folder / "p.yaml").unlink(missing_ok=True)
        assert command("scrutinize", name, "--save", "p.yaml", *more, cwd=self.folder).returncode == 0

    def steps(self, steps):
        (self.folder / "p.yaml").write_text(json.dumps(steps))

    def load(self, *arguments, options=""):
        (self.folder / "failed").unlink(missing_ok=True)
        output = ("--output", f"{self.database.url}?{options}", "--errors", "failed")
        return command("enrich", "p.yaml", *arguments, *output, cwd=self.folder)

    @property
    def failures(self):
        return lines_in(self.folder / "failed")

    @property
    def stock(self):
        return self.rows("SELECT id, qty FROM events ORDER BY 1, 2")


@pytest.fixture(scope="session")
def reused_database(postgresql):
    return postgresql.new_database()


@pytest.fixture
def emptied_database(reused_database):
    """Cheaper than a new database, for a test that leaves no process connected."""
    reused_database.rows("DROP SCHEMA public CASCADE; CREATE SCHEMA public")
    return reused_database


@pytest.fixture(params=["sqlite", "postgresql"])
def table(request, tmp_path):
    if request.param == "sqlite":
        return Loader(tmp_path, Sqlite(tmp_path / "shop.sqlite"))
    return Loader(
        tmp_path,
        request.getfixturevalue("database" if "feeds" in request.fixturenames else "emptied_database"),
    )


@pytest.fixture
def sqlite(tmp_path):
    return Loader(tmp_path, Sqlite(tmp_path / "shop.sqlite"))


def stock(*rows):
    return "id,qty\n" + "".join(f"{key},{qty}\n" for key, qty in rows)
