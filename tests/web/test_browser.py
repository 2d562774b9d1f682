"""The graph view and the board in a real browser."""

import pytest
from playwright.sync_api import expect

from tests.repos import Sandbox


@pytest.fixture
def visit(cli, page, tmp_path):
    def run(*words):
        out = tmp_path / "page.html"
        assert cli(*(out if word == "FILE" else word for word in words)).status == 0
        page.goto(out.as_uri())
        assert page.requested == [out.as_uri()]

    return run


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


def test_the_board(story, visit, page, repo, tmp_path):
    untouched = Sandbox.create(tmp_path / "untouched")
    visit("board", repo.root, untouched.root, tmp_path / "none", "--no-open", "--out", "FILE")
    expect(page.locator("tbody tr")).to_contain_text(
        ["is not a folder", "3⚠ 33% (1)2✕ Blocked by 1 silent decision", "No memory yet"]
    )
    assert not untouched.store.exists()
    assert not (repo.store / "audits").exists()
