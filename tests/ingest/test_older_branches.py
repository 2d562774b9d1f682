"""A branch that is behind is ingested for the cost of its change, and leaves main as it was."""

import pytest

from greplica_git import Memory
from greplica_git.git import log
from greplica_git.ingest import blame_recorder
from tests.check.program import BEFORE, FIX, FIXED, owners
from tests.ingest.histories import (
    BASE,
    CACHE,
    CACHE_MESSAGE,
    RETRY,
    about,
    ingested,
    places,
    with_retry,
)

REASON = "Wait for the peer before closing, because the proxy drops unsent bytes otherwise."
DRAIN = (
    f"\n\ndef drain(sock):\n    # {REASON}\n"
    "    sock.wait_for_peer(timeout=30)\n    sock.shutdown_writes(graceful=True)\n"
)


@pytest.fixture
def diffed(monkeypatch):
    """The commits whose diffs are asked for."""
    asked, real = set(), log.read

    def read(repo, ids, **options):
        asked.update(ids)
        return real(repo, ids, **options)

    monkeypatch.setattr(log, "read", read)
    return asked


def grow(repo, count):
    text, made = "", []
    for n in range(count):
        text += f"def step_{n}(job):\n    return job.run({n})\n"
        made.append(repo.commit(f"Add step {n}", {"steps.py": text}))
    return made


def test_past_the_window_a_commit_on_either_branch_reads_only_itself(repo, memory, diffed):
    repo.write({".greplica/config.toml": "[ingest]\nmax_commits = 8\n"})
    made = grow(repo, 12)
    memory.ingest()
    diffed.clear()
    repo.git("switch", "-qc", "topic", "HEAD~3")
    topic = repo.commit("Add a limit", {"limits.py": "LIMIT = 3\n"})
    assert memory.ingest()["commits"] == 1
    assert owners(memory, "steps.py")[::2] == [*[None] * 4, *made[4:9]]
    repo.git("switch", "-q", "main")
    main = repo.commit("Add a delay", {"delays.py": "DELAY = 3\n"})
    assert memory.ingest()["commits"] == 1
    assert diffed == {topic, main}


def test_a_merge_of_main_into_an_old_branch_reads_only_what_is_new(repo, memory, diffed):
    made = grow(repo, 8)
    memory.ingest()
    repo.git("switch", "-qc", "topic", "HEAD~4")
    repo.edit("steps.py", "run(0)", "run(0, twice=True)")
    edit = repo.commit("Run the first step twice")
    repo.git("merge", "-q", "--no-edit", "main")
    diffed.clear()
    memory.ingest()
    assert diffed == {edit, repo.git("rev-parse", "HEAD")}
    assert owners(memory, "steps.py")[1::2] == [edit, *made[1:]]


@pytest.mark.parametrize("file", [".gitattributes", ".git-blame-ignore-revs"])
def test_rules_that_main_changed_since_do_not_make_a_branch_read_all(repo, memory, diffed, file):
    repo.commit("Add a table", {"table.py": DRAIN})
    made = grow(repo, 4)
    rule = "table.py linguist-generated" if file == ".gitattributes" else made[1]
    repo.commit("Set rules", {file: f"{rule}\n"})
    before = about(ingested(repo), "proxy")
    diffed.clear()
    repo.git("switch", "-qc", "topic", "HEAD~")
    topic = repo.commit("Add a limit", {"limits.py": "LIMIT = 3\n"})
    assert about(ingested(repo), "proxy") == before
    repo.git("switch", "-q", "main")
    main = repo.commit("Add a delay", {"delays.py": "DELAY = 3\n"})
    memory.ingest()
    assert diffed == {topic, main}

    repo.git("switch", "-q", "topic")
    repo.commit("Set rules of its own", {file: f"limits.py linguist-generated\n{made[2]}\n"})
    memory.ingest()
    assert diffed >= set(made)


def test_main_may_have_renamed_the_file(repo, memory, diffed):
    made = grow(repo, 6)
    repo.git("mv", "steps.py", "stages.py")
    repo.commit("Rename")
    memory.ingest()
    diffed.clear()
    repo.git("switch", "-qc", "topic", "HEAD~3")
    memory.ingest()
    assert owners(memory, "steps.py")[::2] == made[:4] and not diffed


@pytest.mark.parametrize("reach", [1, 300])
def test_a_fix_that_main_has_since_removed_is_still_guarded(repo, memory, monkeypatch, reach):
    """Beyond an ingest's reach, its lines are traced when they are asked about."""
    monkeypatch.setattr(blame_recorder, "_MAX_BLAME_COMMITS", reach)
    start = repo.commit("Add a parser", {"headers.py": BEFORE})
    fix = repo.commit(FIX, {"headers.py": FIXED})
    grow(repo, 3)
    repo.commit("Drop the check", {"headers.py": BEFORE + "LIMIT = 3\n"})
    memory.ingest()
    repo.git("switch", "-qc", "topic", "HEAD~")
    memory.ingest()
    assert owners(memory, "headers.py")[2:6] == [start, fix, fix, start]
    repo.commit("Simplify", {"headers.py": BEFORE})
    assert [one["commit"] for one in memory.risk("HEAD~..HEAD")["undone"]] == [fix]


def test_a_line_that_main_wrote_again_is_not_given_to_mains_commit(repo, memory):
    repo.commit("Add a parser", {"headers.py": BEFORE})
    fix = repo.commit(FIX, {"headers.py": FIXED})
    repo.commit("Drop the check", {"headers.py": BEFORE})
    repo.commit("Check again", {"headers.py": FIXED + "LIMIT = 3\n"})
    memory.ingest()
    repo.git("switch", "-qc", "topic", fix)
    memory.ingest()
    assert owners(memory, "headers.py")[3:5] == [fix, fix]


@pytest.mark.parametrize("message", [f"Wait for the peer before closing\n\n{REASON}", "Add drain"])
@pytest.mark.parametrize("has_own_commit", [False, True])
def test_a_branch_that_lacks_a_commented_function(repo, memory, tmp_path, message, has_own_commit):
    repo.commit("Add the client", {"net.py": BASE})
    older = repo.worktree(tmp_path / "older", "release")
    repo.commit(message, {"net.py": BASE + DRAIN})
    before = ingested(repo)
    if has_own_commit:
        older.commit("Release", {"VERSION": "1.0.1\n"})
    there = Memory(older.root)
    there.ingest()
    assert "proxy drops" not in there.context("proxy and unsent bytes")["markdown"]
    assert not there.audit()["stale"]
    after = memory.read()
    assert about(after, "proxy") == about(before, "proxy") != []
    assert all(edge in after["edges"] for edge in before["edges"])


def test_main_reads_again_only_what_a_first_ingest_on_a_branch_hid(repo, memory, diffed):
    hidden = with_retry(repo)
    unrelated = grow(repo, 5)
    later = repo.commit("Add a limit", {"app.py": "LIMIT = 3\n" + BASE + RETRY})
    repo.git("switch", "-qc", "topic")
    repo.commit("Drop retries", {"app.py": "LIMIT = 3\n" + BASE})
    assert places(ingested(repo), "retry failed") is None
    repo.git("switch", "-q", "main")
    diffed.clear()
    assert places(ingested(repo), "retry failed") == ["app.py#retry"]
    assert {hidden, later} <= diffed and diffed.isdisjoint(unrelated)


def test_a_backport_leaves_main_as_it_was(repo, memory, tmp_path):
    """The old branch's only change is main's too, so all its work seems to have arrived there."""
    repo.commit("Initial commit", {"app.py": BASE})
    repo.commit(CACHE_MESSAGE, {"cache.py": CACHE})
    older = repo.worktree(tmp_path / "older", "release")
    message = "Add retry_upload\n\nIt tries three times, because short outages are common."
    repo.commit(message, {"app.py": BASE + RETRY.replace("retry", "retry_upload")})
    repo.commit("Tidy", {"cache.py": CACHE.replace("(key, value)", "(key, value=None)")})
    picked = repo.commit("Add a limit", {"limits.py": "LIMIT = 3\n"})
    before = ingested(repo)
    older.git("cherry-pick", picked)
    Memory(older.root).ingest()
    assert not memory.audit()["stale"] and about(before, "outages")
    assert [c["id"] for c in memory.read()["claims"]] == [c["id"] for c in before["claims"]]
