"""The checks of `greplica doctor`, which report each fault in a set-up and how to fix it."""

import re
import time
from collections.abc import Iterator
from contextlib import suppress
from typing import Literal, NamedTuple

from greplica_git.agents import PROGRAM, Agent, all_agents
from greplica_git.agents.file_edits import FileEdits
from greplica_git.agents.install import missing_parts
from greplica_git.agents.settings_files import hook_name
from greplica_git.claims.sharing import find_git_obstacle
from greplica_git.code.excluded import ExcludedPaths
from greplica_git.code.file_version import DECODING
from greplica_git.code.skipped_files import is_current, survey
from greplica_git.code.syntax.grammars import matches, syntax_tree
from greplica_git.code.syntax.languages import LANGUAGES
from greplica_git.code.tree import OPENING
from greplica_git.code.workspace import Workspace
from greplica_git.decisions.rules_files import RulesFiles, files_with_block
from greplica_git.git.commits import shallow_boundary
from greplica_git.ingest.miner_state import unread_history
from greplica_git.retrieve.semantic import model_files
from greplica_git.schema.errors import GreplicaError
from greplica_git.schema.results import DoctorCheck, DoctorResult, SkippedSubject
from greplica_git.store.backup import LedgerBackup
from greplica_git.store.failures import Failure, FailureLog
from greplica_git.store.index import cycles
from greplica_git.store.skips import Skip, SkipLog
from greplica_git.store.watcher_state import WatcherState
from greplica_git.system import programs

MIN_GIT_VERSION = (2, 31)
_MAX_FILES_LISTED, _MAX_SKIPS_LISTED = 10, 30
_REINSTALL = f"reinstall {PROGRAM}, for example with `pipx reinstall {PROGRAM}`"


class Diagnosis(NamedTuple):
    """One line of a check's result: a status, what was found, and how to fix it."""

    status: Literal["ok", "note", "fault"]  # A note is something optional that is not there.
    detail: str
    cure: str | None = None


def examine(ws: Workspace) -> DoctorResult:
    checks = {
        "git": _check_git,
        "settings": _check_settings,
        "store": _check_store,
        "sharing": _check_sharing,
        "grammars": _check_grammars,
        "skipped": _check_skipped,
        "model": _check_model,
        "watcher": _check_watcher,
        "hooks": _check_hooks,
        "rules": _check_rules,
        "failures": _check_failures,
    }
    # Damaged settings or a damaged store stop several checks. The first of them reports it.
    names: dict[Diagnosis, str] = {}
    for name, check in checks.items():
        for finding in _guarded(check(ws)):
            names.setdefault(finding, name)
    found = [
        DoctorCheck(name=name, status=status, detail=detail, cure=cure)
        for (status, detail, cure), name in names.items()
    ]
    current, others = _split_skips(ws)
    return {
        "healthy": all(finding["status"] != "fault" for finding in found),
        "checks": found,
        "skipped": [*map(_described, current)],
        "skipped_versions": [*map(_described, others)],
    }


def find_faults(ws: Workspace) -> list[str]:
    """Return the faults of this clone's set-up, leaving out the slow checks of the installation."""
    checks = _check_git, _check_sharing, _check_watcher, _check_hooks, _check_rules, _check_failures
    found = (finding for check in checks for finding in _guarded(check(ws)))
    return [finding.detail for finding in dict.fromkeys(found) if finding.status == "fault"]


def _guarded(findings: Iterator[Diagnosis]) -> Iterator[Diagnosis]:
    """Yield a check's results, turning an exception into a fault so that other checks run."""
    try:
        yield from findings
    except GreplicaError as error:
        cause, _, cure = str(error).rpartition("; ")
        rerun = "correct that, and run this again"
        yield Diagnosis("fault", cause or cure, cure if cause else rerun)
    except OSError as error:
        yield Diagnosis("fault", str(error), "check that file's permissions, and the free space")
    except Exception as error:
        yield Diagnosis("fault", repr(error), _REINSTALL)


def _check_git(ws: Workspace) -> Iterator[Diagnosis]:
    version = ws.repo.git_version()
    if tuple(map(int, re.findall(r"\d+", version)[:2])) < MIN_GIT_VERSION:
        yield Diagnosis("fault", version, "install git {}.{} or later".format(*MIN_GIT_VERSION))
    else:
        yield Diagnosis("ok", version)
    if fault := unread_history(ws):
        cause, _, cure = fault.rpartition("; ")
        yield Diagnosis("note", cause, cure)
    elif shallow_boundary(ws.repo):
        yield Diagnosis("note", "this clone has only part of the history", "git fetch --unshallow")


def _check_settings(ws: Workspace) -> Iterator[Diagnosis]:
    mining = "mined" if ws.settings.decisions_session_mining else "not mined"
    yield Diagnosis("ok", f"sharing is {ws.settings.share_mode}; transcripts are {mining}")


def _check_store(ws: Workspace) -> Iterator[Diagnosis]:
    from greplica_git import graph  # An engine that does not load is a fault of this check alone.

    if not ws.store.has_room():
        detail = f"the disk of {ws.store.folder} is full, so answers are slow and writes may fail"
        yield Diagnosis("fault", detail, "free some space")
    with graph.read(ws.store) as opened:
        claims = opened.sizes()["claims"]
    LedgerBackup(ws.repo).update()  # If that fails, the ledger would be lost with this clone.
    if claims:
        yield Diagnosis("ok", f"active claims: {claims:,}, in {ws.store.folder}")
    else:
        yield Diagnosis("note", "the memory is empty", "greplica git ingest")


def _check_sharing(ws: Workspace) -> Iterator[Diagnosis]:
    if ws.settings.share_mode == "repo" and (fault := find_git_obstacle(ws.repo)):
        raise GreplicaError(fault)
    with ws.store.read() as index:
        found = index.cycles()
    yield from (Diagnosis("fault", *cycles.describe_cycle(cycle)) for cycle in found)
    if withdrawn := ws.store.scan_inputs().visibility.withdrawn:
        detail = f"ledger files that were taken back in git, and no longer apply: {len(withdrawn)}"
        yield Diagnosis("note", detail)


def _check_grammars(ws: Workspace) -> Iterator[Diagnosis]:
    broken = {}
    for name, language in LANGUAGES.items():
        try:
            if language.grammar:
                matches(language, syntax_tree(language, b""))
        except Exception as error:
            broken[name] = error
    for name, cause in broken.items():
        yield Diagnosis("fault", f"{name} does not load: {cause}", _REINSTALL)
    if not broken:
        yield Diagnosis("ok", f"all {len(LANGUAGES)} load")
        yield from _check_parsing(ws)


def _check_parsing(ws: Workspace) -> Iterator[Diagnosis]:
    found = survey(ws.tree, ExcludedPaths(ws.tree, ws.settings.ingest_exclude))
    of_all = f"{found.files:,} source files" + (" that were looked at" if found.is_partial else "")
    if not found.worst:
        yield Diagnosis("ok", f"none of the {of_all} parses badly")
        return
    worst = found.worst[:_MAX_FILES_LISTED]
    listed = ", ".join(f"{path}:{line} ({share:.0%})" for share, path, line in worst)
    more = ", ..." if found.worst[_MAX_FILES_LISTED:] else ""
    yield Diagnosis(
        "note",
        f"of {of_all}, these parse badly, with the share of lines: {listed}{more} "
        f"({len(found.worst)} in all). Changes there are seen, but a symbol may be missing",
        "correct any syntax error; otherwise anchor to the file where a symbol is refused",
    )


def _check_skipped(ws: Workspace) -> Iterator[Diagnosis]:
    if any(skip.kind == "file" and skip.is_outdated for skip in ws.skips.recorded()):
        from greplica_git.code.prebuild import extend

        extend(ws.tree)  # Tries those files again.
    current, _ = _split_skips(ws)
    if not current:
        yield Diagnosis("ok", "nothing has been skipped")
    for one in current[:_MAX_SKIPS_LISTED]:
        if one.step == OPENING:
            cure = "check that file's permissions"
        elif one.step == DECODING:
            cure = "save it as UTF-8; the setting ingest.exclude leaves it out"
        elif one.kind == "file":
            cure = f"report it as a bug in {PROGRAM}; the setting ingest.exclude leaves it out"
        else:
            cure = f"report it as a bug in {PROGRAM}; `greplica git ingest --full` tries again"
        yield Diagnosis("note", f"the {one.kind} {one.subject} ({one.reason})", cure)
    if rest := current[_MAX_SKIPS_LISTED:]:
        yield Diagnosis("note", f"and {len(rest):,} more", "greplica doctor --json")


def _split_skips(ws: Workspace) -> tuple[list[Skip], list[Skip]]:
    """Return the skips that concern this checkout, and those of other versions of files."""
    current: dict[tuple[str, str], Skip] = {}
    others: dict[tuple[str, str], Skip] = {}
    for skip in (*SkipLog(ws.repo).recorded(), *ws.skips.met.values()):
        if is_current(ws.tree, skip):
            current.setdefault(skip[:2], skip)
        elif skip.version and not skip.is_outdated:
            others.setdefault((skip.subject, skip.version), skip)
    return [*current.values()], [*others.values()]


def _described(skip: Skip) -> SkippedSubject:
    return {"kind": skip.kind, "subject": skip.subject, "reason": skip.reason}


def _check_model(ws: Workspace) -> Iterator[Diagnosis]:
    if not model_files.is_installed():
        yield Diagnosis("note", "not installed, which is optional", "greplica model install")
        return
    model_files.require_extra()
    from greplica_git.retrieve.semantic.encoder import TextEncoder

    TextEncoder()
    yield Diagnosis("ok", f"{model_files.NAME} is intact and loads, from {model_files.folder()}")


def _check_watcher(ws: Workspace) -> Iterator[Diagnosis]:
    watcher = WatcherState(ws.store)
    if (status := watcher.status())["running"]:
        yield Diagnosis("ok", f"running as process {status['pid']}")
    elif watcher.pid():
        cure = "greplica git watch --daemon, or --stop if you no longer want one"
        detail = f"it ended without being stopped; its log is {status['log']}"
        yield Diagnosis("fault", detail, cure)
    else:
        yield Diagnosis("note", "not running, which is optional", "greplica git watch --daemon")


def _check_hooks(ws: Workspace) -> Iterator[Diagnosis]:
    found = [
        finding
        for agent in all_agents()
        for root in (ws.repo.root, None)
        for finding in _guarded(_check_agent(FileEdits(root), agent))
    ]
    yield from found or [Diagnosis("note", "no agent is set up", "greplica hook install")]
    if found and not ws.store.is_set_up():
        yield Diagnosis("note", "hooks say nothing until you set up this clone", "greplica init")
    yield from _check_agent_gaps(ws) if found else ()
    if any(finding.status == "ok" for finding in found) and not programs.find(PROGRAM):
        yield Diagnosis("fault", f"agents will not find {PROGRAM}", "add its folder to PATH")


def _check_agent(edits: FileEdits, agent: Agent) -> Iterator[Diagnosis]:
    if (missing := missing_parts(edits, agent)) is None:
        return
    title, flag = (agent.title, "") if edits.root else (f"{agent.title} (user level)", " --user")
    optional = {hook_name(hook) for hook in agent.hooks if hook.is_optional}
    cure = f"greplica hook install --agent {agent.name}{flag}"
    if needed := [part for part in missing if part not in optional]:
        yield Diagnosis("fault", f"{title} lacks {' and '.join(needed)}", cure)
    elif fault := agent.fault(edits):
        yield Diagnosis("fault", f"{title} {fault[0]}", fault[1])
    else:
        yield Diagnosis("ok", f"{title} has the hooks and the MCP server")
        if missing:
            yield Diagnosis("note", f"{title} could also have {' and '.join(missing)}", cure)
    for entry in agent.entries(edits.root):
        if outdated := edits.parse(entry.file, entry.outdated):
            yield Diagnosis("note", f"{title} has {outdated}", cure)


def _check_agent_gaps(ws: Workspace) -> Iterator[Diagnosis]:
    """Yield a note for each way that an agent misses the memory though nothing is broken."""
    root, rules = ws.repo.root, set()
    with suppress(GreplicaError):  # The check of the rules reports it.
        rules = {(root / name).resolve() for name in files_with_block(ws)}
    for agent in all_agents():
        cure = f"greplica hook install --agent {agent.name}"
        in_project, for_user = (_is_set_up(FileEdits(place), agent) for place in (root, None))
        if not (in_project or for_user):
            if agent.is_detected(root):
                yield Diagnosis("note", f"{agent.title} is here, and is not set up", cure)
            continue
        if not (for_user or agent.works_in_subfolders):
            detail = f"{agent.title} gets none of this project's hooks when started in a subfolder"
            yield Diagnosis("note", detail, f"start it in the top folder, or run {cure} --user")
        files = agent.instruction_files(root)
        if rules and rules.isdisjoint(file.resolve() for file in files):
            cure = f"greplica sync --target {files[0].relative_to(root).as_posix()}"
            detail = f"{agent.title} reads no file that has the approved rules"
            yield Diagnosis("note", detail, cure)


def _is_set_up(edits: FileEdits, agent: Agent) -> bool:
    try:
        return missing_parts(edits, agent) is not None
    except GreplicaError:
        return True  # The file mentions us, and another check reports its fault.


def _check_rules(ws: Workspace) -> Iterator[Diagnosis]:
    if not (names := files_with_block(ws)):
        yield Diagnosis("note", "no file has the block of approved rules", "greplica sync")
    elif behind := RulesFiles(ws, names).behind():
        for name, problem in behind.items():
            detail = f"{name} does not have the rules as they were last ruled on"
            cure = f"{problem}, then run `greplica sync`" if problem else "greplica sync"
            yield Diagnosis("fault", detail, cure)
    else:
        yield Diagnosis("ok", f"approved rules are kept in {', '.join(names)}")


def _check_failures(ws: Workspace) -> Iterator[Diagnosis]:
    log = FailureLog(ws.store)
    for failure in log.unresolved():
        is_here = failure.worktree == ws.store.worktree
        if is_here and failure.job.startswith("hook ") and failure.kind == "environment":
            if fault := next(_guarded(_rehearse_hooks(ws)), None):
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
        yield Diagnosis("fault" if is_fault else "note", detail, _cure(failure, log))
    if not log.unresolved():
        earlier = f"; earlier failures are in {log.file}" if log.entries() else ""
        yield Diagnosis("ok", f"no hook or background job is failing{earlier}")


def _rehearse_hooks(ws: Workspace) -> Iterator[Diagnosis]:
    """Run the prompt and stop hooks' work, which raises if a logged failure persists."""
    from greplica_git.retrieve.prompt_notes import on_prompt
    from greplica_git.retrieve.tool_notes import on_stopping

    if ws.settings.guard_on_prompt:
        on_prompt(ws, "index", ())
    if ws.settings.guard_on_stop:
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
