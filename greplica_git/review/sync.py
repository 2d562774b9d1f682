"""Keeping the approved rules in the files that agents read at the start of every session."""

import logging
import os
import re
from pathlib import Path

from greplica_git.audit.verdicts import Judge, Standing
from greplica_git.errors import GreplicaError
from greplica_git.files import inside, write_whole
from greplica_git.review.decisions import last_ruling, ruled_at
from greplica_git.schema.objects import StoredClaim, anchor_text
from greplica_git.schema.results import Synced
from greplica_git.text.blocks import Block, content, imports_agents_file
from greplica_git.text.markdown import code, escape, shorten
from greplica_git.workspace import Workspace

log = logging.getLogger(__name__)

RULES = Block("greplica-git")
AGENTS, CLAUDE, OVERRIDE = "AGENTS.md", "CLAUDE.md", "AGENTS.override.md"
MAX_BYTES = 6000
MAX_RULE, MAX_REASON = 400, 200  # Characters.
CODEX_READS = 32 * 1024

_HEADING = """## Approved decisions

A person approved these rules. `greplica-git sync` writes this block, so edits to it are lost.
"""
_SPAN_OR_IMPORT = re.compile(r"(`[^`]*`)|(?<![\w`])@[^\s`]*[\w/]")
_STALE = {
    "file_content_changed": "changed",
    "symbol_removed": "is gone",
    "file_deleted": "is gone",
}


def sync(ws: Workspace, target: str | None) -> Synced:
    root = ws.repo.root
    names = [_named(root, target)] if target else holders(ws) or _usual_targets(root)
    result = _write(ws, names)
    if target and names[0] not in _known_targets(ws):
        write_whole(_targets_file(ws), os.fsencode("\n".join([*_known_targets(ws), *names])))
    _warn_if_unread(root, names)
    return result


def refresh(ws: Workspace) -> list[str]:
    """Bring the blocks that exist up to date, and name the files that changed.

    This follows a change that is already in the ledger, so a fault is only a warning.
    """
    try:
        names = holders(ws)
        files = _write(ws, names)["files"] if names else []
    except (GreplicaError, OSError) as error:
        log.warning("the rules block was not refreshed: %s", error)
        return []
    return [file["file"] for file in files if file["changed"]]


def _write(ws: Workspace, names: list[str]) -> Synced:
    with ws.store.turn("sync"):
        body, result = _body(ws)
        paths = {inside(ws.repo.root, name): name for name in names}
        old = {path: content(path) for path in paths}
        new = {path: RULES.put(old[path], body, name) for path, name in paths.items()}
        for path in paths:
            if new[path] != old[path]:
                write_whole(path, new[path])
    result["files"] = [{"file": name, "changed": new[p] != old[p]} for p, name in paths.items()]
    return result


def _body(ws: Workspace) -> tuple[str, Synced]:
    """The block's text. When not all fit, the latest approved stay."""
    with ws.store.read() as index:
        claims = index.objects.decisions()
    rules = [c for c in claims if c.get("ruling") == "approved" and c["status"] == "active"]
    rules.sort(key=lambda claim: (ruled_at(claim), claim["id"]), reverse=True)
    judge = Judge(ws.tree)
    lines: list[str] = []
    room, stale, left_out = MAX_BYTES - len(_HEADING) - 200, 0, 0
    for position, claim in enumerate(rules):
        if (standing := judge.claim(claim)).state == "other_branch":
            continue
        line = _rule(claim, standing)
        room -= len(line.encode(errors="replace")) + 2
        if room < 0:
            left_out = len(rules) - position
            break
        lines.insert(0, line)
        stale += standing.state == "stale"
    counts = Synced(files=[], rules=len(lines), stale=stale, left_out=left_out)
    if left_out:
        lines += ["", f"{left_out} older ones do not fit; `greplica-git recall TERM` finds them."]
    return "\n".join([_HEADING, *(lines or ["None yet."])]), counts


def _rule(claim: StoredClaim, standing: Standing) -> str:
    words = ["-", _inert(claim["text"], MAX_RULE)]
    why = claim["decision"].get("why") if "decision" in claim else None
    if why and why not in claim["text"]:
        words.append(f"Why: {_inert(why, MAX_REASON)}")
    if note := (ruling := last_ruling(claim)) and ruling["note"]:
        words.append(f"Note: {_inert(note, MAX_REASON)}")
    # A person's own words seldom end with a full stop.
    words[1:-1] = [f"{said}." if said[-1:].isalnum() else said for said in words[1:-1]]
    places = [
        code(shorten(anchor_text(verdict.now or verdict.anchor), MAX_REASON))
        if verdict.reason not in _STALE
        else f"**stale:** {code(anchor_text(verdict.anchor))} {_STALE[verdict.reason]}"
        for verdict in standing.verdicts
    ]
    if places:
        words.append(f"({', '.join(places)})".replace("-->", "--\\>"))
    return " ".join(words)


def _inert(text: str, length: int) -> str:
    """Claude Code imports an `@path` unless it is in a code span."""
    return escape(_SPAN_OR_IMPORT.sub(lambda m: m[1] or f"`{m[0]}`", shorten(text, length)))


def _named(root: Path, target: str) -> str:
    path = root / target
    path = path.parent.resolve() / path.name
    if not path.is_relative_to(root) or path.is_dir():
        raise GreplicaError(
            f"{target} is not a file in this repository; name one, such as {AGENTS}"
        )
    return path.relative_to(root).as_posix()


def _targets_file(ws: Workspace) -> Path:
    return ws.store.folder / "sync-targets"


def _known_targets(ws: Workspace) -> list[str]:
    listed = os.fsdecode(content(_targets_file(ws))).splitlines()
    return list(dict.fromkeys([AGENTS, CLAUDE, OVERRIDE, *listed]))


def holders(ws: Workspace) -> list[str]:
    """The files that have a block."""
    root = ws.repo.root
    return [
        name
        for name in _known_targets(ws)
        if (root / name).is_file() and RULES.span(content(root / name), name)
    ]


def _usual_targets(root: Path) -> list[str]:
    # A new CLAUDE.md would hide AGENTS.md from Claude Code, so we never start one here.
    if not (root / CLAUDE).exists() or _claude_reads_agents(root):
        return [AGENTS]
    return [AGENTS, CLAUDE] if (root / AGENTS).exists() else [CLAUDE]


def _claude_reads_agents(root: Path) -> bool:
    claude = root / CLAUDE
    linked = claude.resolve() == (root / AGENTS).resolve()
    return linked or (claude.is_file() and imports_agents_file(content(claude)))


def _warn_if_unread(root: Path, names: list[str]) -> None:
    if AGENTS not in names:
        return
    if CLAUDE not in names and not _claude_reads_agents(root):
        log.info("Claude Code reads %s only if %s has the line @%s.", AGENTS, CLAUDE, AGENTS)
    if (root / OVERRIDE).exists() and OVERRIDE not in names:
        log.warning(
            "%s hides %s from Codex; run `greplica sync --target %s`", OVERRIDE, AGENTS, OVERRIDE
        )
    if content(root / AGENTS).rfind(RULES.marker("end")) > CODEX_READS:
        log.warning("Codex reads only the first 32 KiB of %s; move the block up", AGENTS)
