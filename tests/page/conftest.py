import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.helpers import needs
from tests.page.browsing import HOLDING

_OFFLINE = ["--disable-background-networking", "--disable-component-update", "--disable-sync"]

expect.set_options(timeout=20_000)


@pytest.fixture(scope="session")
def playwright():
    with sync_playwright() as started:
        yield started


@pytest.fixture(scope="session")
def downloads(tmp_path_factory):
    return tmp_path_factory.mktemp("downloads")


@pytest.fixture(scope="session", params=["chromium", "firefox-esr"])
def browser(request, playwright, downloads):
    program = needs(shutil.which(request.param), request.param)
    if request.param == "chromium":
        started = playwright.chromium.launch(executable_path=program, downloads_path=downloads, args=_OFFLINE)
    else:  # by WebDriver BiDi, as it is not Playwright's own build
        started = playwright.firefox.launch(
            executable_path=program, downloads_path=downloads, channel="moz-firefox"
        )
    yield started
    started.close()


@pytest.fixture
def page(browser, downloads):
    """No script may throw, and nothing may be asked of another host."""
    page, faults = browser.new_page(viewport={"width": 1280, "height": 800}), []
    page.downloads = downloads
    for left_by_a_failure in downloads.iterdir():
        left_by_a_failure.unlink()
    page.add_init_script(HOLDING)
    page.on("pageerror", lambda error: faults.append(error))
    page.on(
        "request",
        lambda request: (
            request.url.startswith(("http://127.0.0.1", "blob:", "data:")) or faults.append(request.url)
        ),
    )
    yield page
    page.context.close()
    assert faults == []
