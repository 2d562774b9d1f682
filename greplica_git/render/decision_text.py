"""Formatting of decisions for the terminal."""

import textwrap
from collections.abc import Iterator
from typing import cast

from greplica_git.render import rule_check_text
from greplica_git.schema import results
from greplica_git.text.counts import counted
from greplica_git.text.escaping import one_line, shorten

Decision = results.CheckedDecision | results.QueuedDecision

MAX_WEAKENED_TESTS = 10
_NEVER_CUT = ("note", "enforced", "check, once approved", "suggested check")
_NO_RULES_FILE = "It is in no rules file. `greplica sync` writes one, with as many rules as fit."


def branch_suffix(result: results.QueueResult | results.GateResult) -> str:
    return f" on {result['branch']}" if result["branch"] else ""


def heading(decision: Decision) -> str:
    who = f"by the {decision['by']}" if decision["aware"] else "silent"
    marks = [decision["id"], who]
    if (risk := decision.get("risk")) is not None:
        marks.insert(1, f"risk {risk}")
    if decision["status"] not in results.OPEN_STATUSES:
        marks.insert(0, decision["status"].upper())
    if (count := cast(results.QueuedDecision, decision).get("count", 1)) > 1:
        marks.append(f"said {count} times")
    if decision.get("stale"):
        marks.append("STALE: its code has changed")
    return "  ".join(marks)


def details(decision: Decision) -> list[str]:
    """Return a decision's text, then a labelled line for each known fact about it."""
    quotes = [decision["quote"], *(item.get("quote") for item in decision.get("evidence", ()))]
    # A recalled decision has no risk and no thread.
    queued = cast(results.QueuedDecision, decision)
    parts = [part for part in queued.get("risk_parts", ()) if part["points"]]
    last_test = queued.get("last_test")
    facts = [
        ("why", decision["why"]),
        ("not taken", "; ".join(decision["alternatives"])),
        ("note", decision["ruling"]["note"] if decision["ruling"] else None),
        *(("said", q) for q in dict.fromkeys(quotes) if q and one_line(q) not in decision["what"]),
        ("scope", ", ".join(decision["anchors"]) or "everywhere"),
        *_check_facts(queued),
        *(("warning", warning["message"]) for warning in queued.get("warnings", ())),
        ("its last test run", _format_test_run(last_test) if last_test else None),
        ("files", ", ".join(decision["files"])),
        ("risk", ", ".join(f"+{part['points']} {part['reason']}" for part in parts)),
        *(("walks back", _format_other(other)) for other in queued.get("walks_back", ())),
        *(("walked back by", _format_other(other)) for other in queued.get("walked_back_by", ())),
    ]
    lines = [
        f"{label}: {one_line(text) if label in _NEVER_CUT else shorten(text, 300)}"
        for label, text in facts
        if text
    ]
    return [shorten(decision["what"], 1000), *lines]


def _check_facts(decision: results.QueuedDecision) -> Iterator[tuple[str, str]]:
    if (check := decision["check"]) and decision["status"] == "approved":
        yield "enforced", rule_check_text.in_words(check)
    elif check:
        yield "check, once approved", rule_check_text.in_words(check)
    elif suggested := decision.get("suggested_check"):
        yield "suggested check", rule_check_text.as_options(suggested)


def format_decision(decision: Decision) -> str:
    return "\n  ".join([heading(decision), *details(decision)])


def turn_lines(decision: results.QueuedDecision, width: int) -> Iterator[str]:
    """Yield the transcript lines around a decision, and the edits that followed it."""
    for turn in decision["turns"]:
        yield ""
        if "file" in turn:
            yield f"The agent edited {turn['file']}:"
            yield from (line.expandtabs(4)[:width] for line in turn["text"].split("\n"))
        else:
            said = f"{turn['by'].capitalize()}: {one_line(turn['text'])}"
            yield from textwrap.wrap(said, width, subsequent_indent="  ")


def outcome_lines(done: results.RulingResult) -> list[str]:
    """Return lines that give each decision's new status, and its rule as agents will read it."""
    rules, lines = {rule["id"]: rule for rule in done["rules"]}, []
    for decision in done["decisions"]:
        lines.append(f"{decision['status']}  {decision['id']}  {shorten(decision['what'], 70)}")
        if rule := rules.get(decision["id"]):
            files = " and ".join(rule["files"])
            lines.append(f"  {rule['line']}")
            lines.append(f"  It is in {files}." if files else f"  {_NO_RULES_FILE}")
        if trial := done["trials"].get(decision["id"]):
            lines.append(f"  Its check: {rule_check_text.in_words(trial['check'])}.")
            lines += (f"  {line}" for line in rule_check_text.trial_lines(trial))
        elif check := done["suggested_checks"].get(decision["id"]):
            options = rule_check_text.as_options(check)
            lines.append(f"  To enforce it: greplica review approve {decision['id']} {options}")
    return lines + [f"Refreshed the rules in {name}." for name in done["synced"]]


def testing_lines(review: results.QueueResult, *, run: bool = True) -> list[str]:
    """Return lines on weakened tests and, with `run`, the latest session's last test run."""
    lines = []
    if run and (last := review["last_test"]):
        lines.append(f"The agent's last test run {_format_test_run(last)}.")
    found = review["changes"]["weakened_tests"]
    for finding in found[:MAX_WEAKENED_TESTS]:
        place = ": ".join(filter(None, (finding["file"], finding["test"])))
        lines.append(one_line(f"Weakened test: {place}: {finding['detail']}"))
    if len(found) > MAX_WEAKENED_TESTS:
        lines.append(f"And {counted(len(found) - MAX_WEAKENED_TESTS, 'more weakened test')}.")
    return lines


def _format_test_run(last: results.LastTest) -> str:
    return last["result"] + (f" ({shorten(last['command'], 60)})" if last["command"] else "")


def _format_other(other: results.OtherDecision) -> str:
    return f"{other['id']}, {other['what']}"
