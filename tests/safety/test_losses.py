"""Rulings, and claims that are true, survive what people do with git."""

import re
import shutil

import pytest

from greplica_git import Memory
from greplica_git.decisions import staged
from tests.repos import Sandbox, holding
from tests.safety.payments import (
    CHOICE,
    CLIENT,
    FIXED,
    NEVER,
    SEND,
    cloned_again,
    decided,
    hook,
    say,
    served,
    status,
)

REOPENING = FIXED.replace('raise ConnectionError("the session has ended")', "session.reopen()")


@pytest.fixture
def clone(repo, tmp_path):
    return repo.clone(tmp_path / "work")


def notes(where):
    return [one["ruling"]["note"] for one in Memory(where.root).recall("retry")["decisions"]]


@pytest.mark.parametrize("options", [(), ("--depth=1",)])
def test_rulings_come_back_in_a_new_clone(repo, clone, cli, options):
    Memory(clone.root).reject(decided(clone, NEVER), note="It is needed.")
    repo.commit("Others go on", {"later.txt": "Later.\n"})
    clone = cloned_again(repo, clone, *options)
    assert "Restored 2 ledger files" in cli("init", "--agent", "claude", cwd=clone.root).err
    assert notes(clone) == ["It is needed."] and "never retry" not in str(served(clone))


def test_and_after_the_root_commit_was_rewritten(repo, clone):
    ids = decided(clone, NEVER)
    clone.git("reset", "-q", "--hard", clone.git("commit-tree", "-m", "Start", "HEAD^{tree}"))
    Memory(clone.root).reject(ids, note="It is needed.")
    repo.git("fetch", "-q", clone.root, "main:rewritten")
    assert notes(cloned_again(repo, clone, "--single-branch", "-b", "rewritten")) != []


def test_another_project_at_that_path_gets_none_of_them(repo, clone, tmp_path):
    Memory(clone.root).reject(decided(clone, NEVER), note="It is needed.")
    game = Sandbox.create(tmp_path / "game")
    game.commit("Start a game", {"game.py": "print(1)\n"})
    assert Memory(cloned_again(game, clone).root).log()["memory_commits"] == []
    assert notes(cloned_again(repo, clone)) == ["It is needed."]


def test_a_store_of_an_earlier_release_gets_its_copy_on_first_use(repo, clone, home):
    Memory(clone.root).reject(decided(clone, NEVER), note="It is needed.")
    shutil.rmtree(home / ".local")
    (clone.store / "version").unlink()
    served(clone)
    assert notes(cloned_again(repo, clone)) == ["It is needed."]


def test_a_copy_that_cannot_be_written_loses_no_write_and_is_a_fault(repo, cli, home):
    (home / ".local").write_text("A file is in the way.")
    added = cli("claim", "add", "Posts are not retried.")
    assert added.status == 0 and "no copy outside this clone" in added.err
    assert len(served(repo)) == 1 and cli("doctor").status == 1


def test_starting_again_is_a_persons_command(repo, memory, cli, home, monkeypatch):
    memory.reject(decided(repo, NEVER), note="It is needed.")
    with monkeypatch.context() as agents:
        agents.setenv("CLAUDECODE", "1")
        assert cli("reset", "--yes").status == 2
    assert cli("reset").status == 2 and notes(repo)
    assert len(cli("reset", "--yes", "--json").json["removed"]) == 2
    assert not (repo.store.exists() or holding(home, "It is needed") or notes(repo))


@pytest.mark.parametrize("by_earlier_release", [True, False])
def test_a_dismissal_outlives_what_is_staged(repo, clone, by_earlier_release):
    say(clone, CHOICE)
    id = Memory(clone.root).mine_sessions()["candidates"][0]["id"]
    with pytest.MonkeyPatch.context() as patch:
        if by_earlier_release:
            patch.setattr(staged, "record_dismissal", lambda *_: None)
        Memory(clone.root).reject([id])
    if by_earlier_release:
        (clone.store / "version").unlink()
        served(clone)

    def waiting():
        memory = Memory(cloned_again(repo, clone).root)
        memory.mine_sessions()
        return memory.decisions(staged=True)["waiting"]

    assert waiting() == 0
    Memory(clone.root).undo([id])
    assert waiting() == 1


@pytest.mark.parametrize("ruling", ["approve", "reject"])
@pytest.mark.parametrize("with_its_claim", [True, False])
def test_reverting_code_does_not_undo_a_ruling(repo, memory, ruling, with_its_claim):
    memory.share("repo")
    repo.commit("Share the memory")
    ids = decided(repo, NEVER)
    if not with_its_claim:
        repo.commit("Add notes")
    getattr(memory, ruling)(ids, note="For good.")
    repo.commit("Add a limit", {"app/limits.py": "LIMIT = 1\n"})
    repo.git("revert", "--no-edit", "HEAD")
    assert notes(repo) == ["For good."] and len(served(repo)) == (ruling == "approve")


def test_my_ruling_on_a_teammates_claim_holds_on_a_branch_without_its_file(repo, memory, clone):
    memory.share("repo")
    ids = decided(repo, NEVER)
    repo.commit("Share")
    clone.git("branch", "older")
    clone.git("pull", "-q")
    Memory(clone.root).approve(ids, note="For good.")
    clone.commit("Rule")
    clone.git("switch", "-q", "older")
    assert notes(clone) == ["For good."]


@pytest.mark.parametrize("ruled_on", ["topic", "main"])
def test_a_ruling_does_not_bring_another_branchs_claim_without_its_code(
    repo, memory, tmp_path, ruled_on
):
    repo.git("switch", "-qc", "topic")
    repo.commit("Limit the tries", {"app/limits.py": "TRIES = 3\n"})
    id = memory.add("Three tries.", kind="decision", anchors=["app/limits.py#TRIES"])["id"]
    repo.git("switch", "-q", ruled_on)
    memory.approve([id])
    repo.git("switch", "-q", "main")
    memory.share("repo")
    repo.commit("Share")
    assert memory.audit()["stale"] == [] and served(repo.clone(tmp_path / "team")) == []
    repo.git("merge", "-q", "--no-edit", "topic")
    memory.share("repo")
    repo.commit("Share")
    assert Memory(repo.clone(tmp_path / "later").root).recall("tries")["decisions"]


def repaired(repo, how):
    """A claim, and its repair on main for work that is not committed."""
    memory = Memory(repo.root)
    old = memory.add("Sending refuses a closed session.", anchors=[SEND])["id"]
    repo.write({CLIENT: REOPENING})
    if how == "retired":
        memory.retire([old])
    else:
        memory.add("Sending reopens a closed session.", anchors=[SEND], supersedes=[old])
    assert status(repo, old) == how
    return old


@pytest.mark.parametrize("how", ["retired", "superseded"])
@pytest.mark.parametrize(("merge", "sharing"), [("--no-ff", "repo"), ("--squash", "local")])
def test_a_repair_goes_with_its_work_to_a_branch(repo, memory, how, merge, sharing):
    memory.share(sharing)
    repo.commit("Settle how memory is kept")
    old = repaired(repo, how)
    repo.git("switch", "-qc", "topic")
    repo.commit("Reopen closed sessions")
    assert status(repo, old) == how
    repo.git("switch", "-q", "main")
    repo.commit("Main moves on", {CLIENT: f"import os\n\n\n{FIXED}\n\nLIMIT = 1\n"})
    assert (status(repo, old), memory.audit()["stale"]) == ("active", [])
    assert "reopens" not in memory.why(SEND)["markdown"]
    repo.git("merge", "-q", merge, "--no-commit", "topic")
    repo.commit("Take the branch")
    assert (status(repo, old), memory.audit()["stale"]) == (how, [])


def test_and_into_a_stash_and_back(repo):
    old = repaired(repo, "superseded")
    repo.git("stash", "-q")
    assert status(repo, old) == "active"
    repo.git("stash", "pop", "-q")
    assert status(repo, old) == "superseded"


def test_and_with_commits_that_are_moved_off_main(repo, memory):
    old = memory.add("Sending refuses a closed session.", anchors=[SEND])["id"]
    repo.commit("Reopen closed sessions", {CLIENT: REOPENING})
    memory.retire([old])
    repo.commit("Go back", {CLIENT: FIXED})
    assert status(repo, old) == "retired"  # Its work had arrived.
    repo.git("branch", "topic", "HEAD~1")
    repo.git("reset", "-q", "--hard", "HEAD~2")
    assert status(repo, old) == "active"


@pytest.mark.parametrize(
    "work", [{CLIENT: f"{FIXED}    session.close()\n"}, {"app/retry.py": "TRIES = 3\n"}]
)
def test_and_when_the_work_only_adds(repo, memory, work):
    old = memory.add("Sending does nothing afterwards.", anchors=[SEND])["id"]
    repo.write(work)
    memory.add("Sending does more.", anchors=[*work], supersedes=[old])
    repo.git("switch", "-qc", "topic")
    repo.commit("Do more")
    assert status(repo, old) == "superseded"
    repo.git("switch", "-q", "main")
    assert (status(repo, old), memory.audit()["stale"]) == ("active", [])


def test_work_that_has_arrived_in_a_new_file_outlasts_its_renaming(repo, memory):
    old = memory.add("Nothing is retried.", anchors=[SEND])["id"]
    repo.write({"app/retry.py": "TRIES = 3\n"})
    memory.add("There are three tries.", anchors=["app/retry.py"], supersedes=[old])
    repo.commit("Retry")
    repo.commit("Rename", {"app/retry.py": None, "app/tries.py": "TRIES = 3\n"})
    assert status(repo, old) == "superseded"


def test_a_claim_that_is_retired_as_wrong_stays_so_whatever_becomes_of_other_edits(repo, memory):
    old = memory.add("Sending is free.", anchors=[SEND])["id"]
    repo.write({CLIENT: f"import os\n{FIXED}"})
    memory.retire([old])
    repo.git("checkout", "-q", ".")
    assert status(repo, old) == "retired"


def test_a_hook_does_not_tell_what_a_damaged_file_retired(repo, memory, cli):
    memory.add("Sending is never batched.", anchors=[SEND])
    done = memory.retire([memory.add("Sending is free.", anchors=[SEND])["id"]])
    (file,) = repo.store.glob(f"ledger/*{done['memory_commit']}.json")
    file.write_text("{")
    stopped = cli("graph", "log")
    told = hook(cli, repo, "edit")
    assert stopped.status == 2 and "never batched" in told and "is free" not in told
    shutil.copy(re.search(r"restore it from (\S+),", stopped.err)[1], file)
    assert served(repo) == ["Sending is never batched."]
