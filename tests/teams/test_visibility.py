"""Where claims, repairs and rulings hold."""

import pytest

from greplica_git import GreplicaError, Memory
from tests.repos import claim, proposal
from tests.teams.conftest import CLIENT, SEND, TOTAL, WAYS, add, bring, retries, standing

REPAIRS = {
    "retired": lambda repo, id: Memory(repo.root).retire([id]),
    "superseded": lambda repo, id: add(repo, "Requests are retried five times.", supersedes=[id]),
}


@pytest.mark.parametrize("how", WAYS)
@pytest.mark.parametrize("ended", REPAIRS)
@pytest.mark.parametrize("committed_first", [True, False])
def test_a_repair_holds_where_its_branch_has_arrived(repo, ended, how, committed_first):
    old = add(repo, "Requests are retried three times.")
    repo.git("switch", "-qc", "topic")
    repo.write(retries(5))
    if committed_first:
        repo.commit("Retry five times")
    REPAIRS[ended](repo, old)
    repo.commit("Go on", {"app/more.py": "MORE = 1\n"})
    assert standing(repo, old) == ended
    repo.git("switch", "-q", "main")
    assert standing(repo, old) == "fresh"
    bring(repo, how)
    assert standing(repo, old) == ended
    repo.git("branch", "-D", "topic")
    repo.commit("Later", retries(7))
    assert standing(repo, old) == ended


@pytest.mark.parametrize("sharing", [True, False])
def test_an_abandoned_branch_ends_nothing(repo, memory, sharing):
    old = add(repo, "Requests are retried three times.")
    if sharing:
        memory.share("repo")
        repo.commit("Share")
    repo.git("switch", "-qc", "topic")
    repo.commit("Retry five times", retries(5))
    memory.retire([old])
    repo.git("switch", "-q", "main")  # A shared file that is not committed comes along.
    assert standing(repo, old) == "fresh"
    repo.git("branch", "-D", "topic")
    repo.commit("Main moves on")
    repo.git("reset", "-q", "HEAD~1")
    assert standing(repo, old) == "fresh"


def test_worktrees_each_see_their_own_repairs_and_all_rulings(repo, memory, tmp_path):
    old, rule = add(repo, "Three retries."), add(repo, "Plain sums.", TOTAL, kind="decision")
    linked = repo.worktree(tmp_path / "linked", "topic")
    Memory(linked.root).retire([old])
    Memory(linked.root).reject([rule])
    for _ in range(2):
        assert (standing(repo, old), standing(linked, old)) == ("fresh", "retired")
    assert standing(repo, rule) == "rejected"


@pytest.mark.parametrize("how", WAYS)
@pytest.mark.parametrize("sharing", [True, False])
def test_once_its_branch_has_arrived_a_claim_goes_stale(repo, memory, how, sharing):
    if sharing:
        memory.share("repo")
        repo.commit("Share")
    repo.git("switch", "-qc", "topic")
    repo.commit("Name the currency", {"billing/currency.py": 'CURRENCY = "EUR"\n'})
    on_old_code = add(repo, "Requests are retried three times.")
    on_passing_code = add(repo, "Prices are in euros.", "billing/currency.py#CURRENCY")
    repo.commit("Change the currency", {"billing/currency.py": 'CURRENCY = "CHF"\n'})
    bring(repo, how)
    repo.commit("Retry five times", retries(5))
    assert (standing(repo, on_old_code), standing(repo, on_passing_code)) == ("stale", "stale")


def test_a_reverted_file_stops_applying_and_is_not_written_back(repo, memory, shared):
    wrong = add(repo, "Requests are retried for ever.")
    repo.commit("Note the retries")
    repo.git("revert", "--no-commit", "HEAD")
    assert memory.read()["claims"] == []
    repo.commit("Take it back")
    assert (memory.share("repo")["copied"], memory.read()["claims"]) == (0, [])
    repo.git("revert", "--no-edit", "HEAD")
    assert standing(repo, wrong) == "fresh"


def test_a_revert_inside_a_squashed_branch_counts_too(repo, memory, shared):
    repo.git("switch", "-qc", "topic")
    add(repo, "Requests are retried for ever.")
    repo.commit("Note the retries")
    repo.git("revert", "--no-edit", "HEAD")
    bring(repo, "squash")
    assert memory.read()["claims"] == []


def test_ending_the_sharing_or_losing_an_uncommitted_file_loses_nothing(repo, memory, shared):
    id = add(repo, "Requests are retried three times.")
    repo.git("clean", "-qfd")
    assert (standing(repo, id), memory.share("repo")["copied"]) == ("fresh", 1)
    repo.commit("Note the retries")
    memory.share("local")
    repo.git("rm", "-qrf", ".greplica")
    repo.commit("Stop sharing")
    assert (standing(repo, id), memory.share("repo")["copied"]) == ("fresh", 1)


def test_sharing_leaves_another_branchs_files_for_that_branch(repo, memory):
    old = add(repo, "Requests are retried three times.")
    repo.git("switch", "-qc", "topic")
    repo.commit("Retry five times", retries(5))
    REPAIRS["superseded"](repo, old)
    repo.git("switch", "-q", "main")
    result = memory.share("repo")
    assert (result["copied"], result["held_back"], standing(repo, old)) == (1, 1, "fresh")


@pytest.mark.parametrize("cone", ["--cone", "--sparse-index"])
def test_a_sparse_checkout_has_the_whole_memory(repo, shared, tmp_path, cli, cone):
    ids = [add(repo, "Three retries."), add(repo, "Sums.", TOTAL), add(repo, "Bills.", "billing")]
    repo.commit("Notes")
    thin = repo.clone(tmp_path / "thin", "--sparse")
    thin.git("sparse-checkout", "set", cone, "app")
    assert [standing(thin, id) for id in ids] == ["fresh"] * 3
    thin.write(retries(5))
    assert [found["claim_id"] for found in Memory(thin.root).audit()["stale"]] == ids[:1]
    assert "sparse-checkout add" in cli("claim", "add", "Cents.", cwd=thin.root).err
    thin.git("checkout", "-qf", "HEAD~1")
    with pytest.raises(GreplicaError, match="no claim"):
        standing(thin, ids[0])


def test_a_partial_clone_says_what_it_lacks(repo, shared, tmp_path, cli):
    repo.git("config", "uploadpack.allowFilter", "true")
    add(repo, "Three retries.")
    repo.commit("Retry five times", retries(5))
    thin = repo.clone(tmp_path / "thin", "--sparse", "--filter=blob:none")
    assert "sparse-checkout add" in cli("graph", "context", "retries", cwd=thin.root).err
    refused = cli("git", "risk", "HEAD", cwd=thin.root)
    assert refused.status == 2 and "partial clone" in refused.err


def test_a_smudged_file_is_fresh_until_it_changes(repo, memory, tmp_path):
    repo.commit("Stamp", {".gitattributes": "*.py filter=stamp\n"})
    repo.commit("Name the build because support traces it", {"app/v.py": "BUILD = 'stamp-me'\n"})
    settings = ("filter.stamp.smudge=sed s/me/1234/", "filter.stamp.clean=sed s/1234/me/")
    clone = repo.clone(tmp_path / "clone", *(word for s in settings for word in ("-c", s)))
    Memory(clone.root).ingest()
    audit = Memory(clone.root).audit()
    assert (audit["checked"], audit["stale"]) == (1, [])
    clone.write({"app/v.py": "BUILD = None\n"})
    assert Memory(clone.root).audit()["stale"]


@pytest.mark.parametrize("kind", ["supersedes", "contains"])
def test_a_cycle_from_merging_is_reported_until_it_is_settled(repo, memory, shared, cli, kind):
    flows = [{"id": id, "name": id} for id in "ab"]
    memory.apply(proposal(flows=flows))
    repo.commit("Flows")
    for branch, (start, end) in (("one", "ab"), ("two", "ba")):
        other = repo.clone(repo.root.parent / branch)
        Memory(other.root).apply(proposal(edges=[{"kind": kind, "from": start, "to": end}]))
        other.commit("Link them")
        other.git("push", "-q", "origin", f"HEAD:refs/heads/{branch}")
    repo.git("merge", "-q", "one", "two")
    assert f"cycle: a {kind} b {kind} a" in cli("graph", "log").err
    assert memory.read()["cycles"] == [{"kind": kind, "ids": ["a", "b"]}]
    assert cli("doctor").status == 1
    memory.apply(proposal(flows=[{"id": "c", "name": "c", "supersedes": ["a", "b"]}]))
    assert memory.read()["cycles"] == []


def mined(where):
    claims = Memory(where.root).read()["claims"]
    return sorted(claim["text"].split()[1] for claim in claims if claim["origin"] == "mined")


@pytest.mark.parametrize("undo", ["revert", "delete"])
def test_a_branch_hides_mined_claims_only_from_itself(repo, memory, undo):
    pause = {"app/backoff.py": "def pause(n):\n    return random.uniform(0, 2**n)\n"}
    repo.commit("Add jitter to the backoff because clients retried in lockstep", pause)
    memory.ingest()
    pack = {"app/upload.py": "def pack(body):\n    return gzip.compress(body)\n"}
    repo.commit("Compress uploads because the gateway rejects large bodies", pack)
    repo.git("switch", "-qc", "topic")
    if undo == "revert":
        repo.git("revert", "--no-edit", "HEAD", "HEAD~1")
    else:
        repo.commit("Tidy", dict.fromkeys([*pause, *pack]))
    memory.ingest()
    assert (mined(repo), memory.audit()["stale"]) == ([], [])
    repo.git("switch", "-q", "main")
    assert mined(repo) == ["jitter"]
    memory.ingest()
    assert mined(repo) == ["jitter", "uploads"]
    bring(repo, "squash")
    memory.ingest()
    assert mined(repo) == []


@pytest.mark.parametrize("ingest_between", [True, False])
@pytest.mark.parametrize(
    ("file", "before", "after"),
    [
        (
            "p.py",
            "def lookup(sku):\n    return redis.get(sku)\n",
            "def lookup(sku):\n    ask(db)\n",
        ),
        (
            "p.ts",
            "export function lookup(\n  sku: Sku,\n): Price {\n  return redis.get(sku)\n}\n",
            "export function lookup(\n  sku: Sku,\n): Price {\n  return db.query(sku)\n}\n",
        ),
    ],
)
def test_a_heading_does_not_keep_a_claim_alive(repo, memory, file, before, after, ingest_between):
    repo.commit("Read prices from Redis because the database is too slow", {f"app/{file}": before})
    if ingest_between:
        memory.ingest()
        assert mined(repo) == ["prices"]
    repo.commit("Tidy", {f"app/{file}": after})
    memory.ingest()
    assert mined(repo) == []


def test_all_clones_judge_a_committed_claim_alike(repo, memory, shared, tmp_path):
    repo.git("switch", "-qc", "topic")
    repo.commit("Retry five times", retries(5))
    memory.apply(proposal(claim("five", SEND)))
    repo.commit("Note it")
    repo.git("switch", "-q", "main")
    repo.git("cherry-pick", "topic")  # The claim comes without its code.
    clones = repo.clone(tmp_path / "all"), repo.clone(tmp_path / "one", "--single-branch")
    assert [standing(where, "five") for where in (repo, *clones)] == ["stale"] * 3
    assert (repo.root / CLIENT).read_text() == retries(3)[CLIENT]
