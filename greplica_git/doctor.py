"""The checks of `greplica doctor`, which report each fault in a set-up and how to fix it."""

import re
import time
from collections.abc import Iterator
from typing import Literal, NamedTuple

from greplica_git import programs
from greplica_git.agents import PROGRAM, Agent, every
from greplica_git.agents.edits import Edits
from greplica_git.agents.install import missing_parts
from greplica_git.agents.settings import hook_name
from greplica_git.claims.sharing import obstacle
from greplica_git.code.excluded import Excluded
from greplica_git.code.skipped import is_current
from greplica_git.code.survey import survey
from greplica_git.code.syntax.grammars import matches, syntax_tree
from greplica_git.code.syntax.languages import LANGUAGES
from greplica_git.errors import GreplicaError
from greplica_git.ingest.notes import unread_history
from greplica_git.review.sync import holders
from greplica_git.schema.results import Check, Examination, SkippedSubject
from greplica_git.semantic import model
from greplica_git.store.backup import Backup
from greplica_git.store.failures import Failure, FailureLog
from greplica_git.store.index import cycles
from greplica_git.store.skips import Skip, Skips
from greplica_git.store.watching import Watching
from greplica_git.workspace import Workspace

OLDEST_GIT = (2, 31)
_MOST_LISTED, _MOST_SKIPS = 10, 30
_REINSTALL = f"reinstall {PROGRAM}, for example with `pipx reinstall {PROGRAM}`"


class Finding(NamedTuple):
    """One line of a check's result: a status, what was found, and how to fix it."""

    status: Literal["ok", "note", "fault"]  # A note is something optional that is not there.
    detail: str
    cure: str | None = None


def examine(ws: Workspace) -> Examination:
    checks = {
        "git": _git,
        "settings": _settings,
        "store": _store,
        "sharing": _sharing,
        "grammars": _grammars,
        "skipped": _skipped,
        "model": _model,
        "watcher": _watcher,
        "hooks": _hooks,
        "rules": _rules,
        "failures": _failures,
    }
    # Damaged settings or a damaged store stop several checks. The first of them reports it.
    names: dict[Finding, str] = {}
    for name, check in checks.items():
        for finding in _guarded(check(ws)):
            names.setdefault(finding, name)
    found = [
        Check(name=name, status=status, detail=detail, cure=cure)
        for (status, detail, cure), name in names.items()
    ]
    current, others = _skips(ws)
    return {
        "healthy": all(finding["status"] != "fault" for finding in found),
        "checks": found,
        "skipped": current,
        "skipped_versions": others,
    }


def _guarded(findings: Iterator[Finding]) -> Iterator[Finding]:
    """Yield a check's results, turning an exception into a fault so that other checks run."""
    try:
        yield from findings
    except GreplicaError as error:
        cause, _, cure = str(error).rpartition("; ")
        yield Finding("fault", cause or cure, cure if cause else "correct that, and run this again")
    except OSError as error:
        yield Finding("fault", str(error), "check that file's permissions, and the free space")
    except Exception as error:
        yield Finding("fault", repr(error), _REINSTALL)


def _git(ws: Workspace) -> Iterator[Finding]:
    version = ws.repo.ask("version") or ""
    if tuple(map(int, re.findall(r"\d+", version)[:2])) < OLDEST_GIT:
        yield Finding("fault", version, "install git {}.{} or later".format(*OLDEST_GIT))
    else:
        yield Finding("ok", version)
    if fault := unread_history(ws):
        cause, _, cure = fault.rpartition("; ")
        yield Finding("note", cause, cure)
    elif ws.repo.ask("rev-parse", "--is-shallow-repository") == "true":
        yield Finding("note", "this clone has only part of the history", "git fetch --unshallow")


def _settings(ws: Workspace) -> Iterator[Finding]:
    mining = "mined" if ws.settings.decisions_session_mining else "not mined"
    yield Finding("ok", f"sharing is {ws.settings.share_mode}; transcripts are {mining}")


def _store(ws: Workspace) -> Iterator[Finding]:
    from greplica_git import graph  # An engine that does not load is a fault of this check alone.

    if not ws.store.has_room():
        detail = f"the disk of {ws.store.folder} is full, so answers are slow and writes may fail"
        yield Finding("fault", detail, "free some space")
    with graph.read(ws.store) as opened:
        claims = opened.sizes()["claims"]
    Backup(ws.repo).update()  # If that fails, the ledger would be lost with this clone.
    if claims:
        yield Finding("ok", f"active claims: {claims:,}, in {ws.store.folder}")
    else:
        yield Finding("note", "the memory is empty", "greplica git ingest")


def _sharing(ws: Workspace) -> Iterator[Finding]:
    if ws.settings.share_mode == "repo" and (fault := obstacle(ws.repo)):
        raise GreplicaError(fault)
    with ws.store.read() as index:
        found = index.cycles()
    yield from (Finding("fault", *cycles.described(cycle)) for cycle in found)
    if withdrawn := ws.store.look().reach.withdrawn:
        detail = f"ledger files that were taken back in git, and no longer apply: {len(withdrawn)}"
        yield Finding("note", detail)


def _grammars(ws: Workspace) -> Iterator[Finding]:
    broken = {}
    for name, language in LANGUAGES.items():
        try:
            if language.grammar:
                matches(language, syntax_tree(language, b""))
        except Exception as error:
            broken[name] = error
    for name, cause in broken.items():
        yield Finding("fault", f"{name} does not load: {cause}", _REINSTALL)
    if not broken:
        yield Finding("ok", f"all {len(LANGUAGES)} load")
        yield from _parsing(ws)


def _parsing(ws: Workspace) -> Iterator[Finding]:
    excluded = Excluded(ws.tree, ws.settings.ingest_exclude)
    found = survey(ws.tree, excluded)
    of_all = f"{found.files:,} source files" + (" that were looked at" if found.is_partial else "")
    if not found.worst:
        yield Finding("ok", f"none of the {of_all} parses badly")
        return
    listed = [f"{path}:{line} ({share:.0%})" for share, path, line in found.worst[:_MOST_LISTED]]
    more = ", ..." if found.worst[_MOST_LISTED:] else ""
    yield Finding(
        "note",
        f"of {of_all}, these parse badly, with the share of lines: {', '.join(listed)}{more} "
        f"({len(found.worst)} in all). Changes there are seen, but a symbol may be missing",
        "correct any syntax error; otherwise anchor to the file where a symbol is refused",
    )


def _skipped(ws: Workspace) -> Iterator[Finding]:
    if any(skip.kind == "file" and skip.is_outdated for skip in ws.skips.recorded()):
        from greplica_git.codegraph.extending import extend

        extend(ws.tree)  # Tries those files again.
    current, _ = _skips(ws)
    if not current:
        yield Finding("ok", "nothing has been skipped")
    for one in current[:_MOST_SKIPS]:
        if one["reason"].startswith("opening"):
            cure = "check that file's permissions"
        elif one["kind"] == "file":
            cure = f"report it as a bug in {PROGRAM}; the setting ingest.exclude leaves it out"
        else:
            cure = f"report it as a bug in {PROGRAM}; `greplica git ingest --full` tries again"
        yield Finding("note", f"the {one['kind']} {one['subject']} ({one['reason']})", cure)
    if rest := current[_MOST_SKIPS:]:
        yield Finding("note", f"and {len(rest):,} more", "greplica doctor --json")


def _skips(ws: Workspace) -> tuple[list[SkippedSubject], list[SkippedSubject]]:
    """Return the skips that concern this checkout, and those of other versions of files."""
    current: dict[tuple[str, str], Skip] = {}
    others: dict[tuple[str, str], Skip] = {}
    for skip in (*Skips(ws.repo).recorded(), *ws.skips.met.values()):
        if is_current(ws.tree, skip):
            current.setdefault(skip[:2], skip)
        elif skip.version and not skip.is_outdated:
            others.setdefault((skip.subject, skip.version), skip)

    def described(skip: Skip) -> SkippedSubject:
        return {"kind": skip.kind, "subject": skip.subject, "reason": skip.reason}

    return [*map(described, current.values())], [*map(described, others.values())]


def _model(ws: Workspace) -> Iterator[Finding]:
    if not model.is_installed():
        yield Finding("note", "not installed, which is optional", "greplica model install")
        return
    model.require_extra()
    from greplica_git.semantic.encoder import Encoder

    Encoder()
    yield Finding("ok", f"{model.NAME} is intact and loads, from {model.folder()}")


def _watcher(ws: Workspace) -> Iterator[Finding]:
    watching = Watching(ws.store)
    if (status := watching.status())["running"]:
        yield Finding("ok", f"running as process {status['pid']}")
    elif watching.pid():
        cure = "greplica git watch --daemon, or --stop if you no longer want one"
        yield Finding("fault", f"it ended without being stopped; its log is {status['log']}", cure)
    else:
        yield Finding("note", "not running, which is optional", "greplica git watch --daemon")


def _hooks(ws: Workspace) -> Iterator[Finding]:
    found = [
        finding
        for agent in every()
        for root in (ws.repo.root, None)
        for finding in _guarded(_agent(Edits(root), agent))
    ]
    yield from found or [Finding("note", "no agent is set up", "greplica hook install")]
    if found and not ws.store.is_set_up():
        yield Finding("note", "hooks say nothing until you set up this clone", "greplica init")
    yield from _reach(ws) if found else ()
    if any(finding.status == "ok" for finding in found) and not programs.find(PROGRAM):
        yield Finding("fault", f"agents will not find {PROGRAM}", "add its folder to PATH")


def _agent(edits: Edits, agent: Agent) -> Iterator[Finding]:
    if (missing := missing_parts(edits, agent)) is None:
        return
    title, flag = (agent.title, "") if edits.root else (f"{agent.title} (user level)", " --user")
    optional = {hook_name(hook.event) for hook in agent.hooks if hook.is_optional}
    cure = f"greplica hook install --agent {agent.name}{flag}"
    if needed := [part for part in missing if part not in optional]:
        yield Finding("fault", f"{title} lacks {' and '.join(needed)}", cure)
    elif fault := agent.fault(edits):
        yield Finding("fault", f"{title} {fault[0]}", fault[1])
    else:
        yield Finding("ok", f"{title} has the hooks and the MCP server")
        if missing:
            yield Finding("note", f"{title} could also have {' and '.join(missing)}", cure)
    for entry in agent.entries(edits.root):
        if outdated := edits.parse(entry.file, entry.outdated):
            yield Finding("note", f"{title} has {outdated}", cure)


def _reach(ws: Workspace) -> Iterator[Finding]:
    """Yield a note for each way that an agent misses the memory though nothing is broken."""
    root, rules = ws.repo.root, {(ws.repo.root / name).resolve() for name in _holders(ws)}
    for agent in every():
        cure = f"greplica hook install --agent {agent.name}"
        in_project, for_user = (_is_set_up(Edits(place), agent) for place in (root, None))
        if not (in_project or for_user):
            if agent.is_evident(root):
                yield Finding("note", f"{agent.title} is here, and is not set up", cure)
            continue
        if not (for_user or agent.works_in_subfolders):
            detail = f"{agent.title} gets none of this project's hooks when started in a subfolder"
            yield Finding("note", detail, f"start it in the top folder, or run {cure} --user")
        files = agent.instruction_files(root)
        if rules and rules.isdisjoint(file.resolve() for file in files):
            cure = f"greplica sync --target {files[0].relative_to(root).as_posix()}"
            yield Finding("note", f"{agent.title} reads no file that has the approved rules", cure)


def _is_set_up(edits: Edits, agent: Agent) -> bool:
    try:
        return missing_parts(edits, agent) is not None
    except GreplicaError:
        return True  # The file mentions us, and another check reports its fault.


def _holders(ws: Workspace) -> list[str]:
    try:
        return holders(ws)
    except GreplicaError:
        return []  # The check of the rules reports it.


def _rules(ws: Workspace) -> Iterator[Finding]:
    if names := holders(ws):
        yield Finding("ok", f"approved rules are kept in {', '.join(names)}")
    else:
        yield Finding("note", "no file has the block of approved rules", "greplica sync")


def _failures(ws: Workspace) -> Iterator[Finding]:
    log = FailureLog(ws.store)
    for failure in log.unresolved():
        is_here = failure.worktree == ws.store.worktree
        if is_here and failure.job.startswith("hook ") and failure.kind == "environment":
            if fault := next(_guarded(_as_a_hook(ws)), None):
                yield fault  # It has the message that the log leaves out.
            else:
                log.resolve(failure.job)
                continue
        is_fault = is_here and failure.kind != "timeout"
        where = "" if is_here else " in another worktree"
        when = time.strftime("%Y-%m-%d %H:%M", time.localtime(failure.time))
        repeats = f" {failure.times:,} times, last" if failure.times > 1 else ""
        place = "".join(f" at {line}" for line in failure.stack[-1:])
        detail = f"`{failure.job}` failed{where}{repeats} on {when}: {failure.cause}{place}"
        yield Finding("fault" if is_fault else "note", detail, _cure(failure, log))
    if not log.unresolved():
        earlier = f"; earlier failures are in {log.file}" if log.entries() else ""
        yield Finding("ok", f"no hook or background job is failing{earlier}")


def _as_a_hook(ws: Workspace) -> Iterator[Finding]:
    """Run the prompt and stop hooks' work, which raises if a logged failure persists."""
    from greplica_git.retrieve.notes import on_stopping
    from greplica_git.retrieve.prompting import on_prompt

    on_prompt(ws, "index", ())
    on_stopping(ws)
    yield from ()


def _cure(failure: Failure, log: FailureLog) -> str:
    if failure.job.startswith(("git ", "graph ", "session ")):
        return f"run `greplica {failure.job}` to see why, or to clear this"
    if failure.kind == "unexpected":
        return f"if it goes on, report it as a bug in {PROGRAM}, with {log.file}"
    if failure.kind == "timeout":
        return "none, if the machine was busy; it clears when the hook next ends in time"
    return "correct the other faults; it clears when that next succeeds"
