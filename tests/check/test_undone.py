"""A change that undoes a fix or a revert, and those that only seem to."""

import shutil

import pytest

from tests.check.program import BEFORE, FIXED, GUARD, ITS_TEST, TEST, TESTS
from tests.repos import claim, proposal

HELPER = 'def is_noise(line):\n    return not line.strip() or ":" not in line\n'
REWRITTEN = """\
def parse(text):
    pairs = (row.split(":", 1) for row in text.splitlines())
    return {key.lower(): rest.strip() for key, rest in pairs}
"""


def undone(memory, *range):
    return [(found["commit"], found["how"]) for found in memory.risk(*range)["undone"]]


def test_a_removed_fix_leads_every_report(repo, memory, cli, fix):
    assert cli("git", "risk", "--fail-undone").status == 0
    repo.write({"headers.py": BEFORE})
    outcome = cli("git", "risk", "--fail-undone", "--json")
    assert (outcome.status, outcome.json["tests"][0]) == (1, ITS_TEST)
    python = "python" if shutil.which("python") else "python3"
    assert outcome.json["undone"] == [
        {
            "commit": fix,
            "how": "fix_removed",
            "text": "Skip lines that have no colon (closes #41). "
            "Some proxies send a blank line first.",
            "security": False,
            "missing": ['the check `":" not in line` is gone', "the check `line.strip()` is gone"],
            "date": "2023-11-15",
            "file": "headers.py",
            "lines": [4, 5],
            "line": 4,
            "partly": False,
            "tests": [ITS_TEST],
            "test_command": f"{python} -m pytest tests/test_headers.py::test_blank_line",
            "unguarded": False,
            "weakened_tests": [],
        }
    ]
    text = cli("git", "risk").out
    assert text.split("\n\n")[1].startswith("Undone work") and "test_blank_line" in text
    assert text.splitlines()[-1].startswith("Percentile")
    assert cli("report").out.startswith("1 finding in 1 changed file")
    report = cli("report", "--md").out
    assert report.startswith("## 1 finding") and report.count(f"the fix {fix[:10]}") == 1


def test_failing_on_undone_work_needs_a_history(repo, cli):
    repo.commit("Start", {"headers.py": FIXED})
    repo.write({"headers.py": BEFORE})
    outcome = cli("git", "risk", "--fail-undone")
    assert outcome.status == 2 and "greplica git ingest" in outcome.err


@pytest.mark.parametrize(
    "text",
    [
        FIXED.replace(GUARD, "".join(f"#{line}\n" for line in GUARD.splitlines())),
        REWRITTEN,
        BEFORE.replace("\n", "\r\n"),
        "\ufeff" + BEFORE,
        None,
    ],
)
def test_other_ways_to_lose_it(repo, memory, fix, text):
    repo.write({"headers.py": text})
    assert undone(memory) == [(fix, "fix_removed")]


@pytest.mark.parametrize(
    "files",
    [
        {"headers.py": FIXED.replace("    ", "  ").replace('"', "'")},
        {"headers.py": FIXED.replace("line", "row").replace("splitrows", "splitlines")},
        {"headers.py": FIXED.replace("not in line:", 'not in line or line[0] == "#":')},
        {"headers.py": FIXED.replace(" or ", "\\\n or ")},
        {"headers.py": None, "wire/fields.py": FIXED},
        {"headers.py": FIXED.split("\n\n\n")[1], "reading.py": FIXED.split("\n\n\n")[0]},
        {
            "headers.py": FIXED.replace('not line.strip() or ":" not in line', "is_noise(line)"),
            "noise.py": HELPER,
        },
        {"headers.py": FIXED.replace("lower()", "title()")},
        {"headers.py": FIXED.split("\n\n\n")[1], "tests/test_headers.py": None},
    ],
)
def test_moving_renaming_extending_or_dropping_the_feature_is_no_alarm(repo, memory, fix, files):
    repo.write(files)
    assert undone(memory) == []


@pytest.mark.parametrize(
    ("wrong", "right"),
    [
        ('split(":")', 'split(":", 1)'),
        ("    text = text.lower()\n    for line", "    for line"),
        ("value.strip() or name", "value.strip()"),
    ],
)
def test_putting_back_what_a_fix_removed(repo, memory, wrong, right):
    repo.commit("Start", {"headers.py": FIXED.replace(right, wrong)})
    fix = repo.commit("fix: keep values as they were sent", {"headers.py": FIXED})
    repo.commit("Move it", {"headers.py": None, "fields.py": FIXED})
    memory.ingest()
    repo.edit("fields.py", right, wrong)
    assert undone(memory) == [(fix, "fix_removed")]
    repo.write({"fields.py": FIXED + "\n\ndef shout(text):\n    text = text.lower()\n    log()\n"})
    assert undone(memory) == []


def test_deleting_what_a_fix_only_put_first(repo, memory):
    split = '        name, value = line.split(":", 1)\n'
    stored = "        headers[name.lower()] = value.strip()\n"
    repo.commit(
        "Start",
        {
            "headers.py": BEFORE.replace(
                split + stored, split + stored + "        log(name)\n" + GUARD
            )
        },
    )
    fix = repo.commit(
        "fix: skip a line before it is split",
        {"headers.py": FIXED.replace(stored, stored + "        log(name)\n")},
    )
    memory.ingest()
    repo.edit("headers.py", GUARD, "")
    assert undone(memory) == [(fix, "fix_removed")]


def test_one_check_of_a_larger_fix(repo, memory):
    check = "    if headers is None:\n        return\n"
    whole = FIXED.replace("    pairs =", f"{check}    pairs =")
    repo.commit("Start", {"headers.py": BEFORE})
    fix = repo.commit("fix: survive odd input", {"headers.py": whole})
    memory.ingest()
    repo.write({"headers.py": FIXED})
    assert f"removes part of the fix {fix[:10]}" in memory.risk()["markdown"]


def test_a_revert_is_guarded_from_what_follows_it_only(repo, memory, fix):
    cached = FIXED.replace("    headers = {}\n", "    headers = CACHE.setdefault(text, {})\n")
    tried = repo.commit("Cache parsed headers", {"headers.py": cached})
    message = f'Revert "Cache parsed headers"\n\nThis reverts commit {tried}.\n\nIt leaks memory.'
    revert = repo.commit(message, {"headers.py": FIXED})
    again = repo.commit("Speed up parsing", {"headers.py": cached})
    memory.ingest()
    assert (undone(memory, tried), undone(memory, revert)) == ([], [])
    [found] = memory.risk(again)["undone"]
    assert (found["commit"], found["how"]) == (revert, "revert_reapplied")
    assert found["text"].endswith("Its reason: It leaks memory.")


@pytest.mark.parametrize(
    ("tests", "left"),
    [(TESTS, []), (TESTS + TEST.replace("def ", "@pytest.mark.skip\ndef "), [ITS_TEST])],
)
def test_losing_its_test_too_is_gravest(repo, memory, fix, tests, left):
    check = "    if not headers:\n        raise ValueError(headers)\n"
    other = repo.commit(
        "fix: refuse to render nothing",
        {
            "headers.py": FIXED.replace("    pairs =", f"{check}    pairs ="),
            "tests/test_render.py": "def test_nothing():\n    assert raises(render, {})\n",
        },
    )
    memory.ingest()
    repo.write({"headers.py": BEFORE, "tests/test_headers.py": tests})
    first, second = memory.risk()["undone"]
    assert (first["commit"], second["commit"]) == (fix, other)
    assert [test["test"] for test in first["weakened_tests"]] == ["test_blank_line"]
    assert first["tests"] == left


def test_its_test_is_followed_to_another_name_and_file(repo, memory, fix):
    moved = "class TestParse:" + TEST.replace("\ndef", "\n    def").replace(
        "  assert", "      assert"
    )
    repo.commit("Group tests", {"tests/test_headers.py": TESTS, "tests/test_edges.py": moved})
    repo.commit("Name it", {"tests/test_edges.py": moved.replace("blank_line(", "leading(self")})
    memory.ingest()
    repo.write({"headers.py": BEFORE})
    assert memory.risk()["undone"][0]["tests"] == [
        {"file": "tests/test_edges.py", "symbol": "TestParse.test_leading"}
    ]


def test_a_fresh_clone_of_the_branch_gives_the_same_verdict(repo, memory, fix, cli, tmp_path):
    parse, render = FIXED.split("\n\n\n")
    repo.commit("Split", {"headers.py": render, "reading.py": f"{parse}\n"})
    repo.git("switch", "-qc", "topic")
    repo.commit("Simplify", {"reading.py": f"{parse}\n".replace(GUARD, "")})
    clone = repo.clone(tmp_path / "clone")
    cli("git", "ingest", cwd=clone.root)
    found = cli("git", "risk", "origin/main..HEAD", "--json", cwd=clone.root).json["undone"]
    assert found == memory.risk()["undone"] and found[0]["commit"] == fix


def test_a_fix_of_the_branch_itself_is_guarded_before_any_ingest(repo, memory):
    repo.commit("Start", {"headers.py": BEFORE})
    memory.ingest()
    repo.git("switch", "-qc", "topic")
    fix = repo.commit("fix: skip blank lines", {"headers.py": FIXED})
    repo.write({"headers.py": BEFORE})
    assert undone(memory) == [(fix, "fix_removed")]


@pytest.mark.parametrize(
    ("rule", "added", "name"),
    [
        ("Never call `time.sleep` in a handler.", "time.sleep(1)", "time.sleep"),
        ("Do not use load_all() on uploads.", "yaml.load_all(text)", "load_all"),
        ("Never call eval on a header.", "eval(text)", "eval"),
        ("Never call `time.sleep` in a handler.", "clock.sleep(1)", None),
        ("Never call `time.sleep` in a handler.", "# time.sleep(1)", None),
        ("The text of a header is never logged.", "print(text)", None),
    ],
)
def test_a_rule_governs_wherever_its_name_is_added(repo, memory, fix, rule, added, name):
    memory.apply(proposal(claim("c.rule", "tests/test_headers.py", text=rule, kind="requirement")))
    repo.edit("headers.py", "    return headers", f"    {added}\n    return headers")
    found = [one for one in memory.risk()["governing"] if one["claim_id"] == "c.rule"]
    assert [(one["name"], one["file"]) for one in found] == ([(name, "headers.py")] if name else [])
