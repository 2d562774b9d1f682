"""The `git watch` command."""

from functools import partial

from greplica_git.frontends.cli.audit_commands import format_audit
from greplica_git.frontends.cli.command import Invocation, amount, flag
from greplica_git.frontends.watcher import run, start
from greplica_git.schema import results
from greplica_git.schema.errors import GreplicaError
from greplica_git.text.counts import tally

MIN_INTERVAL_SECONDS = 0.05


def watch(
    call: Invocation,
    once: bool = flag("--once", "poll once, and exit 1 if any claim needs review"),
    daemon: bool = flag("--daemon", "run in the background"),
    status: bool = flag("--status", "say whether a watcher is running"),
    stop: bool = flag("--stop", "end this worktree's watcher"),
    interval: float = amount("--interval S", "seconds between polls", 5),
    days: float = amount("--anchor-threshold DAYS", "audit every claim this often", 1),
    ingest: bool = flag("--ingest", "also mine the new commits"),
) -> int:
    """Re-check claims whenever HEAD moves.

    Audits the claims anchored in the files that changed, and waits out a rebase.
    It stays in the foreground unless --daemon is given. A worktree has one watcher.

      greplica git watch --daemon --ingest
    """
    given = {"--once": once, "--daemon": daemon, "--status": status, "--stop": stop}
    if len(modes := [mode for mode in given if given[mode]]) > 1:
        raise GreplicaError(f"{' and '.join(modes)} do not go together; give one of them")
    if interval < MIN_INTERVAL_SECONDS:
        raise GreplicaError(f"--interval is too short; give {MIN_INTERVAL_SECONDS} seconds or more")
    poll = partial(call.memory.poll, anchor_threshold=days, ingest=ingest)
    if once:
        call.emit(polled := poll(), _format_single_poll)
        return 1 if polled["stale"] else 0
    if status:
        result = call.memory.watcher().status()
    elif stop:
        result = call.memory.watcher().stop()
    elif daemon:
        result = start(call.memory, interval=interval, anchor_threshold=days, ingest=ingest)
    else:
        result = run(call.memory, lambda: _format_poll(poll(recheck=False)), interval)
    if modes or call.json:
        call.emit(result, _format_status)
    return 0


def _format_poll(result: results.PollResult) -> str:
    """Describe what a poll did, or return "" if it had nothing to do."""
    if result["action"] == "none":
        return ""
    if result["action"] == "wait":
        return "Waiting for the rebase to end."
    what = "all files" if result["action"] == "full" else "the files that changed"
    mined = f"mined {tally(**result['created'])}, and " if "created" in result else ""
    return f"At {(result['head'] or '')[:10]}: {mined}audited {what}.\n{format_audit(result)}"


def _format_single_poll(result: results.PollResult) -> str:
    return _format_poll(result) or (format_audit(result) if result["stale"] else "Nothing new.")


def _format_status(status: results.WatcherStatus) -> str:
    if not status["running"]:
        return "Stopped the watcher." if status.get("stopped") else "No watcher is running."
    lead = {True: "Started the watcher", False: "Already watching", None: "Watching"}
    head = f", last at {status['head'][:10]}" if status["head"] else ""
    return f"{lead[status.get('started')]}: process {status['pid']}{head}. Log: {status['log']}"
