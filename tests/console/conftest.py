import shutil

import pytest

_NAMES = ("chromium", "chromium-browser", "google-chrome")
_OFFLINE = (
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
)
_SOFTWARE_WEBGL = ("--use-angle=swiftshader", "--enable-unsafe-swiftshader")
_PATIENCE_MS = 120_000  # for a loaded machine


@pytest.fixture(scope="module")
def browser():
    """Playwright keeps an event loop running in this thread, so `asyncio.run` needs another."""
    if not (path := next(filter(None, map(shutil.which, _NAMES)), None)):
        pytest.skip("Chromium is not installed")
    from playwright.sync_api import expect, sync_playwright

    expect.set_options(timeout=_PATIENCE_MS)
    with sync_playwright() as playwright:
        launched = playwright.chromium.launch(
            executable_path=path, args=[*_OFFLINE, *_SOFTWARE_WEBGL]
        )
        yield launched
        launched.close()


@pytest.fixture
def new_tab(browser):
    """Makes tabs that share no cookies. They close with the test, as software WebGL is dear."""

    def make(width=1100, height=700):
        context = browser.new_context(viewport={"width": width, "height": height})
        context.set_default_timeout(_PATIENCE_MS)
        return context.new_page()

    yield make
    for context in browser.contexts:
        context.close()
