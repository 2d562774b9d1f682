"""How long `graph view` takes to write its page for a whole history, and Chromium to open it.

python -m benchmarks.view REPO

Opening is timed from the request until the page is drawn: at the map, and at the longest file.
"""

import argparse
import shutil
import statistics
import time
from pathlib import Path

from playwright.sync_api import Browser, sync_playwright

from benchmarks.common import git, scratch_clone
from benchmarks.timing import GREPLICA, cost

LONGEST = "most(files, (file) => Math.max(0, ...[...file.symbols.values()].map((s) => s.last)))"
DRAWN = "new Promise((done) => requestAnimationFrame(() => setTimeout(done)))"


def opening(browser: Browser, url: str) -> float:
    page, start = browser.new_page(), time.perf_counter()
    page.goto(url)
    page.evaluate(DRAWN)
    taken = time.perf_counter() - start
    page.close()
    return taken


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("repository", type=Path)
    with scratch_clone(parser.parse_args().repository) as root, sync_playwright() as playwright:
        out = root / ".git" / "view.html"
        cost(root, [*GREPLICA, "git", "ingest"])
        written = cost(root, [*GREPLICA, "graph", "view", "--no-open", "--out", str(out)])
        commits = int(git(root, "rev-list", "--count", "HEAD"))
        print(f"{commits:,} commits: {out.stat().st_size >> 20} MB in {written.seconds:.1f} s")
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        page = browser.new_page()
        page.goto(out.as_uri())
        longest = page.evaluate(f"address(keysOf({LONGEST}.find((file) => file.shown == 'whole')))")
        page.close()
        for address in ("#", longest):
            times = [opening(browser, out.as_uri() + address) for _ in range(5)]
            print(f"{address} opens in {statistics.median(times):.2f} s")


if __name__ == "__main__":
    main()
