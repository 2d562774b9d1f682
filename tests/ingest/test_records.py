"""Decision records as people write and save them."""

import pytest

from greplica_git.text.record_status import parse_status
from tests.ingest.histories import BASE, previewed

TABLE = "| Date | Status | Owner |\n|---|---|---|\n| 2024-03-01 | {} | Ada |"
DECISION = "We will keep the {} in one table, because joins across shards are too slow."
RECORD = "# Keep them together\n\n## Status\n\nAccepted\n\n## Decision\n\n{}\n"


@pytest.mark.parametrize(
    ("written", "expected"),
    [
        (
            "## Status\n\nAccepted\n\nThe first draft of the layout is\nsuperseded, not this.",
            "accepted",
        ),
        ("## Status\n\nAccepted. Its first wording was\nsuperseded by this one.", "accepted"),
        ("Status: Accepted, though Ada rejected the name", "accepted"),
        ("Status: accepted\n\nSuperseded by: N/A", "accepted"),
        ("Status: Accepted (deprecated in May)", "ended"),
        ("Status: ~~Accepted~~ Superseded", "ended"),
        ("Status:\xa0Superseded by ADR-7", "ended"),
        ("## Status: Rejected", "rejected"),
        ("## Status\n\n- 2020-01-01 proposed\n- 2020-02-01 accepted", "accepted"),
        ("## Status\n\nAccepted\nThis decision was later reverted.", "ended"),
        ("Status\n------\n\nNow that we have shards, it has become obsolete.", "ended"),
        ("> **Superseded** by [7](0007.md)", "ended"),
        (TABLE.format("Superseded"), "ended"),
        (TABLE.format("**Proposed**"), "proposed"),
        ("Status | Date\n--- | ---\nRejected | May", "rejected"),
        ("| Status | Accepted |\n|---|---|\n| Rejected options | Shards |", "accepted"),
        ("| Key | Value |\n|---|---|\n| Status | Draft |", "proposed"),
        (f"## Context\n\nSlow.\n\n## Options\n\n{TABLE.format('Rejected')}", None),
        ("```yaml\nstatus: pending\n```", None),
    ],
)
def test_a_status_is_read_wherever_it_is_written(written, expected):
    assert (
        parse_status("adr/1.md", f"# Keep them together\n\n{written}\n\n## Decision\n") == expected
    )


def test_each_way_to_save_a_record_gives_the_same_claim(repo):
    setext = "Keep them together\n===\n\nStatus\n---\n\nAccepted\n\nDecision\n--------\n\n{}\n"
    forms = {
        "orders.md": RECORD,
        "refunds.md": RECORD.replace("\n", "\r"),
        "invoices.md": "\ufeff" + RECORD.replace("\n", "\r\n"),
        "coupons.md": RECORD.replace(" ", "\xa0"),
        "parcels.md": setext,
        "prices.rst": setext,
        "baskets.adoc": RECORD.replace("#", "="),
    }
    decisions = {name: DECISION.format(name.partition(".")[0]) for name in forms}
    files = {f"docs/adr/{name}": form.format(decisions[name]) for name, form in forms.items()}
    files["docs/adr/old.md"] = RECORD.replace("Accepted", TABLE.format("Superseded")).format(
        DECISION
    )
    repo.commit("Start", files | {"app.py": BASE})
    texts = {claim["text"] for claim in previewed(repo)["claims"]}
    assert texts == {f"Keep them together: {decision}" for decision in decisions.values()}
