import pytest

from tests.decisions.transcripts.transcripts import CENTS, GUESS, Claude

CHOICE = "I'll use a dataclass for the settings because it compares by value."


def test_a_silent_decision_needs_an_edit_in_its_turn(claude, found):
    claude.user("How long do we wait?").say(GUESS).user("Add retries.").edit("shop/client.py")
    assert not found(claude)
    [one] = found(claude.user("Add a deadline.").say(GUESS).edit("shop/billing.py"))
    assert (one["gate"], one["by"], one["aware"]) == ("silent", "agent", False)
    assert one["tags"] == ["assumption"]


def test_an_edit_outside_the_repository_is_no_edit(claude, found):
    claude.user("Plan it.").say(GUESS).call("Write", file_path="/elsewhere/plan.md")
    assert not found(claude)


def test_what_the_user_asked_for_is_not_silent(claude, found):
    claude.user("Add a deadline, and assume the timeout is in seconds.").say(GUESS).edit()
    assert not found(claude)


def test_a_choice_needs_a_file_near_it(claude, found):
    claude.user("Let's use SQLite for the cache because it needs no server.").say(CHOICE)
    assert not found(claude)
    assert [(one["gate"], one["by"]) for one in found(claude.edit())] == [
        ("choice", "user"),
        ("choice", "agent"),
    ]


def test_a_dead_end_is_repeated_failure_and_then_another_way(claude, found):
    claude.run("npm install", 1).run("ls", 0).run("npm install --force", 1)
    [one] = found(claude.run("cd web && pnpm install"))
    assert (one["gate"], one["by"], one["quote"]) == ("dead_end", "agent", "pnpm install")
    assert one["what"] == "`npm install` fails; `pnpm install` works."


def test_a_dead_end_quotes_the_change_of_course(claude, found):
    pivot = "Patching the clock doesn't work, so the clock is now a parameter."
    claude.run("pytest a.py", 1).run("python -m pytest a.py", 1).say(pivot).edit()
    [one] = found(claude.run("pytest a.py"))
    assert (one["gate"], one["quote"], one["files"]) == ("dead_end", pivot, ["shop/billing.py"])


@pytest.mark.parametrize(
    "runs",
    [
        [("pytest", 1), ("pytest", 1), ("pytest", 0)],
        [("npm install", 1), ("pnpm install", 0)],
        [("npm install", 1), ("npm install", 1), ("pnpm install", 1), ("make docs", 0)],
        [("grep -r a src", 1), ("grep -r a src", 1), ("rg a src", 0)],
    ],
)
def test_ordinary_debugging_is_no_dead_end(claude, found, runs):
    for command, code in runs:
        claude.run(command, code).edit()
    assert not found(claude)


def test_a_correction_that_walks_back_a_decision_is_a_reversal(claude, found):
    claude.user("Add a deadline.").say(GUESS).edit().user(CENTS).edit()
    claude.user("No, the timeout is in milliseconds, not seconds.")
    assert ["reversal" in one["tags"] for one in found(claude)] == [False, False, True]


@pytest.mark.parametrize(
    ("cwd", "path"),
    [
        ("/home/a/shop", "/home/a/shop/shop/billing.py"),
        ("/home/a/store/shop", "/home/a/store/shop/billing.py"),
        ("/home/a/store/shop", "billing.py"),
        ("/home/a/store", "/home/a/store/.worktrees/vat/shop/billing.py"),
        ("C:\\src\\store", "C:\\src\\store\\shop\\billing.py"),
    ],
)
def test_another_machines_paths_map_through_its_cwd(found, cwd, path):
    claude = Claude(cwd).call("Edit", file_path=path).call("Edit", file_path="/etc/hosts")
    claude.call("Edit", file_path=f"{cwd}/../../../../outside.py")
    assert found(claude.user(CENTS))[0]["files"] == ["shop/billing.py"]
