"""The view of the feeds."""

import itertools
import json
import threading
from contextlib import contextmanager

from playwright.sync_api import expect

from tests.helpers import scrutinize
from tests.page.browsing import answering, disconnected, downloaded, in_chromium, press
from tests.running import lines_in

PARTS = scrutinize("id,qty\n1,4\n2,7\n", {"yaml": "true"})["pipeline_yaml"]


@contextmanager
def flowing(agent, sent):
    """Every third quantity is a decimal, which the pipeline does not take."""
    has_ended = threading.Event()

    def send():
        for n in itertools.count(1):
            reply = agent.post("/feeds/web", content=f"id,qty\n{n},{'2.5' if n % 3 else '4'}\n")
            sent.append(n if reply.status_code == 200 else reply.text)
            if has_ended.wait(0.02):
                return

    (sender := threading.Thread(target=send)).start()
    try:
        yield
    finally:
        has_ended.set()
        sender.join()


def test_from_a_failure_to_its_trace_the_revision_and_the_replay_while_data_flows(page, feeds, tmp_path):
    agent, sent = feeds(PARTS, web={"to": "out.jsonl"}), []
    page.goto(f"{agent.url}/#feeds")
    expect(page.locator("#feeds .state")).to_have_text("idle")
    with flowing(agent, sent):
        expect(page.locator("#feeds .state")).to_have_text("failing")
        page.get_by_role("link", name="web").click()
        expect(page.locator("#reasons")).to_contain_text("qty: the value is not")
        page.get_by_role("button", name="Trace").first.click()
        expect(page.locator("#trace")).to_contain_text("fails today too")
        expect(page.locator("#trace .steps .bad")).to_contain_text("2.5 is not a whole number")
        press(page, "See the revision")
        expect(page.locator("#difference .added")).to_contain_text(["type: decimal"])
        press(page, "Take the revision")
        expect(page.locator("#mended")).to_contain_text("Replay the failures")
        expect(page.locator("#summary .state")).to_have_text("flowing")
        press(page, "Replay all")
        expect(page.locator("#failures h2")).to_contain_text("none waiting")
    assert sorted(each["id"] for each in lines_in(tmp_path / "out.jsonl")) == sent


@in_chromium
def test_a_missing_pipeline_files_masked_failures_and_a_lost_connection(page, feeds, tmp_path):
    (tmp_path / "inbox").mkdir()
    (tmp_path / "inbox/a.jsonl").write_text(
        '{"who": "Ulm", "n": "x"}\n{"who": "Ulm", "n": "<b>"}\n{"n": "1"}\n'
    )
    steps = [{"cast": {"field": "n", "type": "integer"}}, {"mask": {"fields": ["who"]}}]
    agent = feeds(
        steps, drop={"from": "inbox", "to": "out.jsonl"}, lost={"pipeline": "gone", "to": "lost.jsonl"}
    )
    page.goto(agent.url)
    expect(page.get_by_role("row", name="lost")).to_contain_text("There is no saved pipeline 'gone'")
    expect(page.get_by_role("row", name="lost")).to_contain_text("0 requests")
    page.get_by_role("link", name="drop").click()
    expect(page.locator("#arrivals")).to_contain_text("3 received · 1 emitted · 2 failed")
    page.get_by_role("button", name="Trace").first.click()
    expect(page.locator("#trace .steps")).to_contain_text("cast")
    expect(page.locator("main")).not_to_contain_text("Ulm")
    press(page, "Show the values")
    expect(page.locator("#records")).to_contain_text('"n":"<b>"')
    assert [json.loads(line)["input"]["n"] for line in downloaded(page, "Download all").splitlines()] == [
        "x",
        "<b>",
    ]
    with disconnected(page):
        expect(page.locator("#opened > .problem")).to_contain_text("does not answer")
    expect(page.locator("#opened > .problem")).to_have_count(0)
    answering(page, accept=True)
    press(page, "Discard")
    expect(page.locator("#mended")).to_have_text("Discarded 2 failures.")
