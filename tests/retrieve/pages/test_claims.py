"""Where the view puts a claim, and when it dates it."""

from greplica_git.frontend_memory import CommandMemory

BEFORE = "def total(items):\n    return sum(items)\n"
ENTRY = "- Fix the total of an empty cart, which broke the receipt because it was None.\n"
COMMENT = "    # We must round down here, because the bank rejects a fraction of a cent.\n"


def test_a_changelog_entry_is_found_where_it_is_today(repo, memory):
    repo.commit("Start", {"cart.py": BEFORE, "CHANGELOG.md": "# Changes\n\n"})
    repo.edit("cart.py", "sum(items)", "sum(items) if items else 0")
    fix = repo.commit("Fix the total of an empty cart", {"CHANGELOG.md": f"# Changes\n\n{ENTRY}"})
    for text, line in (
        (f"# Changes\n\n- One.\n- Two.\n{ENTRY}", 5),
        ("# Changes\n\n- No.\n", None),
    ):
        repo.commit("docs: notes", {"CHANGELOG.md": text})
        memory.ingest()
        atlas = CommandMemory(memory.root).view_data()
        [claim] = atlas["claims"]
        assert [e.get("line") for e in claim["evidence"] if e["kind"] == "document"] == [line]
        assert [atlas["commits"][n][0] for n in claim["commits"]] == [fix]


def test_a_comment_dates_from_the_commit_that_wrote_it(repo, memory):
    repo.commit("Start", {"cart.py": BEFORE})
    repo.edit("cart.py", "    return", f"{COMMENT}    return")
    wrote = repo.commit("Explain")
    repo.commit("More", {"other.py": "N = 1\n"})
    memory.ingest()
    repo.edit("cart.py", "def total", "import os\ndef total")
    atlas = CommandMemory(memory.root).view_data()
    [claim] = atlas["claims"]
    assert [atlas["commits"][n][0] for n in claim["commits"]] == [wrote]
    assert (claim["evidence"][0]["line"], claim["places"][0]["lines"]) == (3, [2, 4])
