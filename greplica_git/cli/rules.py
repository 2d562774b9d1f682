"""The commands `recall`, `sync`, `gate` and `report`."""

from greplica_git.cli.checks import vouch
from greplica_git.cli.command import Call, argument, flag, option
from greplica_git.cli.decisions import entry, signals, where
from greplica_git.schema import results
from greplica_git.text.counts import counted
from greplica_git.text.markdown import shorten

MAX_LISTED = 20


def recall(
    call: Call, term: list[str] = argument("TERM", "words, names or paths to look for")
) -> None:
    """Search the decisions that a person has ruled on.

    Rejected ones are included, and marked: they say what not to do again.

      greplica recall retry
    """
    call.emit(call.memory.recall(" ".join(term)), _recalled)


def sync(
    call: Call, target: str | None = option("--target FILE", "a path from the repository's root")
) -> None:
    """Write the approved rules to AGENTS.md or CLAUDE.md.

    Only one marked block of the file is touched, and later rulings refresh it.
    Committing the file is up to you.

      greplica sync --target docs/rules.md
    """
    call.emit(call.memory.sync(target), _synced)


def gate(
    call: Call,
    branch: str | None = option("--branch NAME", "check this branch instead of the current one"),
) -> int:
    """Exit 1 while a silent decision waits for review.

    A silent decision is one that an agent made on this branch without asking.
    For CI and pre-commit hooks.

      greplica gate || greplica review
    """
    result = call.memory.gate(branch)
    if result["passed"]:
        vouch(call.memory, authored=True)
    call.emit(result, _gated)
    return 0 if result["passed"] else 1


def report(call: Call, md: bool = flag("--md", "print Markdown, for a pull request")) -> None:
    """Sum up this branch's decisions, tests and risk.

    It lists undone fixes, weakened tests, the gate and the change risk, for its reviewer.

      greplica report --md > audit.md
    """
    call.emit(call.memory.report(), (lambda result: result["markdown"]) if md else _summary)


def _recalled(result: results.Recalled) -> str:
    return "\n\n".join(map(entry, result["decisions"])) or "No ruled decision matches."


def _synced(result: results.Synced) -> str:
    rules = counted(result["rules"], "rule")
    if result["stale"]:
        rules += f", {result['stale']} marked stale"
    if result["kept"]:
        rules += f", {result['kept']} kept from teammates"
    if result["left_out"]:
        rules += f", {result['left_out']} older left out for size"
    return "\n".join(
        f"{file['file']}: {'updated' if file['changed'] else 'up to date'} ({rules})."
        for file in result["files"]
    )


def _gated(result: results.Gate) -> str:
    if result["passed"]:
        apart = result["on_other_branches"]
        aside = f" Other branches have {apart}." if apart else ""
        return f"Passed: no silent decision waits{where(result) or ' here'}.{aside}"
    blocking = result["blocking"]
    return "\n".join(
        [
            f"Blocked: {counted(len(blocking), 'silent decision')} to review{where(result)}.",
            *(f"  {d['id']}  {shorten(d['what'], 70)}" for d in blocking[:MAX_LISTED]),
            "Run `greplica review`, or `greplica review approve ID` or `reject ID`.",
        ]
    )


def _summary(result: results.Report) -> str:
    from greplica_git.text.risk import TEXT, undone_section

    paragraphs = [
        undone_section(result["risk"], TEXT),
        _gated(result["gate"]),
        *map(entry, result["decisions"][:MAX_LISTED]),
        "\n".join(signals(result)),
        "`greplica report --md` gives all of this and the change risk, for a pull request.",
    ]
    return "\n\n".join(filter(None, paragraphs))
