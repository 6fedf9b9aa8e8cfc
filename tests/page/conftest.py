import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.helpers import needs
from tests.page.browsing import HOLDING
from tests.running import RunningAgent

_OWN_URLS = ("http://127.0.0.1", "blob:", "data:", "about:")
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
            executable_path=program,
            downloads_path=downloads,
            channel="moz-firefox",
            firefox_user_prefs={"browser.download.alwaysOpenPanel": False},  # it would take the keys
        )
    yield started
    started.close()


@pytest.fixture(scope="session")
def tab(browser, downloads):
    """One tab serves all tests, as a new one costs the browser a process. No host but the agent may be asked."""
    page = browser.new_page()
    page.downloads, page.faults, page.dialog_listeners = downloads, [], []
    page.add_init_script(HOLDING)
    page.on("pageerror", lambda error: page.faults.append(error))
    page.on("request", lambda request: request.url.startswith(_OWN_URLS) or page.faults.append(request.url))
    return page


@pytest.fixture
def page(tab):
    """The tab, empty and as new. No script may throw."""
    tab.set_viewport_size({"width": 1280, "height": 800})
    yield tab
    while tab.dialog_listeners:
        tab.remove_listener("dialog", tab.dialog_listeners.pop())
    for popup in tab.context.pages[1:]:
        popup.close()
    tab.evaluate("() => { onbeforeunload = null; if (origin !== 'null') sessionStorage.clear(); }")
    tab.goto("about:blank")
    for left_by_a_failure in tab.downloads.iterdir():
        left_by_a_failure.unlink()
    faults, tab.faults = tab.faults, []
    assert faults == []


@pytest.fixture(scope="session")
def _small_agent(tmp_path_factory):
    with RunningAgent(tmp_path_factory.mktemp("page"), "--max-body", "1M") as running:
        yield running


@pytest.fixture
def empty_agent(_small_agent):
    """An agent with no saved pipeline, which takes bodies of up to 1 MiB."""
    for pipeline in _small_agent.get("/pipelines").json()["pipelines"]:
        _small_agent.delete(f"/pipelines/{pipeline['name']}")
    return _small_agent
