import pytest

from greplica_git.schema.errors import GreplicaError
from tests.repos import claim, proposal

AUDIT = ("graph", "audit", "anchors")
SOURCE = "def wait(tries):\n    return tries * 2\n\n\ndef stop():\n    return None\n"


@pytest.fixture
def waits(repo, memory):
    commit = repo.commit("Start", {"a.py": SOURCE})
    source = {"id": "s", "kind": "git_history", "ref": commit, "title": "Start"}
    made = claim("claim.waits", "a.py#wait", "a.py#stop", evidenced_by="s")
    memory.apply(proposal(made, sources=[source]))


def test_add_needs_one_line_and_stores_a_saying_once(repo, memory, cli):
    repo.commit("Start", {"C#/a.py": SOURCE})
    words = ("claim", "add", "Waits double.", "--kind=decision", "--anchor=C#/a.py#wait", "--json")
    first, again = cli(*words).json, cli(*words).json
    assert (again["id"], again["memory_commit"]) == (first["id"], None)
    (stored,) = memory.read()["claims"]
    assert (stored["kind"], stored["origin"]) == ("decision", "person")
    assert stored["code_anchors"] == [{"file": "C#/a.py", "symbol": "wait"}]
    memory.retire(first["id"])
    assert cli(*words).json["id"] != first["id"]


@pytest.mark.parametrize("words", [("  ",), ("x", "--anchor=../a.py"), ("x", "--anchor=a.py#no")])
def test_add_refuses_what_a_proposal_would(repo, memory, cli, words):
    repo.commit("Start", {"a.py": SOURCE})
    outcome = cli("claim", "add", *words)
    assert outcome.status == 1 and "Nothing was stored" in outcome.out
    assert memory.read()["claims"] == []


def test_add_can_supersede_a_stale_claim(repo, memory, cli, waits):
    repo.edit("a.py", "* 2", "* 3")
    new = memory.add("Waits triple.", anchors=["a.py#wait"], supersedes=["claim.wa"])["id"]
    assert cli(*AUDIT).status == 0
    old = memory.show("claim.waits")
    assert (old["status"], old["superseded_by"]) == ("superseded", [new])


def test_show_has_verdicts_lines_diff_evidence_and_history(repo, cli, waits):
    commit = repo.commit("Triple", {"a.py": SOURCE.replace("* 2", "* 3")})
    out = cli("claim", "show", "claim.w").out
    assert f"a.py#wait: changed in {commit[:10]} (lines 1-2)" in out
    assert "-    return tries * 2\n    +    return tries * 3" in out
    assert "a.py#stop: fresh (lines 5-6)" in out
    assert "git_history" in out and "create  on main" in out


def test_confirming_an_uncommitted_edit_holds_now_and_after_the_commit(repo, memory, cli, waits):
    repo.edit("a.py", "* 2", "* 3")
    assert cli(*AUDIT).status == 1
    commit = cli("claim", "confirm", "claim.waits", "--note=Still true.", "--json").json
    assert memory.log()["memory_commits"][0]["id"] == commit["memory_commit"]
    assert "needs_review" not in {edge["kind"] for edge in memory.read()["edges"]}
    assert memory.show("claim.waits")["history"][-1]["note"] == "Still true."
    repo.commit("Triple, with more", {"a.py": SOURCE.replace("* 2", "* 3") + "x = 1\n"})
    assert cli(*AUDIT).status == 0
    repo.write({"a.py": SOURCE})
    assert cli(*AUDIT).status == 0


def test_confirm_follows_a_move(repo, memory, waits):
    repo.commit("Move and edit", {"a.py": None, "b.py": SOURCE.replace("* 2", "* 3")})
    memory.confirm(["claim.waits"])
    report = memory.audit()
    assert report["stale"] == [] and {e["now"]["file"] for e in report["moved"]} == {"b.py"}


def test_code_that_is_gone_cannot_be_confirmed(repo, memory, cli, waits):
    repo.edit("a.py", "def wait", "def pause")
    outcome = cli("claim", "confirm", "claim.waits")
    assert outcome.status == 2 and "reanchor claim.waits a.py#pause" in outcome.err
    assert len(memory.log()["memory_commits"]) == 1


def test_reanchor_replaces_the_stale_anchor_or_else_all(repo, memory, cli, waits):
    def symbols():
        return [anchor.get("symbol") for anchor in memory.read()["claims"][0]["code_anchors"]]

    repo.edit("a.py", "def wait", "def pause")
    assert cli("claim", "reanchor", "claim.waits", "./a.py#pause").status == 0
    assert symbols() == ["pause", "stop"] and cli(*AUDIT).status == 0
    memory.reanchor("claim.waits", ["a.py"])
    assert symbols() == [None]
    for target in ("a.py#absent", "/etc", "a.py:3"):
        assert cli("claim", "reanchor", "claim.waits", target).status == 2


def test_retire(repo, memory, cli, waits):
    repo.write({"a.py": None})
    assert cli("claim", "retire", "claim.waits", "claim.unknown").status == 2
    assert cli(*AUDIT).status == 1
    assert cli("claim", "retire", "claim.waits").status == 0
    assert cli(*AUDIT).status == 0 and memory.read()["claims"] == []
    assert memory.retire(["claim.waits"])["memory_commit"] is None
    with pytest.raises(GreplicaError, match="is retired"):
        memory.confirm(["claim.waits"])


def test_a_confirmed_mined_claim_is_no_longer_the_miners(repo, memory):
    why = "A fixed delay overloaded the server, so wait must grow with the number of tries."
    repo.commit("Start", {"README": "x"})
    repo.commit(f"fix(retry): make wait grow with each try\n\n{why}", {"a.py": SOURCE})
    memory.ingest()
    ids = [mined["id"] for mined in memory.read()["claims"]]
    memory.confirm(ids)
    repo.commit("Drop it", {"a.py": None})
    memory.ingest()
    assert ids and {finding["claim_id"] for finding in memory.audit(authored=True)["stale"]} == set(
        ids
    )
