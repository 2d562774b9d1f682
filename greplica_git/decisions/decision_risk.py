"""A decision's risk score, from 0 to 100, as a sum of parts that a person can check."""

import re

from greplica_git.schema.results import DescribedDecision, RiskPart

SILENT_POINTS = 50
UNDO_POINTS = {"hard": (30, "hard to undo"), "moderate": (15, "some work to undo")}
UNDO_UNKNOWN_POINTS = 5
MAX_CHURN_POINTS = 20
CHURN_WINDOW_COMMITS = 200
FULL_CHURN_COMMITS = 20  # This many of them give all the points.

# Stored data and published interfaces outlive the code that wrote them.
_LASTING_FILE = re.compile(
    r"(?:^|/)(?:migrations?|migrate|schemas?|terraform)[/.]|\.(?:sql|proto|graphql|prisma|tf)$",
    re.IGNORECASE,
)
_LASTING_WORDS = re.compile(
    r"\b(?:migrations?|(?:database|db) schema|(?:file|wire|storage|on-disk) format|public api"
    r"|breaking change|irreversibl[ey]|drop(?:s|ped|ping)? (?:the )?(?:\w+ )?(?:table|column)s?)\b",
    re.IGNORECASE,
)


def risk_parts(decision: DescribedDecision, recent: list[list[str]]) -> list[RiskPart]:
    """Score a decision's silence, undo cost and churn. `recent` has recent commits' paths."""
    churn = _churn(decision["files"], recent)
    parts = {"silent": _silence(decision), "undo": _undo(decision), "churn": churn}
    return [RiskPart(name=name, points=points, reason=why) for name, (points, why) in parts.items()]


def _silence(decision: DescribedDecision) -> tuple[int, str]:
    if not decision["aware"]:
        return SILENT_POINTS, "the agent did not ask"
    return 0, "the user decided" if decision["by"] == "user" else "decided in the open"


def _undo(decision: DescribedDecision) -> tuple[int, str]:
    if stated := decision["reversibility"]:
        return UNDO_POINTS.get(stated, (0, "easy to undo"))
    words = _LASTING_WORDS.search(decision["what"])
    sign = next(filter(_LASTING_FILE.search, decision["files"]), words and words[0])
    if sign:
        return UNDO_POINTS["hard"][0], f"likely hard to undo ({sign})"
    return UNDO_UNKNOWN_POINTS, "cost of undoing not known"


def _churn(files: list[str], recent: list[list[str]]) -> tuple[int, str]:
    if not files:
        return 0, "no files in play"
    names, folders = set(files), tuple(f"{file.rstrip('/')}/" for file in files)
    count = sum(any(p in names or p.startswith(folders) for p in paths) for paths in recent)
    points = MAX_CHURN_POINTS * min(count, FULL_CHURN_COMMITS) // FULL_CHURN_COMMITS
    return points, f"its files changed in {count} of the last {len(recent)} commits"
