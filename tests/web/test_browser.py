"""The three pages in a real browser."""

import json

import pytest
from playwright.sync_api import expect

from tests.repos import Sandbox

expect.set_options(timeout=30_000)


@pytest.fixture
def visit(cli, page, tmp_path):
    def run(*words):
        out = tmp_path / "page.html"
        assert cli(*(out if word == "FILE" else word for word in words)).status == 0
        page.goto(out.as_uri())
        assert page.requested == [out.as_uri()]

    return run


def rulings(repo):
    commits = [json.loads(path.read_bytes()) for path in (repo.store / "ledger").iterdir()]
    commits.sort(key=lambda commit: commit["time"])
    return [(r["action"], r["claim"], r.get("note")) for c in commits for r in c["rulings"]]


def test_filter_to_stale_and_open_a_claim(story, visit, page, repo):
    visit("graph", "view", "--no-open", "--out", "FILE")
    expect(page.locator("summary")).to_have_count(3)
    page.get_by_label("Stale only").check()
    expect(page.locator("summary")).to_contain_text(["⚠ Stale: its code changed"])
    expect(page.locator("summary")).to_have_count(1)
    page.keyboard.press("j")
    page.keyboard.press("Enter")
    expect(page.locator(".diff")).to_contain_text("+    return 21")
    expect(page.locator(".opened")).to_contain_text(repo.git("rev-parse", "HEAD")[:10])


def test_search_and_the_other_filters(story, visit, page):
    visit("graph", "view", "--no-open", "--out", "FILE")
    for label, value, text in [
        ("Kind", "decision", "integer cents"),
        ("Source", "mined", "product labels"),
        ("Component", "money", "VAT"),
    ]:
        page.get_by_label(label, exact=True).select_option(value)
        expect(page.locator("summary .text")).to_have_count(1)
        expect(page.locator("summary .text")).to_contain_text(text)
        page.get_by_label(label, exact=True).select_option("")
    page.get_by_label("Search").fill("RATE.py vat")
    expect(page.locator("summary .text")).to_have_text(["VAT is 20 percent."])
    page.get_by_role("button", name="Money: 1 claim, 1 stale").click()
    expect(page.locator(".focus")).to_contain_text("tax/rate.py")


def test_markup_in_a_commit_message_stays_text(story, visit, page):
    visit("graph", "view", "--no-open", "--out", "FILE")
    page.locator("summary", has_text="product labels").click()
    expect(page.locator("blockquote")).to_contain_text(story)
    assert page.locator("img").count() == 0
    assert page.title() == "repo: memory"
    assert len(page.requested) == 1


def test_an_empty_memory_says_what_to_do(visit, page):
    visit("graph", "view", "--no-open", "--out", "FILE")
    expect(page.locator(".items")).to_contain_text("greplica git ingest")


def test_rule_by_keyboard(server, page, repo, memory):
    page.goto(server.url)
    expect(page.locator(".lead")).to_have_text("Assume seconds.")
    page.keyboard.type("nIt is milliseconds\nrja")
    expect(page.get_by_role("tab").first).to_have_text("Decisions (0)")
    assert rulings(repo) == [
        ("reject", "d-silent", "It is milliseconds"),
        ("approve", "d-open", None),
    ]
    assert memory.gate()["passed"]
    assert all(url.startswith(f"http://{server.hosts[0]}/") for url in page.requested)


@pytest.mark.parametrize(
    ("typed", "action"), [("c", "confirm"), ("x", "retire"), ("eshop/cart.py#label\n", "reanchor")]
)
def test_repair_a_stale_claim(server, page, repo, memory, typed, action):
    page.goto(server.url)
    page.keyboard.type("2" + typed)
    expect(page.get_by_role("tab").last).to_have_text("Stale claims (0)")
    assert rulings(repo) == [(action, "vat", None)]
    assert memory.audit()["stale"] == []


def test_a_refused_repair_says_why(server, page, repo):
    page.goto(server.url)
    page.keyboard.type("2etax/rate.py#nothing\n")
    expect(page.get_by_role("status")).to_contain_text("has no symbol nothing")
    assert rulings(repo) == []


def test_a_snapshot_is_read_only(story, visit, page):
    visit("review", "--html", "FILE")
    page.keyboard.type("aj")
    expect(page.locator(".lead")).to_have_text("Keep integer cents.")
    assert page.get_by_role("button", name="Approve").count() == 0
    assert len(page.requested) == 1


def test_the_board(story, visit, page, repo, tmp_path):
    untouched = Sandbox.create(tmp_path / "untouched")
    visit("board", repo.root, untouched.root, tmp_path / "none", "--no-open", "--out", "FILE")
    expect(page.locator("tbody tr")).to_contain_text(
        ["is not a folder", "3⚠ 33% (1)2✕ Blocked by 1 silent decision", "No memory yet"]
    )
    assert not untouched.store.exists()
    assert not (repo.store / "audits").exists()
