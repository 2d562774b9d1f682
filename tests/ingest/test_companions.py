"""What comes with a commit, and judging its message by its diff."""

import pytest

from greplica_git import Memory
from tests.ingest.histories import BASE, RETRY, about, cited, ingested, places, previewed

ENTRY = "Uploads no longer hang when the gateway drops the connection."
LOG = "# Changes\n\n## Unreleased\n\n{}- An older entry about other things.\n"
TEST = "it('keeps the upload when the gateway drops', () => {\n  check()\n})\n"
TITLE = "keeps the upload when the gateway drops"


@pytest.fixture(autouse=True)
def started(repo):
    repo.commit("Initial commit", {"app.py": BASE, "CHANGELOG.md": LOG.format("")})


@pytest.mark.parametrize(
    ("path", "content", "line"),
    [
        ("changelog/12.bugfix.rst", f"{ENTRY} -- by :user:`someone`.\n", 1),
        ("newsfragments/12.feature", f"\ufeff{ENTRY}\r\n", 1),
        (".changeset/calm-owls.md", f'---\n"shop": patch\n---\n\n{ENTRY}\n', 5),
        ("CHANGELOG.md", LOG.format(f"- {ENTRY[:31]}\n  {ENTRY[32:]} (#12)\n"), 5),
    ],
)
def test_an_entry_tells_what_its_message_does_not_even_once_it_is_gone(
    repo, memory, path, content, line
):
    commit = repo.commit("address review", {"app.py": BASE + RETRY, path: content})
    repo.commit("release: v2.0.0", {path: None})
    graph = ingested(repo)
    assert about(graph, "gateway")[0]["text"].removeprefix("Fix: ") == ENTRY
    assert (places(graph, "gateway"), cited(graph, "gateway")) == (["app.py#retry"], {commit, path})
    assert f"`{path}:{line}` at {commit[:10]}" in memory.why("app.py:6")["markdown"]
    repo.commit("chore: tidy", {"app.py": BASE})
    assert not about(ingested(repo), "gateway")


def test_an_entry_that_is_committed_next_joins_its_change(repo):
    commit = repo.commit("wip gateway uploads", {"app.py": BASE + RETRY})
    repo.commit("add changelog", {"changelog/12.bugfix.rst": ENTRY})
    assert cited(ingested(repo), "no longer hang") == {commit, "changelog/12.bugfix.rst"}


def test_an_entry_completes_a_bare_subject_in_one_claim(repo):
    files = {"app.py": BASE + RETRY, "CHANGELOG.md": LOG.format(f"- {ENTRY}\n")}
    commit = repo.commit("feat: retry a request three times", files)
    graph = ingested(repo)
    assert [claim["text"] for claim in graph["claims"]] == [f"Retry a request three times. {ENTRY}"]
    assert cited(graph, "retry") == {commit, "CHANGELOG.md"}
    # An earlier release may have made the entry a claim, which a ledger then named.
    assert Memory(repo.root).show("claim.news.")["status"] == "set_aside"


def test_a_fix_with_a_poor_message_has_its_tests_title_while_the_test_stands(repo):
    commit = repo.commit("fix bug", {"app.py": BASE + RETRY, "tests/up.test.js": TEST})
    graph = ingested(repo)
    assert (places(graph, TITLE), cited(graph, TITLE)) == (
        ["app.py#retry"],
        {commit, "tests/up.test.js"},
    )
    repo.commit("test: less", {"tests/up.test.js": "check()\n"})
    assert not about(ingested(repo), TITLE)
    repo.commit("test: more", {"tests/up.test.js": TEST})
    assert about(ingested(repo), TITLE)


def test_a_claim_is_set_aside_while_a_name_in_it_is_gone(repo, memory):
    phases = "HALF_OPEN = 1\n"
    repo.commit("chore: add", {"phases.py": phases})
    message = "fix: retry uploads in the HALF_OPEN phase as libCurl does"
    repo.commit(message, {"app.py": BASE + RETRY, "phases.py": phases + "SHUT = 2\n"})
    (claim,) = ingested(repo)["claims"]
    repo.commit("chore: tidy", {"phases.py": "SHUT = 2\n", "tests/test_a.py": "'HALF_OPEN'\n"})
    assert ingested(repo)["claims"] == ingested(repo, full=True)["claims"] == []
    assert memory.show(claim["id"])["status"] == "set_aside"
    repo.commit("chore: tidy", {"old.py": phases})
    assert [c["id"] for c in ingested(repo)["claims"]] == [claim["id"]]


@pytest.mark.parametrize(
    "files",
    [{"app.py": f"# The engine starts here.\n{BASE}"}, {"cli/testutil/retry.py": RETRY}],
)
def test_a_change_to_comments_or_to_tests_helpers_alone_is_no_claim(repo, files):
    repo.commit("fix: retry the upload when the gateway drops", files)
    assert previewed(repo)["claims"] == ingested(repo)["claims"] == []


def test_a_bare_subject_ranks_below_any_reason(repo, memory):
    reason = "    # We stop here because the gateway bans a fourth attempt.\n    raise"
    code = BASE + RETRY.replace("    raise", reason)
    repo.commit("feat: add", {"app.py": code})
    repo.commit("fix!: never retry an upload twice", {"app.py": code.replace("(3)", "(1, 2)")})
    memory.ingest()
    ranked = memory.why("app.py#retry")["ranked_results"]
    assert ["because" in item["object"]["text"] for item in ranked] == [True, False]


def test_a_changelog_in_utf_16_is_named_and_a_picture_beside_its_fragments_is_not(repo, cli):
    wide = LOG.format(f"- {ENTRY}\n").encode("utf-16")
    repo.commit("wip", {"CHANGELOG.md": wide, "news/1.bugfix": wide, "news/logo.png": b"\x89PNG\0"})
    named = [line.split()[1] for line in cli("git", "ingest").err.splitlines() if "UTF-8" in line]
    assert sorted(named) == ["CHANGELOG.md", "news/1.bugfix"]
