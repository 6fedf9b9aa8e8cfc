import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from agent.cli.commands import agent as commands
from tests.helpers import ROOT
from tests.reference import with_tables
from tests.running import COMMAND, environment

PAGES = {
    page.name: page.read_text("utf-8") for page in [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
}


def test_the_reference_tables_are_current():
    assert [name for name, text in PAGES.items() if with_tables(text) != text] == [], (
        "run python -m tests.reference"
    )


def test_every_command_and_option_is_in_the_docs():
    text = PAGES["command.md"] + PAGES["operating.md"] + PAGES["drift.md"]
    for name, each in {"": commands, **commands.commands}.items():
        assert f"agent {name}" in text
        flags = [option.opts[0] for option in each.params if option.opts[0].startswith("--")]
        assert [flag for flag in flags if flag not in text] == []


def test_every_route_is_in_the_docs(served):
    for path, operations in served.get("/openapi.json").json()["paths"].items():
        for method in operations:
            assert f"{method.upper()} {path}`" in PAGES["http.md"]


def test_links_lead_somewhere():
    for name, text in PAGES.items():
        for file, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", text):
            target = ROOT / ("" if name == "README.md" else "docs") / (file or name)
            assert target.exists(), f"{name}: {file}"
            if anchor:
                headings = re.findall(r"(?m)^#+ (.*)", target.read_text("utf-8"))
                assert anchor in [
                    re.sub(r"[^\w -]", "", each).lower().replace(" ", "-") for each in headings
                ], f"{name}: {anchor}"


@pytest.mark.parametrize("name", [name for name, text in PAGES.items() if "```console" in text])
def test_the_examples_give_the_output_that_is_shown(name, start, listener, tmp_path):
    """A block whose first line names a file is saved as that file. In shown output, `...` stands for anything."""
    for folder in ("examples", "extra_plugins"):
        (tmp_path / folder).symlink_to(ROOT / folder)
    agent = None
    if "$ curl" in PAGES[name]:
        feeds = re.search(r"(?sm)^# feeds.yaml\n.*?(?=^```)", PAGES[name])
        (tmp_path / "feeds.yaml").write_text(feeds[0] if feeds else "")
        more = ["--feeds", "feeds.yaml"] if feeds else []
        agent = start("--path", "extra_plugins", *more, env={"CHAT_HOOK": listener.url})
    env = environment({"PATH": f"{Path(COMMAND).parent}{os.pathsep}{os.environ['PATH']}", "NO_PROXY": "*"})
    for kind, block in re.findall(r"(?sm)^```(\w+)\n(.*?)^```", PAGES[name]):
        if file := re.match(r"(?:#|--|%) (\S+\.\w+)\n", block):
            (tmp_path / file[1]).parent.mkdir(exist_ok=True)
            (tmp_path / file[1]).write_text(block, "utf-8")
        for line, shown in (
            re.findall(r"(?m)^\$ ((?:.*\\\n)*.*)\n((?:(?!\$ ).*\n)*)", block) if kind == "console" else ()
        ):
            line = line.replace("localhost:5580", agent.url) if agent else line
            done = subprocess.run(
                ["bash", "-c", line], cwd=tmp_path, env=env, stdout=subprocess.PIPE, stderr=subprocess.STDOUT
            )
            pattern = ".*".join(re.escape("".join(piece.split())) for piece in shown.split("..."))
            assert re.fullmatch(pattern, "".join(done.stdout.decode().split())), (
                f"$ {line}\n{done.stdout.decode()}"
            )


def test_a_new_step_and_a_new_format_are_each_one_file_and_one_line(tmp_path):
    """Makes the changes that the architecture page shows in a copy of the package, and uses them."""
    shutil.copytree(ROOT / "agent", tmp_path / "agent", ignore=shutil.ignore_patterns("__pycache__"))
    for file in ROOT.glob("*.properties"):
        shutil.copy(file, tmp_path)
    page = PAGES["architecture.md"]
    for name, text in re.findall(r"(?sm)^```python\n# (\S+)\n(.*?)^```", page):
        (tmp_path / name).write_text(text, "utf-8")
    for name, before, added in re.findall(r"(?m)^```diff\n--- (\S+)\n (.*\n)\+(.*\n)```", page):
        text = (tmp_path / name).read_text("utf-8")
        assert text.count(before) == 1
        (tmp_path / name).write_text(text.replace(before, before + added), "utf-8")

    def run(*arguments):
        done = subprocess.run(
            [sys.executable, "-m", "agent", *arguments], cwd=tmp_path, capture_output=True, text=True
        )
        assert done.returncode == 0, done.stderr
        return done.stdout

    (tmp_path / "feed").write_text("part->bolt\tcount->4\npart->nut\tcount->25\n")
    assert "Labels with arrows in utf-8: 2 records" in run("scrutinize", "feed", "--save", "p.yaml")
    pipeline = (tmp_path / "p.yaml").read_text()
    (tmp_path / "p.yaml").write_text(pipeline.replace("shape:", "- length: {field: part, as: size}\nshape:"))
    assert run("enrich", "p.yaml", "feed").startswith('{"part":"bolt","count":4,"size":4}\n')
    assert '"size" BIGINT' in run("export", "p.yaml", "--format", "duckdb")
