"""A branch's decisions as Markdown, for a pull request."""

from greplica_git.render import check_text
from greplica_git.render.risk_text import MARKDOWN, render
from greplica_git.schema.results import (
    CheckResult,
    GateResult,
    QueuedDecision,
    QueueResult,
    RiskResult,
)
from greplica_git.text.escaping import cell, code, escape, shorten

MAX_ROWS = 30  # GitHub refuses a comment over 65,536 characters.


def markdown(check: CheckResult, review: QueueResult, gate: GateResult, risk: RiskResult) -> str:
    waiting = [decision for decision in review["decisions"] if not decision["ruling"]]
    ruled = [decision for decision in review["decisions"] if decision["ruling"]]
    lines = [f"## Decisions on {code(review['branch']) if review['branch'] else 'all branches'}"]
    lines += ["", _verdict(gate)]
    lines += _table("Not reviewed", "Risk", waiting)
    lines += _table("Ruled", "Ruling", ruled)
    lines += ["", "## Tests", "", *_tests(review)]
    rest = render(risk | {"undone": [], "accepted": []}, MARKDOWN)
    return "\n".join([check_text.render(check, MARKDOWN), "", *lines, "", rest]).strip()


def _verdict(gate: GateResult) -> str:
    if gate["passed"]:
        return "**Gate: passed.** No silent decision is waiting."
    return f"**Gate: blocked.** Silent decisions to rule on: {len(gate['blocking'])}."


def _table(title: str, first_column: str, decisions: list[QueuedDecision]) -> list[str]:
    if not decisions:
        return []
    columns = (first_column, "Decision", "By", "Files", "Id")
    rows = [columns, ("---",) * len(columns), *map(_row, decisions[:MAX_ROWS])]
    lines = ["", f"### {title}", "", *(f"| {' | '.join(map(cell, row))} |" for row in rows)]
    more = len(decisions) - MAX_ROWS
    return [*lines, "", f"And {more} more."] if more > 0 else lines


def _row(decision: QueuedDecision) -> tuple[str, ...]:
    note = decision["ruling"]["note"] if decision["ruling"] else None
    texts = [
        ("", decision["what"]),
        ("Why: ", decision["why"]),
        ("Note: ", note),
        *(("Walked back by: ", later["what"]) for later in decision["walked_back_by"][:1]),
    ]
    return (
        decision["status"] if decision["ruling"] else str(decision["risk"]),
        "<br>".join(label + escape(shorten(text, 200)) for label, text in texts if text),
        decision["by"] if decision["aware"] else "agent, **silent**",
        ", ".join(map(code, decision["files"][:3])),
        code(decision["id"]),
    )


def _tests(review: QueueResult) -> list[str]:
    lines = []
    if last := review["last_test"]:
        command = f" ({code(shorten(last['command'], 100))})" if last["command"] else ""
        lines.append(f"- The agent's last test run **{last['result']}**{command}.")
    found = review["changes"]["weakened_tests"]
    for finding in found[:MAX_ROWS]:
        place = " ".join(code(name) for name in (finding["file"], finding["test"]) if name)
        lines.append(f"- {place}: {escape(finding['detail'])}")
    if len(found) > MAX_ROWS:
        lines.append(f"- And {len(found) - MAX_ROWS} more.")
    return lines if found else [*lines, "- No test was removed, skipped or weakened."]
