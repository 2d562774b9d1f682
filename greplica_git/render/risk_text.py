"""Rendering of the risk report on one screen, as plain text or as Markdown for a pull request."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

from greplica_git.render import undone_text
from greplica_git.schema import results
from greplica_git.text import escaping as md
from greplica_git.text.counts import counted

_REASONS = {
    "file_content_changed": "changed",
    "symbol_removed": "was removed",
    "file_deleted": "was deleted",
}


class ReportStyle(NamedTuple):
    """The templates, escaping and size limits of one output format."""

    title: str
    heading: str
    item: str
    inside: str  # Between the lines of an item.
    code: Callable[[str], str]
    prose: Callable[[str], str]
    rows: int  # In each section.
    width: int  # Of a claim or a subject.


TEXT = ReportStyle("{}", "\n{}", "  {}", "\n    ", md.one_line, md.one_line, rows=3, width=70)
MARKDOWN = ReportStyle(
    "## {}\n", "\n### {}\n", "- {}", "  \n  ", md.code, md.escape, rows=8, width=240
)


def render(report: results.RiskResult, style: ReportStyle) -> str:
    name = style.code(report["range"] or report["branch"] or "HEAD")
    what = name if report["range"] else f"{name} and its uncommitted work"
    lines = [style.title.format(f"Change risk of {what}"), _size(report)]
    for heading, rows in _sections(report, style):
        if rows:
            more = f" ({style.rows} of {len(rows)})" if rows[style.rows :] else ""
            lines.append(style.heading.format(heading + more))
            lines += map(style.item.format, rows[: style.rows])
    if skipped := report["health"]["files_skipped"]:
        lines.append(f"\nCode health leaves out {counted(skipped, 'file')}: too large or too many.")
    return "\n".join(lines + ([f"\n{_percentile(report)}"] if report["files"] else []))


def _size(report: results.RiskResult) -> str:
    if not report["files"]:
        return "No changes to assess."
    return f"{counted(report['files'], 'file')}, +{report['added']} -{report['deleted']}."


def _format_undone(found: results.UndoneWork, style: ReportStyle) -> str:
    quote = f'"{style.prose(found["text"])}"'
    lines = [*undone_text.undone_lines(found, quote, style.code, style.prose)]
    lines += [f"Accepted because: {style.prose(found['reason'])}"] if "reason" in found else []
    return style.inside.join(lines)


def _percentile(report: results.RiskResult) -> str:
    if report["percentile"] is None:
        return "No percentile: no earlier commit is ingested. Run `greplica git ingest`."
    drivers = ", ".join(f"{name.replace('_', ' ')} {n}" for name, n in report["drivers"].items())
    among = counted(report["history"], "earlier commit")
    return f"Percentile {report['percentile']} among {among} ({drivers})."


def _sections(report: results.RiskResult, style: ReportStyle) -> Iterator[tuple[str, list[str]]]:
    code = style.code

    def quoted(text: str) -> str:
        return f'"{style.prose(md.shorten(text, style.width))}"'

    def said(claim: results.TouchedClaim) -> str:
        if "commit" not in claim:
            return quoted(claim["text"])
        commit = undone_text.format_commit(claim["commit"], claim["date"])
        return f"{quoted(claim['text'])}, from {commit}"

    def place(claim: results.Place) -> str:
        return code(claim["symbol"] or claim["file"])

    def stale(claim: results.BrokenClaim) -> str:
        why = f"{place(claim)} {_REASONS[claim['reason']]}"
        return f"{code(claim['claim_id'])} ({why}): {said(claim)}"

    def governing(claim: results.TouchedClaim) -> str:
        added = f"{code(claim['name'])}, added in " if "name" in claim else ""
        return f"{claim['kind']} on {added}{place(claim)}: {said(claim)}"

    def document(row: results.BrokenName) -> str:
        where = code(f"{row['file']}:{row['line']}")
        now = f"; perhaps now {code(row['now'])}" if row["now"] else ""
        return f"{where} names {code(row['name'])}, which goes{now}"

    def partner(row: results.MissingPartner) -> str:
        share = f"{row['confidence']:.0%} of the commits to {code(row['file'])}"
        return f"{code(row['partner'])}: in {share} ({row['support']} together)"

    def fixed(row: results.FixHistory) -> str:
        last = row["recent"][0]
        fixes = counted(row["fixes"], "fix", "fixes")
        return f"{code(row['file'])}: {fixes}, last {last['date']} {quoted(last['subject'])}"

    def hotspot(row: results.Hotspot) -> str:
        owner = f"{row['owner_share']:.0%} by {style.prose(row['owner'])}"
        last = row["recent"][0]["date"]
        used = f", {counted(row['dependents'], 'dependent')}" if row["dependents"] else ""
        return f"{code(row['file'])}: {row['commits']} recent commits, {owner}, last {last}{used}"

    def calling(claim: results.CallingClaim) -> str:
        why = f"{place(claim)} calls {place(claim['calls'])}"
        return f"{code(claim['claim_id'])} ({why}): {said(claim)}"

    def function(row: results.FunctionHealth) -> str:
        where = code(f"{row['file']}:{row['line']}")
        return f"{code(row['function'])} at {where}: {_metrics(row['before'], row['after'])}"

    yield "Undone work", [_format_undone(found, style) for found in report["undone"]]
    yield "Undone, and accepted", [_format_undone(found, style) for found in report["accepted"]]
    yield "Decisions and requirements on this code", [*map(governing, report["governing"])]
    yield "Claims that go stale", [*map(stale, report["stale_claims"])]
    yield "Worth a look: their code calls what changed", [*map(calling, report["worth_a_look"])]
    yield "Tests to run", [undone_text.format_tests([test], code, 1) for test in report["tests"]]
    yield "Documents that this breaks", [*map(document, report["broken_docs"])]
    yield "Usually changed too, but missing", [*map(partner, report["missing_partners"])]
    yield "Review first: files with recent fixes", [*map(fixed, report["fix_history"])]
    yield "Hotspots", [*map(hotspot, report["hotspots"])]
    yield "Harder to read", [*map(function, report["health"]["worse"])]
    yield "Easier to read", [*map(function, report["health"]["better"])]


def _metrics(before: dict[str, int] | None, after: dict[str, int]) -> str:
    if not before:
        return "new, " + ", ".join(f"{name} {value}" for name, value in after.items())
    changes = (f"{name} {before[name]} to {n}" for name, n in after.items() if n != before[name])
    return ", ".join(changes)
