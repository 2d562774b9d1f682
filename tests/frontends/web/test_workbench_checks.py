"""Showing, editing and trying a rule's check in a real browser."""

from playwright.sync_api import expect

from tests.decisions.decided import CODE, decide
from tests.frontends.web.conftest import MARKUP
from tests.frontends.web.test_workbench import field, row


def check_box(page):
    return page.get_by_role("group", name="Check")


def checks(memory):
    decisions = memory.decisions(ruled=True)["decisions"]
    return {one["id"]: one["check"] for one in decisions if one["status"] == "approved"}


def test_a_drafted_check_is_corrected_tried_and_enforced(server, page, repo, memory):
    repo.commit("Start", CODE)
    repo.commit(f"Show {MARKUP}", {"show.py": 'print("<b>`bold`</b>")\n'})
    drafted = {"forbid": ["print($X)"], "language": "python", "scope": ["*.py", "!a, b.py"]}
    decide(repo, "d.print", "Log, and do not print.", check=drafted)
    page.goto(server.url)
    expect(check_box(page)).to_contain_text("Approving enforces this check: no new print($X)")

    page.keyboard.type("f\n\neval(")
    page.get_by_role("button", name="Try t").click()
    expect(page.get_by_role("alert")).to_contain_text("the pattern eval( does not parse")
    expect(page.get_by_role("button", name="Approve and enforce")).to_be_in_viewport()
    page.keyboard.type("f$X)")
    page.keyboard.press("Escape")
    page.keyboard.press("t")
    trial = page.locator(".trial")
    expect(trial).to_contain_text('show.py:1 print("<b>`bold`</b>")')
    expect(trial).to_contain_text(f"Show {MARKUP}")
    assert checks(memory) == {}

    field(page, "Forbid commands").fill("git stash\ngit stash\n")
    expect(trial).to_contain_text("has changed since this trial")
    page.keyboard.press("Control+Enter")
    expect(row(page, "print")).to_contain_text("Enforced")
    expect(row(page, "print")).not_to_contain_text("Draft")
    expect(trial).to_contain_text("agents may not run git stash")
    expect(field(page, "Forbid commands")).to_be_focused()
    edited = {"forbid": ["print($X)", "eval($X)"], "forbid_command": ["git stash"]}
    assert checks(memory) == {"d.print": drafted | edited}


def test_a_draft_can_be_dropped_and_a_suggestion_must_be_taken(server, page, repo, memory, cli):
    repo.commit("Start", CODE)
    decide(repo, "d.news", "Tell users.", silent=True, check={"also": ["NEWS"]})
    decide(repo, "d.stash", "Never run `git stash`.")
    page.goto(server.url)
    page.keyboard.type("dz")
    expect(check_box(page)).to_contain_text("Approving enforces")
    page.keyboard.type("daja")
    expect(row(page, "stash")).to_contain_text("✓ Approved")
    expect(check_box(page)).to_contain_text(
        "Suggested check, not in use: agents may not run git stash"
    )
    assert checks(memory) == {"d.news": None, "d.stash": None}
    page.keyboard.type("ga")
    expect(row(page, "stash")).to_contain_text("Enforced")
    assert checks(memory)["d.stash"] == {"forbid_command": ["git stash"]}

    out = repo.root.parent / "page.html"
    assert cli("review", "--html", out).status == 0
    page.goto(out.as_uri())
    page.keyboard.type("3fdt")
    expect(check_box(page)).to_have_text(
        "Enforced: agents may not run git stash", use_inner_text=True
    )
