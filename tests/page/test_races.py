"""Nothing that the user did is lost, however late a reply comes."""

import json
import re

import pytest
from playwright.sync_api import expect

from tests.helpers import EXAMPLES
from tests.page.browsing import (
    add_step,
    answering,
    arrived,
    choose,
    delaying,
    disconnected,
    downloaded,
    edit,
    editor,
    enter,
    in_chromium,
    open_sample,
    press,
    settle,
    switch,
)
from tests.running import eventually

pytestmark = in_chromium

HOSTS = "ip,n,cost\n" + "".join(f"192.0.2.{n},{n},{n}.5\n" for n in range(1, 30))
DATES = "due,paid\n03/07/2022,04/08/2022\n05/06/2022,01/02/2022\n"


def test_a_download_and_a_save_wait_for_the_mask(page, empty_agent):
    open_sample(page, empty_agent, firewall_jsonl=(EXAMPLES / "firewall.jsonl").read_bytes() * 10)
    with delaying(page, "/scrutinize"):
        switch(page, "Mask").first.click()
        press(page, "JSON lines")
    masked = arrived(page).decode()
    switch(page, "Mask").first.click()
    clear = downloaded(page, "JSON lines").decode()
    assert (masked.count("\n"), "192.0.2." in masked, "192.0.2." in clear) == (clear.count("\n"), False, True)
    with delaying(page, "/scrutinize"):
        switch(page, "Mask").first.click()
        press(page, "Save pipeline")
    expect(page.locator("#done")).to_contain_text("Saved as firewall")
    assert "mask" in empty_agent.get("/pipelines").json()["pipelines"][0]["steps"]


def test_nothing_is_saved_if_the_change_before_it_fails(page, empty_agent):
    open_sample(page, empty_agent, HOSTS)
    page.evaluate("""() => { const usual = fetch; window.fetch = (path, more) =>
        path.startsWith("/scrutinize") ? usual(path, more).then(() => Promise.reject()) : usual(path, more); }""")
    with delaying(page, "/scrutinize"):
        switch(page, "Mask").click()
        press(page, "Save pipeline")
    expect(page.locator("#actions")).to_contain_text("Nothing was done")
    expect(page.locator("#switches")).to_contain_text("does not answer")
    expect(switch(page, "Mask")).not_to_be_checked()
    assert empty_agent.get("/pipelines").json()["pipelines"] == []


def test_two_switches_and_typing_are_all_kept(page, served):
    open_sample(page, served, HOSTS)
    with delaying(page, "/scrutinize"):
        switch(page, "Mask").click()
        switch(page, "Cast cost").click()
        add_step(page, "set: {field: twice, to: n * 2}")
    settle(page)
    expect(switch(page, "Mask")).to_be_checked()
    expect(switch(page, "Cast cost")).not_to_be_checked()
    event = json.loads(downloaded(page, "JSON lines").splitlines()[0])
    assert (event["cost"], event["twice"], "192" in event["ip"]) == ("1.5", 2, False)


def test_two_answers_are_both_kept(page, served):
    open_sample(page, served, DATES)
    with delaying(page, "/scrutinize"):
        page.locator(".question", has_text="due").get_by_role("button").first.click()
        page.locator(".question", has_text="paid").get_by_role("button").nth(1).click()
    expect(page.locator(".chip")).to_have_count(2)
    expect(page.locator(".data td").nth(1)).to_contain_text("2022-")
    expect(page.locator(".data td").first).to_contain_text("2022-")


def test_a_change_that_is_refused_does_not_take_its_neighbour_along(page, served):
    open_sample(page, served, HOSTS)
    page.locator(".column", has_text="cost").click()
    with delaying(page, "/scrutinize"):
        enter(page, "Zone", "UTC")
        switch(page, "Mask").click()
    expect(page.locator("#detail .problem")).to_contain_text("is for dates or times")
    expect(page.locator("#detail .problem")).to_be_in_viewport()
    expect(editor(page)).to_have_value(re.compile("mask"))
    switch(page, "Cast cost").click()
    expect(page.locator(".problem")).to_have_count(0)


def test_the_latest_edit_and_the_latest_file_win(page, served):
    open_sample(page, served, HOSTS)
    with delaying(page, "/preview?"):
        add_step(page, "set: {field: old, value: 1}")
        eventually(lambda: page.evaluate("held.waiting.length") == 1)
        edit(page, "field: old", "field: new")
        eventually(lambda: page.evaluate("held.waiting.length") == 2)
    expect(page.locator(".name").last).to_have_text("new")
    answering(page, accept=True)
    with delaying(page, "/scrutinize"):
        choose(page, first_csv="a,b\n1,2\n")
        expect(page.locator("#report")).to_have_count(0)
        choose(page, second_csv="c,d\n1,2\n")
        eventually(lambda: page.evaluate("held.waiting.length") == 2)
    expect(page.locator(".name")).to_have_text(["c", "d"])


def test_the_grid_and_the_switches_follow_a_hand_edit(page, served):
    open_sample(page, served, HOSTS)
    edit(page, "- cast: {field: cost, type: decimal}\n", "- drop: {fields: ip}\n")
    expect(page.locator(".name")).to_have_text(["n", "cost"])
    expect(page.locator(".type")).to_have_text(["integer", "text"])
    expect(switch(page, "Cast cost")).not_to_be_checked()
    edit(page, "- drop: {fields: ip}\n", "")
    edit(page, "version: 1", "version: 1  # mine")
    settle(page)
    switch(page, "Cast cost").click()
    expect(page.locator(".type").last).to_have_text("decimal")
    assert "# mine" in editor(page).input_value()


@pytest.mark.parametrize("accept", [False, True])
def test_an_answer_that_touches_an_edited_step_asks(page, served, accept):
    open_sample(page, served, HOSTS)
    asked = answering(page, accept)
    edit(page, "field: cost, type: decimal", "field: cost, type: decimal, nulls: [none]")
    expect(switch(page, "Cast cost")).to_be_disabled()
    page.locator(".column", has_text="cost").click()
    page.get_by_role("combobox", name="Type").select_option("text")
    eventually(lambda: page.wait_for_timeout(50) or asked)
    settle(page)
    expect(page.locator(".type").last).to_have_text("text" if accept else "decimal")
    assert (asked, "none" in editor(page).input_value()) == (["confirm"], not accept)


def test_a_paste_or_a_reload_asks_first_and_the_api_opens_beside(page, served):
    open_sample(page, served, HOSTS)
    asked = answering(page, accept=False)
    switch(page, "Mask").click()
    page.evaluate(
        """() => document.onpaste({ target: document.body, clipboardData: { getData: () => "a,b", files: [] } })"""
    )
    assert asked == ["confirm"]
    assert page.evaluate("() => !dispatchEvent(new Event('beforeunload', { cancelable: true }))")
    with page.expect_popup():
        page.get_by_role("link", name="API").click()
    expect(switch(page, "Mask")).to_be_checked()
    downloaded(page, "Download pipeline")
    assert page.evaluate("() => dispatchEvent(new Event('beforeunload', { cancelable: true }))")


def test_an_option_added_by_hand_stays_with_its_step(page, served):
    open_sample(
        page, served, "".join(f'{{"ip": "192.0.2.{n}", "ts": {1742198400 + n}}}\n' for n in range(1, 9))
    )
    edit(page, "\nshape:", "\n    when: ts > 1742198405\nshape:")
    switch(page, "Mask").click()
    events = list(map(json.loads, downloaded(page, "JSON lines").splitlines()))
    assert ([event for event in events if "192" in event["ip"]], events[0]["ts"]) == ([], 1742198401)


def test_a_hand_written_first_step_and_a_switch_are_both_kept(page, served):
    open_sample(page, served, '{"ip": "192.0.2.1", "a": 1}\n{"ip": "192.0.2.2", "a": 2}\n')
    edit(page, "steps: []", "steps:\n- drop: {fields: a}")
    switch(page, "Mask").click()
    expect(page.locator(".name")).to_have_text(["ip"])
    expect(page.locator(".data tbody")).not_to_contain_text("192")


def test_a_switch_follows_the_editors_indentation(page, served):
    open_sample(page, served, HOSTS)
    plain = editor(page).input_value()
    indented = plain.replace("\n  ", "\n    ").replace("\n- ", "\n  - ")
    editor(page).fill(indented)
    expect(switch(page, "Cast cost")).to_be_checked()
    switch(page, "Mask").click()
    expect(page.locator(".data tbody")).not_to_contain_text("192.0.2")
    expect(switch(page, "Mask")).to_be_checked()
    switch(page, "Mask").click()
    expect(editor(page)).to_have_value(indented)
    answering(page, accept=False)
    editor(page).fill(re.sub(r"steps:\n(- .*\n)+", "steps: [{drop: {fields: n}}]\n", plain))
    switch(page, "Mask").click()
    expect(page.locator("#switches .problem")).to_contain_text("lines of the pipeline that you have edited")


def test_buttons_take_turns_and_a_download_that_a_mask_overtakes_is_withheld(page, empty_agent):
    open_sample(page, empty_agent, HOSTS)
    with delaying(page, "/scrutinize"):
        switch(page, "Cast cost").click()
        press(page, "Save pipeline")
        press(page, "CSV")
    assert (arrived(page)[:9], empty_agent.get("/pipelines/sample").status_code) == (b"ip,n,cost", 200)
    with delaying(page, "/download"):
        press(page, "CSV")
        eventually(lambda: page.evaluate("held.waiting.length"))
        switch(page, "Mask").click()
    expect(page.locator("#actions .problem")).to_contain_text("changed meanwhile")
    assert page.evaluate("offered") == []


def test_a_mask_that_was_deleted_by_hand_never_shows_as_on(page, served):
    open_sample(page, served, HOSTS)
    unmasked = editor(page).input_value()
    switch(page, "Mask").click()
    expect(editor(page)).to_have_value(re.compile("mask"))
    with delaying(page, "/preview?"):
        editor(page).fill(unmasked)
        switch(page, "Cast cost").click()
        expect(editor(page)).not_to_have_value(re.compile("field: cost"))
        assert not switch(page, "Mask").is_checked()


def test_a_slow_click_lands_although_it_commits_what_was_typed(page, served):
    open_sample(page, served, "due,ip\n03/07/2022,192.0.2.1\n05/06/2022,192.0.2.2\n")
    page.locator(".column", has_text="due").click()
    page.get_by_label("Time format").press_sequentially("%d/%m/%Y")
    switch(page, "Mask").click(delay=300)
    expect(page.locator(".data tbody tr").first).to_contain_text("2022-07-03")
    expect(switch(page, "Mask")).to_be_checked()


def test_what_had_no_answer_can_be_tried_again_and_leaves_no_old_banner(page, served):
    def try_again(place):
        page.locator(place).get_by_role("button", name="Try again").click()

    page.goto(served.url)
    with disconnected(page):
        press(page, "parcels")
        expect(page.locator("#intake .problem")).to_contain_text("does not answer")
    try_again("#intake")
    settle(page)
    with disconnected(page):
        choose(page, a_csv=HOSTS)
        expect(page.locator("#found .problem")).to_be_visible()
    try_again("#found")
    settle(page)
    with disconnected(page):
        switch(page, "Mask").click()
        expect(page.locator("#switches .problem")).to_be_visible()
        press(page, "Refresh")
        expect(page.locator("#saved .problem")).to_be_visible()
    try_again("#switches")
    expect(page.locator(".data tbody")).not_to_contain_text("192.0.2")
    expect(page.locator(".problem")).to_have_count(0)
    with disconnected(page):
        add_step(page, "drop: {fields: ip}")
        press(page, "CSV")
        expect(page.locator("#rows .problem, #actions .problem")).to_have_count(2)
    press(page, "Refresh")
    expect(page.locator(".name")).to_have_text(["n", "cost"])
    assert page.evaluate("offered") == []
    try_again("#actions")
    assert arrived(page).startswith(b"n,cost")
    expect(page.locator(".problem")).to_have_count(0)
