"""Decisions as terminal text."""

from typing import cast

from greplica_git.schema import results
from greplica_git.text.counts import counted
from greplica_git.text.markdown import one_line, shorten

Decision = results.CheckedDecision | results.QueuedDecision

MAX_FINDINGS = 10


def where(result: results.Queue | results.Gate) -> str:
    return f" on {result['branch']}" if result["branch"] else ""


def heading(decision: Decision) -> str:
    who = f"by the {decision['by']}" if decision["aware"] else "silent"
    marks = [decision["id"], who]
    if (risk := decision.get("risk")) is not None:
        marks.insert(1, f"risk {risk}")
    if decision["ruling"]:
        marks.insert(0, decision["status"].upper())
    if decision.get("stale"):
        marks.append("STALE: its code has changed")
    return "  ".join(marks)


def details(decision: Decision) -> list[str]:
    """What was decided, and then a labelled line for each thing that is known of it."""
    quotes = [decision["quote"], *(item.get("quote") for item in decision.get("evidence", ()))]
    queued = cast(
        results.QueuedDecision, decision
    )  # One that is recalled has no risk and no thread.
    parts = [part for part in queued.get("risk_parts", ()) if part["points"]]
    facts = [
        ("why", decision["why"]),
        ("not taken", "; ".join(decision["alternatives"])),
        ("note", decision["ruling"]["note"] if decision["ruling"] else None),
        *(("said", q) for q in dict.fromkeys(quotes) if q and one_line(q) not in decision["what"]),
        ("files", ", ".join(decision["files"])),
        ("risk", ", ".join(f"+{part['points']} {part['reason']}" for part in parts)),
        *(("walks back", _other(other)) for other in queued.get("walks_back", ())),
        *(("walked back by", _other(other)) for other in queued.get("walked_back_by", ())),
    ]
    lines = [f"{label}: {shorten(text, 300)}" for label, text in facts if text]
    return [shorten(decision["what"], 600), *lines]


def entry(decision: Decision) -> str:
    return "\n  ".join([heading(decision), *details(decision)])


def signals(review: results.Queue) -> list[str]:
    """The last test run and the weakened tests."""
    lines = []
    if last := review["last_test"]:
        command = f" ({shorten(last['command'], 60)})" if last["command"] else ""
        lines.append(f"The agent's last test run {last['result']}{command}.")
    found = review["changes"]["weakened_tests"]
    for finding in found[:MAX_FINDINGS]:
        place = ": ".join(filter(None, (finding["file"], finding["test"])))
        lines.append(one_line(f"Weakened test: {place}: {finding['detail']}"))
    if len(found) > MAX_FINDINGS:
        lines.append(f"And {counted(len(found) - MAX_FINDINGS, 'more weakened test')}.")
    return lines


def _other(other: results.OtherDecision) -> str:
    return f"{other['id']}, {other['what']}"
