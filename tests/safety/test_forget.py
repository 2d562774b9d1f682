"""`claim forget` erases words for good, and says where git still has them."""

import shutil
from pathlib import Path

import pytest

from greplica_git import GreplicaError, Memory
from greplica_git.frontend_memory import CommandMemory
from tests.repos import claim, holding, proposal
from tests.safety.payments import (
    CHOICE,
    CLIENT,
    FIXED,
    NEVER,
    PRIVATE,
    UNFIXED,
    approved,
    cloned_again,
    decided,
    say,
    served,
    status,
)


def anywhere(repo, home, words="Acme"):
    """Apart from git's own files and the agent's."""
    own = holding(home, words) - {".claude"}
    return own | holding(repo.store, words) | (holding(repo.root, words) - {".git"})


@pytest.mark.parametrize("sharing", ["local", "repo"])
def test_a_rule_is_erased_and_its_neighbour_stays(repo, memory, home, cli, tmp_path, sharing):
    memory.share(sharing)
    private, kept = decided(repo, PRIVATE, NEVER)
    memory.approve([private, kept])
    memory.approve([private], text="Send Acme no bills.", note="Ask Acme's lawyers.")
    memory.sync()
    linked = repo.worktree(tmp_path / "linked", "topic")
    Memory(linked.root).sync()
    for where in (repo, linked):
        cli("graph", "view", "--no-open", cwd=where.root)
    assert {"AGENTS.md", "ledger", "sessions.sqlite", "view.html", ".local"} <= anywhere(repo, home)

    result = memory.forget([private])

    assert (anywhere(repo, home), holding(linked.root, "Acme")) == (set(), set())
    assert (result["in_history"], result["staged_in_git"]) == ([], False)
    assert "AGENTS.md" in result["files"] and "never retry" in (repo.root / "AGENTS.md").read_text()
    assert [one["id"] for one in memory.recall("payment")["decisions"]] == [kept]
    assert len(memory.show(kept)["evidence"]) == 1
    assert cli("claim", "show", private).status == 2


def test_it_does_not_come_back_with_its_transcript(repo, home, tmp_path):
    clone = repo.clone(tmp_path / "work")
    private, _ = decided(clone, PRIVATE, NEVER)
    Memory(clone.root).forget([private])
    clone = cloned_again(repo, clone)
    say(clone, PRIVATE, session="resumed")
    assert "Acme" not in str(Memory(clone.root).mine_sessions())
    assert (anywhere(clone, home), len(served(clone))) == (set(), 1)


def test_it_says_where_git_has_the_words(repo, memory, cli):
    memory.share("repo")
    staged, committed = decided(repo, NEVER), decided(repo, PRIVATE, session="s2")
    repo.git("add", "-A")
    assert "git's index does" in cli("claim", "forget", *staged).out
    commit = repo.commit("Share")
    assert (
        f"history still has the words, in {commit[:10]}" in cli("claim", "forget", *committed).out
    )
    repo.git("checkout", "-q", ".greplica")  # As another branch has it.
    assert served(repo) == []


def test_the_log_lacks_the_words_on_a_branch_that_has_the_old_file(repo, memory):
    memory.share("repo")
    memory.apply(proposal(claim("a", text="Acme pays late."), title="Acme") | {"summary": "Acme"})
    memory.apply(proposal(claim("b"), title="Another"))
    repo.commit("Share")
    repo.git("branch", "older")
    memory.forget(["a"])
    repo.commit("Forget")
    repo.git("checkout", "-q", "older")
    memory.apply(proposal(claim("a", text="Bills go out daily."), title="The id again"))
    log = memory.log()["memory_commits"]
    titles = ["The id again", "Forget 1 claim", "Another", "[FORGOTTEN]"]
    assert [entry["title"] for entry in log] == titles and "Acme" not in str(log)


def test_the_watchers_log_loses_the_words_too(repo, memory, home):
    (id,) = decided(repo, PRIVATE)
    log = Path(CommandMemory(memory.root).watcher().status()["log"])
    log.parent.mkdir()
    log.write_text(f"At HEAD: {id} {PRIVATE}\n")
    memory.forget([id])
    assert anywhere(repo, home) == set()


def test_a_staged_candidate(repo, memory, home):
    say(repo, CHOICE)
    memory.forget([memory.mine_sessions()["candidates"][0]["id"]])
    (repo.store / "sessions.sqlite").unlink()
    assert (memory.mine_sessions()["staged"], anywhere(repo, home)) == (0, set())


def test_a_mined_claim_is_erased_and_its_fix_is_still_guarded(repo, memory, home):
    memory.ingest()
    (mined,) = (one for one in memory.read()["claims"] if "closed session" in one["text"])
    assert memory.forget([mined["id"]])["in_history"] == [repo.git("rev-parse", "HEAD")]
    for ingest in (memory.read, memory.ingest, lambda: memory.ingest(full=True)):
        ingest()
        assert anywhere(repo, home, "closed session") == set()
    assert "closed session" not in str(memory.ingest(full=True, dry_run=True))
    repo.write({CLIENT: UNFIXED})
    assert [found["text"] for found in memory.risk()["undone"]] == ["[FORGOTTEN]"]


def test_a_claim_from_a_comment(repo, memory, home):
    comment = "# Never batch these, because the Acme gateway drops all but the first.\n"
    commit = repo.commit("Tidy", {CLIENT: comment + FIXED})
    memory.ingest()
    (id,) = (one["id"] for one in memory.read()["claims"] if "Acme" in one["text"])
    assert memory.forget([id])["in_history"] == [commit]
    repo.commit("Tidy", {CLIENT: f"import os\n\n{comment}{FIXED}"})
    memory.ingest()
    assert anywhere(repo, home) == {"app"}


def test_other_claims_lose_the_quote_and_keep_their_own_text(repo, memory):
    words = "Acme pays late"
    source = {"id": "talk", "kind": "session", "ref": "a talk"}
    cited = {"reason": "It was said.", "quote": f"We wait, since {words}, as ever."}
    claims = claim("a", text=f"{words}."), claim("b"), claim("c", text=f"Wait, since {words}.")
    edge = {"kind": "evidenced_by", "from": "b", "to": "talk", "metadata": cited}
    memory.apply(proposal(*claims, title=words, sources=[source], edges=[edge]))
    assert memory.forget(["a"])["also_in"] == ["c"]
    assert memory.show("b")["evidence"][0]["quote"] == "We wait, since [FORGOTTEN], as ever."
    assert words not in str(memory.log())


def test_what_it_superseded_stays_away_and_its_id_is_free_again(repo, memory):
    old = memory.add("Bills go out weekly.")["id"]
    new = memory.add("Acme gets no bills.", supersedes=[old])["id"]
    memory.forget([new])
    assert (served(repo), status(repo, old)) == ([], "retired")
    memory.apply(proposal(claim(new, text="Bills go out daily.")))
    assert served(repo) == ["Bills go out daily."]


@pytest.mark.parametrize("is_deleted", [True, False])
def test_another_clone_of_this_user_forgets_it_too(repo, memory, home, tmp_path, is_deleted):
    clone = repo.clone(tmp_path / "second")
    ids = decided(repo, PRIVATE)
    assert decided(clone, PRIVATE, session="s2") == ids
    if is_deleted:
        shutil.rmtree(clone.root)
    memory.forget(ids)
    assert anywhere(clone, home) == set()


def test_an_agent_cannot_end_a_rule_by_forgetting_it(repo, memory, cli, monkeypatch):
    rule = approved(repo)
    monkeypatch.setenv("CLAUDECODE", "1")
    assert "for a person" in cli("claim", "forget", rule).err
    assert status(repo, rule) == "active"
    with pytest.raises(GreplicaError, match="there is no"):
        memory.forget(["nothing"])
