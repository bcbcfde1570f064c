"""How soon the demo follows its k slider, in real Chromium, on the 512 x 512 colour sample.

    python benchmarks/demo.py [--screenshot outputs/figures/demo.png]

Each move is timed inside the page, from the slider's event until the frame with the new picture and
numbers has been drawn. No k is asked for twice, so no cache helps. It needs the test extra and Chromium.
"""

import argparse
import io
import statistics
import sys
from pathlib import Path

from PIL import Image
from playwright.sync_api import Browser

sys.path.insert(0, str(Path(__file__).parents[1]))
from tests.demo.browser import CHROMIUM, NO_BROWSER, chromium, go_to, running_demo, settle

TARGET_MS = 150
WINDOW = {"width": 1440, "height": 900}
TIMED_MOVE = """(form, k) => new Promise((resolve) => {
  const start = performance.now();
  const afterNextFrame = () => requestAnimationFrame(() => setTimeout(() => resolve(performance.now() - start)));
  new MutationObserver((_, observer) => {
    observer.disconnect();
    afterNextFrame();
  }).observe(form.querySelector('[data-show="bytes"]'), { childList: true });
  form.elements.k.value = k;
  form.elements.k.dispatchEvent(new Event("input", { bubbles: true }));
})"""


def time_moves(browser: Browser, address: str) -> dict[int, float]:
    """Milliseconds for each k but the one that the slider starts at."""
    page = browser.new_page(viewport=WINDOW)
    page.goto(address)
    form = go_to(page, "top-k")
    first = int(form.locator('input[name="k"]').input_value())
    return {k: form.evaluate(TIMED_MOVE, k) for k in range(1, 65) if k != first}


def take_screenshot(browser: Browser, address: str, path: Path) -> None:
    page = browser.new_page(viewport=WINDOW)
    page.goto(address)
    form = go_to(page, "top-k")
    form.locator('input[name="k"]').fill("4")
    form.locator(".pane").first.press("+")
    for _ in range(5):
        form.locator(".pane").first.press("ArrowUp")
    form.locator(".pane").first.press("ArrowLeft")
    form.locator("h2").click()
    settle(page)
    path.parent.mkdir(parents=True, exist_ok=True)
    Image.open(io.BytesIO(page.screenshot())).convert("RGB").save(path, optimize=True)
    print(f"wrote {path}, {path.stat().st_size:,} bytes")


def main() -> int:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--screenshot", type=Path, metavar="PNG", help="also take the README's screenshot")
    arguments = parser.parse_args()
    if CHROMIUM is None:
        sys.exit(NO_BROWSER)
    with running_demo() as address, chromium() as browser:
        times = time_moves(browser, address)
        if arguments.screenshot:
            take_screenshot(browser, address, arguments.screenshot)
    for least, most in (1, 8), (9, 16), (17, 32), (33, 64):
        some = [times[k] for k in times if least <= k <= most]
        print(
            f"k {least:>2} to {most:<2}  median {statistics.median(some):4.0f} ms  slowest {max(some):4.0f} ms"
        )
    within = sum(time <= TARGET_MS for time in times.values())
    print(
        f"{within} of {len(times)} moves within {TARGET_MS} ms; median {statistics.median(times.values()):.0f} ms"
    )
    return 0 if within == len(times) else 1


if __name__ == "__main__":
    sys.exit(main())
