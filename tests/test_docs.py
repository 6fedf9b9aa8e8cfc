"""The manual: its tables are current, its links lead somewhere, and its examples give the output that they show."""

import doctest
import os
import re
import shutil
import subprocess
import sys
import warnings
from contextlib import AbstractContextManager, chdir
from pathlib import Path

import pytest

from agent.cli.commands import agent as commands
from tests.helpers import ROOT, needs
from tests.reference import with_tables
from tests.running import COMMAND, environment, eventually
from tests.services import free_port, program
from tests.shell import folder_with_the_command

PAGES = {
    page.relative_to(ROOT).as_posix(): page.read_text("utf-8")
    for page in [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]
}
GUIDES = [name for name in PAGES if name.startswith("docs/guides/")]
WITH_EXAMPLES = [name for name, text in PAGES.items() if re.search("```(console|pycon)", text)]

BLOCK = re.compile(r"(?sm)^```(\w+)\n(.*?)^```")
COMMAND_AND_OUTPUT = re.compile(r"(?m)^\$ ((?:.*\\\n)*.*)\n((?:(?!\$ ).*\n)*)")
FILE_NAME = re.compile(r"(?:#|--|%) (\w[\w./-]*\.\w+)\n")  # never absolute, as /etc/rsyslog.conf is
AGENT_PORT, OTHER_PORTS = "5580", ["5514", "1883", "8099"]  # syslog, MQTT and the webhook


def test_the_reference_tables_are_current():
    assert [name for name, text in PAGES.items() if with_tables(text) != text] == [], (
        "run python -m tests.reference"
    )


def test_every_command_and_option_is_in_the_docs():
    text = PAGES["docs/command.md"] + PAGES["docs/operating.md"] + PAGES["docs/drift.md"]
    for name, each in {"": commands, **commands.commands}.items():
        assert f"agent {name}" in text
        flags = [option.opts[0] for option in each.params if option.opts[0].startswith("--")]
        assert [flag for flag in flags if flag not in text] == []


def test_every_route_is_in_the_docs(served):
    for path, operations in served.get("/openapi.json").json()["paths"].items():
        for method in operations:
            assert f"{method.upper()} {path}`" in PAGES["docs/http.md"]


def links_in(page):
    """The file and the anchor of each link within the project."""
    for file, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
        yield (page.parent / (file or page.name)).resolve(), anchor


def anchors_in(page):
    headings = re.findall(r"(?m)^#+ (.*)", BLOCK.sub("", page.read_text("utf-8")))
    return [re.sub(r"[^\w -]", "", each).lower().replace(" ", "-") for each in headings]


def test_links_lead_somewhere():
    broken = [
        f"{name}: {target.name}#{anchor}"
        for name in [*PAGES, "CHANGELOG.md"]
        for target, anchor in links_in(ROOT / name)
        if not target.exists() or (anchor and anchor not in anchors_in(target))
    ]
    assert broken == []


def test_the_table_of_contents_lists_every_page():
    contents = ROOT / "docs/README.md"
    listed = {contents.resolve(), *(target for target, _ in links_in(contents))}
    assert [name for name in PAGES if (ROOT / name).resolve() not in listed] == []


@pytest.mark.parametrize("name", GUIDES)
def test_a_guide_has_no_block_that_is_not_run_or_saved(name):
    for kind, block in BLOCK.findall(PAGES[name]):
        assert kind in ("console", "pycon") or FILE_NAME.match(block), block


def matches(shown, printed):
    """Blanks and line breaks do not count, and `...` stands for anything."""
    pattern = ".*".join(re.escape("".join(piece.split())) for piece in shown.split("..."))
    return re.fullmatch(pattern, "".join(printed.split())) is not None


class Terminal(AbstractContextManager):
    """Runs a page's commands in one folder, each in a shell of its own. Background jobs are not forks."""

    def __init__(self, folder, agent_port, quick_command):
        path = os.pathsep.join([quick_command, str(Path(COMMAND).parent), os.environ["PATH"], "/usr/sbin"])
        variables = {"PATH": path, "NO_PROXY": "*", "AGENT_PORT": agent_port, "AGENT_WORKERS": "2"}
        self._place, self._jobs = {"cwd": folder, "env": environment(variables)}, []

    def type(self, line, shown):
        if line.endswith(" &"):
            job = f"PATH=${{PATH#*:}}; exec {line[:-2]}"
            self._jobs.append(subprocess.Popen(["bash", "-c", job], **self._place))
        elif line.startswith("kill %"):
            self._stop([self._jobs[int(number) - 1] for number in re.findall(r"%(\d+)", line)])
        elif waiting := re.fullmatch(r"(?s)sleep \d+; (.*)", line):
            self._repeat_until_it_matches(waiting[1], shown)
        else:
            self._check(line, shown)

    @property
    def running_jobs(self):
        return [job.args[-1] for job in self._jobs if job.poll() is None]

    def _output_of(self, line):
        return subprocess.run(
            ["bash", "-c", line], stdout=subprocess.PIPE, stderr=subprocess.STDOUT, **self._place
        ).stdout.decode()

    def _check(self, line, shown):
        printed = self._output_of(line)
        assert matches(shown, printed), f"$ {line}\n{printed}"

    def _repeat_until_it_matches(self, line, shown):
        """A fixed pause would be too long on an idle machine, and too short on a busy one."""
        try:
            eventually(lambda: matches(shown, self._output_of(line)), 60, pause=0.2)
        except AssertionError:
            self._check(line, shown)

    def _stop(self, jobs):
        for job in jobs:
            assert job.poll() is None, f"it had ended by itself: {job.args[-1]}"
            job.terminate()
        for job in jobs:
            job.wait(40)

    def __exit__(self, *_):
        for job in self._jobs:
            job.kill()
            job.wait()


def run_in_a_notebook(block, folder, names):
    """Warnings are part of the output, as in a notebook. `names` lasts from one block to the next."""
    examples = doctest.DocTestParser().get_doctest(block, {}, "the page", None, 0)
    examples.globs, report = names, []
    runner = doctest.DocTestRunner(verbose=False, optionflags=doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE)
    with chdir(folder), warnings.catch_warnings(action="always"):
        warnings.showwarning = lambda message, kind, *_: print(f"{kind.__name__}: {message}")
        runner.run(examples, out=report.append, clear_globs=False)
    assert not report, "".join(report)


@pytest.mark.parametrize("name", WITH_EXAMPLES)
def test_the_examples_give_the_output_that_is_shown(name, start, tmp_path):
    """A guide starts its own servers. Any other page that uses curl finds the agent running."""
    for folder in ("examples", "extra_plugins"):
        (tmp_path / folder).symlink_to(ROOT / folder)
    for tool in re.findall(r"(?m)^\$ .*\b(jq|sqlite3|mosquitto) ", PAGES[name]):
        needs(program(tool), tool)
    ports = {usual: str(free_port()) for usual in [AGENT_PORT, *OTHER_PORTS]}
    if name not in GUIDES:
        is_served = "$ curl" in PAGES[name]
        ports = {AGENT_PORT: start("--path", "extra_plugins").url.rpartition(":")[2]} if is_served else {}
    text = re.sub(r"\b\d{4}\b", lambda number: ports.get(number[0], number[0]), PAGES[name])

    notebook = {}
    with (
        folder_with_the_command() as quick,
        Terminal(tmp_path, ports.get(AGENT_PORT, "0"), quick) as terminal,
    ):
        for kind, block in BLOCK.findall(text):
            if file := FILE_NAME.match(block):
                (tmp_path / file[1]).parent.mkdir(parents=True, exist_ok=True)
                (tmp_path / file[1]).write_text(block, "utf-8")
            elif kind == "pycon":
                run_in_a_notebook(block, tmp_path, notebook)
            elif kind == "console":
                for line, shown in COMMAND_AND_OUTPUT.findall(block):
                    terminal.type(line, shown)
        assert terminal.running_jobs == []


def test_a_new_step_and_a_new_format_are_each_one_file_and_one_line(tmp_path):
    """Makes the changes that the architecture page shows in a copy of the package, and uses them."""
    shutil.copytree(ROOT / "agent", tmp_path / "agent", ignore=shutil.ignore_patterns("__pycache__"))
    for file in ROOT.glob("*.properties"):
        shutil.copy(file, tmp_path)
    page = PAGES["docs/architecture.md"]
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
