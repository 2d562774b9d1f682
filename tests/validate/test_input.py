"""Proposals as files: how they are saved, how large they may be, and what is not one."""

import json

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from greplica_git.schema.objects import MAX_PROPOSAL_BYTES
from tests.repos import claim, proposal

GOOD = proposal(claim("c", text="Prices are in €."))


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-32"])
def test_encodings_and_line_ends(cli, repo, encoding):
    text = json.dumps(GOOD, indent=2, ensure_ascii=False).replace("\n", "\r\n")
    repo.write({"p.json": text.encode(encoding)})
    assert cli("proposal", "apply", "p.json").status == 0
    assert cli("graph", "read", "--json").json["claims"][0]["text"] == "Prices are in €."


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (b"", "line 1"),
        (b'{"title": "t",\n"creates": {},}', "line 2"),
        (b'{"title": "caf\xe9", "creates": {}}', "UTF-8"),
        (b'{"title": "a", "title": "b", "creates": {}}', "twice"),
        (b'{"title": "\\ud800", "creates": {}}', "surrogate"),
        (b'{"title": NaN, "creates": {}}', "nan"),
        (b"[]", "an object"),
        (b"[" * 100_000, "limit of 32"),
        (b"[" * 40 + b"]" * 40, "limit of 32"),
        (b"[" + b"[]," * 1_000_000 + b"0]", "a million"),
        (b" " * (MAX_PROPOSAL_BYTES + 1), "32 MB"),
    ],
    ids=range(11),
)
def test_what_is_no_proposal_is_refused_with_its_cause(cli, data, cause):
    outcome = cli("proposal", "apply", "-", "--json", stdin=data)
    assert outcome.status == 1
    (error,) = outcome.json["errors"]
    assert error["code"] == "schema"
    assert cause in error["message"]


def test_a_missing_file_cannot_run(cli):
    outcome = cli("proposal", "validate", "none.json")
    assert (outcome.status, outcome.out, outcome.err.count("\n")) == (2, "", 1)


def test_the_schema_accepts_what_the_validator_does(cli):
    import jsonschema

    validator = jsonschema.Draft202012Validator(cli("proposal", "schema").json)
    edge = {"kind": "about", "from": "c", "to": "x"}
    assert validator.is_valid(
        proposal(claim("c", about="x"), claim("d", about=["x"]), edges=[edge])
    )
    assert not validator.is_valid(proposal(claim("c", kind="rumour")))
    assert not validator.is_valid(proposal(claim("c", "a", "b", "c", "d")))


KEYS = st.sampled_from(
    [
        "id",
        "kind",
        "text",
        "truth",
        "name",
        "ref",
        "from",
        "to",
        "from_id",
        "to_id",
        "from_type",
        "to_type",
        "about",
        "contains",
        "supersedes",
        "evidenced_by",
        "code_anchors",
        "code_anchor",
        "file",
        "symbol",
        "metadata",
        "reason",
        "<one>",
    ]
)
WORDS = st.sampled_from(["a", "b", "about", "fact", "claim", "git_history", "a.py", ".", " "])
VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | WORDS | st.text(max_size=4),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(KEYS, inner, max_size=6),
    max_leaves=8,
)
LISTS = st.sampled_from(["components", "flows", "claims", "sources", "edges"])
OBJECTS = st.lists(st.dictionaries(KEYS, VALUES, max_size=7), max_size=3)


@settings(max_examples=120, suppress_health_check=list(HealthCheck))
@given(st.dictionaries(LISTS, OBJECTS | VALUES, max_size=3))
def test_any_json_gets_a_report(memory, creates):
    report = memory.validate({"title": "t", "creates": creates})
    assert report["valid"] == (not report["errors"])
    assert all(
        error["path"].startswith("creates") and error["message"] for error in report["errors"]
    )
