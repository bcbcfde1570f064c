"""The demo as a user runs it: a process of its own, and a real browser on its page."""

import re
import shutil
import subprocess
from contextlib import contextmanager

from playwright.sync_api import expect, sync_playwright

from tests.cli.program import COMMAND, ENVIRONMENT

CHROMIUM = next(filter(None, map(shutil.which, ["chromium", "chromium-browser", "google-chrome"])), None)
NO_BROWSER = "Chromium is not on PATH; install it to drive the demo's page"
OFFLINE_FLAGS = [
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
]
STEPS = ["axes", "patches", "top-k", "one-patch", "bases", "noise", "codecs"]
PATIENCE_MS = 120_000


@contextmanager
def running_demo(*arguments):
    """Yields the page's address."""
    command = [*COMMAND, "demo", "--no-browser", *map(str, arguments)]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True, env=ENVIRONMENT) as process:
        try:
            yield re.search(r"http://\S+", process.stdout.readline())[0]
        finally:
            process.terminate()


@contextmanager
def chromium():
    expect.set_options(timeout=PATIENCE_MS)
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=CHROMIUM, args=OFFLINE_FLAGS)
        yield browser
        browser.close()


def settle(page):
    """Waits until every question has its answer."""
    expect(page.locator('[aria-busy="true"]')).to_have_count(0)


def go_to(page, step):
    """Opens a step, and returns its form once that is drawn."""
    page.locator(f'nav a[href="#/{step}"]').click()
    form = page.locator(f"#{step}")
    expect(form).to_be_visible()
    settle(page)
    return form
