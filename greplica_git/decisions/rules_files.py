"""The files that agents read when a session starts, and the block of approved rules in each."""

import os
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from greplica_git.audit.verdicts import ClaimJudge
from greplica_git.code.workspace import Workspace
from greplica_git.decisions import rules_block
from greplica_git.decisions.descriptions import describe, status
from greplica_git.decisions.rules_block import ComposedBlock, KnownRules, lines_of, words_of
from greplica_git.schema.errors import GreplicaError
from greplica_git.schema.objects import StoredClaim, digest
from greplica_git.schema.results import RuleWarning, SyncResult, WrittenRule
from greplica_git.system.files import resolve_inside, write_atomically
from greplica_git.system.logs import log
from greplica_git.text.escaping import shorten
from greplica_git.text.managed_block import MarkedBlock, imports_agents_file, read_or_empty

RULES_BLOCK = MarkedBlock("greplica-git")
AGENTS, CLAUDE, OVERRIDE = "AGENTS.md", "CLAUDE.md", "AGENTS.override.md"
CODEX_MAX_BYTES = 32 * 1024
_QUOTED_CHARS = 70  # Of a rule that a warning names.


class _FileUpdate(NamedTuple):
    """One rules file as it was found, and what it should become."""

    name: str
    found: list[str]  # Its block's lines, or all of its lines if the markers are damaged.
    block: ComposedBlock
    content: bytes | None  # None if there is nothing to write, or it cannot be written.
    problem: str | None  # Why it cannot be, and the cure.

    @property
    def is_changed(self) -> bool:
        return self.content is not None

    def differences(self) -> tuple[list[str], list[str]]:
        """Return the rules' lines that the file should not have, and those that it lacks."""
        # Any edit of the code changes a line's marks, and the next write mends that unasked.
        form = str if self.problem else words_of
        found = [line for line in self.found if line.startswith("- ")]
        wanted = [*self.block.lines.values(), *self.block.theirs]
        in_both = {*map(form, found)} & {*map(form, wanted)}
        outdated = [line for line in found if form(line) not in in_both]
        return outdated, [line for line in wanted if form(line) not in in_both]


class RulesFiles:
    """The rules files as they are, beside what the rulings say that they should be."""

    def __init__(
        self, ws: Workspace, names: list[str] | None = None, forgotten: Sequence[StoredClaim] = ()
    ) -> None:
        """Read the files on first use. Without `names`, they are those that have a block."""
        self._ws, self._names, self._forgotten = ws, names, forgotten
        self._is_written = False

    @cached_property
    def updates(self) -> list[_FileUpdate]:
        root = self._ws.repo.root
        names = _files_to_refresh(self._ws) if self._names is None else self._names
        if not names:
            return []
        rules = KnownRules(self._ws, self._forgotten)
        # One may be a link to another.
        distinct = {os.path.realpath(root / name): name for name in names}.values()
        return [_plan_update(root, name, rules) for name in distinct]

    def write(self) -> list[str]:
        """Bring each file up to date, and return those that changed. A failure stops no other."""
        with self._ws.store.lock("sync"):
            self.updates = [_carry_out(self._ws.repo.root, update) for update in self.updates]
        self._is_written = True
        return [update.name for update in self.updates if update.is_changed]

    def warnings(self, claim: StoredClaim) -> list[RuleWarning]:
        """Return the ways in which the files do not say what has been ruled on a claim."""
        if not rules_block.may_have_been_a_rule(claim):
            return []
        return [*self._not_refreshed(claim), *self._no_room(claim)]

    def unfitted(self, *, newly: bool) -> list[RuleWarning]:
        """Return a warning for each rule or note with no room. `newly` keeps to this write's."""
        claims = {
            claim["id"]: claim
            for update in self.updates
            for claim in (*update.block.left_out, *update.block.without_note)
            if not newly or (update.is_changed and _lost_room(update, claim))
        }
        return [warning for claim in claims.values() for warning in self._no_room(claim)]

    def lacks_room(self, claim: StoredClaim) -> bool:
        """Return whether a file has no room for a rule. Room for its note is another matter."""
        return any(_is_among(claim, update.block.left_out) for update in self.updates)

    def problems(self) -> list[str]:
        return [update.problem for update in self.updates if update.problem]

    def behind(self) -> dict[str, str | None]:
        """Return the files whose rules differ from the rulings, each with what stops its write."""
        return {update.name: update.problem for update in self.updates if any(update.differences())}

    def _not_refreshed(self, claim: StoredClaim) -> Iterator[RuleWarning]:
        for update in self.updates:
            if self._is_written and not update.problem:
                continue
            unwanted, missing = update.differences()
            outdated, line = lines_of(claim, unwanted), update.block.lines.get(claim["id"])
            if outdated or line in missing:
                lag = "agents still read it in" if line is None else "agents do not find it in"
                lag = "agents read it as it was in" if outdated and line else lag
                cure = f"{update.problem}, then run" if update.problem else "run"
                message = f"{lag} {update.name}, which was not refreshed: {cure} `greplica sync`"
                yield {"id": claim["id"], "kind": "not_refreshed", "message": message}

    def _no_room(self, claim: StoredClaim) -> Iterator[RuleWarning]:
        id, rule = claim["id"], shorten(claim["text"], _QUOTED_CHARS)
        if names := [u.name for u in self.updates if _is_among(claim, u.block.left_out)]:
            message = f'there is no room in {" or ".join(names)} for the rule "{rule}"'
            rest = "agents get it only from `recall` and the hooks"
            yield {"id": id, "kind": "left_out", "message": f"{message}; {rest}"}
        if names := [u.name for u in self.updates if _is_among(claim, u.block.without_note)]:
            message = f'there is no room in {" or ".join(names)} for the note on "{rule}"'
            yield {"id": id, "kind": "note_left_out", "message": f"{message}; shorten it"}


def sync(ws: Workspace, target: str | None) -> SyncResult:
    root = ws.repo.root
    names = [_target_path(root, target)] if target else _files_to_refresh(ws)
    files = RulesFiles(ws, names := names or _usual_targets(root))
    files.write()
    if problems := files.problems():
        raise GreplicaError(problems[0])
    if target and names[0] not in _known_targets(ws):
        write_atomically(_targets_file(ws), os.fsencode("\n".join([*_known_targets(ws), *names])))
    _warn_if_unread(root, names)
    _log(warnings := [*_doubts(ws), *files.unfitted(newly=False)])
    block = files.updates[0].block
    return {
        "files": [{"file": each.name, "changed": each.is_changed} for each in files.updates],
        "rules": len(block.lines) + len(block.theirs),
        "stale": block.stale,
        "left_out": len(block.left_out),
        "kept": len(block.theirs),
        "warnings": warnings,
    }


def refresh(ws: Workspace, forgotten: Sequence[StoredClaim] = ()) -> list[str]:
    """Update the blocks that exist, log what went wrong, and return the files that changed."""
    changed, warnings = refresh_after_ruling(ws, [], forgotten)
    _log(warnings)
    return changed


def refresh_after_ruling(
    ws: Workspace, ruled: list[StoredClaim], forgotten: Sequence[StoredClaim] = ()
) -> tuple[list[str], list[RuleWarning]]:
    """Update the blocks. Return the files that changed, and warnings on these and other rules.

    This follows a change that is already in the ledger, so a failure is only a warning.
    """
    if not (names := _files_to_refresh(ws)):
        return [], []
    files = RulesFiles(ws, names, forgotten)
    try:
        changed = files.write()
    except (GreplicaError, OSError) as error:
        log.warning("the rules block was not refreshed: %s", error)
        return [], []
    warnings = [warning for claim in ruled for warning in files.warnings(claim)]
    warnings += [warning for warning in files.unfitted(newly=True) if warning not in warnings]
    for problem in files.problems():
        if not any(problem in warning["message"] for warning in warnings):
            log.warning("the rules block was not refreshed: %s", problem)
    return changed, warnings


def written_rules(ws: Workspace, rules: list[StoredClaim]) -> list[WrittenRule]:
    """Return each rule's line as agents read it, and the files that have it now."""
    found, judge = blocks(ws) if rules else {}, ClaimJudge(ws.tree)
    shown: list[WrittenRule] = []
    for claim in rules:
        lines = {name: rules_block.current_line(claim, each) for name, each in found.items()}
        have = {name: line for name, line in lines.items() if line}
        line = next(iter(have.values()), None) or rules_block.rule_line(claim, judge.claim(claim))
        shown.append({"id": claim["id"], "line": line, "files": list(have)})
    return shown


def blocks(ws: Workspace) -> dict[str, list[str]]:
    """Return the lines of each file's rules block, skipping files that `sync` would refuse."""
    found = {}
    for name in _known_targets(ws):
        with suppress(GreplicaError, OSError):
            if lines := RULES_BLOCK.lines(read_or_empty(resolve_inside(ws.repo.root, name)), name):
                found[name] = lines
    return found


def signature(ws: Workspace) -> str:
    """Return a token that changes with a rules file, or with the right to write it."""
    paths = (ws.repo.root / name for name in _known_targets(ws))
    stats = []
    for path in paths:
        with suppress(OSError):
            found = path.stat()
            stats.append(f"{found.st_ctime_ns} {found.st_mtime_ns} {_why_unwritable(path, '')}")
    return digest(*stats)


def _plan_update(root: Path, name: str, rules: KnownRules) -> _FileUpdate:
    found: list[str] = []
    try:
        old = read_or_empty(root / name)
        found = old.decode(errors="replace").splitlines()
        path, found = resolve_inside(root, name), RULES_BLOCK.lines(old, name)
        new = RULES_BLOCK.put(old, (block := rules.compose(found)).text, name)
    except (GreplicaError, OSError) as error:
        return _FileUpdate(name, found, rules.compose([]), None, str(error))
    problem = _why_unwritable(path, name) if new != old else None
    return _FileUpdate(name, found, block, None if problem or new == old else new, problem)


def _why_unwritable(path: Path, name: str) -> str | None:
    """A new file is renamed over the old, which needs the folder and would ignore the file."""
    if path.exists() and not os.access(path, os.W_OK):
        return f"{name} is read-only; fix its permissions"
    if path.parent.exists() and not os.access(path.parent, os.W_OK):
        return f"the folder of {name} is read-only; fix its permissions"
    return None


def _carry_out(root: Path, update: _FileUpdate) -> _FileUpdate:
    try:
        if update.content is not None:
            write_atomically(resolve_inside(root, update.name), update.content)
    except GreplicaError as error:
        return update._replace(content=None, problem=str(error))
    return update


def _is_among(claim: StoredClaim, claims: list[StoredClaim]) -> bool:
    return any(each["id"] == claim["id"] for each in claims)


def _lost_room(update: _FileUpdate, claim: StoredClaim) -> bool:
    """Return whether an update shortens a rule's line, or takes it out."""
    line = words_of(update.block.lines.get(claim["id"], ""))
    return any(len(words_of(old)) > len(line) for old in lines_of(claim, update.found))


def _target_path(root: Path, target: str) -> str:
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
    listed = os.fsdecode(read_or_empty(_targets_file(ws))).splitlines()
    return list(dict.fromkeys([AGENTS, CLAUDE, OVERRIDE, *listed]))


def files_with_block(ws: Workspace) -> list[str]:
    """Return the files that have a rules block. Raise if the markers of one are damaged."""
    root = ws.repo.root
    return [name for name in _known_targets(ws) if _has_block(root / name, name)]


def _files_to_refresh(ws: Workspace) -> list[str]:
    """Return the files that have a rules block, a damaged one included, or that may have one."""
    names = []
    for name in _known_targets(ws):
        with suppress(GreplicaError, OSError):
            if not _has_block(ws.repo.root / name, name):
                continue
        names.append(name)
    return names


def _has_block(path: Path, name: str) -> bool:
    return path.is_file() and bool(RULES_BLOCK.span(path.read_bytes(), name))


def _usual_targets(root: Path) -> list[str]:
    # A new CLAUDE.md would hide AGENTS.md from Claude Code, so we never start one here.
    if not (root / CLAUDE).exists() or _claude_reads_agents(root):
        return [AGENTS]
    return [AGENTS, CLAUDE] if (root / AGENTS).exists() else [CLAUDE]


def _claude_reads_agents(root: Path) -> bool:
    claude = root / CLAUDE
    linked = claude.resolve() == (root / AGENTS).resolve()
    return linked or (claude.is_file() and imports_agents_file(read_or_empty(claude)))


def _doubts(ws: Workspace) -> list[RuleWarning]:
    from greplica_git.decisions.rule_doubts import RuleChecker

    with ws.store.read() as index:
        rules = [claim for claim in index.objects.decisions() if status(claim) == "approved"]
    checker = RuleChecker(ws, rules)
    return [warning for claim in rules for warning in checker.find_warnings(describe(claim))]


def _log(warnings: list[RuleWarning]) -> None:
    for warning in warnings:
        log.warning("%s: %s", warning["id"], warning["message"])


def _warn_if_unread(root: Path, names: list[str]) -> None:
    if AGENTS not in names:
        return
    if CLAUDE not in names and not _claude_reads_agents(root):
        log.info("Claude Code reads %s only if %s has the line @%s.", AGENTS, CLAUDE, AGENTS)
    if (root / OVERRIDE).exists() and OVERRIDE not in names:
        log.warning(
            "%s hides %s from Codex; run `greplica sync --target %s`", OVERRIDE, AGENTS, OVERRIDE
        )
    if read_or_empty(root / AGENTS).rfind(RULES_BLOCK.marker("end")) > CODEX_MAX_BYTES:
        log.warning("Codex reads only the first 32 KiB of %s; move the block up", AGENTS)
