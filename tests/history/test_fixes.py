"""Telling fixes and reverts from other commits."""

import pytest

from tests.check.program import BEFORE, FIXED, TEST, TESTS

REGRESSION = TEST.replace("test_blank_line", "test_issue_41")


def kind_of(memory, commit):
    memory.ingest()
    found = {one["commit"]: one for one in memory.why("headers.py:1-9")["commits"]}
    return found[commit]["kind"], found[commit]["text"]


@pytest.fixture(autouse=True)
def start(repo):
    repo.commit("Add a parser", {"headers.py": BEFORE, "tests/test_headers.py": TESTS})


@pytest.mark.parametrize(
    ("message", "files", "kind"),
    [
        ("Don't choke on blank lines", {}, "fix"),
        ("Blank lines\n\nThey made the parser crash.", {}, "fix"),
        ("Blank lines\n\nFixes https://example.com/acme/app/issues/41", {}, "fix"),
        ("Blank lines (closes #41)", {}, "fix"),
        ("wip", {"changes/41.bugfix.rst": "Blank lines are skipped.\n"}, "fix"),
        ("wip", {".changeset/a.md": '---\n"app": patch\n---\n\nFix blank lines\n'}, "fix"),
        ("wip", {"CHANGELOG.md": "- Fixed a crash on blank lines.\n"}, "fix"),
        ("address review", {"tests/test_headers.py": TESTS + REGRESSION}, "fix"),
        ("Blank lines", {"tests/test_headers.py": TESTS + TEST}, "fix"),
        ("Resolve division by zero on blank lines", {}, "fix"),
        ("Resolve merge conflicts", {}, None),
        ("Resolve a clippy lint", {}, None),
        ("Fix typing", {}, "minor"),
        ("Fix typing", {"tests/conftest.py": "from typing import Any\n"}, "minor"),
        ("Blank lines", {}, None),
        ("Add support for blank lines\n\nFixes #41", {"tests/test_headers.py": TESTS + TEST}, None),
        ("feat: blank lines", {"tests/test_headers.py": TESTS + TEST}, None),
        ("wip", {"changes/41.feature.rst": "Blank lines are skipped.\n"}, None),
    ],
)
def test_a_fix_is_known_without_a_prefix(repo, memory, message, files, kind):
    commit = repo.commit(message, {"headers.py": FIXED, **files})
    assert kind_of(memory, commit)[0] == kind


@pytest.mark.parametrize(
    ("above", "indent", "kind"),
    [
        ("## [Unreleased]\n\n### Fixed\n\n- An older entry, which goes\non here.\n", "", "fix"),
        ("1.2\r\n===\r\n\r\nBug\xa0fixes\r\n---------\r\n\r\n", "", "fix"),
        ("## 1.2\n\n* Features\n  * An older entry.\n* Bugfixes\n", "  ", "fix"),
        ("### Fixed\n\n- An older entry.\n\n### Added\n\n", "", None),
        ("# Changes\r### Added\r- An older entry.\r### Fixed\r", "", "fix"),
        ("# Changes\r### Fixed\r- An older entry.\r### Added\r", "", None),
        ("### Features and fixes\n\n", "", None),
    ],
)
def test_an_entry_in_a_section_of_fixes_makes_a_fix(repo, memory, above, indent, kind):
    repo.commit("Start a changelog", {"CHANGELOG.md": above})
    log = f"{above}{indent}- A blank line has no header.\n"
    commit = repo.commit("Blank lines", {"headers.py": FIXED, "CHANGELOG.md": log})
    assert kind_of(memory, commit)[0] == kind


def test_a_release_that_lists_its_fixes_is_none(repo, memory):
    repo.commit("Give it a version", {"headers.py": f'VERSION = "1.2.0"\n{BEFORE}'})
    log = "### Fixed\n\n- A blank line has no header.\n"
    files = {"headers.py": f'VERSION = "1.3.0"\n{BEFORE}', "CHANGELOG.md": log}
    assert kind_of(memory, repo.commit("Ship it", files))[0] is None


def test_a_poor_message_keeps_its_issue_and_its_changelog_entry(repo, memory):
    files = {"headers.py": FIXED, "changes/41.bugfix.rst": "Blank lines are skipped.\n"}
    commit = repo.commit("wip\n\nCloses #41", files)
    assert kind_of(memory, commit) == ("fix", "wip (closes #41). Blank lines are skipped.")


@pytest.mark.parametrize("ingested_before", [False, True])
@pytest.mark.parametrize(
    ("title", "kind"),
    [
        ("Merge pull request #7 from acme/blank\n\nFix a crash on blank lines", "fix"),
        ("Merge branch 'bugfix/blank-lines'", "fix"),
        ("Merge pull request #7 from acme/blank\n\nAdd blank lines", None),
        ("Merge branch 'prefix-tree'", None),
    ],
)
def test_a_branch_is_a_fix_if_its_merge_says_so(repo, memory, title, kind, ingested_before):
    repo.git("switch", "-qc", "topic")
    commit = repo.commit("address review", {"headers.py": FIXED})
    repo.commit("more", {"tests/test_headers.py": TESTS + TEST})
    if ingested_before:
        memory.ingest()
    repo.git("switch", "-q", "main")
    repo.git("merge", "--no-ff", "-m", title, "topic")
    assert kind_of(memory, commit)[0] == kind
    tests = memory.why("headers.py:4")["commits"][0]["tests"]
    assert [test["symbol"] for test in tests] == (["test_blank_line"] if kind else [])


CASE = "This is faster, because the table is built once."
AGAINST = "It leaks memory when headers differ."


@pytest.mark.parametrize(
    "body",
    [
        "This reverts commit {}.\n\n" + f"{CASE}\n\n{AGAINST}",
        f"{AGAINST}\n\nOriginal commit message:\n\nIt is needed because parsing was slow.",
        f"The cache was added because parsing is hot. However, {AGAINST.lower()}",
    ],
)
def test_a_revert_gives_its_own_reason(repo, memory, body):
    tried = repo.commit(f"Cache parsed headers\n\n{CASE}", {"headers.py": FIXED})
    repo.commit(f'Revert "Cache parsed headers"\n\n{body.format(tried)}', {"headers.py": BEFORE})
    memory.ingest()
    repo.write({"headers.py": FIXED})
    [undone] = memory.risk()["undone"]
    for text in (undone["text"], *(claim["text"] for claim in memory.read()["claims"])):
        assert "faster" not in text and "slow" not in text and "hot" not in text
    assert "leaks memory" in undone["text"]
