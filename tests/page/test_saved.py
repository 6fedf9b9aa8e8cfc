"""The view of a saved pipeline."""

import re

import pytest
from playwright.sync_api import expect

from tests.helpers import scrutinize
from tests.page.browsing import add_step, answering, delaying, edit, editor, in_chromium, open_sample, press

pytestmark = in_chromium

PARTS = scrutinize("id,qty,ip\n1,4,192.0.2.1\n2,7,192.0.2.2\n", {"yaml": "true"})["pipeline_yaml"]
MASKED = PARTS.replace("shape:", "- mask: {fields: ip}\nshape:")


def text_of(agent):
    return agent.get("/pipelines/p", headers={"Accept": "text/plain"}).text


@pytest.fixture
def drifted(page, feeds):
    agent = feeds(PARTS, web={"to": "out.jsonl"})
    agent.post("/feeds/web", content="id,qty,ip,site\n3,2.125,192.0.2.3,Ulm\n4,5,192.0.2.4,Ulm\n")
    page.goto(agent.url)
    page.get_by_role("link", name="p", exact=True).click()
    expect(editor(page)).to_have_value(PARTS)
    expect(page.get_by_role("button", name="Take the revision")).to_be_enabled()
    return agent


def test_its_counts_feeds_and_failures_and_a_revision_as_a_difference(page, drifted):
    expect(page.locator("#counts")).to_contain_text("2 received · 1 emitted · 1 failed")
    expect(page.locator("#feeds")).to_contain_text("web")
    expect(page.locator("#drift")).to_contain_text("1 record failed at cast: qty: the value")
    expect(page.locator("#difference .added")).to_have_text([re.compile("site")])
    expect(page.locator("#difference")).not_to_contain_text("delimiter")
    expect(page.locator("#unmended")).to_contain_text("would still fail")
    press(page, "decimal '.'")
    expect(page.locator("#difference .removed")).to_contain_text("type: integer")
    expect(page.locator("#unmended")).to_have_count(0)
    press(page, "Take the revision")
    expect(editor(page)).to_have_value(re.compile("qty, type: decimal"))
    assert "site" in text_of(drifted)


@pytest.mark.parametrize("is_deleted", [False, True])
def test_what_was_changed_elsewhere_is_not_overwritten_or_brought_back(page, drifted, is_deleted):
    drifted.delete("/pipelines/p") if is_deleted else drifted.save("p", MASKED)
    answering(page, accept=True)
    edit(page, "version: 1", "version: 1  # mine")
    for button, place in (
        ("Take the revision", "#drift"),
        ("Save", "#yaml-problems"),
        ("Delete", "#pipeline > .problem"),
    ):
        press(page, button)
        expect(page.locator(place)).to_contain_text("was changed or deleted")
    assert drifted.get("/pipelines/p").status_code == 404 if is_deleted else text_of(drifted) == MASKED


def test_it_is_edited_on_top_of_a_newer_version_and_deleted(page, drifted):
    edit(page, "version: 1", "version: 1  # mine")
    drifted.save("p", MASKED)
    press(page, "Refresh")
    expect(editor(page)).to_have_value(re.compile("mine.*mask", re.DOTALL))
    add_step(page, "drp: {fields: id}")
    press(page, "Save")
    expect(page.locator("#yaml-problems")).to_contain_text("Did you mean drop?")
    edit(page, "drp", "drop")
    press(page, "Save")
    expect(page.locator("#pipeline h2")).to_contain_text("as saved")
    assert text_of(drifted) == editor(page).input_value()
    answering(page, accept=True)
    press(page, "Delete")
    expect(page.locator("#saved")).to_contain_text("None yet")


def test_a_broken_file_opens_to_be_mended(page, feeds):
    agent = feeds(PARTS.replace("cast", "kast", 1), web={"to": "out.jsonl"})
    page.goto(f"{agent.url}/#pipelines/p")
    expect(page.locator("#opened .problem")).to_contain_text("kast")
    edit(page, "kast", "cast")
    press(page, "Save")
    expect(page.locator("#opened .problem")).to_have_count(0)


def test_a_name_is_refused_with_its_rule_and_the_sample_waits_while_the_pipeline_is_open(page, empty_agent):
    open_sample(page, empty_agent, "a,b\n1,2\n")
    page.get_by_label("Pipeline name").fill("my parts")
    press(page, "Save pipeline")
    expect(page.locator("#actions .problem")).to_contain_text("letters, digits, dots")
    page.get_by_label("Pipeline name").fill("parts")
    expect(page.locator(".problem")).to_have_count(0)
    press(page, "Save pipeline")
    expect(page.locator("#output")).to_contain_text("/enrich/parts")
    page.get_by_role("link", name="parts").click()
    page.get_by_role("link", name="Back to the sample").click()
    expect(page.locator(".name")).to_have_text(["a", "b"])


def test_edits_that_clash_with_a_newer_version_are_shown_beside_it(page, drifted):
    edit(page, "version: 1", "version: 1  # mine")
    drifted.save("p", PARTS.replace("version: 1", "version: 1  # theirs"))
    press(page, "Save")
    expect(page.locator("#yaml-problems")).to_contain_text("was changed or deleted")
    press(page, "Refresh")
    expect(page.locator("#rival")).to_contain_text("# theirs")
    with delaying(page, "/pipelines/p"):
        page.get_by_role("button", name="Save mine over that").dblclick()
    expect(page.locator("#pipeline h2")).to_contain_text("as saved")
    expect(page.locator(".problem, #rival")).to_have_count(0)
    assert "# mine" in text_of(drifted)


def test_saving_anew_spares_what_another_tab_has_just_made(page, drifted):
    edit(page, "version: 1", "version: 1  # mine")
    drifted.delete("/pipelines/p")
    press(page, "Refresh")
    expect(page.locator("#rival")).to_contain_text("deleted")
    drifted.save("p", MASKED)
    answering(page, accept=True)
    press(page, "Save mine anew")
    expect(page.locator("#yaml-problems")).to_contain_text("was saved by somebody else")
    assert text_of(drifted) == MASKED


def test_an_edit_on_disk_is_a_version_and_a_save_says_what_it_costs(page, feeds, tmp_path):
    agent = feeds(first := "- dedupe: {fields: id}\n", web={"to": "out.jsonl"})
    agent.post("/feeds/web", json=[{"id": "1"}, {"id": "x"}])
    (tmp_path / "pipelines/p.yaml").write_text(edited := "- cast: {field: id, type: integer}\n")
    page.goto(f"{agent.url}/#pipelines/p")
    expect(editor(page)).to_have_value(edited)
    expect(page.locator("#pipeline .notice")).to_contain_text("an earlier version still runs")
    expect(page.locator("#trial")).to_contain_text(
        "The state of step 1, dedupe would be lost, for the feed web."
    )
    expect(page.locator("#trial")).to_contain_text("1 of 2 recent records would newly fail.")
    with page.expect_event("dialog", lambda dialog: dialog.dismiss() or "would be lost" in dialog.message):
        press(page, "Save")
    assert agent.get("/pipelines").json()["pipelines"][0]["steps"] == ["dedupe"]
    answering(page, accept=True)
    press(page, "Save")
    expect(page.locator("#versions li").first).to_contain_text(re.compile("Version 2.*running"))
    press(page, "Delete")
    expect(page.locator("#saved")).to_contain_text("None yet")
    for link in ("web", "p"):
        page.get_by_role("link", name=link, exact=True).click()
    press(page, "Restore version 1")
    expect(editor(page)).to_have_value(first)
