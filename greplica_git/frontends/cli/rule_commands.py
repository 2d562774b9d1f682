"""The commands `recall`, `sync`, `gate` and `report`."""

from greplica_git.frontends.cli.command import Invocation, argument, complain_if_empty, flag, option
from greplica_git.render.decision_text import branch_suffix, format_decision, testing_lines
from greplica_git.schema import results
from greplica_git.text.counts import counted
from greplica_git.text.escaping import shorten

MAX_DECISIONS_LISTED = 20
TERM = argument("TERM", "words, names or paths to look for")
TARGET = option("--target FILE", "a path from the repository's root")
BRANCH = option("--branch NAME", "check this branch instead of the current one")


def recall(call: Invocation, term: list[str] = TERM) -> None:
    """Search the decisions that a person has ruled on.

    Rejected ones are included, and marked: they say what not to do again.

      greplica recall retry
    """
    call.emit(call.memory.recall(" ".join(term)), _format_recall)


def sync(call: Invocation, target: str | None = TARGET) -> None:
    """Write the approved rules to AGENTS.md or CLAUDE.md.

    Only one marked block of the file is touched, and later rulings refresh it.
    Committing the file is up to you.

      greplica sync --target docs/rules.md
    """
    call.emit(call.memory.sync(target), _format_sync)


def gate(call: Invocation, branch: str | None = BRANCH) -> int:
    """Exit 1 while a silent decision waits for review.

    A silent decision is one that an agent made on this branch without asking.
    For CI and pre-commit hooks.

      greplica gate || greplica review
    """
    result = call.memory.gate(branch)
    if result["passed"]:
        complain_if_empty(call.memory, authored=True)
    call.emit(result, _format_gate)
    return 0 if result["passed"] else 1


def report(call: Invocation, md: bool = flag("--md", "print Markdown, for a pull request")) -> None:
    """Sum up this branch's decisions, tests and risk.

    It has what `check` finds, the gate and the change risk, for its reviewer.

      greplica report --md > audit.md
    """
    call.emit(call.memory.report(), (lambda result: result["markdown"]) if md else _summary)


def _format_recall(result: results.RecallResult) -> str:
    return "\n\n".join(map(format_decision, result["decisions"])) or "No ruled decision matches."


def _format_sync(result: results.SyncResult) -> str:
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


def _format_gate(result: results.GateResult) -> str:
    blocking, on_branch = result["blocking"], branch_suffix(result)
    if result["passed"]:
        elsewhere = result["on_other_branches"]
        aside = f" Other branches have {elsewhere}." if elsewhere else ""
        return f"Passed: no silent decision waits{on_branch or ' here'}.{aside}"
    title = f"Blocked: {counted(len(blocking), 'silent decision')} to review{on_branch}."
    rows = [f"  {d['id']}  {shorten(d['what'], 70)}" for d in blocking[:MAX_DECISIONS_LISTED]]
    hint = "Run `greplica review`, or `greplica review approve ID` or `reject ID`."
    return "\n".join([title, *rows, hint])


def _summary(result: results.ReportResult) -> str:
    from greplica_git.render.check_text import TEXT, render

    paragraphs = [
        render(result["check"], TEXT),
        _format_gate(result["gate"]),
        *map(format_decision, result["decisions"][:MAX_DECISIONS_LISTED]),
        "\n".join(testing_lines(result)),
        "`greplica report --md` gives all of this and the change risk, for a pull request.",
    ]
    return "\n\n".join(filter(None, paragraphs))
