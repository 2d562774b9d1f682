"""The types of what `git search` returns, and of the earlier commits in `context` and `why`."""

from typing import Literal, NotRequired, TypedDict

from greplica_git.schema.objects import FixKind

MatchPlace = Literal[
    "message", "changelog", "tests", "paths", "symbols", "added", "removed", "lines"
]


class AddedTest(TypedDict):
    file: str
    symbol: str | None  # Its title. None for a file of tests to which the commit added no case.


class Revert(TypedDict):
    commit: str
    date: str | None
    text: str
    reason: str  # Empty if it gives none.
    relanded_by: str | None  # The commit that brought the change back.


class PastCommit(TypedDict):
    commit: str
    date: str | None
    text: str  # Its subject.
    kind: FixKind | None
    files: list[str]  # By their latest paths, source code first. Up to 50.
    more_files: int
    reverted_by: str | None  # None too if that revert was itself reverted.
    revert: Revert | None
    diff: NotRequired[str]  # If it was asked for, and is small.


class FoundCommit(PastCommit):
    score: float  # For a suspect, its share of the suspicion.
    matched: list[MatchPlace]  # Where it has the query's words. `lines`: it wrote likely code.
    reverts: list[str]
    tests: list[AddedTest]
    release: str | None  # The first tag that has it.


class SearchResult(TypedDict):
    commits: list[FoundCommit]
    searched: int  # How many commits were in the range.
    suspects: bool  # Whether these are candidates for the cause of a symptom.
    markdown: str
