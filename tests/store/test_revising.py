"""Splitting a memory commit loses nothing, and old code is known by its lines alone."""

from pathlib import Path

from hypothesis import given
from hypothesis import strategies as st

from greplica_git.schema.objects import edge, empty_creates
from greplica_git.store import facts, ledger, replaced_code
from greplica_git.store.ledger_revision import is_empty, split
from greplica_git.store.replay import replay
from tests.repos import claim

IDS = st.sampled_from(["one", "two", "three", "four"])
LINES = st.lists(st.sampled_from(["a = 1", "b = 2", "    c()", "", "}"]), max_size=8)


@st.composite
def commits(draw):
    ids = sorted(draw(st.sets(IDS, min_size=1)))
    cited = draw(st.sets(st.tuples(st.sampled_from(ids), st.sampled_from("xy"))))
    replaced = draw(st.sets(st.tuples(st.sampled_from(ids), st.sampled_from(ids))))
    creates = empty_creates() | {
        "claims": [claim(id, text=f"Words of {id}.", origin="agent") for id in ids],
        "sources": [{"id": id, "kind": "session", "ref": id} for id in "xy"],
        "edges": [
            *(edge("evidenced_by", ("claim", a), ("source", b), {"reason": a}) for a, b in cited),
            *(edge("supersedes", ("claim", a), ("claim", b)) for a, b in replaced if a < b),
        ],
    }
    rulings = [
        {"claim": id, "action": "approve", "by": "person", "note": f"Words of {id}."}
        for id in sorted(draw(st.sets(st.sampled_from(ids))))
    ]
    proposal = {"title": f"Words of {ids[0]}.", "creates": creates}
    parts = {"placements": {}, "decisions": {}, "rulings": rulings, "meant": {}}
    return ledger.seal({"proposal": proposal, **parts}, None)


def meaning(*parts):
    read = (ledger.decode(Path("a file"), ledger.encode(part), trusted=False) for part in parts)
    state = replay(fact for part in read for fact in facts._commit_facts(part))
    statuses = {id: (node.status, node.value.get("ruling")) for id, node in state.nodes.items()}
    return statuses, sorted(link.edge["id"] for link in state.links)


@given(commits(), st.sets(IDS))
def test_the_two_parts_mean_what_the_whole_did(commit, private):
    taken, rest = split(commit, private)
    assert meaning(taken, rest) == meaning(commit)
    assert not any(f"Words of {id}".encode() in ledger.encode(rest) for id in private)
    assert ledger.file_name(rest) == ledger.file_name(commit)
    assert is_empty(rest) or ledger.file_name(taken) != ledger.file_name(commit)


@given(LINES, LINES, st.integers(1, 8), st.integers(0, 3))
def test_old_code_is_in_its_file_and_not_in_the_changed_one(before, now, first, more):
    old_text, new_text = ("\n".join(lines).encode() for lines in (before, now))
    span = (first, first + more) if first + more <= len(before) else None
    old = replaced_code.hash_old_code("a.py", old_text, span, new_text)
    assert (old is None) == ([*filter(None, before)] == [*filter(None, now)])
    if old:
        assert replaced_code.is_present(old, old_text.replace(b"\n", b"\r\n\r\n"))
        assert not replaced_code.is_present(old, new_text)
