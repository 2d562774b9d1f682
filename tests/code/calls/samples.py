"""The small projects in `fixtures/calls`.

`== PATH` starts a file. A comment at a call lists all that it leads to: `->` surely, `~` through a
base, `?` by name. The last part lists the files that each file imports.
"""

import re
from pathlib import Path

from greplica_git.code.calls import code_graph
from greplica_git.code.calls.callers import CallerFinder, SymbolId

FOLDER = Path(__file__).parents[3] / "fixtures" / "calls"
NAMES = sorted(path.stem for path in FOLDER.glob("*.txt"))
MARKS = {"call": "", "dispatch": "~", "name": "?"}


def load(name):
    """Its files, and the lines about imports."""
    _, *parts = re.split(r"(?m)^== (.*)\n", (FOLDER / f"{name}.txt").read_text("utf-8"))
    files = dict(zip(parts[::2], parts[1::2], strict=True))
    return files, files.pop("imports").splitlines()


def marked(files):
    return {
        (path, number, target)
        for path, text in files.items()
        for number, line in enumerate(text.split("\n"), 1)
        for target in re.findall(r"[~?]?\w+\.\w+#[\w.]+", line)
    }


def references(memory):
    """Every one in the working tree's graph, and every import."""
    ws = memory._open()
    with code_graph.read(ws, ws.tree) as graph:
        callers, symbols = CallerFinder(graph), graph.every_symbol()
        found = {each for file, name, *_ in symbols for each in callers.of(SymbolId(file, name))}
        return found, sorted(graph.every_import())
