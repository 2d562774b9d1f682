"""Which mined claims explain, and that only those are served."""

import json

import pytest

from greplica_git.history.messages import parse, statements

BEFORE = "def export(rows):\n    return rows\n"
SORTED = "def export(rows):\n    ordered = sorted(rows, key=row_key)\n    return ordered\n"
PAGED = SORTED.replace("return ordered", "pages = chunked(ordered, 500)\n    return pages")
REASON = (
    "Sort exported rows\n\nThe bank rejects a file with dates out of order, because it streams."
)
NO_REASON = "Use chunked pages in the export instead of one list"


@pytest.mark.parametrize(
    ("message", "explains"),
    [
        (REASON, True),
        (NO_REASON, False),
        ("Retry uploads three times because the gateway drops connections", True),
        ("Add retry_upload\n\nIt tries three times, because short outages are common.", True),
        ("feat(cart): add coupons\n\nAdds a coupon field, a service and a page for them.", False),
        ("Split the row parser\n\nThis makes the module tidier and easier to read.", False),
        ("Fix a race in flush\n\nTwo writers could both rename the file, which lost rows.", True),
        ("feat(api)!: remove the `Url` type\n\nBREAKING CHANGE: Use `Uri` in its place.", False),
        ("fix(cart)：购物车刷新后保留优惠券", False),
        ("fix(cart)：购物车刷新后保留优惠券\n\n刷新会重建购物车， 导致 优惠券 丢失。", True),
    ],
)
def test_a_message_explains_if_it_says_why(message, explains):
    assert statements(parse(message), changes_code=True)[0].explains == explains


def test_a_reason_with_no_cue_is_quoted_and_the_id_is_still_the_subjects():
    subject = "Read postcodes as strings"
    body = "Leading zeros were dropped, and the courier sent every such parcel back."
    [said] = statements(parse(f"{subject}\n\n{body}"), changes_code=True)
    assert (said.explains, said.quote, said.id_text) == (True, body, subject)


@pytest.fixture
def ids(repo, memory):
    """The ids of a claim that explains and a later one that does not, by `explains`."""
    for message, text in (("Start", BEFORE), (REASON, SORTED), (NO_REASON, PAGED)):
        repo.commit(message, {"export.py": text})
    return {c["explains"]: c["id"] for c in memory.ingest(dry_run=True)["creates"]["claims"]}


def claims_in(result):
    return [item["object"]["id"] for item in result["ranked_results"] if item["type"] == "claim"]


def test_only_a_claim_that_explains_is_served_until_someone_confirms_another(repo, memory, ids):
    memory.ingest()
    assert {c["explains"]: c["id"] for c in memory.read()["claims"]} == ids
    assert memory.query("MATCH (c:Claim) WHERE c.explains RETURN c.id")["rows"] == [[ids[True]]]
    assert claims_in(memory.why("export.py")) == [ids[True], ids[False]]
    task = "export sorted rows in chunked pages"
    assert claims_in(memory.context(task)) == [ids[True]]
    repo.write({"export.py": PAGED.replace("500", "50").replace("row_key", "date")})
    assert [one["claim_id"] for one in memory.risk()["governing"]] == [ids[True]]
    repo.write({"export.py": PAGED})
    memory.confirm(ids[False])
    assert ids[False] in claims_in(memory.context(task))


def test_a_dry_run_that_is_applied_serves_the_same(memory, cli, ids):
    cli("proposal", "apply", "-", stdin=json.dumps(memory.ingest(dry_run=True)).encode())
    assert len(memory.read()["claims"]) == 2
    assert claims_in(memory.context("export sorted rows in chunked pages")) == [ids[True]]


def test_a_quotation_from_history_is_dated_wherever_it_is_shown(repo, cli, ids, tmp_path):
    day = repo.git("log", "-1", "--format=%cs", "HEAD^").strip()
    shown = [cli("init").out, cli("claim", "show", ids[True]).out]
    shown += [cli("graph", question, "export.py").out for question in ("why", "impact")]
    repo.write({"export.py": PAGED.replace("row_key", "date")})
    shown += [line for line in cli("git", "risk").out.splitlines() if "The bank" in line][:1]
    cli("graph", "export", str(tmp_path / "pages"))
    shown += [page.read_text() for page in (tmp_path / "pages/claims").iterdir()][:1]
    assert [day in text for text in shown] == [True] * 6
