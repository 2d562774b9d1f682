"""Which commit gave each line its meaning."""

import random
import shutil

import pytest

from greplica_git import GreplicaError, Memory
from greplica_git.git import commits
from tests.check.program import FIXED, GUARD, ITS_TEST, owners

LINES = slice(3, 5)  # The fix's.


def blamed(repo, path):
    return [line.split()[0] for line in repo.git("blame", "-ls", "--root", path).split("\n")]


@pytest.fixture(params=["not ingested", "ingested", "ingested afresh"])
def then(request, memory):
    """Later commits must give the same answer however they come to be known."""

    def run():
        if request.param != "not ingested":
            memory.ingest(full=request.param == "ingested afresh")

    return run


def test_lines_come_with_their_commits_claims_and_tests(repo, memory, cli, fix):
    start = repo.git("rev-parse", "HEAD~")
    found = cli("graph", "why", "headers.py:3-6", "--json").json
    assert found["lines"] == [
        {"first": 3, "last": 3, "commit": start},
        {"first": 4, "last": 5, "commit": fix},
        {"first": 6, "last": 6, "commit": start},
    ]
    assert found["ranked_results"][0]["object"]["evidence"][0]["ref"] == fix
    assert (found["commits"][0]["kind"], found["commits"][0]["tests"]) == ("fix", [ITS_TEST])
    assert f"Lines 4-5: fix {fix[:10]}" in found["markdown"]
    assert fix[:7] not in memory.why("headers.py:6")["markdown"]
    assert cli("graph", "why", "../headers.py:4", cwd=repo.root / "tests").out.count(fix[:10])


@pytest.mark.parametrize("place", ["headers.py:0", "headers.py:99", "headers.py:5-4", "no.py:1"])
def test_lines_that_are_not_there_are_refused(memory, fix, place):
    with pytest.raises(GreplicaError, match=r"has 13 lines|no file no\.py"):
        memory.why(place)


def test_a_renamed_file_and_a_moved_function(repo, memory, fix, then):
    repo.commit("Rename", {"headers.py": None, "wire/fields.py": FIXED})
    parse, render = FIXED.split("\n\n\n")
    repo.commit("Split", {"wire/fields.py": render, "wire/reading.py": f"{parse}\n"})
    repo.commit("Add a constant", {"wire/reading.py": f"{parse}\nLIMIT = 3\n"})
    then()
    assert owners(memory, "wire/reading.py")[LINES] == [fix, fix]


@pytest.mark.parametrize(
    "restyle",
    [
        lambda text: text.replace("    ", "\t").replace('"', "'"),
        lambda text: text.replace("\n", "\r\n"),
        lambda text: text.replace("line", "raw_field").replace("splitraw_fields", "splitlines"),
        lambda text: text.replace("if not", "if (\n  not").replace("in line:\n", "in line\n):\n"),
    ],
)
def test_restyling_and_renaming_are_looked_through(repo, memory, fix, then, restyle):
    repo.commit("Tidy", {"headers.py": restyle(FIXED)})
    then()
    numbered = zip(restyle(FIXED).splitlines(), owners(memory, "headers.py"), strict=True)
    assert [commit for line, commit in numbered if " not in " in line] == [fix]


@pytest.mark.parametrize("saved", ["{}\n", "\ufeff{}\r\n", "# A sweep\n\n  {} # why"])
def test_a_commit_that_git_is_told_to_ignore_owns_nothing(repo, memory, fix, saved):
    sweep = repo.commit("Modernise", {"headers.py": FIXED.replace("not line.strip()", "not line")})
    memory.ingest()
    assert owners(memory, "headers.py")[3] == sweep
    repo.commit("Ignore it", {".git-blame-ignore-revs": saved.format(sweep)})
    memory.ingest()
    assert owners(memory, "headers.py")[3] == fix


def test_an_ignore_file_in_utf16_is_named(repo, memory, fix, caplog):
    repo.commit("Ignore", {".git-blame-ignore-revs": fix.encode("utf-16")})
    memory.ingest()
    assert ".git-blame-ignore-revs is not UTF-8" in caplog.text


def test_uncommitted_lines_have_no_commit_and_shift_the_others(repo, memory, fix):
    start = repo.git("rev-parse", "HEAD~")
    parse, render = FIXED.split("\n\n\n")
    repo.write({"headers.py": f"LIMIT = 3\n{render}{parse}\n".replace("lower()", "upper()")})
    assert owners(memory, "headers.py") == [None, *[start] * 6, fix, fix, start, None, start]
    repo.git("mv", "headers.py", "fields.py")
    assert owners(memory, "fields.py")[7:9] == [fix, fix]


def test_lines_before_the_window_have_none_until_it_deepens(repo, memory, fix):
    start = repo.git("rev-parse", "HEAD~")
    shutil.rmtree(repo.store)
    memory.ingest(max_commits=1)
    assert set(owners(memory, "headers.py")) == {None, fix}
    assert memory.ingest()["commits"] == 1
    assert set(owners(memory, "headers.py")) == {start, fix}


def test_an_amended_commit_takes_over_its_lines(repo, memory, fix):
    repo.git("commit", "-q", "--amend", "-m", "fix: skip blank lines")
    memory.ingest()
    assert owners(memory, "headers.py")[LINES] == [repo.git("rev-parse", "HEAD")] * 2


def test_a_copy_has_its_own_history(repo, memory, fix):
    copy = repo.commit("Copy", {"vendor_headers.py": FIXED})
    memory.ingest(full=True)
    assert set(owners(memory, "vendor_headers.py")) == {copy}
    assert owners(memory, "headers.py")[LINES] == [fix, fix]


@pytest.mark.parametrize("together", [False, True], ids=["copy updated", "both edited"])
def test_a_copy_that_is_kept_in_step_does_not_take_the_fix(repo, memory, fix, then, together):
    repo.commit("Add a dependency", {"deps/headers.py": "import io\n"})
    text = f"{FIXED}LIMIT = 100\n" if together else FIXED
    repo.commit("Update the dependency", {"deps/headers.py": text, "headers.py": text})
    then()
    assert owners(memory, "headers.py")[LINES] == [fix, fix]


def test_a_branch_edits_a_file_that_the_trunk_has_renamed(repo, memory, fix, then):
    repo.git("switch", "-qc", "side")
    repo.commit("Limit the headers", {"headers.py": f"{FIXED}LIMIT = 100\n"})
    repo.git("switch", "-q", "main")
    repo.git("mv", "headers.py", "fields.py")
    repo.commit("Rename")
    repo.git("merge", "-q", "--no-edit", "side")
    then()
    assert owners(memory, "fields.py") == blamed(repo, "fields.py")


def test_a_symbol_gets_every_fix_to_it_and_none_of_its_file(repo, memory):
    text = "".join(f"def step_{n}(job):\n    return job.run_{n}()\n\n\n" for n in range(6))
    repo.commit("Start", {"steps.py": text})
    for n in range(5):
        check = f"    if job.cancelled_{n}:\n" + "        job.release()\n" * (5 - n)
        text = text.replace(f"    return job.run_{n}", f"{check}    return job.run_{n}")
    wide = repo.commit("fix: release the lock of a cancelled job", {"steps.py": text})
    text = text.replace("run_5()", "run_5(timeout=30)")
    other = repo.commit("fix: time out when the worker hangs", {"steps.py": text})
    memory.ingest()
    found = memory.why("steps.py#step_4")
    assert [item["object"]["evidence"][0]["ref"] for item in found["ranked_results"]] == [wide]
    assert other[:7] not in found["markdown"]


@pytest.mark.parametrize("seed", range(1, 5))
def test_random_branches_and_merges_agree_with_blame(repo, memory, seed):
    """No line is written twice, so there is one right answer."""
    chance, numbers = random.Random(seed), iter(range(10_000))

    def fresh(count):
        return [f"value_{(n := next(numbers))} = {n * 7919} + {n}\n" for _ in range(count)]

    def edit():
        name = chance.choice(sorted(path.name for path in repo.root.glob("*.py")))
        lines = (repo.root / name).read_text().splitlines(keepends=True)
        for _ in range(chance.randint(1, 2)):
            at = chance.randrange(len(lines))
            lines[at : at + chance.randint(0, 2)] = fresh(chance.randint(0, 3))
        repo.write({name: "".join(lines)})

    repo.commit("Start", {"a.py": "".join(fresh(40)), "b.py": "".join(fresh(40))})
    repo.git("branch", "side")
    for step in range(14):
        here, there = chance.sample(["main", "side"], 2)
        repo.git("switch", "-q", here)
        if step % 3 == 2:
            repo.git("merge", "-q", "--no-ff", "--no-commit", "-X", "theirs", there)
        if step == 6:
            repo.git("mv", "b.py", "c.py")
        elif step % 3 != 2 or chance.random() < 0.5:
            edit()
        repo.commit(f"Step {step}")
        if chance.random() < 0.4:
            memory.ingest()
    names = sorted(path.name for path in repo.root.glob("*.py"))
    expected = [blamed(repo, name) for name in names]
    for options in (None, {}, {"full": True}):
        if options is not None:
            memory.ingest(**options)
        assert [owners(Memory(repo.root), name) for name in names] == expected


def test_a_commit_is_read_before_its_parents_whatever_the_clocks_say():
    graph = {"merge": ["old", "early"], "old": ["root"], "root": [], "early": ["old"]}
    assert commits.children_first(graph) == ["merge", "early", "old", "root"]


def test_a_fix_owns_the_line_that_it_only_put_first(repo, memory, fix):
    split = '        name, value = line.split(":", 1)\n'
    moved = FIXED.replace(GUARD + split, split + GUARD)
    later = repo.commit("fix: count a header even when it is skipped", {"headers.py": moved})
    memory.ingest()
    assert later in owners(memory, "headers.py")
