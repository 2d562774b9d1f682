"""Where `graph audit docs` keeps silent, each beside a like case that it reports."""

import pytest

from greplica_git import Memory

LOAD = "def load_rows(path):\n    with open(path) as file:\n        return parse(file)\n"
KEEP = "def keep_rows(rows):\n    return rows\n"
READ = LOAD.replace("load_rows", "read_table")
CALL = "Call `load_rows` before you sort."

SILENT = {
    "CHANGELOG.md": CALL,
    "docs/release-notes/one.md": CALL,
    "docs/Lib 2.0 Migration Guide.md": CALL,
    "docs/Reading-(Old-API).md": CALL,
    "docs/previous-versions/rows.md": CALL,
    "docs/1.x/rows.md": CALL,
    "docs/v9/rows.md": CALL,
    "notes/1.2.0.md": CALL,
    "wrapped.md": "We had `load_rows`,\nwhich was removed.",
    "deleted.md": "We deleted `load_rows` last spring, so do not\nbring it back.",
    "spaces.md": "`load_rows` is no\xa0longer there.",
    "struck.md": "~~`load_rows` reads a file.~~",
    "list.md": "These were removed in 2.0:\n\n- `other`\n\n- `load_rows`",
    "nested.md": "- Removed\n  - `load_rows`",
    "example.md": "This is deprecated:\n\n```python\nload_rows()\n```",
    "section.md": f"## Deprecated\n\n### Rows\n\n{CALL}",
    "setext.md": f"Upgrading\n---------\n\n{CALL}",
    "version.md": f"## [1.5.0] - 2020-01-01\n\n- {CALL}",
    "spanish.md": f"## Pasar de v3.x a v4.0\n\n{CALL}",
    "matter.md": f"---\ntitle: Migrating to 2\n---\n\n# Rows\n\n{CALL}",
    "section.rst": "Removed functions\n-----------------\n\nRows\n~~~~\n\n``load_rows`` read.",
    "notice.rst": ".. deprecated:: 2\n\n   ``load_rows`` reads.\n\n   So does ``load_rows()``.",
    "Readme.adoc": f"= Rows\n\n== Changelog\n\n=== Spring\n\n----\n= x\n----\n\n* {CALL}",
    "adr/1.md": f"Status: superseded\n\n{CALL}",
    "AGENTS.md": f"<!-- greplica-git:begin -->\n{CALL}\n<!-- greplica-git:end -->",
    "address.md": "https://example.com/load_rows",
    "link.md": "See [the page](load_rows.md).",
}
REPORTED = {
    "docs/v10/rows.md": CALL,
    "numbered.md": f"## 3.1 Reading\n\n{CALL}",
    "after-section.md": f"## Removed\n\nOld.\n\n## Rows\n\n{CALL}",
    "after-item.md": "- `a` was removed\n- `load_rows` reads",
    "after-list.md": f"These were removed:\n\n- `a`\n\n{CALL}",
    "after-code.md": f"```sh\n# Removed\n```\n\n{CALL}",
    "after-notice.rst": "Rows\n~~~~\n\n.. deprecated:: 2\n\n   Old.\n\nUse ``load_rows``.",
    "after-section.rst": "Removed\n-------\n\nOld.\n\nRows\n----\n\nUse ``load_rows``.",
    "after-section.adoc": f"== Changelog\n\nOld.\n\n== Rows\n\n{CALL}",
}


def reported(repo, **options):
    return [(one["file"], one["name"]) for one in Memory(repo.root).audit_docs(**options)["broken"]]


def test_pages_and_passages_about_the_past_hide_only_themselves(repo):
    repo.commit("Start", {"src/db.py": KEEP + LOAD} | SILENT | REPORTED)
    repo.commit("Rename", {"src/db.py": KEEP + READ})
    assert reported(repo) == [(path, "load_rows") for path in sorted(REPORTED)]


def test_whoever_wrote_a_passage_with_the_removal_knew_of_it(repo, memory):
    repo.commit("Start", {"src/db.py": KEEP + LOAD, "old.md": f"{CALL} It is slow."})
    memory.ingest()
    repo.write(
        {
            "src/db.py": KEEP,
            "old.md": None,
            "moved.md": "Call\n**`load_rows`** before you sort. It is quick.",
            "new.md": "Adiós a `load_rows`, que leía tablas.",
        }
    )
    assert reported(repo) == [("moved.md", "load_rows")]
    assert [one["file"] for one in memory.risk()["broken_docs"]] == ["moved.md"]
    repo.commit("Drop")
    assert reported(repo) == [("moved.md", "load_rows")]


def test_a_later_page_that_has_both_names_compares_them(repo):
    repo.commit("Start", {"src/db.py": LOAD})
    repo.commit("Rename", {"src/db.py": READ})
    repo.git("tag", "v2")
    table = "| Then | Now |\n|---|---|\n| `load_rows` | `read_table` |"
    repo.commit("Describe", {"both.md": table, "one.md": CALL, "own.md": "```\nload_rows()\n```"})
    assert reported(repo) == [("one.md", "load_rows")]


def test_a_passage_written_after_a_released_removal_is_reported_only_while_it_is_new(repo):
    repo.commit("Start", {"src/db.py": KEEP + LOAD, "left.md": "Rows come from `load_rows`."})
    dropped = repo.commit("Drop", {"src/db.py": KEEP})
    repo.git("tag", "v2")
    repo.write({"later.md": CALL})
    both = [("later.md", "load_rows"), ("left.md", "load_rows")]
    assert reported(repo) == both
    repo.commit("Describe")
    assert reported(repo) == both[1:]
    assert reported(repo, since=dropped) == both[:1]
    repo.git("tag", "-d", "v2")
    assert reported(repo) == both


@pytest.mark.parametrize(
    ("other", "is_reported"),
    [
        ({"b.rst": "Use :func:`pandas.io.load_rows`."}, False),
        ({"b.md": "Use `Pandas.load_rows`."}, False),
        ({"tests/test_db.py": "from pandas import load_rows\n"}, False),
        ({"doc/render.py": LOAD}, False),
        ({"b.md": "Use `Table.load_rows`, or `table.load_rows`."}, True),
        ({"b.md": "```\nMyTable.load_rows()\n```"}, True),
        ({"tests/test_db.py": "assert not hasattr(db, 'load_rows')\n"}, True),
    ],
)
def test_a_name_that_something_else_has_is_no_finding(repo, other, is_reported):
    table = "class Table:\n    pass\n"
    repo.commit("Start", {"src/db.py": table + LOAD, "a.md": CALL} | other)
    repo.commit("Drop", {"src/db.py": table})
    assert (("a.md", "load_rows") in reported(repo)) is is_reported


def test_a_test_that_is_yet_to_be_mended_hides_nothing(repo):
    repo.commit("Start", {"db.py": LOAD, "a.md": CALL, "tests/test_db.py": "load_rows('a')\n"})
    repo.write({"db.py": READ})
    assert reported(repo) == [("a.md", "load_rows")]


def test_a_product_is_not_the_class_that_was_named_after_it(repo):
    pages = {"product.md": "It works with SqlServer.", "class.md": "Subclass `SqlServer`."}
    repo.commit("Start", {"db.py": "class SqlServer:\n    pass\n"} | pages)
    repo.commit("Drop", {"db.py": KEEP})
    assert reported(repo) == [("class.md", "SqlServer")]


def test_a_tutorial_s_files_are_the_reader_s_own(repo):
    gone = {"tool/main.go": "package main\n", "tool/cmd/root.go": "package cmd\n", ".ci/a.yml": "a"}
    pages = {
        "guide.md": "Create your main.go, then `cmd/root.go` and `.ci/a.yml`.",
        "whole.md": "Ours is in `tool/main.go`.",
        "CONTRIBUTING.md": "Start at `cmd/root.go`.",
    }
    repo.commit("Start", {"db.py": KEEP} | gone | pages)
    repo.commit("Drop", dict.fromkeys(gone))
    assert reported(repo) == [("CONTRIBUTING.md", "cmd/root.go"), ("whole.md", "tool/main.go")]


def test_an_example_that_defines_a_name_has_its_own_once_a_release_is_out(repo):
    pages = {"own.md": f"```python\n{LOAD}```\n\n{CALL}", "ours.md": CALL}
    repo.commit("Start", {"db.py": LOAD} | pages)
    repo.commit("Rename", {"db.py": READ})
    assert {file for file, _ in reported(repo)} == {"own.md", "ours.md"}
    repo.git("tag", "v2")
    assert reported(repo) == [("ours.md", "load_rows")]


def test_a_file_that_a_script_writes_is_not_gone(repo):
    gone = {"out/totals.csv": "1\n", "out/sizes.csv": "2\n"}
    page = "See `out/totals.csv` and [`out/sizes.csv`](./out/sizes.csv)."
    repo.commit("Start", {"sum.py": "save('totals.csv')\n", "a.md": page} | gone)
    repo.commit("Drop", dict.fromkeys(gone))
    repo.git("tag", "v2")
    assert reported(repo) == [("a.md", "out/sizes.csv")]
