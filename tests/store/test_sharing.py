"""Team memory through git."""

import json

import pytest

from greplica_git import GreplicaError, Memory
from greplica_git.store import ledger
from tests.repos import claim, proposal


@pytest.fixture
def team(repo, memory):
    repo.commit("feat(cache): evict the oldest entry", {"a.py": "def evict(c):\n    c.pop(0)\n"})
    memory.apply(proposal(claim("before", "a.py#evict")))
    memory.share("repo")
    repo.commit("Share memory")


def texts(memory):
    return {found["id"]: found["text"] for found in memory.read()["claims"]}


def test_local_is_the_default(repo, memory, cli):
    memory.apply(proposal(claim("c")))
    assert cli("share", "local").status == 0
    assert not (repo.root / ".greplica").exists()


def test_sharing_warns_and_keeps_other_settings(repo, cli):
    repo.write({".greplica/config.toml": "# ours\n[context]\nbudget = 900\n"})
    assert "visible" in cli("share", "repo").err
    assert (repo.root / ".greplica/config.toml").read_text().startswith("# ours\n[context]\nbud")
    cli("claim", "add", "Money is kept in cents.")
    cli("share", "local")
    cli("claim", "add", "Dates are kept in UTC.")
    assert len(list((repo.root / ".greplica/ledger").iterdir())) == 1


@pytest.mark.parametrize("line_ends", ["false", "true"])
def test_a_clone_needs_no_import(repo, team, tmp_path, cli, line_ends):
    clone = repo.clone(tmp_path / "clone", "-c", f"core.autocrlf={line_ends}")
    assert cli("graph", "audit", "anchors", "--json", cwd=clone.root).json["checked"] == 1
    clone.edit("a.py", "pop(0)", "pop()")
    assert cli("graph", "audit", "anchors", cwd=clone.root).status == 1
    Memory(clone.root).apply(proposal(claim("after")))
    assert "?? .greplica/ledger/" in clone.git("status", "--porcelain")


def merged_both_ways(repo, tmp_path, *writers):
    """Each writer works in a clone of its own. Returns the memory of each order of merging."""
    for number, write in enumerate(writers):
        clone = repo.clone(tmp_path / f"writer{number}")
        write(Memory(clone.root))
        clone.commit("Add memory")
        clone.git("push", "-q", "origin", f"HEAD:refs/heads/side{number}")
    memories = []
    for name, order in (("forward", (0, 1)), ("backward", (1, 0))):
        clone = repo.clone(tmp_path / name)
        memories.append(Memory(clone.root))
        for number in order:
            clone.git("merge", "-q", "--no-edit", f"origin/side{number}")
            memories[-1].read()
    assert memories[0].read() == memories[1].read()
    return memories


def test_branches_merge_to_one_graph_in_either_order(repo, team, tmp_path):
    forward, _ = merged_both_ways(
        repo,
        tmp_path,
        lambda memory: memory.apply(proposal(claim("one", supersedes="before"))),
        lambda memory: memory.apply(proposal(claim("two"))),
    )
    assert list(texts(forward)) == ["one", "two"]


def test_one_id_with_two_contents_keeps_both(repo, team, tmp_path, caplog):
    def second(memory):
        memory.apply(proposal(claim("same", text="Second."), flows=[{"id": "f", "name": "F"}]))
        memory.apply(proposal(edges=[{"kind": "about", "from": "same", "to": "f"}]))

    forward, _ = merged_both_ways(
        repo, tmp_path, lambda memory: memory.apply(proposal(claim("same", text="First."))), second
    )
    graph = forward.read()
    (conflict,) = graph["conflicts"]
    assert (texts(forward)["same"], texts(forward)[conflict["rival"]]) == ("First.", "Second.")
    assert [edge["from_id"] for edge in graph["edges"]] == [conflict["rival"]]
    forward.retire([conflict["rival"]])
    assert forward.read()["conflicts"] == []
    assert texts(forward)["same"] == "First."


def test_what_points_at_a_mined_object_waits_for_it(repo, memory, team, tmp_path):
    memory.ingest()
    graph = memory.read()
    (mined,) = (found["id"] for found in graph["claims"] if found["origin"] == "mined")
    memory.apply(proposal(claim("cites", evidenced_by=graph["sources"][0]["id"])))
    memory.retire([mined])
    repo.commit("Share more")
    teammate = Memory(repo.clone(tmp_path / "clone").root)
    assert teammate.read()["edges"] == []
    teammate.ingest()
    assert mined not in texts(teammate)
    assert "cites" in [edge["from_id"] for edge in teammate.read()["edges"]]


def test_a_shared_file_leaves_with_its_branch(repo, team, tmp_path):
    clone = repo.clone(tmp_path / "clone")
    assert list(texts(Memory(clone.root))) == ["before"]
    clone.git("checkout", "-q", "HEAD~1")
    assert texts(Memory(clone.root)) == {}


def baseline(commit):
    return commit["placements"]["before"]["baselines"][0][0]


@pytest.mark.parametrize(
    "change",
    [
        lambda commit: commit.pop("rulings"),
        lambda commit: commit.update(time="yesterday"),
        lambda commit: commit["proposal"]["creates"]["claims"][0].update(kind="order"),
        lambda commit: commit["proposal"]["creates"]["claims"][0].update(text="\ud800"),
        lambda commit: commit["placements"].clear(),
        lambda commit: baseline(commit).update(file="../outside.py"),
        lambda commit: baseline(commit).update(commit="--output=x"),
        lambda commit: baseline(commit).update(branch="--all"),
    ],
)
def test_a_shared_file_is_checked_even_with_a_fitting_id(repo, memory, team, change):
    commit = json.loads(next((repo.root / ".greplica/ledger").iterdir()).read_text())
    change(commit)
    repo.write({".greplica/ledger/made.json": json.dumps(ledger.reseal(commit))})
    with pytest.raises(GreplicaError, match=r"made\.json is damaged"):
        memory.read()


def test_links_do_not_lead_the_shared_folder_elsewhere(repo, memory, tmp_path):
    (tmp_path / "elsewhere").mkdir()
    (repo.root / ".greplica").symlink_to(tmp_path / "elsewhere")
    with pytest.raises(GreplicaError, match="out of the working tree"):
        memory.share("repo")
    assert list((tmp_path / "elsewhere").iterdir()) == []
