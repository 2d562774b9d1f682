"""Knowing the fix of a vulnerability, and saying what it prevents."""

import pytest

from greplica_git.history.security import tells_of_vulnerability
from tests.check.program import BEFORE, FIXED, GUARD, TESTS

TEST = '\n\ndef test_refuses_header_smuggling():\n    assert parse("x") == {}\n'
COMMENT = "        # An attacker could otherwise add a header of their own.\n"
SECTION = "# Changes\n\n## 1.1\n\n### {}\n\n- Lines with no colon could hide a second request{}.\n"


@pytest.fixture
def reversed_fix(repo, memory):
    """Gives the one finding for going back to the code before the fix."""
    repo.commit("Add a parser", {"headers.py": BEFORE, "tests/test_headers.py": TESTS})
    repo.commit("Add a changelog", {"CHANGELOG.md": "# Changes\n"})

    def run():
        memory.ingest()
        repo.write({"headers.py": BEFORE})
        [found] = memory.check()["findings"]
        return found

    return run


@pytest.mark.parametrize(
    ("message", "files", "reason"),
    [
        ("Merge commit from fork", {"tests/test_headers.py": TESTS + TEST}, "header smuggling"),
        ("Merge commit from fork\n\n* fix: refuse forged headers", {}, "refuse forged headers"),
        (
            "Merge pull request from GHSA-abcd-efgh-2345",
            {"headers.py": FIXED.replace(GUARD, COMMENT + GUARD)},
            "An attacker could",
        ),
        ("Skip odd lines (CVE-2024-12345)", {}, "CVE-2024-12345"),
        ("Prevent header injection", {}, "header injection"),
        ("Skip odd lines", {"CHANGELOG.md": SECTION.format("Security", "")}, "a second request"),
    ],
)
def test_signs_and_reasons(repo, reversed_fix, message, files, reason):
    fix = repo.commit(message, {"headers.py": FIXED} | files)
    found = reversed_fix()
    assert (found["commit"], found["security"]) == (fix, True)
    assert reason in found["quote"] and "from fork" not in found["quote"]
    assert found["message"].startswith("removes the security fix")


def test_walking_a_directory_is_no_vulnerability():
    assert not tells_of_vulnerability("Fix a hang in the parallel directory traversal")
    assert tells_of_vulnerability("Prevent a directory traversal in uploads")
    assert tells_of_vulnerability("The name was open to a directory traversal attack")


def test_any_file_is_no_vulnerability_but_writing_to_any_is():
    assert not tells_of_vulnerability("Load settings with arbitrary file loaders")
    assert tells_of_vulnerability("A crafted name could write to arbitrary files")
    assert tells_of_vulnerability("Fix an arbitrary file read through a symlink")


@pytest.mark.parametrize("words", ["writing arbitrary values", "an unauthenticated visitor"])
def test_everyday_words_are_no_vulnerability(repo, reversed_fix, words):
    commented = FIXED.replace(GUARD, f"        # Blank lines come from {words}.\n{GUARD}")
    repo.commit("Fix blank lines", {"headers.py": commented})
    assert not reversed_fix()["security"]


def test_a_true_merge_marks_its_branch(repo, reversed_fix):
    repo.git("switch", "-qc", "advisory")
    fix = repo.commit(
        "skip odd lines", {"headers.py": FIXED, "tests/test_headers.py": TESTS + TEST}
    )
    repo.git("switch", "-q", "main")
    repo.git("merge", "--no-ff", "-m", "Merge commit from fork", "advisory")
    found = reversed_fix()
    assert (found["commit"], found["security"]) == (fix, True) and "smuggling" in found["quote"]


@pytest.mark.parametrize("ending", ["\n", "\r\n"])
@pytest.mark.parametrize("heading", ["Security", "Fixed"])
def test_release_notes_that_come_later(repo, memory, reversed_fix, heading, ending):
    fix = repo.commit("Rework the loop (#52)", {"headers.py": FIXED})
    memory.ingest()
    notes = SECTION.format(heading, " (#52)").replace("\n", ending)
    repo.commit("Release 1.1", {"CHANGELOG.md": notes})
    found = reversed_fix()
    assert (found["commit"], found["security"]) == (fix, heading == "Security")
    assert "could hide a second request" in found["quote"]


def test_release_notes_that_share_only_its_advisory(repo, memory, reversed_fix):
    repo.commit("Skip odd lines\n\nCloses CVE-2024-12345", {"headers.py": FIXED})
    memory.ingest()
    entry = "- [[CVE-2024-12345](https://example.com/1)] Prevent request smuggling in ``parse``."
    repo.commit("Release 1.1", {"CHANGELOG.md": f"# Changes\n\n{entry}\n"})
    quote = "Skip odd lines (CVE-2024-12345). Prevent request smuggling in `parse`."
    assert reversed_fix()["quote"] == quote


def test_an_upgrade_that_stands_by_its_advisory_is_no_reason(repo, memory, reversed_fix):
    repo.commit("Skip odd lines\n\nCloses CVE-2024-12345", {"headers.py": FIXED})
    entry = "- Update the lexer requirement to >=4.1 for its bug fixes. CVE-2024-12345"
    repo.commit("Release 1.1", {"CHANGELOG.md": f"# Changes\n\n{entry}\n"})
    assert reversed_fix()["quote"] == "Skip odd lines (CVE-2024-12345)"


@pytest.mark.parametrize(("heading", "tail"), [("Added", " (#52)"), ("Fixed", ", ever since #52")])
def test_release_notes_that_name_no_fix(repo, memory, reversed_fix, heading, tail):
    repo.commit("Rework the loop (#52)", {"headers.py": FIXED})
    repo.commit("Release 1.1", {"CHANGELOG.md": SECTION.format(heading, tail)})
    memory.ingest()
    repo.write({"headers.py": BEFORE})
    assert memory.check()["passed"]


def test_it_comes_first_and_its_loss_is_not_praised(repo, memory, reversed_fix):
    nested = "    for a in b:\n        for c in a:\n            if c:\n                bad(c)\n"
    whole = FIXED.replace("    pairs =", f"{nested}    pairs =")
    repo.commit("Fix blank lines", {"headers.py": FIXED})
    repo.commit("Fix an XSS in rendering", {"headers.py": whole})
    memory.ingest()
    repo.write({"headers.py": BEFORE})
    assert [each["security"] for each in memory.check()["findings"]] == [True, False]
    risk = memory.risk()
    assert risk["undone"][0]["security"] and risk["health"]["better"] == []


def test_a_squash_that_lists_a_revert_is_none(repo, memory, reversed_fix):
    listed = f'* Try a cache\n\n* Revert "Try a cache"\n\nThis reverts commit {"a" * 40}.\n\n* Tidy'
    repo.commit(f"Rework the loop (#52)\n\n{listed}", {"headers.py": FIXED})
    memory.ingest()
    repo.write({"headers.py": BEFORE})
    assert memory.check()["passed"]
