import pytest

from greplica_git import Memory
from greplica_git.claims.apply import store_rulings
from tests.decisions.transcripts.transcripts import CENTS, GUESS, SHOP, Claude, Codex, stored


def test_one_correction_becomes_an_anchored_claim(claude, mine, memory):
    said = "No, use integer cents instead of floats, because rounding loses money."
    claude.branch = "tax"
    result = mine(claude.working().user(said).run("pytest -q", 1))
    [claim], [evidence] = stored(memory)
    assert result["promoted"] == [claim["id"]] == [result["candidates"][0]["claim"]]
    assert (claim["kind"], claim["origin"], claim["status"]) == ("decision", "session", "active")
    assert claim["text"] == said.removeprefix("No, ")
    assert claim["code_anchors"] == [{"file": "shop/billing.py"}]
    assert evidence["metadata"]["quote"] == said
    decision = claim["decision"]
    assert (decision["why"], decision["alternatives"]) == ("rounding loses money", ["floats"])
    assert (decision["branch"], decision["last_test"]) == ("tax", "failed")
    graph = memory.read()
    assert graph["claims"][0]["ruling"] == "unreviewed"
    assert [(s["kind"], s["ref"]) for s in graph["sources"]] == [("session", "claude:s1")]


@pytest.mark.parametrize(
    ("edited", "said", "anchors"),
    [
        ("    return order.paid - order.kept", CENTS, [("shop/billing.py", "refund_amount")]),
        ("def total(prices): ...", CENTS, [("shop/billing.py", "total")]),
        ("x", "No, never round in refund_amount.", [("shop/billing.py", "refund_amount")]),
        ("x", "No, never retry in client.py.", [("shop/client.py",)]),
        ("x", "No, never push directly to main.", []),
    ],
)
def test_anchors(claude, mine, memory, edited, said, anchors):
    mine(claude.edit("README.md").edit(new=edited).user(said))
    assert [tuple(a.values()) for a in stored(memory)[0][0]["code_anchors"]] == anchors


def test_a_file_that_is_gone_gives_no_anchor(claude, mine, memory):
    mine(claude.edit("shop/gone.py").user(CENTS))
    [claim], _ = stored(memory)
    assert (claim["code_anchors"], claim["decision"]["files"]) == ([], ["shop/gone.py"])


def test_a_choice_needs_two_sessions(claude, codex, mine, memory):
    claude.working().user("Let's use SQLite for the cache because it needs no server.")
    claude.user("We'll use SQLite for the cache since it is built in.")
    assert mine(claude)["promoted"] == []
    mine(codex.working().user("We'll go with SQLite for the cache, since it is one file."))
    [claim], evidence = stored(memory)
    assert (claim["decision"]["gate"], len(evidence)) == ("choice", 2)


def test_a_silent_decision_is_pending_and_not_served(claude, mine, memory):
    mine(claude.working().say(GUESS).edit("shop/client.py"))
    [claim], _ = stored(memory)
    assert (claim["status"], claim["decision"]["aware"]) == ("pending", False)
    assert claim["code_anchors"] == [{"file": "shop/client.py"}]
    assert memory.read()["claims"] == []


def test_a_correction_does_not_wait_behind_the_same_guess(claude, repo, mine, memory):
    mine(claude.working().say(GUESS))
    mine(Claude(repo.root, "s2").working().user("No, keep the timeout in seconds."))
    assert sorted(claim["status"] for claim in stored(memory)[0]) == ["active", "pending"]


@pytest.mark.parametrize(
    ("action", "status", "sightings"),
    [("approve", "active", 2), ("reject", "rejected", 1), ("retire", "retired", 1)],
)
def test_a_later_sighting_never_overrides_a_person(
    claude, repo, mine, memory, action, status, sightings
):
    [id] = mine(claude.working().user(CENTS))["promoted"]
    store_rulings(memory._open(), "Ruling", [{"claim": id, "action": action, "by": "person"}])
    repo.write({"shop/billing.py": "STALE = True\n"})
    again = mine(Codex(repo.root).working().user("No floats for money, use integer cents."))
    [claim], evidence = stored(memory)
    assert (claim["id"], claim["status"], len(evidence)) == (id, status, sightings)
    assert again["promoted"] == []


def test_the_opposite_decision_is_another_claim(claude, repo, mine, memory):
    other = (
        Claude(repo.root, "s2")
        .working()
        .user("No, indent with spaces, not tabs, always use spaces.")
    )
    mine(claude.working().user("No, indent with tabs, not spaces, always use tabs."), other)
    assert len(stored(memory)[0]) == 2


def test_ids_are_the_same_in_every_clone(claude, repo, mine, tmp_path):
    repo.commit(files=SHOP)
    clone = repo.clone(tmp_path / "clone")
    path = Claude("/elsewhere", "s2").working().user(CENTS).save(tmp_path / "other.jsonl")
    [id] = mine(claude.working().user(CENTS))["promoted"]
    assert Memory(clone.root).mine_sessions([path])["promoted"] == [id]
    assert len(id) == 10


def test_an_id_is_the_first_releases_whatever_the_stemmer_says(claude, repo, mine):
    said = "No, never store the queries in libraries."
    assert mine(claude.working().user(said))["promoted"] == ["d-2fd7c8b8"]
    again = mine(Codex(repo.root).working().user("No, never store a query in a library."))
    assert [one["claim"] for one in again["candidates"]] == ["d-2fd7c8b8"]


def test_secrets_reach_no_file(claude, repo, mine):
    secret = "ghp_" + "a1B2c3D4e5" * 3 + "f6G7h8"
    claude.working().edit(new=f"TOKEN = '{secret}'").run(f"TOKEN={secret} pytest", 1)
    claude.queue("enqueue", content=f"here: {secret}").say(
        f"I'll assume {secret} is the deploy key."
    )
    result = mine(claude.user(f"No, never commit {secret} to the settings file."))
    assert [one["quote"].count("[REDACTED]") for one in result["candidates"]] == [1, 1]
    for path in filter(lambda path: path.is_file(), repo.store.rglob("*")):
        assert secret[4:20].encode() not in path.read_bytes().lower() + path.read_bytes()
