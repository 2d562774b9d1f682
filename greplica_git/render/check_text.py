"""Rendering of `check`'s result, for a terminal, a pull request or an agent."""

from collections.abc import Iterator

from greplica_git.render import undone_text
from greplica_git.render.risk_text import MARKDOWN, TEXT, ReportStyle
from greplica_git.schema.results import CheckResult, Finding, RunSummary
from greplica_git.text.counts import counted
from greplica_git.text.escaping import code, shorten

__all__ = ["MARKDOWN", "TEXT", "entry", "grouped", "render"]

_MAX_ENTRIES, _MAX_PLACES, _MAX_NOTES, _MAX_TESTS = 20, 5, 2, 3
_MAX_FAILURES = 2  # Of one fix, that are given with their messages.
_MAX_QUOTE_CHARS, _MAX_NOTE_CHARS = 420, 70


def render(result: CheckResult, style: ReportStyle) -> str:
    findings, accepted, notes = result["findings"], result["accepted"], result["notes"]
    size = counted(result["files"], "changed file")
    if findings:
        parts = [style.title.format(f"{counted(len(findings), 'finding')} in {size}").rstrip("\n")]
        parts.append(_listed(findings, style))
    else:
        parts = [f"No findings in {size}." if result["files"] else "No changes to check."]
    if accepted:
        parts += ["Accepted:", _listed(accepted, style)]
    if notes:
        lines = [style.item.format(_note(note, style)) for note in notes[:_MAX_NOTES]]
        more = f" ({_MAX_NOTES} of {len(notes)})" if notes[_MAX_NOTES:] else ""
        parts += [f"Notes{more}:", "\n".join(lines)]
    if run := result["run"]:
        parts.append(
            ("  \n" if style is MARKDOWN else "\n").join(map(style.prose, _run_lines(run)))
        )
    is_settled = run and not (run["problems"] or run["failed"])
    if (commands := result["test_commands"]) and not is_settled:
        parts += [
            "Run the tests:",
            "\n".join(style.item.format(style.code(line)) for line in commands),
        ]
    elif result["tests"] and not is_settled:
        parts.append(
            f"Tests to run: {undone_text.format_tests(result['tests'], style.code, _MAX_TESTS)}"
        )
    return ("\n\n" if style is MARKDOWN else "\n").join(parts)


def _run_lines(run: RunSummary) -> Iterator[str]:
    if run["passed"] or run["failed"]:
        broken = f", and the change breaks {run['failed']:,}" * bool(run["failed"])
        runners = ", ".join(map(code, run["runners"][:_MAX_TESTS]))
        yield f"With {runners}, {counted(run['passed'], 'test passes', 'tests pass')}{broken}."
    for label, tests in (
        ("Failed before the change too", run["already_failing"]),
        ("Failed by chance", run["flaky"]),
    ):
        if tests:
            yield f"{label}: {undone_text.format_tests(tests, code, _MAX_TESTS)}."
    yield from (f"{problem.rstrip('.')}." for problem in run["problems"])


def grouped(findings: list[Finding]) -> list[list[Finding]]:
    """Put together the findings about one name, commit or claim. Failed tests join their fix."""
    groups: dict[tuple[str, ...], list[Finding]] = {}
    for each in findings:
        kind = "fix_removed" if each["kind"] == "test_failed" else each["kind"]
        groups.setdefault((kind, each["id"]), []).append(each)
    return list(groups.values())


def entry(group: list[Finding], style: ReportStyle, *, with_advice: bool = True) -> Iterator[str]:
    """Yield the lines of a finding: what and where, its tests, how to accept it, and its quote."""
    first = group[0]
    failed = [each for each in group if each["kind"] == "test_failed"]
    told = [*failed[:_MAX_FAILURES], *[each for each in group if each not in failed][:1]]
    yield from (f"{_place(each, style)} {style.prose(each['message'])}" for each in told)
    others = [each for each in group if each not in told]
    if others:
        more = f", and {len(others) - _MAX_PLACES} more" if others[_MAX_PLACES:] else ""
        yield f"Also at {', '.join(_place(each, style) for each in others[:_MAX_PLACES])}{more}"
    quote = style.prose(shorten(first.get("quote", ""), _MAX_QUOTE_CHARS))
    if is_rule := first["kind"] == "rule_broken":
        yield f"The rule: {quote}"  # It is to be followed. Any other quote is only evidence.
    if "reason" in first:
        yield f"Accepted because: {style.prose(first['reason'])}"
    elif with_advice:
        if first["kind"] != "test_failed" and (tests := first.get("tests")):
            yield f"Its tests: {undone_text.format_tests(tests, style.code, _MAX_TESTS)}"
        if "cause" in first:
            yield f"Tests cannot settle it: {style.prose(first['cause'])}"
        yield f"To accept it, end a commit's message with {style.code(_accept_line(first))}"
    if "quote" in first and not is_rule:
        yield f"> {quote}"


def _accept_line(finding: Finding) -> str:
    id = finding["id"][: undone_text.SHORT_ID_CHARS] if "commit" in finding else finding["id"]
    return f"Greplica-Accept: {id} REASON"


def _listed(findings: list[Finding], style: ReportStyle) -> str:
    found = grouped(findings)
    items = [
        style.item.format(style.inside.join(entry(each, style))) for each in found[:_MAX_ENTRIES]
    ]
    rest = found[_MAX_ENTRIES:]
    return "\n".join(
        items + [style.item.format(f"And {len(rest)} more, which --json lists.")] * bool(rest)
    )


def _place(finding: Finding, style: ReportStyle) -> str:
    return style.code(f"{finding['file']}:{finding['line']}")


def _note(note: Finding, style: ReportStyle) -> str:
    quote = f': "{style.prose(shorten(note["quote"], _MAX_NOTE_CHARS))}"' if "quote" in note else ""
    return f"{_place(note, style)} {style.prose(note['message'])}{quote}"
