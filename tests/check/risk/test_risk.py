import pytest

from tests.ingest.structure.histories import grow
from tests.repos import claim, proposal

CODE = "def keep():\n    return 1\n\n\ndef edit():\n    return 2\n"


def append(repo, path, lines=1):
    old = (repo.root / path).read_text()
    repo.write({path: old + "".join(f"extra_{n} = {n}\n" for n in range(lines))})


def files(rows):
    return [row["file"] for row in rows]


@pytest.fixture
def shop(repo, memory):
    grow(
        repo,
        (6, "add a field", "api/user.py db/schema.py"),
        (5, "fix: round the total", "pay/total.py", "Second Author"),
        (2, "add a currency", "pay/total.py"),
        (1, "fix: escape the title", "web/page.py"),
        (2, "add a column", "web/list.py"),
    )
    memory.ingest()
    return repo


def test_the_default_is_the_branch_with_uncommitted_and_untracked_work(shop, cli):
    shop.git("switch", "-qc", "work")
    append(shop, "api/user.py")
    shop.commit()
    append(shop, "web/page.py")
    append(shop, "pay/total.py")
    shop.write({"new.py": "a = 1\nb = 2\n", "uv.lock": "x\n" * 500})
    report = cli("git", "risk", "--json").json
    assert (report["files"], report["added"], report["history"]) == (4, 5, 16)
    assert report["missing_partners"] == [
        {"file": "api/user.py", "partner": "db/schema.py", "support": 6, "confidence": 1}
    ]
    assert [(row["file"], row["fixes"]) for row in report["fix_history"]] == [
        ("pay/total.py", 5),
        ("web/page.py", 1),
    ]
    assert [(row["file"], row["commits"], row["owner"]) for row in report["hotspots"]] == [
        ("pay/total.py", 7, "Second Author"),
        ("api/user.py", 6, "Test Author"),
    ]


def test_a_partner_that_is_in_the_change_or_gone_is_not_missing(shop, memory):
    append(shop, "api/user.py")
    append(shop, "db/schema.py")
    assert memory.risk()["missing_partners"] == []
    shop.git("checkout", "--", ".")
    shop.commit("drop the schema", {"db/schema.py": None})
    append(shop, "api/user.py")
    assert memory.risk()["missing_partners"] == []


def test_size_and_past_fixes_raise_the_percentile(shop, memory):
    def percentile(path, lines):
        append(shop, path, lines)
        found = memory.risk()["percentile"]
        shop.git("checkout", "--", ".")
        return found

    assert percentile("web/list.py", 1) < percentile("pay/total.py", 1) < 100
    assert percentile("web/list.py", 300) == 100


def test_ingesting_the_range_and_later_commits_changes_nothing(shop, memory):
    base = shop.git("rev-parse", "HEAD")
    grow(shop, (5, "fix: sort the list", "web/list.py web/page.py"), (1, "add", "api/user.py"))
    span = f"{base}..{shop.git('rev-parse', 'HEAD')}"
    before = memory.risk(span)
    shop.git("mv", "db/schema.py", "db/tables.py")
    shop.git("mv", "api/user.py", "api/person.py")
    shop.commit("move two modules")
    grow(shop, (9, "fix: check the name", "api/person.py"))
    memory.ingest()
    assert memory.risk(span) == before
    assert files(before["fix_history"]) == ["web/page.py"]
    assert before["missing_partners"][0]["partner"] == "db/schema.py"


def test_every_form_of_range(shop, memory):
    shop.git("switch", "-qc", "work")
    shop.commit("one", {"one.py": "a = 1\n"})
    shop.commit("two", {"two.py": "b = 1\nc = 2\n"})
    shop.git("switch", "-q", "main")
    shop.commit("elsewhere", {"far.py": "d = 1\n" * 10})
    shop.write({"dirty.py": "e = 1\n" * 100})
    first = shop.git("rev-list", "--max-parents=0", "HEAD")
    added = {"main..work": 3, "main...work": 3, "work": 3, "work~0": 2, "work..": 10, "main": 10}
    assert {span: memory.risk(span)["added"] for span in added} == added
    assert (memory.risk(first)["added"], memory.risk(first)["percentile"]) == (2, None)


@pytest.mark.parametrize("span", ["nowhere", "main..nowhere", "HEAD:api", "..--all"])
def test_a_bad_range_is_named(shop, cli, span):
    outcome = cli("git", "risk", span)
    assert (outcome.status, outcome.out) == (2, "")
    assert "there is no commit" in outcome.err


def test_the_oldest_commit_of_a_shallow_clone_is_not_a_change_to_every_file(shop, cli, tmp_path):
    clone = shop.clone(tmp_path / "shallow", "--depth=1")
    outcome = cli("git", "risk", "HEAD", cwd=clone.root)
    assert outcome.status == 2
    assert "--unshallow" in outcome.err


def test_fail_above(shop, cli):
    assert cli("git", "risk", "--fail-above", 0).status == 0
    append(shop, "web/list.py", 300)
    statuses = [cli("git", "risk", "--fail-above", n).status for n in (90, 100, 101)]
    assert statuses == [1, 0, 2]


def test_without_history_there_is_a_report_but_no_gate(repo, cli):
    assert "No changes" in cli("git", "risk").out
    repo.write({"a.py": CODE})
    report = cli("git", "risk", "--json").json
    assert (report["files"], report["percentile"]) == (1, None)
    outcome = cli("git", "risk", "--fail-above", 50)
    assert outcome.status == 2
    assert "greplica git ingest" in outcome.err


def test_markdown_keeps_a_subject_as_text(repo, memory, cli):
    grow(repo, (1, "fix: drop <img src=x> and [a](b) for @team", "a.py"))
    memory.ingest()
    append(repo, "a.py")
    assert r"drop \<img src=x> and [a]\(b) for `@team`" in cli("git", "risk", "--md").out


def ids(rows):
    return [row["claim_id"] for row in rows]


def test_only_claims_on_the_changed_code_go_stale_or_govern(repo, memory):
    repo.commit("start", {"src/a.py": CODE, "src/b.py": CODE, "lib/c.py": CODE})
    memory.apply(
        proposal(
            claim("edited", "src/a.py#edit"),
            claim("rule", "src/a.py#edit", kind="requirement"),
            claim("beside", "src/a.py#keep", kind="decision"),
            claim("folder", "src", kind="decision"),
            claim("other-folder", "lib", kind="decision"),
            claim("stale-already", "src/b.py#edit"),
        )
    )
    repo.edit("src/b.py", "return 2", "return 3")
    repo.commit()
    repo.edit("src/a.py", "return 2", "return 3")
    repo.edit("src/b.py", "return 3", "return 4")
    uncommitted = memory.risk()
    commit = repo.commit()
    repo.commit("undo", {"src/a.py": CODE})
    for report in (uncommitted, memory.risk(commit)):
        assert ids(report["stale_claims"]) == ["rule", "edited"]
        assert ids(report["governing"]) == ["rule", "folder"]
    assert memory.risk("HEAD")["stale_claims"] == []


def test_a_claim_written_on_the_branch_can_go_stale_on_it(repo, memory):
    repo.commit("start", {"a.py": "x = 1\n"})
    repo.git("switch", "-qc", "work")
    repo.commit("add", {"b.py": CODE})
    memory.apply(proposal(claim("new", "b.py#edit")))
    assert memory.risk()["stale_claims"] == []
    repo.edit("b.py", "return 2", "return 3")
    assert ids(memory.risk()["stale_claims"]) == ["new"]


def test_a_deleted_file_takes_its_claims_and_a_moved_one_does_not(repo, memory):
    repo.commit("start", {"a.py": CODE, "b.py": "def other():\n    return 9\n"})
    memory.apply(proposal(claim("moved", "a.py#edit"), claim("deleted", "b.py#other")))
    repo.git("mv", "a.py", "c.py")
    repo.git("rm", "-q", "b.py")
    stale = memory.risk()["stale_claims"]
    assert [(row["claim_id"], row["reason"]) for row in stale] == [("deleted", "file_deleted")]


def test_a_decision_mined_from_the_range_does_not_govern_it(repo, memory):
    repo.commit("start", {"a.py": "x = 1\n"})
    repo.commit(
        "feat: use a heap for the timer queue\n\nWe use a heap instead of a sorted list because "
        "inserting a timer must stay logarithmic.",
        {"timers.py": "def push(queue, timer):\n    heappush(queue, timer)\n"},
    )
    memory.ingest()
    assert memory.risk("HEAD")["governing"] == []
    repo.edit("timers.py", "heappush(queue, timer)", "queue.append(timer)")
    assert "heap" in memory.risk()["governing"][0]["text"]
