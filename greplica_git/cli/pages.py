"""`graph view` and `board`."""

import os
from argparse import Namespace
from pathlib import Path

from greplica_git.cli.command import arg, command, emit, memory
from greplica_git.schema.objects import Json

PAGE = (
    arg("--out", metavar="FILE", help="where to write the page (default: a temporary file)"),
    arg("--no-open", action="store_true", help="do not open a browser"),
)


@command(*PAGE)
def view(args: Namespace) -> int:
    """Show the map of components and the claims, in a page.

    The page is one file that works offline.

      greplica graph view --out memory.html --no-open
    """
    from greplica_git.web import pages

    emit(args, {"file": _publish(pages.view(memory(args)), args)}, lambda r: f"Wrote {r['file']}")
    return 0


@command(arg("folders", nargs="*", metavar="DIR", help="repositories, or folders of them"), *PAGE)
def board(args: Namespace) -> int:
    """Show the state of several repositories, in a page.

    Claims, stale share, decisions waiting and the gate. It changes no memory.

      greplica board ~/src
    """
    from greplica_git.web import pages

    rows = pages.survey([Path(args.folder, folder) for folder in args.folders or ["."]])
    emit(args, {"repositories": rows, "file": _publish(pages.board(rows), args)}, _board)
    return 0


def _publish(page: str, args: Namespace) -> str:
    import tempfile

    from greplica_git.web.pages import save
    from greplica_git.web.server import show

    path = Path(
        os.path.abspath(args.out or Path(tempfile.mkdtemp(prefix="greplica-"), "page.html"))
    )
    save(path, page)
    if not (args.no_open or args.json):
        show(path.as_uri())
    return str(path)


def _board(result: Json) -> str:
    width = max(len(row["name"]) for row in result["repositories"])
    lines = [f"{'':{width}}   claims   stale  waiting  gate"]
    for row in result["repositories"]:
        cells = row.get("error") or (
            f"{row['claims']:>7,}  {row['stale'] / (row['claims'] or 1):>6.1%}  "
            f"{row['waiting']:>7}  {'blocked' if row['blocking'] else 'passes'}"
        )
        lines.append(f"{row['name']:{width}}  {cells}")
    return "\n".join([*lines, f"Wrote {result['file']}"])
