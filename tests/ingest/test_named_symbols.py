"""Anchors from the names that documents and messages use."""

import pytest

from tests.ingest.histories import BASE, RETRY, RETRY_MESSAGE, ingested, places, previewed

STAMP = "def stamp(order):\n    return order.mark(now())\n"
TWICE = "def seal(order):\n    return 1\n"
CODE = {
    "shop/clock.py": f"{STAMP}\n\ndef main():\n    run()\n\n\ndef lint():\n    pass\n",
    "shop/a.py": TWICE + "\n\nlimit = 3\n",
    "shop/b.py": TWICE,
}


def test_a_plain_word_in_backticks_is_the_one_function_of_that_name(repo):
    rules = [
        "Always call `stamp` before saving invoices to the shared ledger.",
        "Never call `seal` twice on parcels that customers have paid for.",
        "Never push experiments straight to `main` without asking maintainers first.",
        "Always run the `lint` script before opening requests for review.",
        "Never stamp envelopes by hand when customers have paid online.",
    ]
    repo.commit("Start", CODE | {"CONTRIBUTING.md": "\n\n".join(rules)})
    graph = previewed(repo)
    assert places(graph, "invoices") == ["shop/clock.py#stamp"]
    assert len(graph["claims"]) == 1


@pytest.mark.parametrize(
    ("message", "anchors"),
    [
        ("Uploads must call `stamp` before each retry", ["app.py#retry", "shop/clock.py#stamp"]),
        ("feat: retry uploads with the time from `stamp`", ["app.py#retry"]),
        ("feat: try uploads again once `start` has failed", ["app.py#retry", "app.py#start"]),
    ],
    ids=["a rule", "what it only uses", "in the file that it changed"],
)
def test_a_message_is_anchored_to_the_function_that_it_is_about(repo, message, anchors):
    repo.commit("Start", CODE | {"app.py": BASE})
    repo.commit(message, {"app.py": BASE + RETRY})
    assert places(ingested(repo), "uploads") == anchors
    repo.commit("chore: tidy", {"app.py": BASE + RETRY.replace("TimeoutError", "GaveUp")})
    assert places(ingested(repo), "uploads") == anchors


def test_a_change_that_wrote_a_class_is_anchored_to_it_and_not_to_some_members(repo):
    methods = "".join(f"    def step{n}(self):\n        return send({n})\n" for n in range(5))
    repo.commit("Start", {"app.py": BASE})
    repo.commit(RETRY_MESSAGE, {"net.py": f"class Sender:\n{methods}"})
    assert places(previewed(repo), "uploads") == ["net.py#Sender"]


def test_a_claim_goes_with_a_name_that_a_later_commit_took_from_another_file(repo):
    repo.commit("Start", {"app.py": BASE, "net.py": "class SlowLink:\n    pause = 3\n"})
    repo.commit("feat: retry uploads that a SlowLink has dropped", {"app.py": BASE + RETRY})
    assert places(previewed(repo), "uploads")
    repo.commit("chore: tidy", {"net.py": None})
    assert places(previewed(repo), "uploads") is None
