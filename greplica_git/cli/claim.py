"""`claim add`, `show`, `confirm`, `reanchor` and `retire`."""

import logging
from argparse import Namespace
from functools import partial
from textwrap import indent
from typing import get_args

from greplica_git.cli.audit import verdict
from greplica_git.cli.command import arg, command, emit, memory
from greplica_git.errors import InvalidProposal
from greplica_git.schema.objects import ClaimKind, Json, anchor_text
from greplica_git.text.markdown import one_line, shorten

log = logging.getLogger(__name__)

ID_HELP = "a claim's id, or a start that only its id has"
ID = arg("id", metavar="ID", help=ID_HELP)
IDS = arg("ids", metavar="ID", nargs="+", help=ID_HELP)
NOTE = arg("--note", metavar="TEXT", help="why; kept in the claim's history")
KINDS = get_args(ClaimKind)


@command(
    arg("text", metavar="TEXT", help="one statement that stands alone"),
    arg("--kind", choices=KINDS, default="fact", metavar="KIND", help=", ".join(KINDS)),
    arg(
        "--anchor",
        action="append",
        default=[],
        metavar="PATH[#SYMBOL]",
        help="the code that it rests on; up to three times",
    ),
    arg("--supersedes", action="append", default=[], metavar="ID", help="a claim that it replaces"),
)
def add(args: Namespace) -> int:
    """Store one claim, with no JSON to write.

    Its kind is fact unless --kind says otherwise.

      greplica claim add "Retries stop after 3 tries." --anchor app/retry.py#run
    """
    try:
        result = memory(args).add(
            args.text, kind=args.kind, anchors=args.anchor, supersedes=args.supersedes
        )
    except InvalidProposal as refusal:
        emit(args, refusal.report, _refused)
        return 1
    for warning in result["warnings"]:
        log.warning("the claim %s", warning["message"])
    verb = "Added" if result["memory_commit"] else "Already stored as"
    emit(args, result, lambda added: f"{verb} {added['id']}.")
    return 0


@command(ID)
def show(args: Namespace) -> int:
    """Show a claim's code, evidence and history.

    Stale code comes with the commit that changed it and a diff against its baseline.

      greplica claim show claim.3f2a
    """
    emit(args, memory(args).show(args.id), _shown)
    return 0


@command(IDS, NOTE)
def confirm(args: Namespace) -> int:
    """Say that claims are true of the code as it is now.

    Adds a baseline from the working tree, committed or not. Earlier baselines stay, so
    other branches are as they were.

      greplica claim confirm claim.3f2a claim.9c01
    """
    emit(args, memory(args).confirm(args.ids, note=args.note), partial(_ruled, "Confirmed"))
    return 0


@command(ID, arg("anchors", metavar="PATH[#SYMBOL]", nargs="+", help="where its code is now"), NOTE)
def reanchor(args: Namespace) -> int:
    """Point a claim at other code.

    Replaces its stale anchors and keeps the fresh ones. If none is stale, replaces all.

      greplica claim reanchor claim.3f2a app/retry.py#delay_for
    """
    emit(args, memory(args).reanchor(args.id, args.anchors, note=args.note), _reanchored)
    return 0


@command(IDS, NOTE)
def retire(args: Namespace) -> int:
    """Take claims that are no longer true out of memory.

    They stay in the ledger, and no later ingest brings them back.

      greplica claim retire claim.3f2a --note "We no longer retry."
    """
    emit(args, memory(args).retire(args.ids, note=args.note), partial(_ruled, "Retired"))
    return 0


def _refused(report: Json) -> str:
    lines = [
        f"error [{error['code']}] {error['path'].partition('].')[2]}: {error['message']}"
        for error in report["errors"]
    ]
    return "\n".join([*lines, "Nothing was stored."])


def _ruled(verb: str, result: Json) -> str:
    if not result["claims"]:
        return f"{verb} already."
    return f"{verb} {', '.join(result['claims'])} in memory commit {result['memory_commit']}."


def _reanchored(result: Json) -> str:
    places = ", ".join(map(anchor_text, result["anchors"]))
    return f"{_ruled('Re-anchored', result)} It now rests on {places}."


def _shown(claim: Json) -> str:
    standing = claim["state"] if claim["status"] == "active" else claim["status"]
    labels = [claim["kind"], standing.replace("_", " "), f"origin {claim['origin']}"]
    sections = {
        "Code": map(_anchor, claim["anchors"]),
        "Evidence": map(_evidence, claim["evidence"]),
        "About": [one_line(subject["name"]) for subject in claim["about"]],
        "Supersedes": claim["supersedes"],
        "Superseded by": claim["superseded_by"],
        "History": map(_event, claim["history"]),
    }
    blocks = [f"{claim['id']}  ({', '.join(labels)})\n{claim['text']}"]
    for title, entries in sections.items():
        if body := "\n".join(entries):
            blocks.append(f"{title}\n{indent(body, '  ')}")
    return "\n\n".join(blocks)


def _anchor(anchor: Json) -> str:
    lines = " (lines {}-{})".format(*anchor["lines"]) if anchor["lines"] else ""
    return "\n".join(filter(None, [verdict(anchor) + lines, indent(anchor.get("diff", ""), "  ")]))


def _evidence(evidence: Json) -> str:
    source = evidence["source"]
    ref = source["ref"][:10] if source["kind"] == "git_history" else source["ref"]
    said = f'"{evidence["quote"]}"' if evidence.get("quote") else str(evidence.get("reason", ""))
    heading = f"{source['kind']} {ref}  {source.get('title', '')}"
    return f"{one_line(heading)}\n  {shorten(said, 400)}"


def _event(event: Json) -> str:
    who = " ".join(filter(None, [event.get("author"), event.get("by") and f"({event['by']})"]))
    branch = event.get("branch") and f"on {event['branch']}"
    parts = [event.get("time", "")[:10] or "mined", event["action"], who, branch, event.get("note")]
    return "  ".join(one_line(part) for part in parts if part)
