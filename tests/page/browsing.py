"""What the tests do on the page."""

from contextlib import contextmanager, suppress

import pytest
from playwright.sync_api import expect

from tests.running import eventually

# Replies to one route are kept from the page, and let go newest first. They ignore an abort, as one that has come does.
HOLDING = """
const realFetch = window.fetch;
window.held = { route: null, waiting: [] };
window.fetch = async (path, options) => {
  if (!held.route || !path.startsWith(held.route)) return realFetch(path, options);
  const turn = new Promise((resolve) => held.waiting.push(resolve));
  const reply = await realFetch(path, { ...options, signal: undefined });
  await turn;
  return reply;
};
const realClick = HTMLAnchorElement.prototype.click;
window.offered = [];
HTMLAnchorElement.prototype.click = function () {
  offered.push(this.download);
  realClick.call(this);
};
"""
_LET_GO = """async () => {
  held.route = null;
  for (const resolve of held.waiting.splice(0).reverse()) {
    resolve();
    await new Promise((done) => setTimeout(done, 300));
  }
}"""

in_chromium = pytest.mark.parametrize("browser", ["chromium"], indirect=True)
"""For a test of what does not depend on the browser."""


@contextmanager
def delaying(page, route):
    page.evaluate("route => { held.route = route; }", route)
    yield
    assert page.evaluate("held.waiting.length"), "nothing was delayed"
    page.evaluate(_LET_GO)


@contextmanager
def disconnected(page):
    page.context.set_offline(True)
    try:
        yield
    finally:
        page.context.set_offline(False)


def press(page, name):
    page.get_by_role("button", name=name, exact=True).click()


def settle(page):
    expect(page.locator(".data")).to_be_visible()
    expect(page.locator("#busy")).to_be_empty()


def choose(page, **files):
    """Each is given as its name with `_` for the dot."""
    payloads = [
        {
            "name": name.replace("_", "."),
            "mimeType": "",
            "buffer": data.encode() if isinstance(data, str) else data,
        }
        for name, data in files.items()
    ]
    page.set_input_files("#file", payloads)


def open_sample(page, agent, data=None, **files):
    page.goto(agent.url)
    choose(page, **files or {"sample_txt": data})
    settle(page)


def arrived(page):
    """Takes the next download from its folder, as Firefox announces none of a blob."""

    name = eventually(lambda: page.wait_for_timeout(100) or page.evaluate("offered.shift()"), 60)

    def whole_file():
        """Firefox gives it its own name in the end, and Chromium an id with no suffix."""
        page.wait_for_timeout(50)
        named = (file for file in page.downloads.iterdir() if file.name == name or not file.suffix)
        with suppress(FileNotFoundError):
            return next((file for file in named if file.stat().st_size), None)

    data = (file := eventually(whole_file)).read_bytes()
    file.unlink()
    return data


def downloaded(page, name):
    press(page, name)
    return arrived(page)


def switch(page, name):
    return page.get_by_role("switch", name=name)


def editor(page):
    return page.get_by_label("Pipeline as YAML")


def edit(page, old, new):
    text = editor(page).input_value()
    assert old in text
    editor(page).fill(text.replace(old, new, 1))


def add_step(page, step):
    edit(page, "shape:", f"- {step}\nshape:")


def enter(page, label, text):
    box = page.get_by_label(label, exact=True)
    box.select_text()
    box.press_sequentially(text)
    box.press("Enter")


def answering(page, accept):
    """Gives a list that fills with the dialogs' kinds."""
    asked = []

    def answer(dialog):
        asked.append(dialog.type)
        dialog.accept() if accept else dialog.dismiss()

    page.on("dialog", answer)
    page.dialog_listeners.append(answer)
    return asked
