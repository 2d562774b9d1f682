"""`recall`, `sync`, `gate` and `report`."""

from argparse import Namespace

from greplica_git.cli.command import arg, command, emit, memory
from greplica_git.cli.decisions import counted, entry, signals, where
from greplica_git.schema.objects import Json
from greplica_git.text.markdown import shorten

MAX_LISTED = 20


@command(arg("term", nargs="+", metavar="TERM", help="words, names or paths to look for"))
def recall(args: Namespace) -> int:
    """Search the decisions that a person has ruled on.

    Rejected ones are included, and marked: they say what not to do again.

      greplica recall retry
    """
    emit(args, memory(args).recall(" ".join(args.term)), _recalled)
    return 0


@command(arg("--target", metavar="FILE", help="write to FILE, a path from the repository's root"))
def sync(args: Namespace) -> int:
    """Write the approved rules to AGENTS.md or CLAUDE.md.

    Only one marked block of the file is touched, and later rulings refresh it.
    Committing the file is up to you.

      greplica sync --target docs/rules.md
    """
    emit(args, memory(args).sync(args.target), _synced)
    return 0


@command(arg("--branch", metavar="NAME", help="check this branch instead of the current one"))
def gate(args: Namespace) -> int:
    """Exit 1 while a silent decision waits for review.

    A silent decision is one that an agent made on this branch without asking.
    For CI and pre-commit hooks.

      greplica gate || greplica review
    """
    result = memory(args).gate(args.branch)
    emit(args, result, _gated)
    return 0 if result["passed"] else 1


@command(arg("--md", action="store_true", help="print Markdown, for a pull request"))
def report(args: Namespace) -> int:
    """Sum up this branch's decisions, tests and risk.

    It lists weakened tests, the gate and the change risk, for whoever reviews the branch.

      greplica report --md > audit.md
    """
    emit(args, memory(args).report(), (lambda result: result["markdown"]) if args.md else _summary)
    return 0


def _recalled(result: Json) -> str:
    return "\n\n".join(map(entry, result["decisions"])) or "No ruled decision matches."


def _synced(result: Json) -> str:
    rules = counted(result["rules"], "rule")
    if result["stale"]:
        rules += f", {result['stale']} marked stale"
    if result["left_out"]:
        rules += f", {result['left_out']} older left out for size"
    return "\n".join(
        f"{file['file']}: {'updated' if file['changed'] else 'up to date'} ({rules})."
        for file in result["files"]
    )


def _gated(result: Json) -> str:
    if result["passed"]:
        apart = result["on_other_branches"]
        aside = f" Unmerged branches have {apart}." if apart else ""
        return f"Passed: no silent decision waits{where(result) or ' here'}.{aside}"
    blocking = result["blocking"]
    return "\n".join(
        [
            f"Blocked: {counted(len(blocking), 'silent decision')} to review{where(result)}.",
            *(f"  {d['id']}  {shorten(d['what'], 70)}" for d in blocking[:MAX_LISTED]),
            "Run `greplica review`, or `greplica review approve ID` or `reject ID`.",
        ]
    )


def _summary(result: Json) -> str:
    paragraphs = [
        _gated(result["gate"]),
        *map(entry, result["decisions"][:MAX_LISTED]),
        "\n".join(signals(result)),
        "`greplica report --md` gives all of this and the change risk, for a pull request.",
    ]
    return "\n\n".join(filter(None, paragraphs))
