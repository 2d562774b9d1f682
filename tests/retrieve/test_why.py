import pytest

from greplica_git import GreplicaError
from tests.repos import claim, proposal

INVOICE = ["claim.gapless", "claim.layout", "claim.rounding"]


def ids(answer):
    return [item["object"]["id"] for item in answer["ranked_results"]]


@pytest.mark.parametrize(
    ("target", "expected"),
    [
        ("billing/invoice.py", INVOICE),
        ("./billing\\invoice.py", INVOICE),
        ("billing/invoice.py#Invoice", ["claim.gapless", "claim.rounding"]),
        ("billing/invoice.py#number", ["claim.gapless"]),
        ("billing/invoice.py#Invoice::total", ["claim.rounding"]),
        ("billing/payments.py#refund", []),
        ("billing/", ["claim.gapless", "claim.retry", "claim.layout", "claim.rounding"]),
        ("auth/session.py", ["claim.expiry", "claim.vendor"]),
    ],
)
def test_targets(shop, target, expected):
    assert ids(shop.why(target)) == expected


def test_a_path_may_be_from_the_root_the_current_folder_or_absolute(repo, shop, cli):
    for target in ("billing/invoice.py", "invoice.py", "../billing/invoice.py"):
        assert ids(cli("graph", "why", target, "--json", cwd=repo.root / "billing").json) == INVOICE
    assert (
        ids(cli("graph", "why", "-C", "billing", "invoice.py#number", "--json").json) == INVOICE[:1]
    )
    assert ids(shop.why(str(repo.root / "billing/invoice.py"))) == INVOICE
    assert len(ids(cli("graph", "why", ".", "--json", cwd=repo.root / "deploy").json)) == 2
    assert len(ids(shop.why("."))) == 9


def test_a_path_outside_the_repository_is_refused(repo, shop):
    for target in ("../elsewhere.py", str(repo.root.parent), "", "a\0b"):
        with pytest.raises(GreplicaError, match="is not a path in"):
            shop.why(target)


def test_a_slip_is_named(shop):
    assert "did you mean billing/invoice.py?" in shop.why("invoice.py")["markdown"]
    assert "did you mean Invoice.number?" in shop.why("billing/invoice.py#numbr")["markdown"]


def test_wider_claims_come_after_closer_ones(shop):
    wider = [
        claim("claim.folder", "billing", kind="decision"),
        claim("claim.file", "billing/invoice.py", kind="decision"),
        claim("claim.class", "billing/invoice.py#Invoice", kind="decision"),
    ]
    shop.apply(proposal(*wider))
    found = ids(shop.why("billing/invoice.py#total"))
    assert found == ["claim.rounding", "claim.class", "claim.file", "claim.folder"]


def test_a_claim_that_names_the_file_is_found(shop):
    named = claim("claim.named", text="Regenerate net/socket.ts after a protocol change.")
    other = claim("claim.other", text="See old/net/socket.ts and net/socket.tsx.")
    shop.apply(proposal(named, other))
    assert ids(shop.why("net/socket.ts")) == ["claim.reconnect", "claim.named"]


@pytest.mark.parametrize("step", ["moved", "committed", "ingested"])
def test_renames_are_followed(repo, shop, step):
    (repo.root / "billing/invoice.py").rename(repo.root / "billing/bill.py")
    (repo.root / "deploy").rename(repo.root / "ops")
    if step != "moved":
        repo.commit("Rename")
    if step == "ingested":
        shop.ingest()
    answer = shop.why("billing/bill.py")
    assert ids(answer) == INVOICE
    assert answer["files"] == ["billing/bill.py"]
    assert "STALE" not in answer["markdown"]
    assert ids(shop.why("billing/invoice.py")) == INVOICE
    assert ids(shop.why("billing/bill.py#number")) == INVOICE[:1]
    assert (
        ids(shop.why("ops/hosts.ini")) == ids(shop.why("ops")) == ["claim.host.a", "claim.host.b"]
    )


def test_a_symbol_is_followed_to_another_file(repo, shop):
    function = "def render_pdf(invoice):\n    return invoice.template.fill(invoice.lines)\n"
    repo.edit("billing/invoice.py", function, "")
    repo.edit("billing/payments.py", "def refund", f"{function}\n\ndef refund")
    assert ids(shop.why("billing/payments.py")) == ["claim.retry", "claim.layout"]


def test_removed_code_is_still_explained(repo, shop):
    repo.edit("billing/payments.py", "def charge(card, key):", "def unrelated():")
    repo.write({"net/socket.ts": None})
    for target, reason in (
        ("billing/payments.py#charge", "symbol_removed"),
        ("net/socket.ts", "file_deleted"),
    ):
        answer = shop.why(target)
        assert [item["stale"] for item in answer["ranked_results"]] == [True]
        assert reason in answer["markdown"]


def test_skipped_claims_leave_room_for_others(shop):
    assert ids(shop.why("billing/invoice.py", limit=1, skip=INVOICE[:1])) == INVOICE[1:2]
