"""The rows, the trace and the downloads."""

import io
import json
import re

import pyarrow.parquet as pq
from playwright.sync_api import expect

from tests.helpers import EXAMPLES
from tests.page.browsing import add_step, downloaded, edit, in_chromium, open_sample, press, switch
from tests.running import command


def test_what_is_shown_and_downloaded_is_the_services_own_text(page, served, tmp_path):
    sample = '{"name":"=a","2024":10.0,"2023":1e400,"id":7300000000000000123}\n' * 2
    open_sample(page, served, sample)
    expect(page.locator(".name")).to_have_text(["name", "2024", "2023", "id"])
    expect(page.locator(".data tbody tr").first.locator("td")).to_have_text(
        ["=a", "10.0", "1E+400", "7300000000000000123"]
    )
    (tmp_path / "p.yaml").write_bytes(downloaded(page, "Download pipeline"))
    for label, name in (("JSON lines", "e.jsonl"), ("Parquet", "e.parquet"), ("CSV", "e.csv")):
        command("enrich", "p.yaml", "--output", name, stdin=sample.encode(), cwd=tmp_path)
        assert downloaded(page, label) == (tmp_path / name).read_bytes()
    expect(page.locator("#done")).to_contain_text("2 cells got an apostrophe")
    assert b'"id" BIGINT' in downloaded(page, "PostgreSQL table")


def test_every_row_and_every_failure_can_be_seen_and_downloaded(page, served):
    open_sample(page, served, "n,code\n" + "".join(f"{n},{'x' * (n % 2)}{n}\n" for n in range(130)))
    add_step(page, "cast: {field: code, type: integer}")
    expect(page.locator("#pager")).to_contain_text("Only the 65 failed recordsRows 1 to 50 of 130")
    expect(page.locator(".data tbody tr").nth(1)).to_contain_text("2cast: code: 'x1'")
    page.get_by_label("Only the 65 failed").check()
    expect(page.locator("#pager")).to_contain_text("of 65")
    press(page, "Next")
    expect(page.locator("#pager")).to_contain_text("Rows 51 to 65 of 65")
    press(page, "Record 130")
    expect(page.locator("#trace")).to_contain_text("Record 130failed")
    failures = list(map(json.loads, downloaded(page, "Failed records").splitlines()))
    assert [(each["header"], each["input"]) for each in failures] == [
        ("n,code", f"{n},x{n}") for n in range(1, 130, 2)
    ]
    assert pq.read_table(io.BytesIO(downloaded(page, "Parquet"))).num_rows == 65
    expect(page.locator("#done")).to_contain_text("It lacks the 65 failed records")


def test_a_log_shows_a_whole_record_its_layouts_and_its_trace(page, served):
    open_sample(page, served, (EXAMPLES / "orders.log").read_bytes())
    press(page, "Record 5")
    expect(page.locator("#whole pre")).to_contain_text("Caused by: java.io.IOException")
    expect(page.locator("#whole pre mark[title=level]")).to_have_text("ERROR")
    expect(page.locator("#whole pre mark[title='params.order']")).to_have_text("7851")
    expect(page.locator("#layouts tbody tr")).to_contain_text(["22line%{timestamp:time}"])
    expect(page.locator("#templates tbody tr").first).to_have_text("6accepted order %{order:number}")
    add_step(page, "set: {field: level, to: lower(level)}")
    expect(page.locator("#trace ol > li").last).to_have_text(
        '4. set {field: level, to: lower(level)}level "ERROR" → "error"'
    )


@in_chromium
def test_a_logs_parts_are_named_where_they_stand(page, served):
    lines = (
        f"<134>Mar 16 09:00:{n} web1 shop[9]: 2025-03-17 09:00:{n} INFO [main] a.B - order {n} paid\n"
        f'<134>Mar 16 09:00:{n} web1 nginx[7]: 192.0.2.{n} - - [17/Mar/2025:09:00:{n} +0100] "GET /a HTTP/1.1" 200 5\n'
        for n in range(10, 30)
    )
    open_sample(page, served, "".join(lines))

    def part(name):
        return page.locator(f"#whole mark[data-label='{name}']")

    expect(part("program")).to_have_text("shop")
    expect(part("timestamp")).to_have_text("Mar 16 09:00:10")
    expect(part("timestamp_2")).to_have_text("2025-03-17 09:00:10")
    assert part("host").evaluate("mark => getComputedStyle(mark, '::before').content") == '"host"'
    press(page, "Record 2")
    expect(part("timestamp_2")).to_have_text("17/Mar/2025:09:00:10 +0100")


@in_chromium
def test_a_wide_records_trace_is_short_and_near_and_the_search_finds_nested_fields(page, served):
    record = {f"m{n}": f"2025-03-01 10:00:{n}" for n in range(10, 60)} | {"meter": {"site": {"town": "Ulm"}}}
    open_sample(page, served, f"{json.dumps(record)}\n" * 3)
    press(page, "Record 3")
    expect(page.locator("#trace")).to_contain_text("Record 3emitted")
    expect(page.locator("#trace .options").last).to_contain_text("field: m59")
    expect(page.locator("#trace")).to_be_in_viewport(ratio=0.9)
    assert page.locator("#trace").evaluate("trace => trace.scrollHeight") < 1000
    page.get_by_label("Find a column").fill("town")
    expect(page.locator(".name")).to_have_text(["meter"])
    expect(page.locator("#trace li li")).to_have_text(['meter.site.town "Ulm"'])
    press(page, "meter.site.town")
    expect(page.locator("#detail h3")).to_have_text("meter.site.town")


def test_the_grid_by_keyboard_with_its_headings_on_top(page, served):
    is_on_top = """(element) => {
      const { x, y, width, height } = element.getBoundingClientRect();
      const shown = [2, height / 2, height - 2].map((down) => document.elementFromPoint(x + width / 2, y + down));
      return shown.every((each) => element.contains(each));
    }"""

    def focused_after(*keys):
        for key in keys:
            page.keyboard.press(key)
        return page.locator(":focus")

    open_sample(page, served, "a,b,c\n" + "".join(f"{n},{n},{'x' * (n > 9)}{n}\n" for n in range(40)))
    add_step(page, "cast: {field: c, type: integer}")
    expect(page.locator(".failed")).to_have_count(30)
    page.locator(".column").first.focus()
    expect(focused_after("ArrowRight", "Enter")).to_have_id("detail")
    expect(focused_after("Tab", "Tab")).to_have_accessible_name(re.compile("^Type"))
    expect(focused_after("Escape").locator(".name")).to_have_text("b")
    expect(focused_after("Home", "Tab", "End")).to_have_text("40")
    assert page.locator(".column").first.evaluate(is_on_top)
    assert all(focused_after("ArrowUp").evaluate(is_on_top) for _ in range(16))
    focused_after("Enter")
    expect(page.locator("#trace")).to_contain_text("Record 24failed")


def test_by_keyboard_with_a_mistake_in_the_pipeline(page, served):
    page.goto(served.url)
    page.get_by_role("button", name="a log with stack traces").press("Enter")
    expect(page.locator("#preview")).to_contain_text('"line"')
    switch(page, "Drop line").press("Space")
    expect(page.locator("#preview")).not_to_contain_text('"line"')
    expect(switch(page, "Drop line")).to_be_focused()
    edit(page, "- timestamp:", "- timestam:")
    expect(page.locator("#yaml-problems")).to_contain_text("Line 5step 2: there is no step 'timestam'")
    press(page, "CSV")
    expect(page.locator("#actions")).to_contain_text("the pipeline does not run")
    edit(page, "- timestam:", "- timestamp:")
    expect(page.locator(".problem")).to_have_count(0)


def test_a_joined_timestamp_has_its_column(page, served):
    open_sample(page, served, "date,time,n\n2025-03-25,10:00:00,1\n2025-03-26,11:30:00,2\n")
    switch(page, "timestamp").check()
    expect(page.locator(".name")).to_contain_text(["timestamp"])
    expect(page.locator(".data tbody tr").first).to_contain_text("2025-03-25T10:00:00")


def test_markup_stays_text(page, served):
    open_sample(
        page, served, "<b>id</b>,<img src=x onerror=alert(1)>\n1,<script>alert(1)</script>\n2,<u>x</u>\n"
    )
    expect(page.locator(".data td").nth(1)).to_have_text("<script>alert(1)</script>")
    page.locator(".column").nth(1).click()
    expect(page.locator("#detail h3")).to_have_text("<img src=x onerror=alert(1)>")
    expect(page.locator("main img, main script, main u")).to_have_count(0)


def test_150_long_names_are_whole_and_can_be_searched_in_a_narrow_window(page, served):
    page.set_viewport_size({"width": 400, "height": 700})
    open_sample(
        page,
        served,
        "\n".join(
            ",".join(f"{stem}{n}" for n in range(150)) for stem in ("reading_of_the_north_meter_", "1", "2")
        ),
    )
    is_whole = (
        "(name) => name.scrollWidth <= name.clientWidth && name.offsetWidth < name.closest('th').offsetWidth"
    )
    assert page.locator(".name").evaluate_all(f"(names) => names.filter({is_whole}).length") == 150
    page.get_by_label("Find a column").fill("METER_149")
    expect(page.locator(".name")).to_have_text(["reading_of_the_north_meter_149"])
    page.locator(".column").click()
    expect(page.locator("#detail h3")).to_be_in_viewport()
    assert page.evaluate("document.documentElement.scrollWidth") <= 400


@in_chromium
def test_windows_are_rows_with_no_record_of_their_own(page, served):
    open_sample(page, served, "ts,n\n2026-03-01T10:00:01Z,2\n2026-03-01T10:00:02Z,3\n")
    add_step(page, "window: {time: ts, size: 1m, compute: {total: sum(n)}}")
    expect(page.locator("#counts")).to_contain_text("2 windowed")
    expect(page.locator(".data tbody tr")).to_contain_text(["made2026-03-01T10:00:00Z2026-03-01T10:01:00Z5"])
    press(page, "Record made")
    expect(page.locator("#trace")).to_have_count(0)
