"""Plug-ins for the tests, as the texts of their files."""

BOX = '''
import json
import os
import sqlite3
import time
from pathlib import Path

from agent.sdk import Input, Misfit, Output, as_json


def misbehave(address):
    """As a file beside the box says."""
    order = Path(f"{address.location}.order")
    what = order.read_text() if order.exists() else ""
    if what == "hang":
        time.sleep(600)
    if what == "crash":
        os._exit(3)
    if what == "down":
        raise ConnectionError(f"no answer for {address.password or address.options.get('token')}")
    if what == "bug":
        return {}["missing"]


class Lines(Input, Output):
    """At least once."""

    scheme, options, neutral_options, poll_seconds = "lines", ["token", "part", "page"], ["page"], 0.05

    def open(self):
        self.file = Path(self.address.location)
        if self.file.suffix != ".box":
            raise Misfit("the name must end in .box")
        self.file.touch()

    def read(self, position):
        misbehave(self.address)
        lines = self.file.read_bytes().split(b"\\n")[:-1]
        return [(line, number) for number, line in enumerate(lines, start=1) if number > (position or 0)]

    def acknowledge(self, positions):
        with open(f"{self.file}.acknowledged", "a") as file:
            print(*positions, file=file)

    def send(self, events, batch):
        misbehave(self.address)
        if any(event.get("n") == -1 for event in events):
            raise Misfit(f"no room below zero, {self.address.options.get('token')}")
        with self.file.open("a") as file:
            file.writelines(as_json(event) + "\\n" for event in events)
        events[0].clear()


class Queue(Input, Output):
    """A file for each message, and no cursor. A batch is stored under its id."""

    scheme, poll_seconds = "queue", 0.05

    def read(self, position):
        files = sorted(Path(self.address.location).glob("*.msg"))
        return [(file.read_bytes(), file.name) for file in files]

    def acknowledge(self, positions):
        for name in positions:
            Path(self.address.location, name).unlink(missing_ok=True)

    def send(self, events, batch):
        if any(event["n"] < 0 for event in events):
            raise Misfit("no room below zero")
        Path(self.address.location, f"{batch.sender}-{batch.number}".replace("/", "-")).write_text(as_json(events))


class Rows(Output):
    """Exactly once."""

    scheme = "rows"

    def open(self):
        self.db = sqlite3.connect(self.address.location, check_same_thread=False)
        self.db.execute("CREATE TABLE IF NOT EXISTS events (sender, batch, event)")

    def check(self, event):
        if event.get("n") == -1:
            raise Misfit("no room below zero")

    def send(self, events, batch):
        if any(event.get("n") == -2 for event in events):
            raise Misfit("too late to refuse")
        with self.db:
            self.db.executemany("INSERT INTO events VALUES (?, ?, ?)", [(*batch, as_json(each)) for each in events])
        misbehave(self.address)

    def last_batch(self, sender):
        return self.db.execute("SELECT max(batch) FROM events WHERE sender = ?", [sender]).fetchone()[0]

    def close(self):
        self.db.close()
'''
BOXES = {"box": BOX, "connectors": "box.Lines\nbox.Rows\nbox.Queue"}

ARROWS = {
    "formats": "arrows.Arrows",
    "arrows": """
import os
import time

from agent.sdk import LineFormat


class Arrows(LineFormat):
    name, title, signature, comment, suffix = "arrows", "Arrows", "[a-z]+->", "#", ".arrows"
    text_fields = ["code"]
    examples = {"part->bolt|n->4": [{"part": "bolt", "n": "4"}]}
    near_misses = ["part=bolt"]

    def read(self, line):
        if line == "do->hang":
            time.sleep(600)
        if line == "do->crash":
            os._exit(3)
        return dict(cell.split("->") for cell in line.split("|"))

    def write(self, event):
        return "|".join(f"{name}->{value}" for name, value in event.items())
""",
}


def statement(account, *entries, closing=True):
    """In MT940. Each entry is what follows the date of a transaction, with its description."""
    lines = [":20:REF", f":25:{account}", ":28C:1/1", ":60F:C250301EUR100,00"]
    lines += [line for entry, text in entries for line in (f":61:250314{entry}", f":86:{text}")]
    return "\r\n".join([*lines, *([":62F:C250314EUR1,00", "-"] if closing else []), ""])
