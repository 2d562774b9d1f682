"""`git watch`."""

from argparse import Namespace
from functools import partial

from greplica_git.cli import audit
from greplica_git.cli.command import amount, arg, command, emit, memory, tally
from greplica_git.errors import GreplicaError
from greplica_git.schema.objects import Json

MODES = {
    "once": "poll once, and exit 1 if any claim needs review",
    "daemon": "run in the background",
    "status": "say whether a watcher is running",
    "stop": "end this worktree's watcher",
}
MIN_INTERVAL = 0.05


@command(
    *(arg(f"--{mode}", action="store_true", help=text) for mode, text in MODES.items()),
    arg("--interval", type=amount, default=5, metavar="S", help="seconds between polls (5)"),
    arg(
        "--anchor-threshold",
        type=amount,
        default=1,
        metavar="DAYS",
        help="audit every claim when the last full audit is this old (1)",
    ),
    arg("--ingest", action="store_true", help="also mine the new commits"),
)
def watch(args: Namespace) -> int:
    """Re-check claims whenever HEAD moves.

    Audits the claims anchored in the files that changed, and waits out a rebase.
    It stays in the foreground unless --daemon is given. A worktree has one watcher.

      greplica git watch --daemon --ingest
    """
    from greplica_git.watch import control, loop

    if len(modes := [f"--{mode}" for mode in MODES if getattr(args, mode)]) > 1:
        raise GreplicaError(f"{' and '.join(modes)} do not go together; give one of them")
    if args.interval < MIN_INTERVAL:
        raise GreplicaError(f"--interval is too short; give {MIN_INTERVAL} seconds or more")
    opened = memory(args)
    options = {"anchor_threshold": args.anchor_threshold, "ingest": args.ingest}
    poll = partial(opened.poll, **options)
    if args.once:
        result = poll()
        emit(args, result, _once)
        return 1 if result["stale"] else 0
    if args.status:
        result = control.status(opened)
    elif args.stop:
        result = control.stop(opened)
    elif args.daemon:
        result = control.start(opened, interval=args.interval, **options)
    else:
        result = loop.run(opened, lambda: _news(poll(recheck=False)), args.interval)
    if modes or args.json:
        emit(args, result, _status)
    return 0


def _news(result: Json) -> str:
    """What a poll did, or nothing if it had nothing to do."""
    if result["action"] == "none":
        return ""
    if result["action"] == "wait":
        return "Waiting for the rebase to end."
    what = "all files" if result["action"] == "full" else "the files that changed"
    mined = f"mined {tally(**result['created'])}, and " if "created" in result else ""
    return f"At {result['head'][:10]}: {mined}audited {what}.\n{audit.render(result)}"


def _once(result: Json) -> str:
    return _news(result) or (audit.render(result) if result["stale"] else "Nothing new.")


def _status(status: Json) -> str:
    if not status["running"]:
        return "Stopped the watcher." if status.get("stopped") else "No watcher is running."
    lead = {True: "Started the watcher", False: "Already watching", None: "Watching"}
    head = f", last at {status['head'][:10]}" if status["head"] else ""
    return f"{lead[status.get('started')]}: process {status['pid']}{head}. Log: {status['log']}"
