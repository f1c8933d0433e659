import shutil
from pathlib import Path

import pytest

from tests.support import missing
from tests.support.pages import settled


@pytest.fixture(scope="module")
def browser():
    if not (program := next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None)):
        missing("there is no Chromium on PATH")
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=program, args=["--disable-gpu", "--disable-quic"])
        yield browser
        browser.close()


@pytest.fixture
def visit(browser):
    """Opens a report from its file. A script error, a breach of the policy or a request fails the test."""
    contexts, trouble = [], []

    def visit(path="simcli-results/report.html", *, phone=False):
        size = {"width": 390, "height": 844} if phone else {"width": 1280, "height": 900}
        contexts.append(browser.new_context(offline=True, viewport=size, has_touch=phone, is_mobile=phone))
        contexts[-1].grant_permissions(["clipboard-read", "clipboard-write"])
        page, address = contexts[-1].new_page(), Path(path).absolute().as_uri()
        page.set_default_timeout(15_000)
        page.on("pageerror", lambda error: trouble.append(error))
        page.on("console", lambda message: trouble.append(message.text))
        page.on("request", lambda request: request.url != address and trouble.append(request.url))
        page.goto(address)
        return settled(page)

    yield visit
    for context in contexts:
        context.close()
    assert not trouble
