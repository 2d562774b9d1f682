"""`graph read`, `log` and `rebuild`."""

from argparse import Namespace
from collections import Counter

from greplica_git.cli.command import command, emit, memory, tally
from greplica_git.schema.objects import Json, anchor_text

EMPTY = "The memory is empty. Fill it with `greplica git ingest`."


@command()
def read(args: Namespace) -> int:
    """List the active graph.

    With --json, every object and edge in full.

      greplica graph read --json
    """
    emit(args, memory(args).read(), _graph)
    return 0


@command()
def log(args: Namespace) -> int:
    """List the memory commits, newest first, then the ingests."""
    emit(args, memory(args).log(), _log)
    return 0


@command()
def rebuild(args: Namespace) -> int:
    """Make the graph again from the ledger and mined layer.

    Any command does this by itself when the graph is missing or damaged.
    """
    emit(args, memory(args).rebuild(), lambda done: f"Rebuilt: {tally(**done['rebuilt'])}.")
    return 0


def _graph(graph: Json) -> str:
    sizes = {name: len(graph[name]) for name in graph}
    if not any(sizes.values()):
        return EMPTY
    flagged = {edge["from_id"] for edge in graph["edges"] if edge["kind"] == "needs_review"}
    kinds = Counter(claim["kind"] + "s" for claim in graph["claims"])
    sections = {
        "Components": [f"{c['id']}  {c['name']}" for c in graph["components"]],
        "Flows": [f"{flow['id']}  {flow['name']}" for flow in graph["flows"]],
        f"Claims ({tally(**kinds)})": [_claim(c, c["id"] in flagged) for c in graph["claims"]],
        "Conflicts: one id, two contents. Retire or supersede one": [
            f"{conflict['id']} and {conflict['rival']}" for conflict in graph["conflicts"]
        ],
    }
    blocks = ["\n  ".join([title, *rows]) for title, rows in sections.items() if rows]
    return "\n\n".join([*blocks, f"In all: {tally(**sizes)}."])


def _claim(claim: Json, flagged: bool) -> str:
    heading = [claim["id"], claim["kind"], *["NEEDS REVIEW"] * flagged]
    heading += map(anchor_text, claim["code_anchors"])
    return "  ".join(heading) + "\n      " + " ".join(claim["text"].split())


def _log(result: Json) -> str:
    lines = []
    for entry in result["memory_commits"]:
        when = entry["time"][:16].replace("T", " ") + "Z" if "time" in entry else "mined"
        sizes = tally(**entry["created"], rulings=len(entry.get("rulings", ())))
        lines.append(f"{entry['id']}  {when}  {' '.join(entry['title'].split())} ({sizes})")
    return "\n".join(lines) or EMPTY
