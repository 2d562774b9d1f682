"""The commands `graph view` and `board`."""

import os
from pathlib import Path

from platformdirs import user_cache_path

from greplica_git.frontends.cli.command import Invocation, argument, flag, option
from greplica_git.frontends.web import html_pages
from greplica_git.frontends.web.browser import open_in_browser
from greplica_git.system.files import make_private

OUT = option("--out FILE", "where to write the page (default: over the last one, for you alone)")
NO_OPEN = flag("--no-open", "do not open a browser")
ALL_TESTS = flag("--all-tests", "rank the tests to run for every symbol, and not only for 1,000")


def view(
    call: Invocation, out: str | None = OUT, no_open: bool = NO_OPEN, all_tests: bool = ALL_TESTS
) -> None:
    """Explain the code in a page: its modules, files, fixes and claims.

    The page is one file that works offline. It holds tracked source, redacted.

      greplica graph view --out memory.html --no-open
    """
    data = call.memory.view_data(all_tests=all_tests)
    file = _publish(html_pages.view(data), out, call.memory.view_file(), not (no_open or call.json))
    call.emit({"file": file, "skipped": data["skipped"]}, lambda _: f"Wrote {file}")


def board(
    call: Invocation,
    folders: list[str] = argument("DIR", "repositories, or folders of them", ()),
    out: str | None = OUT,
    no_open: bool = NO_OPEN,
) -> None:
    """Show the state of several repositories, in a page.

    Claims, decisions waiting, the gate, fixes and the next steps. It changes no memory.

      greplica board ~/src
    """
    rows = html_pages.read_board_rows([Path(call.folder, folder) for folder in folders or ["."]])
    default = user_cache_path("greplica-git", appauthor=False) / "board.html"
    file = _publish(html_pages.board(rows), out, default, not (no_open or call.json))
    result = {"repositories": rows, "file": file}
    call.emit(result, lambda _: f"{_format_board(rows)}\nWrote {file}")


def _publish(page: str, out: str | None, default: Path, open_browser: bool) -> str:
    if not out:
        make_private(default.parent)
    path = Path(os.path.abspath(out or default))
    html_pages.save(path, page)
    if open_browser:
        open_in_browser(path.as_uri())
    return str(path)


def _format_board(rows: list[html_pages.AnyBoardRow]) -> str:
    width = max(len(row["name"]) for row in rows)
    lines = [f"{'':{width}}   claims   stale  waiting  security fixes  unguarded  gate"]
    steps = []
    for row in rows:
        name, program = row["name"].ljust(width), html_pages.command_prefix(row)
        if "error" in row:
            lines.append(f"{name}  {row['error']}")
        else:
            lines.append(f"{name}  {_format_figures(row)}")
            steps += [f"{name}  {s['text']}: {program} {s['command']}" for s in row["next"]]
    all_is_well = [] if any("error" in row for row in rows) else ["Nothing needs attention."]
    return "\n".join([*lines, "", *(steps or all_is_well), ""])


def _format_figures(row: html_pages.BoardRow) -> str:
    stale, fixes = row["stale"] / (row["claims"] or 1), row["fixes"]
    unguarded = "unknown" if 0 < fixes["unknown"] == fixes["total"] else f"{fixes['unguarded']:,}"
    return (
        f"{row['claims']:>7,}  {stale:>6.1%}  {row['waiting']:>7}  {fixes['security']:>14,}  "
        f"{unguarded:>9}  {row['gate'].replace('_', ' ')}"
    )
