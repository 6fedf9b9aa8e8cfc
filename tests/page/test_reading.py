"""Taking a sample in, and correcting how it is read."""

import re

from playwright.sync_api import expect

from tests.helpers import EXAMPLES, workbook
from tests.page.browsing import (
    choose,
    downloaded,
    editor,
    enter,
    in_chromium,
    open_sample,
    press,
    settle,
    switch,
)

DATES = "due;ip\n03/07/2022;192.0.2.1\n05/06/2022;192.0.2.2\n"
DROP_A_FOLDER = """(files) => {
  const entries = Object.entries(files).map(([name, text]) =>
    ({ name, isFile: true, file: (give) => give(new File([text], name)) }));
  const folder = { isDirectory: true, createReader: () => ({ readEntries: (give) => give(entries.splice(0, 2)) }) };
  const dataTransfer = { types: ["Files"], files: [], items: [{ kind: "file", webkitGetAsEntry: () => folder }] };
  document.ondrop({ preventDefault() {}, dataTransfer });
}"""


def test_a_file_that_changes_on_the_disk_goes_on_working(page, served, tmp_path):
    (file := tmp_path / "bank.csv").write_bytes((EXAMPLES / "bank-export.csv").read_bytes())
    page.goto(served.url)
    page.set_input_files("#file", file)
    expect(page.locator("#summary")).to_contain_text("semicolon-separated table in cp1252")
    file.write_text("something else")
    page.get_by_role("button", name="cp1252: Empfänger").click()
    expect(page.locator(".question")).to_have_count(0)
    switch(page, "Cast Betrag").click()
    expect(page.locator("#preview")).to_contain_text('"Betrag":"-1.180,02"')
    page.locator(".column", has_text="Währung").click()
    expect(page.locator("#detail")).to_contain_text("the header says 'währung'")
    expect(page.locator("#detail h3")).to_be_in_viewport()


def test_answers_that_do_not_fit_are_left_out_and_all_can_be_reset(page, served):
    open_sample(page, served, DATES)
    page.locator(".question").get_by_role("button").first.click()
    switch(page, "Mask").click()
    settle(page)
    page.get_by_text("Correct how it is read").click()
    expect(page.locator("#scores")).to_contain_text("A semicolon-separated table")
    enter(page, "Delimiter", "|")
    expect(page.locator("#summary")).to_contain_text("1 field")
    expect(page.locator("#idle")).to_contain_text("order.due")
    expect(page.locator(".chip")).to_have_text(["order.due = dmy ✕", "delimiter = | ✕"])
    page.get_by_label("Format").select_option("lines")
    expect(page.locator("#summary")).to_contain_text("A log in utf-8: 3 records")
    press(page, "Reset all")
    expect(page.locator(".question")).to_contain_text("due")
    expect(page.locator("#idle, .chip")).to_have_count(0)


@in_chromium
def test_answers_come_back_when_they_fit_again(page, served):
    open_sample(page, served, "due,n\n03/07/2022,1\n05/06/2022,2\n")
    page.get_by_role("button", name="month first").click()
    page.locator(".column").last.click()
    page.get_by_role("combobox", name="Type").select_option("text")
    expect(page.locator(".type")).to_have_text(["date", "text"])
    before = editor(page).input_value()
    page.get_by_text("Correct how it is read").click()
    enter(page, "Header rows", "0")
    expect(page.locator(".chip.idle")).to_have_text(["order.due = mdy ✕", "type.n = text ✕"])
    press(page, "Undo header_rows = 0")
    expect(editor(page)).to_have_value(before)
    expect(page.get_by_role("button", name="month first")).to_have_attribute("aria-pressed", "true")
    expect(page.locator("#idle, .idle")).to_have_count(0)


@in_chromium
def test_each_sheet_keeps_its_own_answers(page, served):
    north = [["part", "due"], *([f"p{n}", f"0{n}/07/2022"] for n in range(1, 6))]
    north += [[], ["site", "staff", "share"], ["Ulm", 7, 0.5], ["Bonn", 8, 0.25], ["Kiel", 9, 0.25]]
    south = [["item", "due", "n"], *([f"i{n}", f"0{n}/03/2022", n] for n in range(1, 10))]
    open_sample(page, served, book_xlsx=workbook(North=north, South=south))
    page.get_by_role("button", name="month first").click()
    page.get_by_role("button", name="site, staff").click()
    page.get_by_role("button", name="South, ").click()
    expect(page.locator("#summary")).to_contain_text("9 records")
    expect(page.locator(".question")).to_contain_text(["due: Which date"])
    expect(page.locator("#other-sheets")).to_contain_text("North")
    press(page, "Undo sheet = South")
    expect(page.locator(".name")).to_have_text(["site", "staff", "share"])
    page.get_by_role("button", name="part, due").click()
    expect(page.locator(".data tbody tr").first).to_contain_text("2022-01-07")


def test_the_focus_stays_near_after_an_undo(page, served):
    open_sample(page, served, DATES)
    page.locator(".question").get_by_role("button").first.click()
    page.locator(".chip").press("Enter")
    expect(page.locator(".question")).to_have_count(1)
    expect(page.locator("#answers")).to_be_focused()


def test_the_sheets_are_a_list(page, served):
    north = [["due", "ip"], *([f"0{n}/07/2022", f"192.0.2.{n}"] for n in range(1, 6))]
    south, west = [["part", "cost"], ["bolt", 1.5], ["nut", 2]], [["site", "staff"], ["Ulm", 1], ["Kiel", 2]]
    open_sample(page, served, book_xlsx=workbook(North=north, South=south, West=west))
    sheets = page.get_by_role("combobox", name="Sheet")
    page.locator(".question", has_text="due:").get_by_role("button").first.click()
    switch(page, "Mask").click()
    settle(page)
    for name, header in (("South", south[0]), ("West", west[0]), ("North", north[0])):
        sheets.select_option(name)
        expect(page.locator(".name")).to_have_text(header)
        expect(sheets).to_have_value(name)
        expect(page.locator("#idle")).to_have_count(int(name != "North"))
    expect(sheets.locator("option")).to_contain_text(["North", "South", "West", "All that are alike"])
    expect(page.locator(".data tbody")).not_to_contain_text("192.0.2")


def test_a_files_tables_can_be_chosen_in_turn(page, served):
    open_sample(
        page,
        served,
        "part,count\nbolt,4\nnut,5\npin,6\n\nsite,staff,share\nUlm,7,0.5\nBonn,8,0.25\nKiel,9,0.25\n",
    )
    page.get_by_role("button", name="site, staff").click()
    expect(page.locator(".name")).to_have_text(["site", "staff", "share"])
    page.get_by_role("button", name="part, count").click()
    expect(page.locator(".name")).to_have_text(["part", "count"])


def test_a_dropped_folder_is_a_series_with_its_differences(page, served):
    page.goto(served.url)
    files = {
        ".hidden": "x",
        "a.csv": "Day,Amount\n2025-03-01,7.50\n",
        "b.csv": "day;amount\n2025-04-01;1.200,25\n",
    }
    page.evaluate(DROP_A_FOLDER, files)
    expect(page.locator("#files tbody tr")).to_contain_text(["a.csv", re.compile("b.csv.*;")])
    press(page, "Record b.csv 1")
    expect(page.locator("#trace")).to_contain_text('"1.200,25" → 1200.25')
    assert downloaded(page, "CSV") == b"Day,Amount\r\n2025-03-01,7.5\r\n2025-04-01,1200.25\r\n"


@in_chromium
def test_a_series_leaves_out_pictures_loses_a_file_and_joins_two_columns(page, served):
    picture = b"\x89PNG\r\n\x1a\n" + bytes(range(256)) * 4
    files = [
        ("a.csv", b"day,who,n\n2025-03-01,Ann,1\n"),
        ("b.csv", b"day,who,n\n2025-03-02,Bob,2\n"),
        ("c.csv", b"n,day,k\n3,2025-03-03,77\n"),
        ("logo.png", picture),
        ("logo.png", picture),
        ("torn.zip", b"PK\x03\x04" + picture),
    ]
    page.goto(served.url)
    page.set_input_files("#file", [{"name": name, "mimeType": "", "buffer": data} for name, data in files])
    expect(page.locator("#found .problem")).to_contain_text("torn.zip")
    press(page, "Remove torn.zip")
    expect(page.locator("#counts")).to_contain_text("3 emitted · 0 failed")
    expect(page.locator("#files tr", has_text="was left out")).to_have_count(2)
    page.locator(".column").last.click()
    page.get_by_label("Same column as").select_option("who")
    expect(page.locator(".name")).to_have_text(["day", "who", "n"])
    press(page, "Record c.csv 1")
    press(page, "Remove b.csv")
    expect(page.locator(".data tbody tr")).to_contain_text(["Ann", "77"])


def test_what_cannot_be_taken_is_said_in_the_users_words(page, empty_agent):
    page.goto(empty_agent.url)
    expect(page.locator("#saved")).to_contain_text("None yet")
    for data, place, words in (
        ("", "#intake", "a.csv is empty."),
        ("x" * 2**21, "#intake", "The sample is 2 MiB, and this agent takes 1 MiB."),
        (" \n", "#found", "only blanks"),
    ):
        choose(page, a_csv=data)
        expect(page.locator(f"{place} .problem")).to_contain_text(words)
    page.evaluate("""() => { window.fetch = async () => new Response("<h1>Bad Gateway</h1>",
        { status: 502, statusText: "Bad Gateway", headers: { "Content-Type": "text/html" } }); }""")
    press(page, "Paste text")
    page.get_by_label("Sample", exact=True).fill("a,b")
    press(page, "Scrutinize")
    expect(page.locator(".problem")).to_have_text(
        [re.compile("such as a proxy, answered instead: 502 Bad Gateway")]
    )


def test_the_page_and_the_api_docs_ask_for_the_token(page, start):
    page.goto(start(env={"AGENT_TOKEN": "open sesame é"}).url)
    enter(page, "Token", "wrong")
    expect(page.locator("dialog")).to_contain_text("refused")
    enter(page, "Token", "open sesame é")
    expect(page.locator("#saved")).to_contain_text("None yet")
    with page.expect_popup() as docs:
        page.get_by_role("link", name="API").click()
    expect(docs.value.get_by_text("Say what a sample is")).to_be_visible()
