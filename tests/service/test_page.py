import json
import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.helpers import EXAMPLES, needs

_OFFLINE = ["--disable-background-networking", "--disable-component-update", "--disable-sync"]


@pytest.fixture(scope="module")
def browser():
    program = needs(shutil.which("chromium"), "Chromium")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program, args=_OFFLINE)


@pytest.fixture
def page(browser):
    page, faults = browser.new_page(), []
    page.on("pageerror", lambda error: faults.append(error))
    page.on(
        "request",
        lambda request: (
            request.url.startswith(("http://127.0.0.1", "blob:", "data:")) or faults.append(request.url)
        ),
    )
    yield page
    page.close()
    assert faults == []


def paste(page, text):
    page.get_by_role("button", name="Paste text").click()
    page.get_by_label("Sample").fill(text)
    page.get_by_role("button", name="Scrutinize").click()


def test_a_messy_european_export_from_file_to_saved_pipeline(page, start):
    agent = start()
    page.goto(agent.url)
    page.set_input_files("#file", EXAMPLES / "bank-export.csv")
    expect(page.locator("#summary")).to_contain_text("semicolon-separated table in cp1252")
    page.get_by_role("button", name="cp1252: Empfänger").click()
    expect(page.locator(".question")).to_have_count(0)
    expect(page.locator("#preview")).to_contain_text('"Betrag":-1180.02')

    page.get_by_role("switch", name="Cast Betrag").click()
    expect(page.locator("#preview")).to_contain_text('"Betrag":"-1.180,02"')
    page.locator(".column", has_text="Währung").click()
    expect(page.locator("#detail")).to_contain_text("the header says 'währung'")
    with page.expect_download() as download:
        page.get_by_role("button", name="Download events").click()
    assert json.loads(download.value.path().read_text("utf-8").splitlines()[0])["Saldo"] == 1472.96
    page.get_by_label("Export a schema").select_option("postgresql")
    expect(page.locator("#output")).to_contain_text('"Saldo" NUMERIC')

    page.get_by_role("button", name="Save pipeline").click()
    expect(page.locator("#output")).to_contain_text(f"{agent.url}/enrich/bank-export")
    agent.post("/enrich/bank-export", content="Buchungstag;Saldo;Ort\n25.03.2025;1,50;Ulm\n")
    page.get_by_role("button", name="Refresh").click()
    expect(page.locator("#saved")).to_contain_text("Ort is new")


def test_a_drift_question_is_answered_and_a_stale_revision_is_refused(page, start):
    agent = start()
    pipeline = agent.post("/scrutinize", content="id,weight\n1,4\n2,7\n").json()["pipeline"]
    agent.save("parts", pipeline)
    agent.post("/enrich/parts", content="id,weight\n3,2.125\n")
    page.goto(agent.url)
    page.get_by_role("button", name="decimal '.'").click()
    expect(page.locator("#saved")).not_to_contain_text("would still fail")
    page.get_by_text("The revised pipeline").click()
    file = agent.folder / "pipelines/parts.json"
    file.write_text(file.read_text() + "\n")
    page.get_by_role("button", name="Take the revision").click()
    expect(page.locator("#saved")).to_contain_text("no longer the version")


def test_a_log_by_keyboard_with_an_edited_pipeline(page, served):
    page.goto(served.url)
    page.get_by_role("button", name="a log with stack traces").press("Enter")
    expect(page.locator("#preview")).to_contain_text("Caused by: java.io.IOException")
    switch = page.get_by_role("switch", name="Drop line")
    switch.press("Space")
    expect(page.locator("#preview")).not_to_contain_text('"line"')
    expect(switch).to_be_focused()

    editor = page.get_by_label("Pipeline as YAML")
    good = editor.input_value()
    editor.fill(good.replace("- timestamp:", "- timestam:"))
    expect(page.locator("#yaml-problems")).to_contain_text("Line 5step 2: there is no step 'timestam'")
    editor.fill(good.replace("shape:", "- cast: {field: level, type: integer}\nshape:"))
    expect(page.locator("#failed")).to_contain_text("22 failed records")


def test_markup_stays_text_and_long_numbers_stay_whole(page, served):
    page.goto(served.url)
    paste(
        page,
        "<b>id</b>,<img src=x onerror=alert(1)>\n7300000000000000123,<script>alert(1)</script>\n2,<u>x</u>\n",
    )
    expect(page.locator(".data td").nth(1)).to_have_text("<script>alert(1)</script>")
    expect(page.locator(".data td").first).to_have_text("7300000000000000123")
    page.locator(".column").nth(1).click()
    expect(page.locator("#detail h3")).to_have_text("<img src=x onerror=alert(1)>")
    expect(page.locator("main img, main script, main u")).to_have_count(0)


def test_a_setting_can_be_corrected_with_200_columns_in_a_narrow_window(page, served):
    page.set_viewport_size({"width": 380, "height": 700})
    page.goto(served.url)
    paste(page, "\n".join(",".join(f"{stem}{n}" for n in range(200)) for stem in ("c", "1", "2")))
    expect(page.locator(".column")).to_have_count(200)
    assert page.evaluate("document.documentElement.scrollWidth") <= 380
    page.get_by_text("Correct how it is read").click()
    page.get_by_label("Header rows").fill("0")
    page.get_by_label("Header rows").press("Enter")
    expect(page.locator("#summary")).to_contain_text("no header: 3 records")


def test_the_readings_are_shown_and_another_format_drops_the_keys_that_it_lacks(page, served):
    page.goto(served.url)
    paste(page, "part;count\nbolt;4\nnut;5\n")
    page.get_by_text("Correct how it is read").click()
    expect(page.locator("#scores")).to_contain_text("A semicolon-separated table")
    page.get_by_label("Delimiter").fill("|")
    page.get_by_label("Delimiter").press("Enter")
    expect(page.locator("#summary")).to_contain_text("1 field")
    page.get_by_label("Format").select_option("lines")
    expect(page.locator("#summary")).to_contain_text("A log in utf-8: 3 records")


def test_the_page_and_the_api_docs_ask_for_the_token(page, start):
    agent = start(env={"AGENT_TOKEN": "open-sesame"})
    page.goto(agent.url)
    for token in ("wrong", "open-sesame"):
        page.get_by_label("Token").fill(token)
        page.get_by_label("Token").press("Enter")
        if token == "wrong":
            expect(page.locator("dialog")).to_contain_text("refused")
    expect(page.locator("#saved")).to_contain_text("None yet")
    page.get_by_role("link", name="API").click()
    expect(page.get_by_text("Say what a sample is")).to_be_visible()
