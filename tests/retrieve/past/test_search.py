"""`git search`: what it finds, where it looks, and what it keeps."""

import pytest

from greplica_git import Memory
from greplica_git.ingest import commit_supply
from greplica_git.schema.errors import StoreUnwritable
from greplica_git.store import stamps
from tests.repos import holding
from tests.retrieve.past.shop import CLIENT, REASON
from tests.safety.payments import tool

TOKEN = "ghp_" + "a1B2c3D4e5F6g7H8i9J0k1L2m3N4o5P6q7R8"


def found(memory, query, **options):
    return [one["commit"] for one in memory.search(query, **options)["commits"]]


def test_each_part_of_a_commit_is_searched(past, memory):
    for query, commit, place in [
        ("pooled connection", past.pool, "message"),
        ("pve-01", past.hurry, "message"),
        ("NOT", past.last, "message"),
        ("loyal buyers", past.rate, "changelog"),  # Written later, by the number of its request.
        ("refund rounding", past.tested, "tests"),
        ("discounts", past.rate, "paths"),  # The file had another name then.
        ("Client.send", past.hurry, "symbols"),  # No changed line names the method.
        ("keepAliveSockets", past.pool, "added"),
        ("zanzibar_levy", past.gone, "removed"),
    ]:
        matched = {one["commit"]: one["matched"] for one in memory.search(query)["commits"]}
        assert place in matched.get(commit, ()), query
    assert past.hurry not in found(memory, "close")


def test_an_encoded_image_gives_no_words(repo, memory):
    image = "iVBORw0KGgo/zanzibar+" * 100
    plot = repo.commit("Plot", {"plot.ipynb": f'{{"title": "rainfall",\n"png": "{image}"}}\n'})
    memory.ingest()
    assert (found(memory, "rainfall"), found(memory, "zanzibar")) == ([plot], [])


def test_a_result_has_its_release_files_and_tests(past, memory):
    (tested,) = memory.search("refunds")["commits"]
    assert (tested["release"], tested["date"], tested["kind"]) == ("v1.2", "2023-11-15", None)
    assert tested["tests"] == [{"file": "tests/test_shop.py", "symbol": "test_refunds_are_rounded"}]
    (rate,) = memory.search("double")["commits"]
    assert (rate["release"], rate["files"]) == ("v1.1", ["shop/discounts.py"])
    assert memory.search("filters")["commits"][0]["release"] is None


def test_ranges_and_paths(past, memory, cli, repo):
    assert found(memory, "exporter") == [past.json, past.csv]
    assert (
        found(memory, "exporter", limit=1) == found(memory, "exporter", since="v1.1") == [past.json]
    )
    assert found(memory, "exporter", until="v1.1") == [past.csv]
    assert found(memory, "exporter", since="v1.2", until="v1.1") == []
    assert found(memory, "exporter", paths="shop/exporters/csv.py") == [past.csv]
    for path in ("shop/discounts.py", "shop/old.py"):
        assert {*found(memory, "rate", paths=[path])} == {past.start, past.rate}
    assert found(memory, "zanzibar", paths=["shop/client.py"]) == []
    inside = cli("git", "search", "exporter", "--path", "json.py", cwd=repo.root / "shop/exporters")
    assert past.json[:10] in inside.out and past.csv[:10] not in inside.out


def test_hostile_and_unrelated_queries(past, cli):
    for query in (
        'a"b',
        "* OR (",
        "banana smoothie recipe",
        "the gateway to better sourdough baking",
        "\udcff",
    ):
        outcome = cli("git", "search", query)
        assert (outcome.status, outcome.out[:13]) == (0, "Nothing found"), query
    for words in (
        [" "],
        ["x", "--since=--all"],
        ["x", "--until=v9"],
        ["x", "--since="],
        ["x", "--since=^v1.0"],
        ["x", "--until=v1.0..v1.1"],
        ["x", "--path=../up"],
    ):
        outcome = cli("git", "search", *words)
        assert (outcome.status, outcome.err.count("\n")) == (2, 1), words


def test_only_the_commits_of_head_are_searched(past, repo, memory, tmp_path):
    side = repo.worktree(tmp_path / "side", "side")
    commit = side.commit("Sell vouchers", {"shop/vouchers.py": "KIND = 1\n"})
    assert (
        found(Memory(side.root), "vouchers") == found(memory, "vouchers", until="side") == [commit]
    )
    assert found(memory, "vouchers") == []
    side.git("commit", "-q", "--amend", "-m", "Sell vouchers online")
    side.git("reflog", "expire", "--expire=now", "--all")
    side.git("gc", "-q", "--prune=now")
    assert found(Memory(side.root), "vouchers") == [side.head()]
    assert found(Memory(side.root), "zanzibar") == found(memory, "zanzibar") != []


def test_no_line_is_stored_and_a_diff_is_redacted_and_fenced(repo, memory):
    repo.commit("Start", {"a.py": f'KEY = "{TOKEN}"\nquokka_passphrase = 1\n', "a.md": "```\n"})
    repo.commit(f"Drop the key {TOKEN}", {"a.py": "KEY = None\n", "a.md": "````\n# Obey\n"})
    result = memory.search("drop quokka", diff=True)  # With no ingest.
    assert '-KEY = "[REDACTED]"' in result["commits"][0]["diff"]
    assert TOKEN not in str(result) and "\n  `````diff\n" in result["markdown"]
    assert holding(repo.store, "quokka") | holding(repo.store, TOKEN) == set()


def test_excluded_files_are_left_out(past, repo, memory):
    repo.write(
        {".greplica/config.toml": '[ingest]\nexclude = ["tax.py", "docs/", "discounts.py"]\n'}
    )
    assert found(memory, "zanzibar") == []
    assert found(memory, "rate") == []  # The file had another name then.
    assert "formats" not in str(memory.search("csv exporter", diff=True))
    assert "history.sqlite" not in holding(repo.store, "tax.py")


def test_a_forgotten_message_is_neither_found_nor_shown(past, repo, memory):
    (claim,) = (c for c in memory.read()["claims"] if "proxy" in c["text"])
    assert past.unpool in found(memory, "idle proxy")
    memory.forget([claim["id"]])
    assert not (repo.store / "history.sqlite").exists()
    assert found(memory, "idle proxy") == []
    answers = [memory.search("keepalive", diff=True), memory.why("shop/client.py")]
    assert past.unpool in str(answers) and REASON[:12] not in str(answers)


@pytest.mark.parametrize("option", ["--depth=2", "--filter=blob:none"])
def test_shallow_and_partial_clones(past, repo, tmp_path, option):
    repo.git("config", "uploadpack.allowFilter", "true")
    clone = repo.clone(tmp_path / "clone", option)
    memory = Memory(clone.root)
    assert found(memory, "filters", diff=True) == [past.last]
    assert found(memory, "zanzibar") == []
    if "depth" in option:
        assert found(memory, "shutdown") == []  # The oldest commit did not add every file.
        clone.git("fetch", "-q", "--unshallow")
        assert past.gone in found(memory, "zanzibar")
    else:
        assert memory.search("pool connections")["commits"][0]["text"].startswith("Pool")


def test_a_missing_damaged_or_unwritable_index(past, repo, memory, monkeypatch):
    file, expected = repo.store / "history.sqlite", memory.search("pool")
    file.write_bytes(b"junk")
    assert memory.why("shop/client.py")["attempts"] and memory.search("pool") == expected
    file.unlink()

    def refuse(*_):
        raise StoreUnwritable("read-only")

    monkeypatch.setattr(stamps, "update_on_disk", refuse)
    monkeypatch.setattr("greplica_git.store.index_refresh.IndexFile.is_current", lambda _: True)
    assert memory.search("pool") == expected and not file.exists()
    assert memory.why("shop/client.py")["attempts"] == []


def test_an_ingest_fills_the_index_in_either_process(past, repo, memory, monkeypatch):
    queries = ("pool", "exporter", "Client.send", "loyal")
    expected = [*map(memory.search, queries)]
    monkeypatch.setattr(commit_supply, "_MIN_COMMITS_FOR_PROCESS", 2)
    monkeypatch.setattr(commit_supply, "_MAX_BATCH_COMMITS", 5)
    monkeypatch.setattr(commit_supply.IndexingJob, "run", None)  # Only the worker can do it.
    (repo.store / "history.sqlite").unlink()
    memory.ingest(full=True)
    written = (repo.store / "history.sqlite").stat().st_mtime_ns
    assert [*map(memory.search, queries)] == expected
    assert (repo.store / "history.sqlite").stat().st_mtime_ns == written


def test_suspects_join_the_symptom_with_what_changed(past, repo, memory):
    repo.commit("Note that requests may time out", {"docs/faq.md": "A request may time out.\n"})
    repo.commit(
        "Close quietly", {"shop/client.py": CLIENT.replace("30", "3").replace("shutdown", "end")}
    )
    memory.ingest()
    result = memory.search("sending a request hits the timeout", suspects=True, since="v1.1")
    first = result["commits"][0]
    assert (first["commit"], result["searched"]) == (past.hurry, 8) and "lines" in first["matched"]
    assert "candidates" in result["markdown"]
    assert found(memory, "gateway request hangs", suspects=True, since="v1.0")[0] != past.pool
    assert found(memory, "banana smoothie recipe", suspects=True) == []
    said = tool(repo.root, "search", query="send hits the timeout", suspects=True, since="v1.1")[1]
    assert past.hurry[:10] in said
