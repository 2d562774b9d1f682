"""Each rule of the proposal contract."""

import json

import pytest

from greplica_git import InvalidProposal
from tests.repos import claim, proposal

CODE = """
LIMIT = 3

def retry(job):
    return job(LIMIT)

class Pool:
    def close(self):
        return 1

class Queue:
    def close(self):
        return 2
"""
SOURCE = {"id": "s", "kind": "session", "ref": "session-1"}
COMPONENTS = [{"id": "app", "name": "App"}, {"id": "core", "name": "Core"}]


@pytest.fixture(autouse=True)
def code(repo):
    repo.commit("Add retry", {"src/a.py": CODE})


def errors(memory, document):
    return [(error["code"], error["path"]) for error in memory.validate(document)["errors"]]


def test_short_and_long_forms_give_the_same_graph(memory):
    long_edge = {"id": "e", "kind": "contains", "from_id": "app", "from_type": "component"}
    result = memory.apply(
        proposal(
            claim("c", "./src/a.py#retry", "src\\a.py#Pool::close", about="f", evidenced_by=["s"]),
            components=COMPONENTS,
            flows=[{"id": "f", "name": "Flow", "touches": ["app", "core"]}],
            sources=[SOURCE],
            edges=[
                long_edge | {"to_id": "core", "to_type": "component"},
                {"kind": "about", "from": "c", "to": "app"},
            ],
        )
    )
    assert result["created"] == {"components": 2, "flows": 1, "claims": 1, "sources": 1, "edges": 6}
    graph = memory.read()
    assert [(e["kind"], e["from_id"], e["to_type"], e["to_id"]) for e in graph["edges"]] == [
        ("about", "c", "component", "app"),
        ("about", "c", "flow", "f"),
        ("contains", "app", "component", "core"),
        ("touches", "f", "component", "app"),
        ("touches", "f", "component", "core"),
        ("evidenced_by", "c", "source", "s"),
    ]
    assert graph["edges"][-1]["metadata"]["reason"]
    assert graph["claims"][0]["origin"] == "agent"
    assert [anchor["file"] for anchor in graph["claims"][0]["code_anchors"]] == ["src/a.py"] * 2


def test_all_errors_come_at_once_and_nothing_is_stored(memory):
    document = proposal(
        None,
        claim("c", "src/a.py#retri", kind="fakt", supercedes="x", about=["nowhere"]),
        claim("c"),
        claim("good"),
        edges=[{"from": "c", "to": "good"}],
    )
    with pytest.raises(InvalidProposal) as refusal:
        memory.apply(document)
    found = {error["path"]: error for error in refusal.value.report["errors"]}
    assert {path: error["code"] for path, error in found.items()} == {
        "creates.claims[0]": "schema",
        "creates.claims[1].kind": "schema",
        "creates.claims[1].supercedes": "schema",
        "creates.claims[1].code_anchors[0]": "unresolved_anchor",
        "creates.claims[1].about[0]": "missing_reference",
        "creates.claims[2].id": "duplicate_id",
        "creates.edges[0].kind": "schema",
    }
    assert "'supersedes'" in found["creates.claims[1].supercedes"]["message"]
    assert "requirement" in found["creates.claims[1].kind"]["message"]
    assert "evidenced_by" in found["creates.edges[0].kind"]["message"]
    assert memory.read()["claims"] == []


@pytest.mark.parametrize(
    "file", ["../x", "/etc/hosts", "C:\\x", "src/a.py:12", "src/../../x", ".git/config", "~/x"]
)
def test_anchor_paths_that_are_refused(memory, file):
    assert errors(memory, proposal(claim("c", file))) == [
        ("schema", "creates.claims[0].code_anchors[0].file")
    ]


def test_a_name_with_two_owners_lists_them(memory):
    (error,) = memory.validate(proposal(claim("c", "src/a.py#close")))["errors"]
    assert "Pool.close, Queue.close" in error["message"]


@pytest.mark.parametrize("anchors", [(), ("src", "src/a.py", "src/a.py#retry", "src/a.py#LIMIT")])
def test_code_verified_takes_one_to_three_anchors(memory, anchors):
    document = proposal(claim("c", *anchors, truth="code_verified"))
    assert errors(memory, document) == [("schema", "creates.claims[0].code_anchors")]


@pytest.mark.parametrize(
    ("edge", "path"),
    [
        ({"kind": "about", "from": "app", "to": "c"}, ""),
        ({"kind": "supersedes", "from": "c", "to": "app"}, ""),
        ({"kind": "needs_review", "from": "c", "to": "c"}, ""),
        ({"kind": "evidenced_by", "from": "c", "to": "s"}, ".metadata.reason"),
        (
            {
                "kind": "about",
                "from_id": "c",
                "from_type": "claim",
                "to_id": "app",
                "to_type": "flow",
            },
            ".to_id",
        ),
    ],
)
def test_edges_that_the_contract_forbids(memory, edge, path):
    document = proposal(claim("c"), components=COMPONENTS, sources=[SOURCE], edges=[edge])
    assert errors(memory, document) == [("invalid_edge", f"creates.edges[0]{path}")]


@pytest.mark.parametrize("kind", ["contains", "supersedes"])
def test_a_cycle_through_stored_edges(memory, kind):
    memory.apply(
        proposal(components=COMPONENTS, edges=[{"kind": kind, "from": "app", "to": "core"}])
    )
    closing = proposal(edges=[{"kind": kind, "from": "core", "to": "app"}])
    assert errors(memory, closing) == [("cycle", "creates.edges[0]")]


def test_ids_are_unique_across_types_and_edges(memory):
    edge = {"id": "e", "kind": "contains", "from": "app", "to": "core"}
    memory.apply(proposal(components=COMPONENTS, edges=[edge]))
    assert errors(memory, proposal(claim("app"), edges=[edge])) == [
        ("duplicate_id", "creates.claims[0].id"),
        ("duplicate_id", "creates.edges[0].id"),
    ]


def test_a_stale_claim_can_only_be_superseded(repo, memory):
    memory.apply(proposal(claim("old", "src/a.py#retry"), components=COMPONENTS))
    leaning = proposal(edges=[{"kind": "about", "from": "old", "to": "app"}])
    assert errors(memory, leaning) == []
    repo.edit("src/a.py", "LIMIT = 3", "LIMIT = 4")
    assert errors(memory, leaning) == [("stale_anchor", "creates.edges[0].from")]
    memory.apply(proposal(claim("new", "src/a.py#retry", supersedes="old")))
    assert [found["id"] for found in memory.read()["claims"]] == ["new"]


def test_warnings_do_not_refuse(memory):
    memory.apply(proposal(claim("one", text="Retries give up after three failed attempts.")))
    report = memory.validate(
        proposal(
            claim("two", text="Retries give up after three failed attempts!"),
            claim("opposite", text="Retries never give up after three failed attempts."),
            components=[{"id": "app", "name": "App", "code_anchor": "src, gone"}],
        )
    )
    assert report["valid"]
    assert [(warning["code"], warning["path"]) for warning in report["warnings"]] == [
        ("unresolved_anchor", "creates.components[0].code_anchor"),
        ("near_duplicate", "creates.claims[0].text"),
    ]


def test_a_proposal_that_creates_nothing_is_valid(memory):
    assert memory.apply({"title": "Nothing", "creates": {}})["memory_commit"] is None
    assert memory.log()["memory_commits"] == []


def test_secrets_never_reach_the_disk(repo, memory):
    token = "ghp_" + "a1B2" * 9
    metadata = {"reason": token, "id": token, "more": [{"deep": token}]}
    memory.apply(
        proposal(
            claim("c", text='Set PASSWORD="two words" first.'),
            title=f"Use {token}",
            sources=[SOURCE | {"title": token}],
            edges=[{"kind": "evidenced_by", "from": "c", "to": "s", "metadata": metadata}],
        )
    )
    stored = b"".join(path.read_bytes() for path in repo.store.rglob("*") if path.is_file())
    assert token.encode() not in stored
    assert b"two words" not in stored
    assert "[REDACTED]" in json.dumps(memory.read())


@pytest.mark.parametrize(
    ("other", "is_duplicate"),
    [
        ("Never use floats; always use integers.", True),
        ("Never use integers, use floats.", False),
        ("Use floats and integers.", False),
    ],
)
def test_a_duplicate_says_the_same_and_not_the_reverse(memory, other, is_duplicate):
    memory.apply(proposal(claim("c.money", text="Never use floats, use integers.")))
    warnings = memory.validate(proposal(claim("c.other", text=other)))["warnings"]
    assert [warning["code"] for warning in warnings] == ["near_duplicate"] * is_duplicate
