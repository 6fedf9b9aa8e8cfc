import json
import re
import signal
from contextlib import closing
from urllib.parse import quote

import pytest

from agent.connectors.contract import Subscriber
from agent.connectors.known import Connectors, open_output, open_receiver
from agent.engine.outputs import BatchId
from agent.errors import PluginError, Unavailable
from agent.runtime.ends import check_ends
from agent.runtime.routes.route import place_of_output
from agent.values.addresses import Address
from tests.extending.plugs import ARROWS, BOX, BOXES
from tests.extending.test_contracts import appending_to, sqlite_rows
from tests.helpers import ROOT
from tests.running import command, eventually, in_background, lines_in

FAULTS = {
    "down": "no answer for ***",
    "bug": "KeyError: 'missing' (box.py, line",
    "crash": "process ended",
    "hang": "--timeout",
}


@pytest.fixture
def path(plugins, tmp_path):
    (tmp_path / "p.yaml").write_text("[]")
    return ["--path", plugins(**BOXES)]


def publish(file, *numbers):
    appending_to(file)([json.dumps({"n": n}).encode() for n in numbers])


def numbers_in(file):
    return [each["n"] for each in lines_in(file)]


def rows_in(file):
    return (
        [each["n"] for each in sqlite_rows(file, "SELECT event FROM events")]
        if file.exists() and file.stat().st_size
        else []
    )


def test_a_feed_goes_on_after_a_kill_and_a_revision(feeds, path, tmp_path):
    box, rows = tmp_path / "in.box", tmp_path / "out.db"
    ends = {"from": f"lines://{box}", "to": f"rows://{rows}"}
    publish(box, 1, 2, -1)
    running = feeds([], *path, f=ends)
    running.wait_for(3)
    assert (tmp_path / "in.box.acknowledged").read_text() == "1 2 3\n"
    running.process.kill()
    running.process.wait()
    publish(box, 3)
    running = feeds([], *path, f=ends)
    eventually(lambda: rows_in(rows) == [1, 2, 3])
    running.save("p", [{"set": {"field": "n", "to": "n + 10", "overwrite": True}}])
    publish(box, 4)
    eventually(lambda: rows_in(rows) == [1, 2, 3, 14])
    running.post("/feeds/f/replay")
    assert rows_in(rows) == [1, 2, 3, 14, 9]


@pytest.mark.parametrize(
    "names",
    [["down-in", "down-out", "bug-in", "bug-out"], ["crash-in"], ["crash-out"], ["hang-in"], ["hang-out"]],
    ids="+".join,
)
def test_a_fault_holds_its_own_feed_and_costs_no_record(feeds, path, tmp_path, names):
    """Each feed is named after its fault, and the end that has it. Faults that spare the worker share an agent."""
    named = {}
    for name in names:
        (folder := tmp_path / name).mkdir()
        fault, end = name.split("-")
        (folder / f"{end}.box.order").write_text(fault)
        publish(folder / "in.box", 1, 2)
        named[name] = {
            "from": f"lines://{folder}/in.box?token=hush",
            "to": f"lines://{folder}/out.box?token=hush",
        }
    running = feeds(
        [], *path, "--timeout", 1 if fault == "hang" else 30, **named, other={"to": "other.jsonl"}
    )
    for name in names:
        problems = eventually(lambda name=name: running.feed(name)["problems"])
        assert FAULTS[name.split("-")[0]] in str(problems)
    eventually(lambda: running.post("/feeds/other", json={"n": 7}).status_code == 200)
    for order in list(tmp_path.glob("*/*.order")):
        order.unlink()

    def is_mended(name):
        return numbers_in(tmp_path / name / "out.box") == [1, 2] and not running.feed(name)["problems"]

    eventually(lambda: all(map(is_mended, names)), 60)
    assert "hush" not in running.log


def test_a_crash_after_the_commit_doubles_nothing(feeds, path, tmp_path):
    (order := tmp_path / "out.db.order").write_text("crash")
    publish(tmp_path / "in.box", 1, 2)
    running = feeds([], *path, f={"from": f"lines://{tmp_path}/in.box", "to": f"rows://{tmp_path}/out.db"})
    eventually(lambda: "A worker ended" in running.log)
    order.unlink()
    publish(tmp_path / "in.box", 3)
    assert eventually(lambda: 3 in (found := rows_in(tmp_path / "out.db")) and found) == [1, 2, 3]


def test_routes_and_a_mask(feeds, path, tmp_path):
    appending_to(tmp_path / "in.box")([b'{"n": 1, "who": "secret"}', b'{"n": -1, "who": "secret"}'])
    routes = [f"lines://{tmp_path}/all.box", {"to": f"rows://{tmp_path}/some.db", "when": "n > 0"}]
    running = feeds(
        [{"mask": {"fields": ["who"]}}], *path, f={"from": f"lines://{tmp_path}/in.box", "to": routes}
    )
    eventually(lambda: running.feed()["waiting_failures"] == 1 and rows_in(tmp_path / "some.db") == [1])
    assert numbers_in(tmp_path / "all.box") == [1]
    assert (
        "secret"
        not in (tmp_path / "all.box").read_text() + running.get("/feeds/f/failures").text + running.log
    )


def deliver_from(url, registry, position, into):
    """As a feed would from its start, until nothing waits. The numbers go `into` a list, the notes into `position`."""
    with closing(open_receiver(url, Subscriber(position=position), Connectors.of(registry))) as receiver:
        while len(into) < 10 and (messages := receiver.receive()).payloads:
            into += [json.loads(each)["n"] for each in messages.payloads]
            position.update(messages.notes)
            receiver.acknowledge()


def test_other_options_put_the_position_in_doubt(load, tmp_path):
    registry, position, numbers = load(**BOXES), {}, []
    for number, options in enumerate(("part=a&page=1&token=x", "part=a&page=2&token=y")):
        publish(tmp_path / "in.box", number)
        deliver_from(f"lines://{tmp_path}/in.box?{options}", registry, position, numbers)
    with pytest.raises(Unavailable, match="its options have changed"):
        deliver_from(f"lines://{tmp_path}/in.box?part=b", registry, position, numbers)
    assert numbers == [0, 1]


def test_an_input_that_ignores_its_position_is_held(load, tmp_path):
    publish(tmp_path / "in.box", 1)
    registry, numbers = load(**BOXES | {"box": BOX.replace("(position or 0)", "0")}), []
    with pytest.raises(Unavailable, match="again and again"):
        deliver_from(f"lines://{tmp_path}/in.box", registry, {}, numbers)
    assert numbers == [1]


def test_an_output_whose_last_batch_ignores_the_sender_is_told_so(load, tmp_path):
    """Even while it has one sender, whose number is right. A second feed would skip a batch, or blame its state."""
    registry = load(**BOXES | {"box": BOX.replace("sender = ?", "? NOTNULL")})
    with closing(open_output(f"rows://{tmp_path}/a.db", True, Connectors.of(registry))) as output:
        assert output.last_batch("one") == 0
        output.write([{"n": 1}])
        output.commit(BatchId("one", 1))
        for sender in ("one", "other"):
            with pytest.raises(
                Unavailable, match="last_batch gives a number for a sender that has sent nothing"
            ):
                output.last_batch(sender)


def test_the_file_of_feeds_is_checked_at_the_start(path, tmp_path):
    mistakes = {
        "no connector for linez:// URLs. Did you mean lines?": {"to": "linez://a"},
        "no option 'tokn'. Did you mean token?": {"to": "lines://a?tokn=1"},
        "rows:// cannot be an input": {"from": "rows://a", "to": "a.jsonl"},
        "would take in what is written": {"from": "lines:///a.box", "to": "lines:///a.box"},
    }
    named = {f"f{number}": {"pipeline": "p"} | ends for number, ends in enumerate(mistakes.values())}
    (tmp_path / "feeds.yaml").write_text(json.dumps(named))
    done = command(*path, "--feeds", "feeds.yaml", "--port", 0, cwd=tmp_path)
    assert (done.returncode, [said for said in mistakes if said not in done.stderr]) == (2, [])


def test_no_request_can_name_a_connector(start, path, tmp_path):
    running, url = start(*path), f"lines://{tmp_path}/a.box"
    assert [each["roles"] for each in running.get("/plugins").json()["connectors"][-3:-1]] == [
        "input, output",
        "output",
    ]
    for pipeline in ({"to": url}, {"source": {"format": url}}, [{"node": {"name": "box.lines"}}]):
        assert running.enrich(pipeline, [{"n": 1}]).status_code == 422
    assert running.post("/scrutinize", params={"target": url}, content="a\n1\n").status_code in (400, 422)
    assert not (tmp_path / "a.box").exists()


def test_a_misfit_costs_only_its_own_record(path, tmp_path):
    events = b'{"n": 1}\n{"n": -1}\n{"n": 2.00000000000000000001}\n'
    done = command(
        *path, "enrich", "p.yaml", "--output", "lines://out.box?token=hush", cwd=tmp_path, stdin=events
    )
    assert (tmp_path / "out.box").read_text() == '{"n":1}\n{"n":2.00000000000000000001}\n'
    assert done.returncode == 1 and "no room below zero, ***" in done.stderr


@pytest.mark.parametrize(
    ("output", "said"),
    [
        ("lines://out.txt", "must end in .box"),
        ("lines://bug.box", "KeyError"),
        ("rows://out.db", "only in check"),
    ],
)
def test_a_command_ends_at_a_mistake(path, tmp_path, output, said):
    (tmp_path / "bug.box.order").write_text("bug")
    done = command(*path, "enrich", "p.yaml", "--output", output, cwd=tmp_path, stdin=b'{"n": -2}')
    assert done.returncode == 2 and said in done.stderr


def test_the_commands_sample_and_follow_an_input(path, tmp_path):
    publish(tmp_path / "in.box", 1, 2)
    command(*path, "scrutinize", "lines://in.box", "--wait", 0.5, "--save", "q.yaml", cwd=tmp_path)
    assert not (tmp_path / "in.box.acknowledged").exists()
    for expected in ([1, 2], [1, 2, 3]):
        line = ["enrich", "q.yaml", "lines://in.box", "--output", "out.jsonl", "--state", "state"]
        with in_background(*path, *line, cwd=tmp_path) as process:
            eventually(lambda: numbers_in(tmp_path / "out.jsonl") == expected)  # noqa: B023
            process.terminate()
            assert process.wait(20) == 0
        publish(tmp_path / "in.box", 3)


def test_check_opens_the_examples(plugins, tmp_path):
    examples = (
        "    examples, near_misses = ['lines://a.box', 'lines://b.txt'], ['lines://c.txt', 'lines://d.box']\n"
    )
    folder = plugins(**BOXES | {"box": BOX.replace('    """At least once."""\n', examples)})
    said = command("check", "--path", folder, cwd=tmp_path).stdout
    assert re.findall(r"box.Lines: 'lines://(\w)", said) == ["b", "d"]


@pytest.mark.parametrize("scheme", ["kafka", "s3", "https", "memory", "Rows://"])
def test_a_scheme_that_is_taken_or_malformed_is_refused(load, scheme):
    with pytest.raises(PluginError, match=r"connectors.properties, line 2: box.Rows"):
        load(**BOXES | {"box": BOX.replace('"rows"', repr(scheme))})


def test_a_built_in_connector_goes_with_its_line(path, tmp_path):
    (tmp_path / "config").mkdir()
    listed = (ROOT / "connectors.properties").read_text()
    (tmp_path / "config/connectors.properties").write_text(re.sub(".*Http\n", "", listed))
    done = command("--config", "config", "enrich", "p.yaml", "--output", "http://127.0.0.1:1/", cwd=tmp_path)
    assert done.returncode == 2 and "no connector for http://" in done.stderr


def test_the_halves_of_a_batch_have_ids_of_their_own(path, tmp_path):
    (out := tmp_path / "out").mkdir()
    events = "".join(f'{{"n": {n}}}\n' for n in (1, 2, -3, 4, 5, 6)).encode()
    command(*path, "enrich", "p.yaml", "--output", "queue://out", cwd=tmp_path, stdin=events)
    assert sorted(each["n"] for file in out.iterdir() for each in json.loads(file.read_text())) == [
        1,
        2,
        4,
        5,
        6,
    ]


def test_a_message_that_ends_the_worker_fails_alone(feeds, plugins, tmp_path):
    (tmp_path / "in.box").write_text("n->1\ndo->crash\nn->3\n")
    ends = {"from": f"lines://{tmp_path}/in.box", "to": "out.jsonl"}
    running = feeds({"source": {"format": "arrows"}}, "--path", plugins(**BOXES, **ARROWS), f=ends)
    eventually(lambda: numbers_in(tmp_path / "out.jsonl") == ["1", "3"], 60)
    assert "could not be run" in running.get("/feeds/f/failures").text


def test_any_option_or_the_user_may_name_another_place():
    urls = ["mq://h?queue=a", "mq://h?queue=b", "mq://me@h?queue=a"]
    assert len(set(map(place_of_output, urls))) == 3
    assert place_of_output("mq://me:new@h?queue=a&token=new") == place_of_output(urls[2])
    check_ends(urls[0], [urls[1]], urls[2], None)


@pytest.mark.parametrize("password", ["HUSH?", "HUSH\n", "a\\b-HUSH", "HUSH  up"])
def test_no_spelling_of_a_password_is_shown(password):
    address = Address.of(f"mq://me:{quote(password)}@h")
    assert "HUSH" not in "".join(
        address.sentence(f"bad login {spell(password)}") for spell in (str, repr, quote)
    )


def test_a_queue_may_use_a_receipt_again_after_a_restart(load, tmp_path):
    registry, position, numbers = load(**BOXES), {}, []
    for number in (1, 2):
        publish(tmp_path / "same.msg", number)
        deliver_from(f"queue://{tmp_path}", registry, position, numbers)
        assert not (tmp_path / "same.msg").exists()
    assert numbers == [1, 2]


def test_a_queue_that_takes_no_acknowledgement_is_held(load, tmp_path):
    publish(tmp_path / "a.msg", 1)
    registry, numbers = load(**BOXES | {"box": BOX.replace("unlink(missing_ok=True)", "rmdir()")}), []
    with pytest.raises(Unavailable, match="NotADirectoryError"):
        deliver_from(f"queue://{tmp_path}", registry, {}, numbers)
    assert numbers == [1, 1]


def test_a_sample_of_a_queue_has_each_message_once_and_leaves_it(path, tmp_path):
    for number in (1, 2):
        publish(tmp_path / f"{number}.msg", number)
    done = command(*path, "scrutinize", f"queue://{tmp_path}", "--wait", 0.5, "--json", cwd=tmp_path)
    assert json.loads(done.stdout)["records"] == len(list(tmp_path.glob("*.msg"))) == 2


def test_a_reload_keeps_a_connector_that_a_feed_uses(feeds, path, tmp_path):
    box = tmp_path / "in.box"
    publish(box, 1)
    running = feeds([], *path, f={"from": f"lines://{box}", "to": "out.jsonl"})
    running.wait_for(1)
    (path[1] / "connectors.properties").write_text("")
    running.process.send_signal(signal.SIGHUP)
    eventually(lambda: "the plug-ins stay as they were" in running.log)
    publish(box, 2)
    eventually(lambda: numbers_in(tmp_path / "out.jsonl") == [1, 2])
